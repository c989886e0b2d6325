// Small helpers for numbers, and for lists of events that each have a `time`.

/** Limit a value to a range. */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/** Interpolate linearly, from `start` at t = 0 to `end` at t = 1. */
export function lerp(start, end, t) {
  return start + t * (end - start);
}

/** Ease from 0 to 1 at a steady rate. */
export function linear(t) {
  return t;
}

/** Ease from 0 to 1, slowly at both ends. */
export function smoothstep(t) {
  return t * t * (3 - 2 * t);
}

/** Compare two events, for sorting them in order of time. */
export function byTime(a, b) {
  return a.time - b.time;
}

/**
 * Find the index of the last event at or before a time, or 0 if there is none.
 *
 * @param {{time: number}[]} events In order of time.
 */
export function indexAtTime(events, time) {
  let low = 0;
  let high = events.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (events[middle].time <= time) low = middle;
    else high = middle - 1;
  }
  return low;
}
