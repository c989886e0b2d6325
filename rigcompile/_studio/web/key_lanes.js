// @ts-check
// The timeline's rows of keys, and of a trigger's beats.
import { beatAtTime, seekBeat, snapped, timeOfBeat } from "./beats.js";
import { dragBeats } from "./cue_lanes.js";
import { h } from "./dom.js";
import { edit } from "./editing.js";
import { evaluate, replaceKey, setAt } from "./keys.js";
import { redraw, state } from "./state.js";
import { isSamePath, valueAt } from "./tree.js";
import { label } from "./words.js";
import { percentAt, timeAtPointer } from "./zoom.js";

/** @import {Key, Path, Table} from "./types.js" */

/**
 * Describe the marks of a value's keys.
 *
 * @param {Table} tree
 * @param {Path} path
 */
export function keyMarks(tree, path) {
  /** @type {Key[]} */
  const keys = valueAt(tree, path);
  const names = keys.map(([beat, value]) => {
    const name = path[2] === "shot" ? label(value) : value;
    const style = `left: ${percentAt(timeOfBeat(beat))}%;`;
    return typeof value === "string" && h("span.key-name", { style }, name);
  });
  const marks = keys.map(([beat, value], index) =>
    mark(path, index, beat, JSON.stringify(value), (moved) => {
      const [, ...rest] = keys[index];
      return replaceKey(path, keys, index, [moved, ...rest]);
    }),
  );
  return [...names, ...marks];
}

/**
 * Describe the marks of the beats at which a trigger fires.
 *
 * @param {Table} tree
 * @param {Path} path That of its `trigger`.
 */
export function triggerMarks(tree, path) {
  const beats = triggerBeats(tree, path);
  return beats.map((beat, index) =>
    mark(path, index, beat, "", (moved) => {
      const value = beats.map((other, each) => (each === index ? moved : other));
      return { edits: [{ path, value }], index };
    }),
  );
}

/**
 * @param {Table} tree
 * @param {Path} path That of a parameter's `trigger`.
 * @returns {number[]}
 */
export function triggerBeats(tree, path) {
  return [valueAt(tree, path) ?? []].flat();
}

/**
 * Add a key under the pointer, with the value that is there already, or fire a trigger there.
 *
 * @param {Table} tree
 * @param {Path} path
 * @param {MouseEvent} event
 */
export function addKeyAtPointer(tree, path, event) {
  const beat = snapped(beatAtTime(timeAtPointer(event)), event.altKey);
  if (path.at(-1) === "trigger") edit([{ path, value: [...triggerBeats(tree, path), beat] }]);
  else edit(setAt(tree, path, beat, evaluate(tree, path, beat)));
}

/**
 * Describe one mark. Pressing it brings the playhead there, so that its control shows its value.
 *
 * @param {Path} path
 * @param {number} index
 * @param {number} beat
 * @param {string} title
 * @param {(beat: number) => ReturnType<typeof replaceKey>} movedTo
 */
function mark(path, index, beat, title, movedTo) {
  /** @param {PointerEvent} press */
  function onpointerdown(press) {
    state.actor = String(path[1]);
    state.selected = { path, index };
    seekBeat(beat);
    dragBeats(press, (beats, isFree) => {
      const moved = movedTo(snapped(beat + beats, isFree));
      state.selected = { path, index: moved.index };
      return moved.edits;
    });
    redraw();
  }
  const isSelected = state.selected?.index === index && isSamePath(state.selected.path, path);
  const style = `left: ${percentAt(timeOfBeat(beat))}%;`;
  const ondblclick = (/** @type {Event} */ event) => event.stopPropagation();
  return h("div.key", { class: isSelected && "chosen", style, title, onpointerdown, ondblclick });
}
