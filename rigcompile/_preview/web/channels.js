// ArcCreate's channels, which are numbers that depend on time.
// Their counterpart is _chart/channels.py.
import { indexAtTime, lerp } from "./maths.js";
import { depthRate } from "./space.js";

/**
 * @typedef {object} Channel One unit of a .sc.json, with the channels that it reads.
 * @property {string} kind Its type, without "channel." or "context.".
 * @property {Channel[]} inputs
 * @property {number} depth The levels of channels in it, with itself.
 * @property {number} steps The most channels that are read to find one value.
 * @property {number} [value] A constant's.
 * @property {KeyTable} [keys]
 * @property {function} [easing] A saw's.
 * @property {object[]} [timings] Of the group that a "bpm", a "divisor" or a "floorposition" reads.
 */

/** @typedef {{times: Float64Array, values: Float64Array, easings: function[]}} KeyTable */

/** @typedef {{time: number, noteSpeed: number, aspect: number}} Instant */

const NOMINAL_SCREEN_HEIGHT = 1080; // pixels
const MIN_16_BY_9_ASPECT = 16 / 9 - 0.1;

const ARITHMETIC = {
  negate: (value) => -value,
  inverse: (value) => 1 / value,
  sum: (a, b) => a + b,
  product: (a, b) => a * b,
  min: Math.min,
  max: Math.max,
  modulo: (a, b) => a % b,
  exp: Math.pow,
  clamp: (value, low, high) => (value < low ? low : Math.min(value, high)),
};
const WAVES = { sine: Math.sin, cos: Math.cos };

export const INPUT_COUNTS = new Map([
  ...["negate", "inverse"].map((kind) => [kind, 1]),
  ...["sum", "product", "min", "max", "modulo", "exp"].map((kind) => [kind, 2]),
  ["clamp", 3],
  ...["saw", "sine", "cos"].map((kind) => [kind, 4]),
  ["condition", 5],
]);
export const CONTEXT_READERS = new Map([
  ["currenttiming", ({ time }) => time],
  ["droprate", ({ noteSpeed }) => depthRate(noteSpeed)],
  ["globaloffset", () => 0],
  ["screenwidth", ({ aspect }) => Math.round(NOMINAL_SCREEN_HEIGHT * aspect)],
  ["screenheight", () => NOMINAL_SCREEN_HEIGHT],
  ["is16by9", ({ aspect }) => Number(aspect > MIN_16_BY_9_ASPECT)],
]);
export const TIMING_READERS = new Map([
  ["bpm", (timing) => timing.bpm],
  ["divisor", (timing) => timing.beats],
  ["floorposition", (timing, time) => timing.scroll + (time - timing.time) * timing.bpm],
]);

/** Find a Channel's value at an Instant. */
export function channelValue(channel, instant) {
  const { kind, inputs, keys, timings } = channel;
  const { time } = instant;
  if (kind === "const") return channel.value;
  if (keys) return interpolateKeys(keys, time);
  if (kind === "condition") return channelValue(chooseBranch(inputs, instant), instant);
  if (timings) return TIMING_READERS.get(kind)(timings[indexAtTime(timings, time)], time);
  if (!inputs.length) return CONTEXT_READERS.get(kind)(instant);

  const values = inputs.map((input) => channelValue(input, instant));
  if (kind in ARITHMETIC) return ARITHMETIC[kind](...values);

  const [period, offset, low, high] = values;
  if (kind === "saw") return lerp(low, high, channel.easing(((time + offset) % period) / period));
  // As in ArcCreate, a wave swings about `low`, not between the two.
  return lerp(low, high, WAVES[kind]((2 * Math.PI * (time + offset)) / period));
}

/** Collect some Channels and all that they read, as a Set. */
export function reachableChannels(channels) {
  const found = new Set(channels);
  // A Set's loop also visits what is added during it.
  for (const channel of found) {
    for (const input of channel.inputs) found.add(input);
  }
  return found;
}

function chooseBranch([control, threshold, above, equal, below], instant) {
  const excess = channelValue(control, instant) - channelValue(threshold, instant);
  if (excess > 0) return above;
  return excess === 0 ? equal : below;
}

/** Interpolate a KeyTable. Its first and last values hold for ever. */
function interpolateKeys({ times, values, easings }, time) {
  let before = 0;
  let after = times.length - 1;
  if (time <= times[before]) return values[before];
  if (time >= times[after]) return values[after];
  while (after - before > 1) {
    const middle = (before + after) >> 1;
    if (times[middle] <= time) before = middle;
    else after = middle;
  }
  const t = (time - times[before]) / (times[after] - times[before]);
  return lerp(values[before], values[after], easings[before](t));
}
