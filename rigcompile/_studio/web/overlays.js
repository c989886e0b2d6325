// @ts-check
// Painting what the chart does not hold: the shaded mesh, the skeleton, and how far IK misses.
import { stagePoint } from "./handles.js";
import { player, state } from "./state.js";

/** @import {Painter} from "./render.js" */

const BONE_COLOUR = "#e8862e";
const MISSED_COLOUR = "#f0355a";
const LINE_WIDTH = 2; // CSS pixels

/** @param {Painter} painter */
export function paintMeshes(painter) {
  if (!state.showsMesh) return;
  for (const { vertices, faces, shades } of figures()) {
    const points = vertices.map(stagePoint);
    for (const [index, face] of faces.entries()) {
      const corners = face.map((vertex) => points[vertex]);
      painter.fillPolygon(corners, `hsl(250 22% ${shades[index]}%)`);
    }
  }
}

/** @param {Painter} painter */
export function paintSkeletons(painter) {
  for (const { bones, goals } of figures()) {
    for (const bone of state.showsSkeleton ? bones : []) {
      painter.strokeLine(bone.map(stagePoint), BONE_COLOUR, LINE_WIDTH);
    }
    for (const { tip, target, missed, weight } of player.isPlaying ? [] : goals) {
      if (missed && weight)
        painter.strokeLine([tip, target].map(stagePoint), MISSED_COLOUR, LINE_WIDTH);
    }
  }
}

function figures() {
  return state.trying ? [] : (state.view?.figures ?? []);
}
