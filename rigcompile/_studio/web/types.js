// @ts-check
// The types of page_messages.py, where their fields are explained, and those of the page's edits.

/** @typedef {(string | number)[]} Path Keys and indices, from the top of the scene. */
/** @typedef {Record<string, any>} Table Some of the scene's TOML. */
/** @typedef {{path: Path, value?: any, inserts?: boolean}} Edit With no value, it removes. */
/** @typedef {[number, any, any?]} Key A beat, a value, and an ease or a cue's fade. */
/** @typedef {{start: number, end: number}} Stretch In chart milliseconds. */

/**
 * @typedef {object} OptionFacts
 * @property {string} key
 * @property {"song" | "actor"} owner
 * @property {string} help
 * @property {any} default
 * @property {boolean} is_animated
 * @property {any[]} choices
 * @property {number[] | null} slider
 */

/** @typedef {{name: string, start: number, faded: number, end: number}} StateBar */
/** @typedef {{name: string, states: StateBar[]}} MachineRow */
/** @typedef {{plays: string, machines: MachineRow[], weights: number[]}} TrackOutline */
/** @typedef {{span: number[], tracks: TrackOutline[]}} ActorOutline */

/**
 * @typedef {object} Outline
 * @property {number} start
 * @property {number[][]} bpm
 * @property {number} note_speed
 * @property {Record<string, ActorOutline>} actors
 */

/**
 * @typedef {object} Goal
 * @property {number} index
 * @property {number} weight
 * @property {number[]} tip
 * @property {number[]} target
 * @property {number[] | null} pole
 * @property {boolean} missed
 */

/**
 * @typedef {object} Figure
 * @property {string} name
 * @property {number[][]} corners
 * @property {number[][]} to_model
 * @property {number[] | null} position
 * @property {Record<string, number>} in_effect
 * @property {number[][][]} bones
 * @property {Goal[]} goals
 * @property {number[][]} vertices
 * @property {number[][]} faces
 * @property {number[]} shades
 */

/** @typedef {{traces: number[][], pens: number[][], traceColour: string}} Sketch */

/**
 * @typedef {object} Picture
 * @property {string} chart
 * @property {number} baseBpm
 * @property {{scenecontrol: string, traceColour: string}} pens
 * @property {number[]} span
 */

/**
 * @typedef {object} View
 * @property {number} revision
 * @property {number} files_revision
 * @property {string} path
 * @property {Table | null} tree
 * @property {boolean} is_saved
 * @property {boolean} can_undo
 * @property {boolean} can_redo
 * @property {string[]} held
 * @property {string | null} journal_error
 * @property {string | null} error
 * @property {Outline | null} outline
 * @property {Sketch | null} frame
 * @property {Figure[]} figures
 */

/**
 * @typedef {object} ActorReport
 * @property {number} fps
 * @property {{start: number, end: number}[]} misses
 * @property {Record<string, {bpm: number, first_beat: number}>} dances
 */

/**
 * @typedef {object} Report The part of a build's report that the page shows.
 * @property {number} arcs
 * @property {{arccreate: number, arcade: number | null}} load_seconds
 * @property {string[]} warnings
 * @property {Record<string, ActorReport>} actors
 */

/** @typedef {{revision: number, picture: Picture, report: Report}} Whole */

/**
 * @typedef {object} SongFacts
 * @property {string} chart
 * @property {string | null} audio
 * @property {number} audio_offset
 * @property {number} end
 * @property {number[]} waveform
 * @property {number} waveform_step
 * @property {[number, number, string][]} notes
 */

/**
 * @typedef {object} ClipEntry
 * @property {string} name
 * @property {"own" | "motion" | "table" | "blend" | "machine"} kind
 * @property {string | null} file
 * @property {number | null} index
 * @property {number | null} seconds
 */

/**
 * @typedef {object} Catalogue
 * @property {ClipEntry[]} clips
 * @property {string[]} parts
 * @property {Record<string, number[]>} hidden_by
 * @property {Record<string, number[]>} joints
 * @property {string[]} roles
 * @property {string[]} morphs
 * @property {number} size
 * @property {string[]} models
 */

/** @typedef {{name: string, table: Table | null, beats: number}} PlayableClip */
/** @typedef {{name: string, kind: string, reason: string}} Added */
/** @typedef {{path: string, in_the_way: string[], backups: string[], notes: string[]}} Written */

export {};
