// Painting one instant. Its counterpart is canvas.py.
// Nearly everything is a profile, which is a line of {x, y} points, swept along a segment.
import { Camera } from "./camera.js";
import { CHART_ORIGIN, CHART_UNIT, FAR, LANE_WIDTH, TRACK_HALF_WIDTH, translate } from "./space.js";

/**
 * @typedef {object} Brush How one kind of thing is painted.
 * @property {{x: number, y: number}[]} profile In stage units, relative to the segment.
 * @property {string} colour
 * @property {object} [extent] An offset of the segment's end, for what has no length of its own.
 */

// A trace is an open tent, swept along its edge without turning.
const TRACE_PROFILE = [
  { x: -0.15, y: -0.075 },
  { x: 0, y: 0.075 },
  { x: 0.15, y: -0.075 },
];
const ARC_PROFILE = TRACE_PROFILE.map(({ x, y }) => ({ x: 3 * x, y: 3 * y }));

/** The Brush for each kind of piece, in the order that they are painted. */
const NOTE_BRUSHES = {
  hold: { profile: flatProfile(1.9), colour: "#8cc8e6b3" },
  tap: { profile: flatProfile(1.9), colour: "#5aaad7e6", extent: { z: -1 } },
  trace: { profile: TRACE_PROFILE, colour: "#9178aa7a" },
  arc0: { profile: ARC_PROFILE, colour: "#0cc8d48c" },
  arc1: { profile: ARC_PROFILE, colour: "#ff82d28c" },
  arc2: { profile: ARC_PROFILE, colour: "#3cdc6e8c" },
  arc3: { profile: ARC_PROFILE, colour: "#9696968c" },
  arctap: { profile: flatProfile(1.2), colour: "#788cc8e6", extent: { y: 0.6 } },
};
const SHADOW_BRUSH = { profile: flatProfile(0.15), colour: "#5a5a5a29" };
const TRACK_BRUSH = { profile: flatProfile(TRACK_HALF_WIDTH), colour: "#fff" };
const LANE_LINE_BRUSH = { profile: flatProfile(0.04), colour: "#dcdce8" };
const JUDGEMENT_LINE_BRUSH = { profile: flatProfile(TRACK_HALF_WIDTH), colour: "#c9b4dc" };
const SKY_COLOUR = "#eef0f8";

const JUDGEMENT_LINE_HALF_DEPTH = 0.15;
const TRACK_NEAR_Z = 6; // The track runs on past the judgement line, towards the viewer.
const TRACK_EYE_CLEARANCE = 2;

/** Make the profile of a level strip. */
function flatProfile(halfWidth) {
  return [
    { x: -halfWidth, y: 0 },
    { x: halfWidth, y: 0 },
  ];
}

/** Paints things in stage space onto a canvas, through the camera of one instant. */
export class Painter {
  #context;
  #camera;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {number} aspect The screen's width over its height.
   * @param {CameraMove} cameraMove
   */
  constructor(canvas, aspect, cameraMove) {
    this.#context = canvas.getContext("2d");
    this.#camera = new Camera(canvas, aspect, cameraMove);
  }

  /** Paint the sky and the empty track, over all that was there. */
  paintTrack() {
    const { width, height } = this.#context.canvas;
    this.#context.fillStyle = SKY_COLOUR;
    this.#context.fillRect(0, 0, width, height);

    // A polygon with a corner behind the camera is dropped, so the track stops short of the eye.
    const nearZ = Math.min(TRACK_NEAR_Z, this.#camera.eye.z - TRACK_EYE_CLEARANCE);
    this.#sweep({ x: 0, y: 0, z: nearZ }, { x: 0, y: 0, z: -FAR }, TRACK_BRUSH);
    for (let x = -TRACK_HALF_WIDTH; x <= TRACK_HALF_WIDTH; x += LANE_WIDTH) {
      this.#sweep({ x, y: 0, z: nearZ }, { x, y: 0, z: -FAR }, LANE_LINE_BRUSH);
    }

    const judgementFront = { x: 0, y: 0, z: JUDGEMENT_LINE_HALF_DEPTH };
    const judgementBack = { x: 0, y: 0, z: -JUDGEMENT_LINE_HALF_DEPTH };
    this.#sweep(judgementFront, judgementBack, JUDGEMENT_LINE_BRUSH);

    const skyHeight = CHART_ORIGIN.y + CHART_UNIT.y;
    const skyLeft = { x: -TRACK_HALF_WIDTH, y: skyHeight, z: 0 };
    const skyRight = { x: TRACK_HALF_WIDTH, y: skyHeight, z: 0 };
    this.strokeLine([skyLeft, skyRight], LANE_LINE_BRUSH.colour, 1);
  }

  /**
   * Paint notes, over the shadows of the traces among them.
   *
   * @param {VisiblePiece[]} pieces
   */
  paintNotes(pieces) {
    for (const { kind, from, to } of pieces) {
      // A trace at one depth would cast a shadow with no area.
      if (kind !== "trace" || from.z === to.z) continue;
      this.#sweep({ ...from, y: 0 }, { ...to, y: 0 }, SHADOW_BRUSH);
    }
    for (const [brushKind, brush] of Object.entries(NOTE_BRUSHES)) {
      for (const { kind, from, to } of pieces) {
        if (kind === brushKind) this.#sweep(from, to, brush);
      }
    }
  }

  /** Fill the polygon with these stage points as its corners. */
  fillPolygon(points, colour) {
    if (!this.#beginPath(points)) return;
    this.#context.fillStyle = colour;
    this.#context.fill();
  }

  /** Draw a line with round ends through stage points. Its width is in CSS pixels. */
  strokeLine(points, colour, width) {
    if (!this.#beginPath(points)) return;
    this.#context.strokeStyle = colour;
    this.#context.lineWidth = width * devicePixelRatio;
    this.#context.lineCap = "round";
    this.#context.stroke();
  }

  /** Begin a path through stage points, or return false if any is behind the camera. */
  #beginPath(points) {
    const pixels = points.map((point) => this.#camera.project(point));
    if (pixels.includes(null)) return false;
    this.#context.beginPath();
    for (const { x, y } of pixels) this.#context.lineTo(x, y);
    return true;
  }

  /** Paint the quad that each side of a brush's profile makes along a segment. */
  #sweep(from, to, { profile, colour, extent }) {
    const end = extent ? translate(to, extent) : to;
    for (let side = 1; side < profile.length; side++) {
      const left = profile[side - 1];
      const right = profile[side];
      const corners = [
        translate(from, left),
        translate(from, right),
        translate(end, right),
        translate(end, left),
      ];
      this.fillPolygon(corners, colour);
    }
  }
}
