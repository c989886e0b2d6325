// What the chart does not hold: the shaded mesh, the skeleton and the IK targets.
import { element } from "./player.js";
import { DEFAULT_NOTE_SPEED, translate } from "./space.js";

/**
 * @typedef {object} ActorOverlay One actor at one instant, as the server sends it. Its points are
 *   [x, y, z] in stage space, at the scene's own note speed.
 * @property {number[][][]} bones Each bone's parent joint and child joint.
 * @property {{tip: number[], target: number[], pole: ?number[], missed: boolean}[]} goals
 * @property {number[][]} vertices
 * @property {number[][]} faces Indices of vertices, with the farthest face first.
 * @property {number[]} shades Each face's lightness, in per cent.
 */

const CHECKBOXES = ["skeleton", "targets", "mesh"];

const BONE_COLOUR = "#e8862e";
const REACHED_COLOUR = "#12a873";
const MISSED_COLOUR = "#f0355a";
const POLE_COLOUR = "#2b8fe0";

// These are in CSS pixels.
const LINE_WIDTH = 2;
const JOINT_DIAMETER = 6;
const TARGET_DIAMETER = 12;
const POLE_DIAMETER = 9;

/** Paints the overlays that are ticked into a Player, and fetches them as its playhead moves. */
export class Overlays {
  /** The scene's own note speed. */
  noteSpeed = DEFAULT_NOTE_SPEED;

  #player;
  #fetchActors;
  #actors = [];
  #lastRequest = null;
  #isFetching = false;

  /** @param {(time: number, withMesh: boolean) => Promise<ActorOverlay[]>} fetchActors */
  constructor(player, fetchActors) {
    this.#player = player;
    this.#fetchActors = fetchActors;
    for (const id of CHECKBOXES) element(id).onchange = () => player.draw();

    player.underlay = (painter) => {
      this.#fetchIfStale();
      if (!element("mesh").checked) return;
      for (const actor of this.#actors) this.#paintMesh(painter, actor);
    };
    player.overlay = (painter) => {
      for (const actor of this.#actors) {
        if (element("skeleton").checked) this.#paintSkeleton(painter, actor);
        if (element("targets").checked) this.#paintGoals(painter, actor);
      }
    };
  }

  /** Have the next drawing fetch the overlays again, because the scene has changed. */
  invalidate() {
    this.#lastRequest = null;
  }

  /** Fetch the overlays at the playhead, and draw again. The old ones are painted meanwhile. */
  async #fetchIfStale() {
    const time = Math.floor(this.#player.time);
    const withMesh = element("mesh").checked;
    const isCurrent = this.#lastRequest?.time === time && this.#lastRequest.withMesh === withMesh;
    const isWanted = CHECKBOXES.some((id) => element(id).checked);
    if (this.#isFetching || isCurrent || !isWanted) return;

    this.#isFetching = true;
    this.#lastRequest = { time, withMesh };
    this.#actors = await this.#fetchActors(time, withMesh).catch(() => []);
    this.#isFetching = false;
    this.#player.draw();
  }

  /**
   * Convert a point from the server to a StagePoint at the note speed that is being shown.
   *
   * A flat drawing keeps its shape at another note speed, but a solid one, like these, does not.
   */
  #toStage([x, y, z]) {
    const shownSpeed = Number(element("speed").value || this.noteSpeed);
    return { x, y, z: (z * shownSpeed) / this.noteSpeed };
  }

  #paintMesh(painter, { vertices, faces, shades }) {
    const points = vertices.map((vertex) => this.#toStage(vertex));
    for (const [index, face] of faces.entries()) {
      const corners = face.map((vertex) => points[vertex]);
      painter.fillPolygon(corners, `hsl(250 22% ${shades[index]}%)`);
    }
  }

  #paintSkeleton(painter, { bones }) {
    for (const bone of bones) {
      const [parent, child] = bone.map((joint) => this.#toStage(joint));
      painter.strokeLine([parent, child], BONE_COLOUR, LINE_WIDTH);
      paintDot(painter, child, BONE_COLOUR, JOINT_DIAMETER);
    }
  }

  #paintGoals(painter, { goals }) {
    for (const goal of goals) {
      const tip = this.#toStage(goal.tip);
      const target = this.#toStage(goal.target);
      const colour = goal.missed ? MISSED_COLOUR : REACHED_COLOUR;
      painter.strokeLine([tip, target], colour, LINE_WIDTH);
      paintDot(painter, target, colour, TARGET_DIAMETER);
      if (goal.pole) paintDot(painter, this.#toStage(goal.pole), POLE_COLOUR, POLE_DIAMETER);
    }
  }
}

/** Paint a dot as a very short line with round ends. One of no length might not be painted. */
function paintDot(painter, point, colour, diameter) {
  const justBeside = translate(point, { x: 1e-3 });
  painter.strokeLine([point, justBeside], colour, diameter);
}
