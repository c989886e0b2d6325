// @ts-check
// One track's sequence of cues, and the edits that change it. A cue lasts until the next.
import { beatAtTime } from "./beats.js";
import { addKey, isKeys, replaceKey } from "./keys.js";
import { state } from "./state.js";
import { valueAt } from "./tree.js";

/** @import {Edit, Key, Path, PlayableClip, Table} from "./types.js" */

const NEW_FADE = 0.5; // beats
const SHORTEST_SPAN = 0.25;

/** An actor's base or one of its layers, as it is in one version of the scene. */
export class Track {
  /**
   * @param {Table} tree
   * @param {string} actor
   * @param {number} number 0 for the base, and then the layers.
   */
  constructor(tree, actor, number) {
    this.tree = tree;
    this.actor = actor;
    this.number = number;
    /** @type {Path} */
    this.owner = number ? ["actor", actor, "layer", number - 1] : ["actor", actor];
    this.path = [...this.owner, "play"];

    const outline = state.outline?.actors[actor];
    const play = valueAt(tree, this.path);
    this.isSequence = isKeys(play);
    /** Whether a parameter chooses what it plays, so that its keys are the cues. */
    this.isDriven = valueAt(tree, ["actor", actor, "param", String(play)]) !== undefined;
    /** @type {Key[]} */
    this.cues = isKeys(play) ? play : [[0, play ?? outline?.tracks[number]?.plays ?? "rest"]];
    /** @type {number[]} The beats between which its actor is shown. */
    this.span = valueAt(tree, ["actor", actor, "span"]) ?? outline?.span ?? [0, 1];
  }

  /**
   * Find a cue's fade in beats, which may come from its layer or its actor.
   *
   * @param {number} index
   * @returns {number}
   */
  fadeOf(index) {
    const inherited = [this.owner, ["actor", this.actor]].map((path) => valueAt(this.tree, path));
    return Number([this.cues[index][2], ...inherited].find((each) => each?.fade >= 0)?.fade ?? 0);
  }

  /**
   * Start a clip at a beat, in the place of any cue there. The actor stays for all of it.
   *
   * @param {number} beat
   * @param {PlayableClip} clip
   * @returns {Edit[]}
   */
  add(beat, clip) {
    const isStill = this.cues.length === 1 && this.cues[0][1] === "rest"; // That is no cue to keep.
    const isFirst = isStill || beat <= this.cues[0][0];
    const hasFade = valueAt(this.tree, ["actor", this.actor, "fade"]) !== undefined;
    /** @type {Key} */
    const cue = isFirst || hasFade ? [beat, clip.name] : [beat, clip.name, { fade: NEW_FADE }];
    const index = isStill ? 0 : this.cues.findIndex(([other]) => other === beat);
    const edits = index < 0 ? addKey(this.path, this.cues, cue) : this.#replace(index, cue);

    const [start, end] = this.span;
    const isLast = this.cues.every(([other]) => other <= beat);
    const songEnd = state.song?.end ? Math.floor(beatAtTime(state.song.end)) : Infinity;
    const clipEnd = Math.min(beat + Math.ceil(clip.beats), songEnd > beat ? songEnd : Infinity);
    const span = this.#showBetween(
      isStill ? beat : Math.min(start, beat),
      isLast ? Math.max(end, clipEnd) : end,
    );
    return [...this.tableEdits(clip), ...this.#asSequence(), ...edits, ...span];
  }

  /**
   * Start a cue at another beat. A lone cue takes its end along, unless it is being trimmed.
   *
   * @param {number} index
   * @param {number} beat
   * @param {PlayableClip | null} trimmed The clip that goes on as this one did, from that beat.
   * @returns {Edit[]}
   */
  move(index, beat, trimmed = null) {
    const [oldBeat, name, ...fade] = this.cues[index];
    const [start, end] = this.span;
    const edits = this.#replace(index, [beat, trimmed?.name ?? name, ...fade]);

    const beats = this.cues.map(([other], each) => (each === index ? beat : other));
    const isEntrance = Math.min(...beats) !== this.cues[0][0];
    const shift = this.cues.length === 1 && !trimmed ? beat - oldBeat : 0;
    const newStart = shift ? start + shift : isEntrance ? Math.min(...beats) : start;
    const newEnd = beat < end + shift ? end + shift : beat + 1;
    const table = trimmed ? this.tableEdits(trimmed) : [];
    return [...table, ...this.#asSequence(), ...edits, ...this.#showBetween(newStart, newEnd)];
  }

  /**
   * Let the actor leave at a beat.
   *
   * @param {number} beat
   */
  endAt(beat) {
    const earliest = Math.max(this.span[0], this.cues[this.cues.length - 1][0]) + SHORTEST_SPAN;
    return this.#showBetween(this.span[0], Math.max(beat, earliest));
  }

  /**
   * @param {number} index
   * @param {Table} settings Such as `fade`.
   */
  setFade(index, settings) {
    const [beat, name, given] = this.cues[index];
    const before = typeof given === "string" ? { ease: given } : given;
    const cue = this.#replace(index, [beat, name, { ...before, ...settings }]);
    return [...this.#asSequence(), ...cue];
  }

  /**
   * Remove a cue. Without any, a layer goes, and an actor stands still.
   *
   * @param {number} index
   * @returns {Edit[]}
   */
  remove(index) {
    if (this.cues.length === 1) {
      return [this.number ? { path: this.owner } : { path: this.path, value: "rest" }];
    }
    const start = index === 0 ? Math.max(this.cues[1][0], this.span[0]) : this.span[0];
    return [{ path: [...this.path, index] }, ...this.#showBetween(start, this.span[1])];
  }

  /**
   * Give the actor the table that a clip needs.
   *
   * @param {PlayableClip} clip
   * @returns {Edit[]}
   */
  tableEdits({ name, table }) {
    return table ? [{ path: ["actor", this.actor, "clip", name], value: table }] : [];
  }

  /**
   * @param {number} index
   * @param {Key} cue
   */
  #replace(index, cue) {
    return replaceKey(this.path, this.cues, index, cue).edits;
  }

  /** @returns {Edit[]} */
  #asSequence() {
    return this.isSequence ? [] : [{ path: this.path, value: this.cues }];
  }

  /**
   * Change the actor's span, and widen the song's to hold it. A layer changes neither.
   *
   * @param {number} start
   * @param {number} end
   * @returns {Edit[]}
   */
  #showBetween(start, end) {
    const isSame = start === this.span[0] && end === this.span[1];
    if (this.number || isSame || start >= end) return [];
    const edits = [{ path: ["actor", this.actor, "span"], value: [start, end] }];
    const song = this.tree.song?.span;
    if (!song) return edits;
    const widened = [Math.min(song[0], start), Math.max(song[1], end)];
    return [...edits, { path: ["song", "span"], value: widened }];
  }
}
