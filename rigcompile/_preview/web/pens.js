// What ArcCreate draws of a chart's pens. Its counterpart is _chart/pen_playback.py.
// The .sc.json's values are in ArcCreate's world, which is stage space with x reversed.
import { channelValue, reachableChannels } from "./channels.js";
import { clamp } from "./maths.js";
import { readPieces } from "./notes.js";
import { Scenecontrol, UnplayedUnitError } from "./scenecontrol.js";
import { DEFAULT_NOTE_SPEED, FAR, TRACE_PROFILE } from "./space.js";

/**
 * @typedef {object} VisiblePen
 * @property {StagePoint[][]} corners The trace's profile at its start, and at its end.
 * @property {number[]} tint Its group's RGBA, where 1 changes nothing.
 */

const NEAREST_PEN_Z = 50; // ArcCreate draws nothing nearer.
const RESTING_EYE_HEIGHT = 9;
const MIN_ACTIVE = 0.5;
const MIN_PEN_AREA = 1e-12;
const FULL_CHANNEL = 255;
const HUE_OFFSETS = [5, 3, 1]; // of red, green and blue, in sixths, for the formula in `findTint`

/** Tell whether a group is one upright trace that is never clipped and never scrolls. */
export function playsAsPen(statements, flags, timings) {
  const hasNoclip = flags.split(",").some((flag) => flag.trim().toLowerCase() === "noclip");
  if (!hasNoclip || !timings.length || timings.some((timing) => timing.bpm !== 0)) return false;
  const pieces = readPieces(statements);
  if (pieces.length !== 1) return false;
  const [{ kind, from, to }] = pieces;
  return kind === "trace" && from.time === to.time && from.x === to.x;
}

/** A chart's pens. Those that need a channel that previews lack are left out. */
export class PenPlayback {
  #pens = [];

  /**
   * @param {Map<number, Statement[]>} groups The pens' statements, by the number of their group.
   * @param {string} text The .sc.json.
   * @param {object[][]} timingsOfGroups The timings of each of the chart's groups.
   */
  constructor(groups, text, timingsOfGroups) {
    if (!groups.size) return;
    const scenecontrol = new Scenecontrol(text, timingsOfGroups);
    for (const [number, statements] of groups) {
      const unit = scenecontrol.unitOfGroup.get(number);
      try {
        const controller = unit === undefined ? null : scenecontrol.controller(unit);
        this.#pens.push(makePen(statements, controller));
      } catch (error) {
        if (!(error instanceof UnplayedUnitError)) throw error;
      }
    }
    // ArcCreate draws from far to near by where a trace is written, wherever it is then moved.
    this.#pens.sort((a, b) => b.distance - a.distance);
  }

  /**
   * Place the pens that are drawn at an Instant, the lowest first.
   *
   * @returns {VisiblePen[]}
   */
  visiblePens(instant) {
    const visible = [];
    for (const pen of this.#pens) {
      if (!isSwitchedOn(pen.lineage, instant)) continue;
      const placed = placePen(pen, instant);
      if (canBeSeen(placed)) visible.push(placed);
    }
    return visible;
  }

  /**
   * Find when each pen is first and last switched on. For those that are on for ever, the first or
   * last key of any is taken for that end.
   *
   * @returns {{start: number, end: number}[]}
   */
  showings() {
    const lineages = this.#pens.map((pen) => pen.lineage).filter((lineage) => lineage.length);
    const showings = lineages.map(findShowing);
    if (showings.some(({ start, end }) => start === -Infinity || end === Infinity)) {
      const { first, last } = rangeOfMoments(lineages.flat().flatMap(channelsOfController));
      for (const showing of showings) {
        if (showing.start === -Infinity) showing.start = first;
        if (showing.end === Infinity) showing.end = last + 1;
      }
    }
    return showings.filter(({ start, end }) => start < end);
  }
}

function makePen(statements, controller) {
  const [{ from, to }] = readPieces(statements);
  const middleHeight = (from.y + to.y) / 2;
  return {
    start: [-from.x, from.y, 0],
    length: to.y - from.y,
    distance: Math.hypot(from.x, middleHeight - RESTING_EYE_HEIGHT),
    lineage: controller?.lineage ?? [],
  };
}

function channelsOfController({ active, transform, colour, noteTransform }) {
  return [active, ...transform, ...colour, ...noteTransform];
}

function isSwitchedOn(lineage, instant) {
  return lineage.every(({ active }) => channelValue(active, instant) >= MIN_ACTIVE);
}

/** Find from when and until when a group and its ancestors are all on. Either may be infinite. */
function findShowing(lineage) {
  const moments = [...momentsOf(lineage.map(({ active }) => active))].map(Math.floor);
  // Whole milliseconds lie on both sides of any change.
  const times = moments.flatMap((moment) => [moment - 1, moment, moment + 1]);
  times.sort((a, b) => a - b);
  if (!times.length) times.push(0);

  const settings = { noteSpeed: DEFAULT_NOTE_SPEED, aspect: 16 / 9 };
  const isOn = (time) => isSwitchedOn(lineage, { time, ...settings });
  const first = times.findIndex(isOn);
  if (first < 0) return { start: Infinity, end: -Infinity };
  const start = first === 0 ? -Infinity : times[first];
  return { start, end: times[times.findLastIndex(isOn) + 1] ?? Infinity };
}

/** Give the times of keys, and those that a condition compares the present time with. */
function* momentsOf(channels) {
  for (const { kind, keys, inputs } of reachableChannels(channels)) {
    if (keys) yield* keys.times;
    if (kind !== "condition") continue;
    const [control, threshold] = inputs;
    if (control.kind === "currenttiming" && Number.isFinite(threshold.value)) yield threshold.value;
  }
}

function rangeOfMoments(channels) {
  let first = Infinity;
  let last = -Infinity;
  for (const moment of momentsOf(channels)) {
    first = Math.min(first, moment);
    last = Math.max(last, moment);
  }
  return { first, last };
}

/** @returns {VisiblePen} */
function placePen({ start, length, lineage }, instant) {
  const valuesOf = (channels) => channels.map((channel) => channelValue(channel, instant));
  const [own] = lineage;

  const noteTransform = own?.noteTransform.length ? [0, 0, 0, ...valuesOf(own.noteTransform)] : [];
  // With that module off, a group's own notes do not follow its parent either.
  const movers = own?.transform.length ? lineage : [];
  const transforms = movers.map(({ transform }) => valuesOf(transform));

  function placeCorner(offset) {
    const written = transformPoint(offset, noteTransform).map((part, axis) => part + start[axis]);
    const [x, y, z] = transforms.reduce(transformPoint, written);
    return { x: -x, y, z };
  }

  const corners = [0, length].map((height) =>
    TRACE_PROFILE.map(({ x, y }) => placeCorner([x, y + height, 0])),
  );
  return { corners, tint: own?.colour.length ? findTint(valuesOf(own.colour)) : [1, 1, 1, 1] };
}

/** Scale an [x, y, z], rotate it about z, then x, then y, and translate it, by 9 values or none. */
function transformPoint(point, values) {
  if (!values.length) return point;
  const [moveX, moveY, moveZ, aboutX, aboutY, aboutZ, scaleX, scaleY, scaleZ] = values;
  let x = point[0] * scaleX;
  let y = point[1] * scaleY;
  let z = point[2] * scaleZ;
  [x, y] = rotateInPlane(x, y, aboutZ);
  [y, z] = rotateInPlane(y, z, aboutX);
  [z, x] = rotateInPlane(z, x, aboutY);
  return [x + moveX, y + moveY, z + moveZ];
}

function rotateInPlane(u, v, degrees) {
  const angle = (degrees * Math.PI) / 180;
  const cosine = Math.cos(angle);
  const sine = Math.sin(angle);
  return [u * cosine - v * sine, u * sine + v * cosine];
}

/** Tell whether a VisiblePen has an area and a colour, within the depths that are drawn. */
function canBeSeen({ corners, tint }) {
  const [[left, , right], [leftEnd]] = corners;
  const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);
  const area = distance(left, right) * distance(left, leftEnd);
  const depths = corners.flat().map((corner) => corner.z);
  const isInRange = Math.max(...depths) >= -FAR && Math.min(...depths) <= NEAREST_PEN_Z;
  const isBounded = [area, ...tint].every(Number.isFinite);
  return isBounded && isInRange && area > MIN_PEN_AREA && tint[3] > 0;
}

/** Turn a group's colour channels into RGBA, by way of HSV. Only alpha can be more than 1. */
function findTint([red, green, blue, alpha, addedHue, addedSaturation, addedValue]) {
  const rgb = [red, green, blue].map((part) => part / FULL_CHANNEL);
  const brightness = Math.max(...rgb);
  const chroma = brightness - Math.min(...rgb);
  const brightest = rgb.indexOf(brightness);
  const lean = rgb[(brightest + 1) % 3] - rgb[(brightest + 2) % 3];

  const hue = 120 * brightest + (chroma > 0 ? (60 * lean) / chroma : 0) + addedHue;
  const saturation = clamp((brightness > 0 ? chroma / brightness : 0) + addedSaturation, 0, 1);
  const value = clamp(brightness + addedValue, 0, 1);

  const tint = HUE_OFFSETS.map((offset) => {
    const sixths = (((offset + hue / 60) % 6) + 6) % 6;
    const absence = clamp(Math.min(sixths, 4 - sixths), 0, 1);
    return value * (1 - saturation * absence);
  });
  return [...tint, alpha / FULL_CHANNEL];
}
