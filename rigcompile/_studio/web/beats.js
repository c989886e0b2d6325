// @ts-check
// The scene's beats as chart milliseconds, and back.

import { isKeys, sourceOf } from "./keys.js";
import { player, state } from "./state.js";
import { rounded, valueAt } from "./tree.js";

const MS_A_MINUTE = 60_000;

/** @type {number | null} The last that the playhead was sent to. A key may lie off the grid. */
let soughtBeat = null;

/** List each stretch of one tempo, by the beat and the time at which it starts. */
function sections() {
  const changes = state.outline?.bpm ?? [[0, 120]];
  let time = 0;
  const found = changes.map(([beat, bpm], index) => {
    const [lastBeat, lastBpm] = changes[Math.max(index - 1, 0)];
    time += ((beat - lastBeat) * MS_A_MINUTE) / lastBpm;
    return { beat, time, period: MS_A_MINUTE / bpm };
  });
  const atZero = found.findLast(({ beat }) => beat <= 0) ?? found[0];
  const shift = (state.outline?.start ?? 0) - (atZero.time - atZero.beat * atZero.period);
  return found.map((section) => ({ ...section, time: section.time + shift }));
}

/** @param {number} beat */
export function timeOfBeat(beat) {
  const all = sections();
  const section = all.findLast((each) => each.beat <= beat) ?? all[0];
  return section.time + (beat - section.beat) * section.period;
}

/** @param {number} time */
export function beatAtTime(time) {
  const all = sections();
  const section = all.findLast((each) => each.time <= time) ?? all[0];
  return section.beat + (time - section.time) / section.period;
}

/**
 * Move a beat to the nearest line of the timeline's grid.
 *
 * @param {number} beat
 * @param {boolean} isFree Whether to leave it where it is, as while Alt is held.
 */
export function snapped(beat, isFree = false) {
  const step = isFree ? 0 : state.snap;
  return step ? rounded(Math.round(beat / step) * step) : rounded(beat, 2);
}

/** The beat at which a control reads its value: the playhead's, on the grid or on a key. */
export function currentBeat() {
  if (soughtBeat !== null && player.time === Math.ceil(timeOfBeat(soughtBeat))) return soughtBeat;
  return snapped(beatAtTime(player.time));
}

/**
 * Give the beat at which a value is changed. If it has keys, the playhead goes there to show that.
 *
 * @param {import("./types.js").Path} path
 */
export function beatForEditing(path) {
  const beat = currentBeat();
  const tree = state.tree ?? {};
  if (!player.isPlaying && isKeys(valueAt(tree, sourceOf(tree, path)))) seekBeat(beat);
  return beat;
}

/**
 * Move the playhead to the first whole millisecond of a beat.
 *
 * @param {number} beat
 */
export function seekBeat(beat) {
  soughtBeat = beat;
  player.seek(Math.ceil(timeOfBeat(beat)));
}
