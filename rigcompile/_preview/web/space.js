// Stage space: the players' world units, with +x to the right, +y up and +z towards the viewer.
// The origin is the middle of the judgement line. The numbers are those of _stage/space.py.

/** @typedef {{x: number, y: number, z: number}} StagePoint */

export const CHART_ORIGIN = { x: -4.25, y: 1 }; // where chart (0, 0) is
export const CHART_UNIT = { x: 8.5, y: 4.5 }; // the length of one chart unit
export const TRACK_HALF_WIDTH = 8.5;
export const LANE_WIDTH = TRACK_HALF_WIDTH / 2;
export const FAR = 100; // Players draw nothing deeper.

// A trace is an open tent, swept along its edge without turning.
export const TRACE_PROFILE = [
  { x: -0.15, y: -0.075 },
  { x: 0, y: 0.075 },
  { x: 0.15, y: -0.075 },
];

export const SLOWEST_NOTE_SPEED = 1;
export const FASTEST_NOTE_SPEED = 10;
export const DEFAULT_NOTE_SPEED = 4.5;

/** Find how many stage units a second notes travel while the bpm is the base bpm. */
export function depthRate(noteSpeed) {
  return Math.round(30 * noteSpeed);
}

/** Move a stage point by an offset, in which an axis that is left out counts as 0. */
export function translate(point, { x = 0, y = 0, z = 0 }) {
  return { x: point.x + x, y: point.y + y, z: point.z + z };
}
