// The players' camera, and the events of a chart that move it.
// Its counterparts are _stage/camera.py and _chart/cameras.py.
import { byTime, clamp, linear, smoothstep } from "./maths.js";
import { Arguments } from "./reader.js";
import { translate } from "./space.js";

/**
 * @typedef {object} CameraMove How far the camera is from rest.
 * @property {number} x To the right, in stage units.
 * @property {number} y Up.
 * @property {number} z Back.
 * @property {number} yaw To the left, in radians.
 * @property {number} pitch Up.
 * @property {number} roll
 */

const NO_MOVE = { x: 0, y: 0, z: 0, yaw: 0, pitch: 0, roll: 0 };
const RADIANS_PER_DEGREE = Math.PI / 180;
const STAGE_UNITS_PER_EVENT_UNIT = 0.01;

const CAMERA_EASES = new Map([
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

/** A chart's camera events. They add up, until one resets them. */
export class CameraTrack {
  #events;

  /** @param {Statement[][]} groups All the chart's groups. */
  constructor(groups) {
    const statements = groups.flatMap((group) => group.filter(({ kind }) => kind === "camera"));
    this.#events = statements.map(readCameraEvent).filter(isReadableEvent).sort(byTime);
  }

  /** Add up the CameraMove at a time. */
  at(time) {
    let total = { ...NO_MOVE };
    for (const event of this.#events) {
      if (event.time > time) break;
      if (event.easing === "reset") {
        total = { ...NO_MOVE };
        continue;
      }
      // An event with no duration takes 1 ms, so as not to divide by zero.
      const t = clamp((time - event.time) / Math.max(event.duration, 1), 0, 1);
      const ease = CAMERA_EASES.get(event.easing) ?? linear;
      const weight = ease(t);
      for (const axis of Object.keys(total)) total[axis] += weight * event.move[axis];
    }
    return total;
  }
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
    time: args.number(0),
    move,
    easing: args.word(7),
    duration: args.number(8),
  };
}

/** Tell whether all the numbers of a camera event could be read. */
function isReadableEvent({ time, move, duration }) {
  const numbers = [time, duration, ...Object.values(move)];
  return numbers.every(Number.isFinite);
}

/** The players' camera at one instant, which projects stage points to pixels. */
export class Camera {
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

    this.eye = translate(restEye, move);
    this.#centre = { x: size.width / 2, y: size.height / 2 };
    this.#focalLength = size.height / 2 / Math.tan(halfFov);
    this.#undoYaw = planeRotation(-move.yaw);
    this.#undoPitch = planeRotation(-(restPitch + move.pitch));
    this.#undoRoll = planeRotation(-move.roll);
  }

  /** Project a stage point to a pixel's `x` and `y`, or to null if it is behind the camera. */
  project(point) {
    const { eye } = this;
    const { x: right, y: levelAhead } = this.#undoYaw(point.x - eye.x, eye.z - point.z);
    const { x: ahead, y: up } = this.#undoPitch(levelAhead, point.y - eye.y);
    if (ahead < NEAR_PLANE) return null;

    const rolled = this.#undoRoll(right, up);
    return {
      x: this.#centre.x + (this.#focalLength * rolled.x) / ahead,
      y: this.#centre.y - (this.#focalLength * rolled.y) / ahead,
    };
  }
}

/** Make a function that rotates a point of a plane anticlockwise, by an angle in radians. */
function planeRotation(angle) {
  const cos = Math.cos(angle);
  const sin = Math.sin(angle);
  return (x, y) => ({ x: x * cos - y * sin, y: x * sin + y * cos });
}
