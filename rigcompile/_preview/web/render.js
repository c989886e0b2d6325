// Painting one instant through the players' camera.
import { FAR, clamp } from "./chart.js";

const TENT = [[-0.15, -0.075], [0, 0.075], [0.15, -0.075]];
const flat = (half) => [[-half, 0], [half, 0]];
const THICK = TENT.map(([x, y]) => [3 * x, 3 * y]);
const LOOKS = {
  hold: [flat(1.9), "#8cc8e6b3"],
  tap: [flat(1.9), "#5aaad7e6", [0, 0, -1]],
  trace: [TENT, "#9178aa7a"],
  arc0: [THICK, "#0cc8d48c"],
  arc1: [THICK, "#ff82d28c"],
  arc2: [THICK, "#3cdc6e8c"],
  arc3: [THICK, "#9696968c"],
  arctap: [flat(1.2), "#788cc8e6", [0, 0.6, 0]],
};

const plus = (a, b) => a.map((value, i) => value + (b[i] ?? 0));

function turned([x, y], angle) {
  return [x * Math.cos(angle) - y * Math.sin(angle), x * Math.sin(angle) + y * Math.cos(angle)];
}

export class View {
  /** `change` is the chart's camera move and turn. */
  constructor(canvas, aspect, change) {
    this.pen = canvas.getContext("2d");
    [this.width, this.height] = [canvas.width, canvas.height];
    const tablet = clamp((16 / aspect - 9) / 3, 0, 1);
    this.eye = plus([0, 9, 9 - tablet], change);
    [this.yaw, this.pitch, this.roll] = [change[3], change[4] - Math.atan2(14.5, 29 - tablet), change[5]];
    this.zoom = this.height / 2 / Math.tan(((25 + 7.5 * tablet) * Math.PI) / 180);
  }

  /** A stage point's pixel and its distance, or null behind the camera. */
  project([x, y, z]) {
    const [right, level] = turned([x - this.eye[0], this.eye[2] - z], -this.yaw);
    const [ahead, up] = turned([level, y - this.eye[1]], -this.pitch);
    const [u, v] = turned([right, up], -this.roll);
    return ahead < 0.2 ? null : [this.width / 2 + (this.zoom * u) / ahead, this.height / 2 - (this.zoom * v) / ahead, ahead];
  }

  polygon(points, colour, width = 0) {
    const pixels = points.map((point) => this.project(point));
    if (pixels.includes(null)) return;
    this.pen.beginPath();
    for (const [x, y] of pixels) this.pen.lineTo(x, y);
    Object.assign(this.pen, { fillStyle: colour, strokeStyle: colour, lineWidth: width * devicePixelRatio, lineCap: "round" });
    if (width) this.pen.stroke();
    else this.pen.fill();
  }

  sweep(from, to, profile, colour) {
    for (let i = 1; i < profile.length; i++) {
      this.polygon([plus(from, profile[i - 1]), plus(from, profile[i]), plus(to, profile[i]), plus(to, profile[i - 1])], colour);
    }
  }

  track() {
    this.pen.fillStyle = "#eef0f8";
    this.pen.fillRect(0, 0, this.width, this.height);
    const near = Math.min(6, this.eye[2] - 2);
    this.sweep([0, 0, near], [0, 0, -FAR], flat(8.5), "#fff");
    for (let x = -8.5; x < 9; x += 4.25) this.sweep([x, 0, near], [x, 0, -FAR], flat(0.04), "#dcdce8");
    this.sweep([0, 0, 0.15], [0, 0, -0.15], flat(8.5), "#c9b4dc");
    this.polygon([[-8.5, 5.5, 0], [8.5, 5.5, 0]], "#dcdce8", 1);
  }

  notes(seen) {
    for (const { kind, from, to } of seen) {
      if (kind === "trace" && from[2] !== to[2]) this.sweep([from[0], 0, from[2]], [to[0], 0, to[2]], flat(0.15), "#5a5a5a29");
    }
    for (const [name, [profile, colour, size = []]] of Object.entries(LOOKS)) {
      for (const { kind, from, to } of seen) if (kind === name) this.sweep(from, plus(to, size), profile, colour);
    }
  }
}
