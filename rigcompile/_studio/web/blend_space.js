// @ts-check
// A blend space: its members as dots, and the point that its parameters make, to drag.
import { beatForEditing, currentBeat } from "./beats.js";
import { h } from "./dom.js";
import { drag } from "./dragging.js";
import { Gesture } from "./editing.js";
import { evaluate, setAt } from "./keys.js";
import { clamp, lerp } from "./maths.js";
import { rounded } from "./tree.js";

/** @import {Path, Table} from "./types.js" */

const MARGIN = 0.2; // of the members' range, on each side

/**
 * Describe a blend space of one parameter or two.
 *
 * @param {Table} tree
 * @param {Path} actor
 * @param {Table} blend
 */
export function blendSpace(tree, actor, blend) {
  const axes = [blend.by].flat().map((name) => [...actor, "param", name]);
  const members = Object.entries(blend.clips).map(([name, place]) => ({
    name,
    place: [place].flat(),
  }));
  const ranges = axes.map((_, axis) => {
    const values = members.map(({ place }) => place[axis]);
    const margin = MARGIN * (Math.max(...values) - Math.min(...values)) || 1;
    return [Math.min(...values) - margin, Math.max(...values) + margin];
  });

  /** @param {number[]} point */
  function placed(point) {
    const [x, y = 0.5] = ranges.map(([low, high], axis) =>
      clamp((point[axis] - low) / (high - low), 0, 1),
    );
    return `left: ${100 * x}%; top: ${100 * (1 - y)}%;`;
  }

  /** @param {PointerEvent} press */
  function onpointerdown(press) {
    const box = /** @type {Element} */ (press.currentTarget).getBoundingClientRect();
    const gesture = new Gesture();
    const [beat] = axes.map(beatForEditing);
    /** @param {PointerEvent} event */
    const move = ({ clientX, clientY }) => {
      const fractions = [(clientX - box.left) / box.width, (box.bottom - clientY) / box.height];
      const edits = ranges.flatMap(([low, high], axis) => {
        const value = rounded(lerp(low, high, clamp(fractions[axis], 0, 1)), 2);
        return setAt(gesture.tree, axes[axis], beat, value);
      });
      gesture.change(edits);
    };
    move(press);
    drag(press, { move });
  }

  const point = axes.map((path) => Number(evaluate(tree, path, currentBeat())));
  const dots = members.map(({ name, place }) => h("span.member", { style: placed(place) }, name));
  const props = { class: axes.length > 1 && "plane", onpointerdown };
  return h("div.blend-space", props, dots, h("span.blend-point", { style: placed(point) }));
}
