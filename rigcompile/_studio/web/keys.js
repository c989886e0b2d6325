// @ts-check
// Values that can be animated: a constant, keys, or the name of a parameter that has either.
import { lerp } from "./maths.js";
import { rounded, valueAt } from "./tree.js";

/** @import {Edit, Key, Path, Table} from "./types.js" */

/** @type {Record<string, (t: number) => number>} As in _maths/easing.py. */
export const EASES = {
  linear: (t) => t,
  smooth: (t) => t * t * (3 - 2 * t),
  in: (t) => 1 - Math.cos((Math.PI * t) / 2),
  out: (t) => Math.sin((Math.PI * t) / 2),
  step: () => 0,
};
/** @type {Record<string, string>} */
const CHART_SPELLINGS = { s: "linear", b: "smooth", so: "in", si: "out" };

/**
 * @param {any} value
 * @returns {value is Key[]}
 */
export function isKeys(value) {
  return Array.isArray(value) && Array.isArray(value[0]);
}

/**
 * Name the ease with which a key is reached.
 *
 * @param {Key} key
 * @returns {string}
 */
export function easeOf([, value, ease]) {
  const isSwitch = typeof value !== "number" && !Array.isArray(value);
  return CHART_SPELLINGS[ease] ?? ease ?? (isSwitch ? "step" : "linear");
}

/**
 * Follow a value that names one of its actor's parameters to that parameter.
 *
 * @param {Table} tree
 * @param {Path} path
 * @returns {Path}
 */
export function sourceOf(tree, path) {
  const value = valueAt(tree, path);
  const parameter = [...path.slice(0, 2), "param", value];
  return typeof value === "string" && valueAt(tree, parameter) !== undefined ? parameter : path;
}

/**
 * Find an animated value at a beat. It is undefined if the scene leaves it out.
 *
 * @param {Table} tree
 * @param {Path} path
 * @param {number} beat
 */
export function evaluate(tree, path, beat) {
  const keys = valueAt(tree, sourceOf(tree, path));
  if (!isKeys(keys)) return keys;
  const index = keys.findLastIndex(([keyBeat]) => keyBeat <= beat);
  if (index < 0 || index === keys.length - 1) return keys[Math.max(index, 0)][1];

  const [fromBeat, from] = keys[index];
  const [toBeat, to] = keys[index + 1];
  const t = EASES[easeOf(keys[index + 1])]((beat - fromBeat) / (toBeat - fromBeat));
  if (Array.isArray(from)) return from.map((each, axis) => rounded(lerp(each, to[axis], t)));
  return typeof from === "number" ? rounded(lerp(from, to, t)) : from;
}

/**
 * Give a value at a beat: as its constant, or if it has keys, as the key there.
 *
 * @param {Table} tree
 * @param {Path} given
 * @param {number} beat
 * @param {any} value
 * @returns {Edit[]}
 */
export function setAt(tree, given, beat, value) {
  const path = sourceOf(tree, given);
  const keys = valueAt(tree, path);
  if (!isKeys(keys)) return [{ path, value }];
  const index = keys.findLastIndex(([keyBeat]) => keyBeat === beat);
  if (index < 0) return addKey(path, keys, [beat, value]);
  return [{ path: [...path, index], value: [beat, value, ...keys[index].slice(2)] }];
}

/**
 * Key a value at a beat, or remove the key that is there.
 *
 * @param {Table} tree
 * @param {Path} given
 * @param {number} beat
 * @param {any} value What it is there now.
 * @returns {Edit[]}
 */
export function toggleKey(tree, given, beat, value) {
  const path = sourceOf(tree, given);
  const keys = valueAt(tree, path);
  if (!isKeys(keys)) {
    // A first key holds for all earlier beats too, but a cut is meant to start where it is made.
    const [start] = valueAt(tree, [...path.slice(0, 2), "span"]) ?? [0];
    const cuts = easeOf([beat, value]) === "step" && beat > start;
    return [{ path, value: (cuts ? [start, beat] : [beat]).map((each) => [each, value]) }];
  }
  const index = keys.findLastIndex(([keyBeat]) => keyBeat === beat);
  return index < 0 ? addKey(path, keys, [beat, value]) : removeKey(path, keys, index);
}

/**
 * @param {Path} path
 * @param {Key[]} keys
 * @param {Key} key
 * @returns {Edit[]}
 */
export function addKey(path, keys, key) {
  return [{ path: [...path, placeAmong(keys, key[0])], value: key, inserts: true }];
}

/**
 * Remove a key. The last one leaves its value as a constant.
 *
 * @param {Path} path
 * @param {Key[]} keys
 * @param {number} index
 * @returns {Edit[]}
 */
export function removeKey(path, keys, index) {
  return keys.length > 1 ? [{ path: [...path, index] }] : [{ path, value: keys[0][1] }];
}

/**
 * Put another key in the place of one, and keep them in order. Gives the new one's index too.
 *
 * @param {Path} path
 * @param {Key[]} keys
 * @param {number} index
 * @param {Key} key
 * @returns {{edits: Edit[], index: number}}
 */
export function replaceKey(path, keys, index, key) {
  const others = keys.filter((_, other) => other !== index);
  const place = key[0] === keys[index][0] ? index : placeAmong(others, key[0]);
  const moved = [{ path: [...path, index] }, ...addKey(path, others, key)];
  const edits = place === index ? [{ path: [...path, index], value: key }] : moved;
  return { edits, index: place };
}

/**
 * @param {Key[]} keys
 * @param {number} beat
 */
function placeAmong(keys, beat) {
  return keys.filter(([keyBeat]) => keyBeat <= beat).length;
}

/**
 * List the paths of all that has keys in a table, but for its sequences of cues.
 *
 * @param {any} table
 * @param {Path} path The table's own.
 * @returns {Path[]}
 */
export function keyedPaths(table, path) {
  if (isKeys(table)) return [path];
  if (typeof table !== "object") return [];
  const isParameters = path.at(-1) === "param";
  const entries = Array.isArray(table) ? [...table.entries()] : Object.entries(table);
  return entries
    .filter(([key]) => key !== "play" || isParameters)
    .flatMap(([key, inner]) => keyedPaths(inner, [...path, key]));
}
