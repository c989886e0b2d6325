// What the chart does not hold: the shaded mesh, the skeleton and the IK targets.
import { element } from "./player.js";

export class Overlays {
  #actors = [];
  #asked = null;
  #busy = false;

  /** `fetchAt(time, withMesh)` gives each actor's parts, in stage space at the scene's own note speed. */
  constructor(player, fetchAt) {
    Object.assign(this, { player, fetchAt, noteSpeed: 4.5 });
    for (const id of ["skeleton", "targets", "mesh"]) element(id).onchange = () => player.draw();
    player.underlay = (view) => this.#mesh(view);
    player.overlay = (view) => this.#lines(view);
  }

  forget() {
    this.#asked = null;
  }

  async #refresh() {
    const wanted = `${Math.floor(this.player.time)} ${element("mesh").checked}`;
    if (this.#busy || wanted === this.#asked || !["skeleton", "targets", "mesh"].some((id) => element(id).checked)) return;
    [this.#busy, this.#asked] = [true, wanted];
    this.#actors = await this.fetchAt(Math.floor(this.player.time), element("mesh").checked).catch(() => []);
    this.#busy = false;
    this.player.draw();
  }

  /** A flat drawing keeps its shape at another note speed, but a solid one, like these, does not. */
  #placed([x, y, z]) {
    return [x, y, (z * (element("speed").value || this.noteSpeed)) / this.noteSpeed];
  }

  #mesh(view) {
    this.#refresh();
    for (const { vertices, faces, shades } of element("mesh").checked ? this.#actors : []) {
      faces.forEach((face, i) => view.polygon(face.map((corner) => this.#placed(vertices[corner])), `hsl(250 22% ${shades[i]}%)`));
    }
  }

  #lines(view) {
    const line = (points, colour, width) => view.polygon(points.map((point) => this.#placed(point)), colour, width);
    const dot = (point, colour, size) => line([point, [point[0] + 1e-3, point[1], point[2]]], colour, size);
    for (const { bones, goals } of this.#actors) {
      for (const bone of element("skeleton").checked ? bones : []) {
        line(bone, "#e8862e", 2);
        dot(bone[1], "#e8862e", 6);
      }
      for (const { tip, target, pole, missed } of element("targets").checked ? goals : []) {
        const colour = missed ? "#f0355a" : "#12a873";
        line([tip, target], colour, 2);
        dot(target, colour, 12);
        if (pole) dot(pole, "#2b8fe0", 9);
      }
    }
  }
}
