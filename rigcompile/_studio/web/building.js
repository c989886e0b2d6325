// @ts-check
// Keeping the picture up with the scene: one frame at once, then a passage, and then the whole.
import { timeOfBeat } from "./beats.js";
import { Chart } from "./chart.js";
import { byId } from "./dom.js";
import { look } from "./editing.js";
import { holds } from "./player.js";
import { ask, StoppedError } from "./server.js";
import { SketchedFrame } from "./sketch.js";
import { isBuilt, player, redraw, state } from "./state.js";

/** @import {Picture, Stretch, View, Whole} from "./types.js" */

const BUILD_DELAY = 350; // ms without a change before more than a frame is built
const PASSAGE = 5000; // ms
const LONGEST_WITHOUT_PASSAGE = 20_000; // ms

let timer = 0;
let lookedAt = Number.NaN; // the playhead's time in the last view
let shownRevision = -1;
let buildingRevision = -1;
let playsWhenReady = false;

/** @type {{chart: Chart, span: Stretch} | null} Some seconds of the revision that is shown. */
let passage = null;

/**
 * Read a picture from the server.
 *
 * @param {Picture} picture
 */
export function readPicture({ chart, baseBpm, pens, span: [start, end] }) {
  return { chart: new Chart(chart, baseBpm, pens), span: { start, end } };
}

/** Start playing as soon as there is something to play. */
export function playWhenReady() {
  playsWhenReady = true;
}

/**
 * Show a view's frame, and have the rest built once the user pauses.
 *
 * @param {View} view
 * @param {number} time The playhead's, when the view was asked for.
 */
export function showFrame(view, time) {
  lookedAt = time;
  if (view.revision !== shownRevision) {
    shownRevision = view.revision;
    passage = null;
    state.buildError = null;
    state.trying = null;
  }
  if (!state.trying && !view.error) {
    // The frame stays while the playhead is dragged, until the next one comes.
    const span = { start: -Infinity, end: Infinity };
    const frame = { chart: view.frame && new SketchedFrame(view.frame), span, isStill: true };
    const isInPassage = passage !== null && holds(passage.span, time);
    player.draft = isBuilt() ? null : isInPassage ? passage : frame;
    player.loop = isInPassage && !isBuilt() ? (passage?.span ?? null) : null;
  }
  player.draw();
  byId("screen").dataset.revision = String(view.revision); // for benchmarks/studio.py

  clearTimeout(timer);
  if (!isBuilt() && !view.error && !state.buildError) timer = setTimeout(build, BUILD_DELAY);
}

/** Ask for the figures and the frame at the playhead, if that has moved. */
export function followPlayhead() {
  const needsFigures = !player.isPlaying || state.showsSkeleton || state.showsMesh;
  if (!state.view || state.trying || !needsFigures || Math.floor(player.time) === lookedAt) return;
  lookedAt = Math.floor(player.time);
  look();
}

/** Find the Stretch in which any actor is shown. */
export function animatedStretch() {
  const spans = Object.values(state.outline?.actors ?? {}).map(({ span }) => span.map(timeOfBeat));
  return {
    start: Math.min(...spans.map(([start]) => start)),
    end: Math.max(...spans.map(([, end]) => end)),
  };
}

async function build() {
  if (state.isEditing) return; // The edit's view starts it again.
  const revision = shownRevision;
  try {
    await buildPassage(revision);
    const isCurrent = revision === shownRevision && !state.isEditing;
    if (isCurrent && revision !== buildingRevision) await buildWhole(revision);
  } catch (error) {
    const isRefusal = error instanceof Error && !(error instanceof StoppedError);
    if (isRefusal && revision === shownRevision) state.buildError = error.message;
  }
  redraw();
}

/** @param {number} revision */
async function buildPassage(revision) {
  const { start, end } = animatedStretch();
  const time = Math.max(player.time, start);
  const isCovered = passage !== null && holds(passage.span, time);
  if (end - start <= LONGEST_WITHOUT_PASSAGE || time >= end || isCovered) return;

  // Whatever is wrong with a passage, the whole build says.
  const picture = await ask("passage", { time, until: time + PASSAGE }).catch(() => null);
  if (!picture || revision !== shownRevision || isBuilt() || state.trying) return;
  passage = readPicture(picture);
  if (player.isPlaying && !holds(passage.span, player.time)) player.seek(passage.span.start);
  if (
    player.time < passage.span.end &&
    player.time >= Math.min(time, passage.span.start) - PASSAGE
  ) {
    player.draft = passage;
    player.loop = passage.span;
    showReady();
  }
}

/** @param {number} revision */
async function buildWhole(revision) {
  buildingRevision = revision;
  /** @type {Whole | null} */
  const whole = await ask("whole");
  if (!whole && buildingRevision === revision) buildingRevision = -1;
  if (whole?.revision !== shownRevision) return;
  state.built = { revision: whole.revision, report: whole.report };
  if (!state.trying) {
    player.draft = null;
    player.loop = null;
  }
  player.show(readPicture(whole.picture).chart);
  showReady();
  look(); // The handles move from the rough figures to the exact ones.
}

function showReady() {
  if (playsWhenReady && !player.isPlaying) player.togglePlaying();
  playsWhenReady = false;
  player.draw();
}
