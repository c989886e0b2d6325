// @ts-check
// A rough frame, which the player shows as it does a Chart's drawings.
import { translate } from "./space.js";

/** @import {Sketch} from "./types.js" */

/** The lines of one frame. They are the same at any time and note speed. */
export class SketchedFrame {
  /** @param {Sketch} sketch */
  constructor({ pens, traces, traceColour }) {
    this.traceColour = traceColour;
    this.pens = pens.map(readPen);
    this.traces = traces.map((row) => ({ kind: "trace", ...readEnds(row) }));
  }

  visibleDrawings() {
    return this.traces;
  }

  visiblePens() {
    return this.pens;
  }

  hasPensAt() {
    return this.pens.length > 0;
  }
}

/** @param {number[]} row */
function readEnds([x, y, z, toX, toY, toZ]) {
  return { from: { x, y, z }, to: { x: toX, y: toY, z: toZ } };
}

/**
 * Make a strip of a pen's width that faces the viewer.
 *
 * @param {number[]} row
 */
function readPen(row) {
  const { from, to } = readEnds(row);
  const [width, ...tint] = row.slice(6);
  const reach = width / 2 / (Math.hypot(to.x - from.x, to.y - from.y) || 1);
  const sides = [-reach, reach].map((side) => ({
    x: side * (from.y - to.y),
    y: side * (to.x - from.x),
  }));
  const corners = [from, to].map((end) => sides.map((side) => translate(end, side)));
  return { corners, tint };
}
