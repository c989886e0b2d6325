// @ts-check
// Which stretch of the song the timeline shows, and where a time lies in it.
import { timeOfBeat } from "./beats.js";
import { animatedStretch } from "./building.js";
import { byId } from "./dom.js";
import { clamp, lerp } from "./maths.js";
import { player, redraw, state } from "./state.js";

/** @import {Stretch} from "./types.js" */

const ROOM_AFTER = 0.25; // of the animation's length, to lengthen it into where no song does
const MIN_ROOM_AFTER = 2000; // ms
const SHORTEST_VIEW = 500; // ms

/** @type {Stretch | null} What is shown during a drag, which must not move the ground under it. */
let frozen = null;

/** Find the Stretch that holds the song, the animation, and some room after that. */
export function wholeSong() {
  const { start, end } = state.outline ? animatedStretch() : { start: 0, end: 0 };
  const songEnd = state.song?.end ?? 0;
  const room = Math.max(songEnd ? 0 : ROOM_AFTER * (end - start), MIN_ROOM_AFTER);
  const last = Math.max(songEnd, end + room, player.loop?.end ?? 0);
  return { start: Math.min(0, start), end: last };
}

/** Find the Stretch that is shown. */
export function shownStretch() {
  return frozen ?? state.zoom ?? wholeSong();
}

/** @param {boolean} isFrozen Whether to keep showing the present stretch. */
export function freezeZoom(isFrozen) {
  frozen = isFrozen ? shownStretch() : null;
  redraw();
}

/**
 * Find how far along the timeline a time is, in per cent.
 *
 * @param {number} time
 */
export function percentAt(time) {
  const { start, end } = shownStretch();
  return (100 * (time - start)) / (end - start);
}

/**
 * Give the style that lays an element between two beats.
 *
 * @param {number} start
 * @param {number} end
 */
export function placedBetween(start, end) {
  const [left, right] = [start, end].map((beat) => percentAt(timeOfBeat(beat)));
  return `left: ${left}%; width: ${right - left}%;`;
}

/** @param {MouseEvent} event */
export function timeAtPointer(event) {
  const { left, width } = byId("ruler").getBoundingClientRect();
  const { start, end } = shownStretch();
  return lerp(start, end, (event.clientX - left) / width);
}

/**
 * Magnify the timeline about a time, which stays where it is.
 *
 * @param {number} factor
 * @param {number} time
 */
export function zoomBy(factor, time) {
  const { start, end } = shownStretch();
  const length = Math.max((end - start) / factor, SHORTEST_VIEW);
  const fraction = clamp((time - start) / (end - start), 0, 1);
  showFrom(time - fraction * length, length);
}

/**
 * Show a stretch, as far as the song has it.
 *
 * @param {number} from
 * @param {number} length
 */
export function showFrom(from, length = shownStretch().end - shownStretch().start) {
  const whole = wholeSong();
  const start = clamp(from, whole.start, whole.end - length);
  state.zoom = length < whole.end - whole.start ? { start, end: start + length } : null;
  redraw();
}
