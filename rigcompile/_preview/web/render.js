// Painting one instant. Its counterpart is canvas.py.
// Nearly everything is a profile, which is a line of {x, y} points, swept along a segment.
import { Camera, roundAsArcCreate } from "./camera.js";
import { clamp } from "./maths.js";
import {
  CHART_ORIGIN,
  CHART_UNIT,
  FAR,
  LANE_WIDTH,
  TRACE_PROFILE,
  TRACK_HALF_WIDTH,
  translate,
} from "./space.js";

/**
 * @typedef {object} Brush How one kind of thing is painted.
 * @property {{x: number, y: number}[]} profile In stage units, relative to the segment.
 * @property {string} colour
 * @property {object[]} [extent] Offsets of the segment's ends, for what has no length of its own.
 */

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

// The brushes of notes and their shadows, from the floor upwards.
const BENEATH_PENS = [NOTE_BRUSHES.hold, NOTE_BRUSHES.tap, TRACE_SHADOW_BRUSH, ARC_SHADOW_BRUSH];
const ABOVE_PENS = [NOTE_BRUSHES.trace, ...ARC_BRUSHES, NOTE_BRUSHES.arctap];

// These three are as in skin.py.
const TRACKS = {
  light: { sky: "#eef0f8", floor: "#fff", laneLine: "#dcdce8", judgementLine: "#c9b4dc" },
  dark: { sky: "#14121e", floor: "#262234", laneLine: "#423c56", judgementLine: "#7a609c" },
};
const DEFAULT_TRACE_COLOUR = "#9178AA7A";
const TRACE_TEXTURE = [191, 183, 218, 255];

const TRACK_PROFILE = flatProfile(TRACK_HALF_WIDTH);
const LANE_LINE_PROFILE = flatProfile(0.04);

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

/** Find a pen's colour: the texture, times the project's #RRGGBBAA, times its group's tint. */
function penColour(tint, traceColour) {
  const digits = traceColour.slice(1).padEnd("RRGGBBAA".length, "F");
  const [red, green, blue, alpha] = digits.match(/../g).map((pair, part) => {
    const trace = parseInt(pair, 16) / 255;
    return clamp(TRACE_TEXTURE[part] * trace * tint[part], 0, 255);
  });
  return `rgb(${red} ${green} ${blue} / ${alpha / 255})`;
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

  /** The Camera that it paints through. */
  get camera() {
    return this.#camera;
  }

  /** Paint the sky and the empty track, "light" or "dark", over all that was there. */
  paintTrack(side = "light") {
    const colours = TRACKS[side];
    const floorBrush = { profile: TRACK_PROFILE, colour: colours.floor };
    const laneLineBrush = { profile: LANE_LINE_PROFILE, colour: colours.laneLine };
    const judgementBrush = { profile: TRACK_PROFILE, colour: colours.judgementLine };

    const { width, height } = this.#context.canvas;
    this.#context.fillStyle = colours.sky;
    this.#context.fillRect(0, 0, width, height);

    this.#sweep({ x: 0, y: 0, z: TRACK_NEAR_Z }, { x: 0, y: 0, z: -FAR }, floorBrush);
    for (let x = -TRACK_HALF_WIDTH; x <= TRACK_HALF_WIDTH; x += LANE_WIDTH) {
      this.#sweep({ x, y: 0, z: TRACK_NEAR_Z }, { x, y: 0, z: -FAR }, laneLineBrush);
    }

    const judgementFront = { x: 0, y: 0, z: JUDGEMENT_LINE_HALF_DEPTH };
    const judgementBack = { x: 0, y: 0, z: -JUDGEMENT_LINE_HALF_DEPTH };
    this.#sweep(judgementFront, judgementBack, judgementBrush);

    const skyHeight = CHART_ORIGIN.y + CHART_UNIT.y + this.#enwidening * ENWIDENED_SKY_RISE;
    const skyLeft = { x: -TRACK_HALF_WIDTH, y: skyHeight, z: 0 };
    const skyRight = { x: TRACK_HALF_WIDTH, y: skyHeight, z: 0 };
    this.strokeLine([skyLeft, skyRight], colours.laneLine, 1);
  }

  /**
   * Paint notes, the shadows of the arcs and traces among them, and pens.
   *
   * @param {VisiblePiece[]} pieces
   * @param {VisiblePen[]} pens
   * @param {string} traceColour The project's, which tints pens.
   */
  paintNotes(pieces, pens = [], traceColour = DEFAULT_TRACE_COLOUR) {
    const segmentsOfBrush = new Map([...BENEATH_PENS, ...ABOVE_PENS].map((brush) => [brush, []]));
    for (const { kind, from, to } of pieces) {
      const brush = brushOfKind(kind);
      segmentsOfBrush.get(brush).push({ from, to });

      // An arc at one depth would cast a shadow with no area.
      if (kind === "hold" || from.z === to.z) continue;
      const shadowBrush = kind === "trace" ? TRACE_SHADOW_BRUSH : ARC_SHADOW_BRUSH;
      segmentsOfBrush.get(shadowBrush).push({ from: { ...from, y: 0 }, to: { ...to, y: 0 } });
    }

    const paintBrush = (brush) => {
      for (const { from, to } of segmentsOfBrush.get(brush)) this.#sweep(from, to, brush);
    };
    BENEATH_PENS.forEach(paintBrush);
    for (const { corners, tint } of pens) {
      // Its two faces are filled as one, since smoothing would leave a seam between them.
      const [atStart, atEnd] = corners;
      this.fillPolygon([...atStart, ...atEnd.toReversed()], penColour(tint, traceColour));
    }
    ABOVE_PENS.forEach(paintBrush);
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
