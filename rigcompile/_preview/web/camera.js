// The players' camera, and the events of a chart that move it.
// Its counterparts are _stage/camera.py and _chart/cameras.py.
import { byTime, clamp, indexAtTime, lerp, linear, smoothstep } from "./maths.js";
import { Arguments } from "./reader.js";
import { translate } from "./space.js";

/**
 * @typedef {object} CameraMove How far the camera is from rest.
 * @property {number} x To the right, in stage units.
 * @property {number} y Up.
 * @property {number} z Back.
 * @property {number} yaw To the left, in radians.
 * @property {number} pitch Up.
 * @property {number} roll About the stage's z axis, tipping the camera's top to the right.
 * @property {number} enwidening How far `enwidencamera` has gone, from 0 to 1.
 */

const NO_MOVE = { x: 0, y: 0, z: 0, yaw: 0, pitch: 0, roll: 0 };
const RADIANS_PER_DEGREE = Math.PI / 180;
const STAGE_UNITS_PER_EVENT_UNIT = 0.01;

// ArcCreate takes any other name as "reset".
const CAMERA_EASES = new Map([
  ["l", linear],
  ["qi", (t) => t ** 3],
  ["qo", (t) => 1 - (1 - t) ** 3],
  ["s", smoothstep],
]);

// The camera at rest. On screens squarer than 16:9 it moves closer and sees wider.
const PHONE_EYE = { x: 0, y: 9, z: 9 };
const LOOK_AT = { x: 0, y: -5.5, z: -20 };
const PHONE_HALF_FOV = 25; // degrees, vertically
const TABLET_EXTRA_HALF_FOV = 7.5;
const NEAR_PLANE = 0.2; // stage units ahead of the eye

// How far `enwidencamera` moves the camera up and back. ArcCreate does not blend the two.
const WIDE_SCREEN_ENWIDENING = { y: 4.5, z: 4.5 };
const SQUARE_SCREEN_ENWIDENING = { y: 4.5, z: 3 };
const MIN_WIDE_ASPECT = 16 / 9 - 0.1;

const MIN_ENWIDEN_ON_VALUE = 0.5;
const FIRST_ENWIDEN_KEY = { time: -999999, weight: 0 }; // ArcCreate's, long before any chart begins

/** How a chart's `camera` and `enwidencamera` events move the camera in ArcCreate. */
export class CameraTrack {
  #events;
  #enwidenKeys;

  /** @param {Statement[][]} groups All the chart's groups. */
  constructor(groups) {
    const statements = groups.flat();
    const cameras = statements.filter(({ kind }) => kind === "camera");
    this.#events = cameras.map(readCameraEvent).filter(isValidCameraEvent);
    // Of events that start together, the shortest comes first.
    this.#events.sort((a, b) => byTime(a, b) || a.duration - b.duration);

    const enwidens = statements.filter(isEnwidenStatement).map(readEnwidenEvent);
    const readable = enwidens.filter((event) => Object.values(event).every(Number.isFinite));
    this.#enwidenKeys = makeEnwidenKeys(readable.sort(byTime));
  }

  /** Add up the CameraMove at a time. */
  at(time) {
    let total = { ...NO_MOVE };
    for (const event of this.#events) {
      if (event.time > time) break;
      // A reset undoes all earlier events, and then makes its own move.
      if (!CAMERA_EASES.has(event.easing)) total = { ...NO_MOVE };

      // An event with no duration takes 1 ms, so as not to divide by zero.
      const t = clamp((time - event.time) / Math.max(event.duration, 1), 0, 1);
      const ease = CAMERA_EASES.get(event.easing) ?? linear;
      const weight = ease(t);
      for (const axis of Object.keys(total)) total[axis] += weight * event.move[axis];
    }
    return { ...total, enwidening: enwideningAt(this.#enwidenKeys, time) };
  }
}

/** Round to the nearest whole number as ArcCreate does, which takes a half to the even one. */
export function roundAsArcCreate(value) {
  const isHalf = Math.abs(value % 1) === 0.5;
  return isHalf ? 2 * Math.round(value / 2) : Math.round(value);
}

/** Name the arguments of a camera statement. */
function readCameraEvent(statement) {
  const args = new Arguments(statement);
  const move = {
    x: args.number(1) * STAGE_UNITS_PER_EVENT_UNIT,
    y: args.number(2) * STAGE_UNITS_PER_EVENT_UNIT,
    z: args.number(3) * STAGE_UNITS_PER_EVENT_UNIT,
    yaw: args.number(4) * RADIANS_PER_DEGREE,
    pitch: args.number(5) * RADIANS_PER_DEGREE,
    roll: args.number(6) * RADIANS_PER_DEGREE,
  };
  return {
    time: roundAsArcCreate(args.number(0)),
    move,
    easing: args.word(7),
    duration: roundAsArcCreate(args.number(8)),
  };
}

/** Tell whether a camera event's numbers could all be read, and its duration is not negative. */
function isValidCameraEvent({ time, move, duration }) {
  const numbers = [time, duration, ...Object.values(move)];
  return numbers.every(Number.isFinite) && duration >= 0;
}

function isEnwidenStatement(statement) {
  return statement.kind === "scenecontrol" && new Arguments(statement).word(1) === "enwidencamera";
}

/** Name the numbers of `scenecontrol(time,enwidencamera,duration,value)`. */
function readEnwidenEvent(statement) {
  const args = new Arguments(statement);
  return {
    time: roundAsArcCreate(args.number(0)),
    duration: roundAsArcCreate(args.number(2)),
    value: args.number(3),
  };
}

/**
 * Make ArcCreate's keyframes for sorted events.
 *
 * Each event adds a key at its start that holds the weight there, and one at its end. It removes
 * none, so of two events that overlap, the one that ends last decides where the camera stays.
 */
function makeEnwidenKeys(events) {
  const keys = [FIRST_ENWIDEN_KEY];
  for (const { time, duration, value } of events) {
    const first = { time, weight: enwideningAt(keys, time) };
    const last = { time: time + duration, weight: value >= MIN_ENWIDEN_ON_VALUE ? 1 : 0 };
    for (const key of [first, last]) {
      const previous = keys.findLastIndex((other) => other.time <= key.time);
      keys.splice(previous + 1, 0, key);
    }
  }
  return keys;
}

/** Find the weight at a time, linearly. Of keys at that very time, the last counts. */
function enwideningAt(keys, time) {
  const index = indexAtTime(keys, time);
  const before = keys[index];
  const after = keys[index + 1];
  if (!after || time < before.time) return before.weight;
  const t = (time - before.time) / (after.time - before.time);
  return lerp(before.weight, after.weight, t);
}

/** The players' camera at one instant, which projects stage points to pixels. */
export class Camera {
  #eye;
  #centre;
  #focalLength; // pixels
  #undoYaw;
  #undoPitch;
  #undoRoll;

  /**
   * @param {{width: number, height: number}} size The picture's, in pixels.
   * @param {number} aspect The screen's width over its height.
   * @param {CameraMove} move
   */
  constructor(size, aspect, move) {
    // A screen 16 wide is 9 tall on a phone, where this is 0, and 12 on a tablet, where it is 1.
    const tabletWeight = clamp((16 / aspect - 9) / 3, 0, 1);
    const restEye = translate(PHONE_EYE, { z: -tabletWeight });
    const restPitch = -Math.atan2(restEye.y - LOOK_AT.y, restEye.z - LOOK_AT.z);
    const halfFov = (PHONE_HALF_FOV + TABLET_EXTRA_HALF_FOV * tabletWeight) * RADIANS_PER_DEGREE;

    const { y, z } = aspect > MIN_WIDE_ASPECT ? WIDE_SCREEN_ENWIDENING : SQUARE_SCREEN_ENWIDENING;
    const enwidenedEye = translate(restEye, { y: y * move.enwidening, z: z * move.enwidening });

    this.#eye = translate(enwidenedEye, move);
    this.#centre = { x: size.width / 2, y: size.height / 2 };
    this.#focalLength = size.height / 2 / Math.tan(halfFov);
    this.#undoYaw = planeRotation(-move.yaw);
    this.#undoPitch = planeRotation(-(restPitch + move.pitch));
    this.#undoRoll = planeRotation(move.roll);
  }

  /** Project a stage point to a pixel's `x` and `y`, or to null if it is behind the camera. */
  project(point) {
    const pointView = this.#toView(point);
    return pointView.ahead < NEAR_PLANE ? null : this.#toPixel(pointView);
  }

  /** Find the stage point that is seen at a pixel, on the upright plane with this z. */
  unproject(pixel, z) {
    const right = (pixel.x - this.#centre.x) / this.#focalLength;
    const up = (this.#centre.y - pixel.y) / this.#focalLength;

    // A rotation's inverse is its transpose: the ray's part along each of the stage's axes.
    const along = (axis) => {
      const view = this.#toView(translate(this.#eye, axis));
      return view.right * right + view.up * up + view.ahead;
    };
    const distance = (z - this.#eye.z) / along({ z: 1 });
    const x = this.#eye.x + distance * along({ x: 1 });
    const y = this.#eye.y + distance * along({ y: 1 });
    return { x, y, z };
  }

  /** Project a polygon of stage points to pixels, less the part that is behind the camera. */
  projectPolygon(points) {
    const cornersView = points.map((point) => this.#toView(point));
    const kept = [];
    let previous = cornersView.at(-1);
    for (const corner of cornersView) {
      const isAhead = corner.ahead > NEAR_PLANE;
      const wasAhead = previous.ahead > NEAR_PLANE;
      if (isAhead !== wasAhead) kept.push(nearPlaneCrossing(previous, corner));
      if (isAhead) kept.push(corner);
      previous = corner;
    }
    return kept.map((corner) => this.#toPixel(corner));
  }

  /** Find how far a stage point is to the `right` of the eye, `up` from it and `ahead` of it. */
  #toView(point) {
    const eye = this.#eye;
    // The camera pitches, then yaws, then rolls, about the stage's axes. So roll is undone first.
    const unrolled = this.#undoRoll(point.x - eye.x, point.y - eye.y);
    const { x: right, y: levelAhead } = this.#undoYaw(unrolled.x, eye.z - point.z);
    const { x: ahead, y: up } = this.#undoPitch(levelAhead, unrolled.y);
    return { right, up, ahead };
  }

  #toPixel({ right, up, ahead }) {
    return {
      x: this.#centre.x + (this.#focalLength * right) / ahead,
      y: this.#centre.y - (this.#focalLength * up) / ahead,
    };
  }
}

/** Find where the line between two points in view space, one on each side, meets the near plane. */
function nearPlaneCrossing(from, to) {
  const t = (NEAR_PLANE - from.ahead) / (to.ahead - from.ahead);
  return { right: lerp(from.right, to.right, t), up: lerp(from.up, to.up, t), ahead: NEAR_PLANE };
}

/** Make a function that rotates a point of a plane anticlockwise, by an angle in radians. */
function planeRotation(angle) {
  const cos = Math.cos(angle);
  const sin = Math.sin(angle);
  return (x, y) => ({ x: x * cos - y * sin, y: x * sin + y * cos });
}
