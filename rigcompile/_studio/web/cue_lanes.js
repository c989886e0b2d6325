// @ts-check
// The timeline's rows of cues, which can be dragged, and of machines' states, which follow rules.
import { beatAtTime, snapped } from "./beats.js";
import { Track } from "./cues.js";
import { h } from "./dom.js";
import { drag } from "./dragging.js";
import { edit, Gesture, settled } from "./editing.js";
import { clamp } from "./maths.js";
import { showError } from "./notices.js";
import { ask } from "./server.js";
import { isBuilt, redraw, state } from "./state.js";
import { isSamePath, rounded } from "./tree.js";
import { t } from "./words.js";
import { freezeZoom, placedBetween, shownStretch, timeAtPointer } from "./zoom.js";

/** @import {Edit, MachineRow} from "./types.js" */

const HUE_STEP = 137.5; // The golden angle keeps any number of names apart.
const MAX_BARS = 500; // in a row; more could not be told apart
const FINEST_FADE = 0.25; // beats
const SHORTEST_CUE = 0.25;

/** @type {Map<string, number>} */
const hues = new Map();

/** @type {{track: Track, index: number, beat: number} | null} A start that is being trimmed. */
let trimming = null;

/**
 * Describe the bars of a track's cues, with its weight and its IK misses.
 *
 * @param {Track} track
 */
export function cueBars(track) {
  const isTrimmed = trimming !== null && isSamePath(trimming.track.path, track.path);
  const starts = track.cues.map(([beat], index) => {
    if (isTrimmed && trimming?.index === index) return trimming.beat;
    return index ? Math.max(beat, track.span[0]) : track.span[0];
  });
  const ends = [...starts.slice(1), track.span[1]];
  const bars = starts.map((start, index) =>
    cueBar(track, index, start, Math.max(ends[index], start)),
  );

  const misses = isBuilt() && !track.number ? state.built?.report.actors[track.actor]?.misses : [];
  const marks = (misses ?? []).slice(0, MAX_BARS).map(({ start, end }) => {
    return h("div.miss", { style: placedBetween(start, end), title: t("An IK goal is missed") });
  });
  return [weightShade(track), ...bars, ...marks];
}

/**
 * Describe the bars of the states that a machine goes through.
 *
 * @param {MachineRow} row
 */
export function stateBars({ states }) {
  const [first, last] = Object.values(shownStretch()).map(beatAtTime);
  const shown = states.filter(({ start, end }) => end > first && start < last).slice(0, MAX_BARS);
  return shown.map(({ name, start, faded, end }) => {
    const style = placedBetween(start, end) + barColours(name, (faded - start) / (end - start));
    return h("div.bar.state", { style, title: name }, h("span", {}, name));
  });
}

/**
 * @param {Track} track
 * @param {number} index
 * @param {number} start
 * @param {number} end
 */
function cueBar(track, index, start, end) {
  const name = String(track.cues[index][1]);
  const faded = index ? clamp(track.fadeOf(index) / (end - start || 1), 0, 1) : 0;
  const style = placedBetween(start, end) + barColours(name, faded);
  if (track.isDriven) return h("div.bar.state", { style }, h("span", {}, name));

  const { selected } = state;
  const isSelected = selected?.index === index && isSamePath(selected.path, track.path);
  const hasEnd = index === track.cues.length - 1 && !track.number;
  /** @param {(press: PointerEvent, track: Track, index: number) => void} startDrag */
  const pressed = (startDrag) => (/** @type {PointerEvent} */ press) => {
    state.actor = track.actor;
    state.selected = { path: track.path, index, track: track.number };
    startDrag(press, track, index);
    redraw();
  };
  return h(
    "div.bar.cue",
    { style, class: isSelected && "chosen", title: name, onpointerdown: pressed(dragCue) },
    h("span", {}, name),
    h("div.edge.start", { title: t("Trim the start"), onpointerdown: pressed(dragStart) }),
    hasEnd && h("div.edge.end", { title: t("Trim the end"), onpointerdown: pressed(dragEnd) }),
    index > 0 && h("div.fade", { title: t("Fade"), onpointerdown: pressed(dragFade) }),
  );
}

/**
 * Give the style of a bar that grows solid over a fraction of its length.
 *
 * @param {string} name
 * @param {number} faded
 */
function barColours(name, faded) {
  if (!hues.has(name)) hues.set(name, (260 + HUE_STEP * hues.size) % 360);
  return `--hue: ${hues.get(name)}; --faded: ${100 * clamp(faded, 0, 1)}%;`;
}

/**
 * Describe a veil over a layer's bars, which is thick where its weight is low.
 *
 * @param {Track} track
 */
function weightShade(track) {
  const outline = state.outline?.actors[track.actor];
  const weights = outline?.tracks[track.number]?.weights ?? [];
  if (!outline || !weights.length) return null;
  const stops = weights.map(
    (weight) => `rgb(33 30 44 / ${0.85 * (1 - Math.min(Math.abs(weight), 1))})`,
  );
  const place = placedBetween(outline.span[0], outline.span[1]);
  return h("div.veil", { style: `${place} background: linear-gradient(90deg, ${stops});` });
}

/**
 * Make edits for as long as a drag lasts.
 *
 * @param {PointerEvent} press
 * @param {(beats: number, isFree: boolean) => Edit[]} editsAfter Given how far it has come.
 */
export function dragBeats(press, editsAfter) {
  const gesture = new Gesture();
  const from = beatAtTime(timeAtPointer(press));
  let last = "";
  freezeZoom(true);
  drag(press, {
    move(event) {
      const edits = editsAfter(beatAtTime(timeAtPointer(event)) - from, event.altKey);
      if (JSON.stringify(edits) !== last) gesture.change(edits);
      last = JSON.stringify(edits);
    },
    end: () => freezeZoom(false),
  });
}

/**
 * @param {PointerEvent} press
 * @param {Track} track
 * @param {number} index
 */
function dragCue(press, track, index) {
  const others = track.cues.map(([beat]) => beat).filter((_, other) => other !== index);
  const [from] = track.cues[index];
  let beat = from;
  dragBeats(press, (beats, isFree) => {
    const wanted = snapped(from + beats, isFree);
    if (!others.includes(wanted)) beat = wanted; // It would hide the cue that is there.
    const place = others.filter((other) => other < beat).length;
    state.selected = { path: track.path, index: place, track: track.number };
    return beat === from ? [] : track.move(index, beat);
  });
}

/**
 * @param {PointerEvent} press
 * @param {Track} track
 */
function dragEnd(press, track) {
  dragBeats(press, (beats, isFree) => track.endAt(snapped(track.span[1] + beats, isFree)));
}

/**
 * @param {PointerEvent} press
 * @param {Track} track
 * @param {number} index
 */
function dragFade(press, track, index) {
  dragBeats(press, (beats, isFree) => {
    const length = Math.max(track.fadeOf(index) + beats, 0);
    const fade = isFree ? rounded(length, 2) : Math.round(length / FINEST_FADE) * FINEST_FADE;
    return track.setFade(index, { fade });
  });
}

/**
 * Move a cue's start and leave the rest of it where it is. The server works out the clip for that.
 *
 * @param {PointerEvent} press
 * @param {Track} track
 * @param {number} index
 */
function dragStart(press, track, index) {
  const earliest = (track.cues[index - 1]?.[0] ?? -Infinity) + SHORTEST_CUE;
  const latest = (track.cues[index + 1]?.[0] ?? track.span[1]) - SHORTEST_CUE;
  let [beat] = track.cues[index];
  drag(press, {
    move(event) {
      const wanted = snapped(beatAtTime(timeAtPointer(event)), event.altKey);
      if (wanted >= earliest && wanted <= latest) beat = wanted;
      trimming = { track, index, beat };
      redraw();
    },
    drop: () => beat !== track.cues[index][0] && trim(track, index, beat).catch(showError),
    end() {
      trimming = null;
      redraw();
    },
  });
}

/**
 * @param {Track} track
 * @param {number} index
 * @param {number} beat
 */
async function trim({ actor, number }, index, beat) {
  await settled();
  const revision = state.view?.revision;
  const clip = await ask("trimmed", { revision, actor, track: number, cue: index, beat });
  edit(new Track(state.tree ?? {}, actor, number).move(index, beat, clip));
}
