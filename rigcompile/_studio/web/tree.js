// @ts-check
// Reading the scene's tables, and applying edits to a copy of them.

/** @import {Edit, Path, Table} from "./types.js" */

/**
 * Find the value at a path, or undefined.
 *
 * @param {any} tree
 * @param {Path} path
 */
export function valueAt(tree, path) {
  return path.reduce((found, key) => (has(found, key) ? found[key] : undefined), tree);
}

/**
 * Give the scene as the server will have it after some edits.
 *
 * @param {Table} tree
 * @param {Edit[]} edits
 * @returns {Table}
 */
export function withEdits(tree, edits) {
  return edits.reduce((changed, edit) => withEdit(changed, edit.path, edit), tree);
}

/**
 * @param {any} container
 * @param {Path} path What is left of the edit's.
 * @param {Edit} edit
 * @returns {any}
 */
function withEdit(container, [key, ...rest], edit) {
  const value = rest.length ? withEdit(valueAt(container, [key]), rest, edit) : edit.value;
  const isRemoved = value === undefined || value === null;
  if (typeof key === "number") {
    const replaced = edit.inserts && !rest.length ? 0 : 1;
    const items = [...(container ?? [])];
    items.splice(key, replaced, ...(isRemoved ? [] : [value]));
    return items.length ? items : undefined;
  }
  const entries = Object.entries({ ...container, [key]: value });
  return Object.fromEntries(entries.filter(([name]) => name !== key || !isRemoved));
}

/**
 * @param {any} container
 * @param {string | number} key
 */
function has(container, key) {
  return typeof container === "object" && container !== null && Object.hasOwn(container, key);
}

/**
 * Tell whether two paths are the same.
 *
 * @param {Path} first
 * @param {Path} second
 */
export function isSamePath(first, second) {
  return first.length === second.length && first.every((key, depth) => key === second[depth]);
}

/**
 * Round a number, so that the scene file stays readable.
 *
 * @param {number} value
 * @param {number} decimals
 */
export function rounded(value, decimals = 3) {
  return Number(value.toFixed(decimals));
}
