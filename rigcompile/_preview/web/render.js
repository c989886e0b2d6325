// Painting one instant. Its counterpart is canvas.py.
// Nearly everything is a profile, which is a line of {x, y} points, swept along a segment.
import { Camera, roundAsArcCreate } from "./camera.js";
import { CHART_ORIGIN, CHART_UNIT, FAR, LANE_WIDTH, TRACK_HALF_WIDTH, translate } from "./space.js";

/**
 * @typedef {object} Brush How one kind of thing is painted.
 * @property {{x: number, y: number}[]} profile In stage units, relative to the segment.
 * @property {string} colour
 * @property {object[]} [extent] Offsets of the segment's ends, for what has no length of its own.
 */

// A trace is an open tent, swept along its edge without turning.
const TRACE_PROFILE = [
  { x: -0.15, y: -0.075 },
  { x: 0, y: 0.075 },
  { x: 0.15, y: -0.075 },
];
const ARC_PROFILE = TRACE_PROFILE.map(({ x, y }) => ({ x: 3 * x, y: 3 * y }));

const TRACE_SHADOW_BRUSH = { profile: flatProfile(0.15), colour: "#5a5a5a29" };
const ARC_SHADOW_BRUSH = { ...TRACE_SHADOW_BRUSH, profile: flatProfile(0.45) };
const ARC_BRUSHES = ["#0cc8d48c", "#ff82d28c", "#3cdc6e8c", "#9696968c"].map((colour) => ({
  profile: ARC_PROFILE,
  colour,
}));
const NOTE_BRUSHES = {
  hold: { profile: flatProfile(1.9), colour: "#8cc8e6b3" },
  tap: { profile: flatProfile(1.9), colour: "#5aaad7e6", extent: [{}, { z: -1 }] },
  trace: { profile: TRACE_PROFILE, colour: "#9178aa7a" },
  arctap: { profile: flatProfile(1.2), colour: "#788cc8e6", extent: [{ y: 0.3 }, { y: -0.3 }] },
};

/** The brushes of notes and their shadows, from the floor upwards. */
const PAINTING_ORDER = [
  NOTE_BRUSHES.hold,
  NOTE_BRUSHES.tap,
  TRACE_SHADOW_BRUSH,
  ARC_SHADOW_BRUSH,
  NOTE_BRUSHES.trace,
  ...ARC_BRUSHES,
  NOTE_BRUSHES.arctap,
];

const TRACK_BRUSH = { profile: flatProfile(TRACK_HALF_WIDTH), colour: "#fff" };
const LANE_LINE_BRUSH = { profile: flatProfile(0.04), colour: "#dcdce8" };
const JUDGEMENT_LINE_BRUSH = { profile: flatProfile(TRACK_HALF_WIDTH), colour: "#c9b4dc" };
const SKY_COLOUR = "#eef0f8";

const JUDGEMENT_LINE_HALF_DEPTH = 0.15;
const TRACK_NEAR_Z = 6; // The track runs on past the judgement line, towards the viewer.
const ENWIDENED_SKY_RISE = 2.745; // stage units by which `enwidencamera` lifts the sky input's line

/** Make the profile of a level strip. */
function flatProfile(halfWidth) {
  return [
    { x: -halfWidth, y: 0 },
    { x: halfWidth, y: 0 },
  ];
}

/** Choose the Brush for a kind of piece. An arc's kind ends in its colour, which is rounded. */
function brushOfKind(kind) {
  if (kind in NOTE_BRUSHES) return NOTE_BRUSHES[kind];
  const colour = roundAsArcCreate(Number(kind.slice("arc".length)));
  return ARC_BRUSHES[colour % ARC_BRUSHES.length];
}

/** Paints things in stage space onto a canvas, through the camera of one instant. */
export class Painter {
  #context;
  #camera;
  #enwidening;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {number} aspect The screen's width over its height.
   * @param {CameraMove} cameraMove
   */
  constructor(canvas, aspect, cameraMove) {
    this.#context = canvas.getContext("2d");
    this.#camera = new Camera(canvas, aspect, cameraMove);
    this.#enwidening = cameraMove.enwidening;
  }

  /** Paint the sky and the empty track, over all that was there. */
  paintTrack() {
    const { width, height } = this.#context.canvas;
    this.#context.fillStyle = SKY_COLOUR;
    this.#context.fillRect(0, 0, width, height);

    this.#sweep({ x: 0, y: 0, z: TRACK_NEAR_Z }, { x: 0, y: 0, z: -FAR }, TRACK_BRUSH);
    for (let x = -TRACK_HALF_WIDTH; x <= TRACK_HALF_WIDTH; x += LANE_WIDTH) {
      this.#sweep({ x, y: 0, z: TRACK_NEAR_Z }, { x, y: 0, z: -FAR }, LANE_LINE_BRUSH);
    }

    const judgementFront = { x: 0, y: 0, z: JUDGEMENT_LINE_HALF_DEPTH };
    const judgementBack = { x: 0, y: 0, z: -JUDGEMENT_LINE_HALF_DEPTH };
    this.#sweep(judgementFront, judgementBack, JUDGEMENT_LINE_BRUSH);

    const skyHeight = CHART_ORIGIN.y + CHART_UNIT.y + this.#enwidening * ENWIDENED_SKY_RISE;
    const skyLeft = { x: -TRACK_HALF_WIDTH, y: skyHeight, z: 0 };
    const skyRight = { x: TRACK_HALF_WIDTH, y: skyHeight, z: 0 };
    this.strokeLine([skyLeft, skyRight], LANE_LINE_BRUSH.colour, 1);
  }

  /**
   * Paint notes, and the shadows of the arcs and traces among them.
   *
   * @param {VisiblePiece[]} pieces
   */
  paintNotes(pieces) {
    const segmentsOfBrush = new Map(PAINTING_ORDER.map((brush) => [brush, []]));
    for (const { kind, from, to } of pieces) {
      const brush = brushOfKind(kind);
      segmentsOfBrush.get(brush).push({ from, to });

      // An arc at one depth would cast a shadow with no area.
      if (kind === "hold" || from.z === to.z) continue;
      const shadowBrush = kind === "trace" ? TRACE_SHADOW_BRUSH : ARC_SHADOW_BRUSH;
      segmentsOfBrush.get(shadowBrush).push({ from: { ...from, y: 0 }, to: { ...to, y: 0 } });
    }
    for (const [brush, segments] of segmentsOfBrush) {
      for (const { from, to } of segments) this.#sweep(from, to, brush);
    }
  }

  /** Fill the polygon with these stage points as its corners. */
  fillPolygon(points, colour) {
    this.#beginPath(this.#camera.projectPolygon(points));
    this.#context.fillStyle = colour;
    this.#context.fill();
  }

  /**
   * Draw a line with round ends through stage points, unless any is behind the camera. Its width is
   * in CSS pixels.
   */
  strokeLine(points, colour, width) {
    const pixels = points.map((point) => this.#camera.project(point));
    if (pixels.includes(null)) return;
    this.#beginPath(pixels);
    this.#context.strokeStyle = colour;
    this.#context.lineWidth = width * devicePixelRatio;
    this.#context.lineCap = "round";
    this.#context.stroke();
  }

  #beginPath(pixels) {
    this.#context.beginPath();
    for (const { x, y } of pixels) this.#context.lineTo(x, y);
  }

  /** Paint the quad that each side of a brush's profile makes along a segment. */
  #sweep(from, to, { profile, colour, extent }) {
    const start = extent ? translate(from, extent[0]) : from;
    const end = extent ? translate(to, extent[1]) : to;
    for (let side = 1; side < profile.length; side++) {
      const left = profile[side - 1];
      const right = profile[side];
      const corners = [
        translate(start, left),
        translate(start, right),
        translate(end, right),
        translate(end, left),
      ];
      this.fillPolygon(corners, colour);
    }
  }
}
