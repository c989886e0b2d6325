// @ts-check
// All that the page shows. Whoever changes it calls `redraw`.
import { Player } from "./player.js";

/** @import {Catalogue, Path, Report, SongFacts, Stretch, Table, View} from "./types.js" */

export const player = new Player();

export const state = {
  /** @type {View | null} The server's last answer. Null until a project is open. */
  view: null,
  /** @type {Table | null} The scene, with the edits that are still on their way. */
  tree: null,
  /** @type {View["outline"]} The last that could be made. */
  outline: null,
  /** @type {SongFacts | null} */
  song: null,
  /** @type {Record<string, Catalogue>} By actor. */
  catalogues: {},
  /** @type {{revision: number, report: Report} | null} The last whole build. */
  built: null,
  /** @type {string | null} Why the whole build has failed. */
  buildError: null,
  /** @type {{folder: string, names: string[]} | null} For the start page. */
  projects: null,

  /** @type {string | null} What the user is waiting for. */
  busy: null,
  /** @type {{compiled: number | null, drawn: number | null}} */
  progress: { compiled: null, drawn: null },
  isEditing: false,
  isStopped: false,

  /** The one that the panel and the clips are about. */
  actor: "",
  /** @type {{path: Path, index: number, track?: number} | null} A key, or with a track a cue. */
  selected: null,
  /** @type {string | null} The clip that is being tried. */
  trying: null,
  /** @type {Stretch | null} What the timeline shows, or null for all. */
  zoom: null,
  /** The beats that drags snap to, or 0. */
  snap: 1,
  tab: "figure",
  showsSkeleton: false,
  showsMesh: false,
};

let drawPage = () => {};
let isScheduled = false;

/** @param {() => void} draw Makes the page match the state. */
export function onRedraw(draw) {
  drawPage = draw;
}

/** Have the page drawn once more, after the code that is running. */
export function redraw() {
  if (isScheduled) return;
  isScheduled = true;
  queueMicrotask(() => {
    isScheduled = false;
    drawPage();
  });
}

/** Tell whether the whole chart has been built from the scene as it is. */
export function isBuilt() {
  return state.built !== null && state.built.revision === state.view?.revision;
}

/**
 * Find an actor as it was at the playhead, if it is on screen.
 *
 * @param {string} name
 */
export function figureOf(name) {
  return state.view?.figures.find((figure) => figure.name === name);
}
