// @ts-check
// What can be dragged in the picture: each figure, its size and its turn, and its IK goals.
import { beatForEditing, currentBeat } from "./beats.js";
import { byId, h } from "./dom.js";
import { drag } from "./dragging.js";
import { Gesture } from "./editing.js";
import { pointPath, toModel } from "./goals_panel.js";
import { evaluate, setAt } from "./keys.js";
import { redraw, state } from "./state.js";
import { rounded } from "./tree.js";
import { t } from "./words.js";

/** @import {Camera} from "./camera.js" */
/** @import {Figure, Goal, Path, Table} from "./types.js" */
/** @typedef {{x: number, y: number}} Pixel Of the screen's canvas. */

const DEGREES_A_PIXEL = 1;
const DEPTH_A_PIXEL = 0.02; // stage units
const SMALLEST_SIZE = 0.02;
const PADDING = 2; // per cent of the screen, round a figure's joints

/**
 * Describe the handles of the figures that are on screen.
 *
 * @param {Table} tree
 * @param {Camera} camera
 */
export function handles(tree, camera) {
  const figures = (state.view?.figures ?? []).filter(({ name }) => Object.hasOwn(tree.actor, name));
  const chosen = figures.find(({ name }) => name === state.actor);
  const goals = chosen?.goals.flatMap((goal) => goalHandles(tree, camera, chosen, goal)) ?? [];
  return [...figures.map((figure) => figureBox(camera, figure)), ...goals];
}

/**
 * @param {Camera} camera
 * @param {Figure} figure
 */
function figureBox(camera, figure) {
  const corners = figure.corners
    .map((corner) => percentOf(camera, corner))
    .filter((each) => each !== null);
  if (!corners.length || !figure.position) return null;
  const [left, top] = [0, 1].map((axis) =>
    Math.max(Math.min(...corners.map((each) => each[axis])) - PADDING, 1),
  );
  const [right, bottom] = [0, 1].map((axis) =>
    Math.min(Math.max(...corners.map((each) => each[axis])) + PADDING, 98),
  );

  /** @param {(press: PointerEvent, camera: Camera, figure: Figure) => void} startDrag */
  const pressed = (startDrag) => (/** @type {PointerEvent} */ press) => {
    state.actor = figure.name;
    startDrag(press, camera, figure);
    redraw();
  };
  const props = {
    class: figure.name === state.actor && "chosen",
    "data-actor": figure.name,
    style: `left: ${left}%; top: ${top}%; width: ${right - left}%; height: ${bottom - top}%;`,
    title: t("Drag to move"),
    onpointerdown: pressed(dragFigure),
  };
  return h(
    "div.figure",
    props,
    h("div.grip.scale", { title: t("Drag to scale"), onpointerdown: pressed(dragSize) }, "⤢"),
    h("div.grip.turn", { title: t("Drag to turn"), onpointerdown: pressed(dragYaw) }, "↔"),
  );
}

/**
 * @param {Table} tree
 * @param {Camera} camera
 * @param {Figure} figure
 * @param {Goal} goal
 */
function goalHandles(tree, camera, figure, goal) {
  return /** @type {const} */ (["target", "pole"]).map((key) => {
    const point = goal[key];
    const place = point && percentOf(camera, point);
    const path = pointPath(tree, ["actor", figure.name, "ik", goal.index, key]);
    if (!point || !place || (!path && !goal.weight)) return null;

    /** @param {number[]} moved */
    const asValue = (moved) => (path?.at(-1) === "stage" ? moved : toModel(figure.to_model, moved));
    /** @param {PointerEvent} press */
    const onpointerdown = (press) => {
      if (path)
        dragValue(press, path, (event) => asValue(draggedPoint(camera, point, press, event)));
    };
    const looks = [goal.missed && "missed", !goal.weight && "idle", !path && "fixed"];
    const style = `left: ${place[0]}%; top: ${place[1]}%;`;
    return h(`div.goal.${key}`, { class: looks.filter(Boolean).join(" "), style, onpointerdown });
  });
}

/**
 * Set a value at the playhead for as long as a drag lasts.
 *
 * @param {PointerEvent} press
 * @param {Path} path
 * @param {(event: PointerEvent) => any} valueFor
 */
function dragValue(press, path, valueFor) {
  const gesture = new Gesture();
  const beat = beatForEditing(path);
  drag(press, {
    move: (event) => gesture.change(setAt(gesture.tree, path, beat, valueFor(event))),
  });
}

/**
 * @param {PointerEvent} press
 * @param {Camera} camera
 * @param {Figure} figure
 */
function dragFigure(press, camera, { name, position }) {
  if (!position) return;
  dragValue(press, ["actor", name, "position"], (event) =>
    draggedPoint(camera, position, press, event),
  );
}

/**
 * @param {PointerEvent} press
 * @param {Camera} camera
 * @param {Figure} figure
 */
function dragSize(press, camera, { name, position }) {
  const path = ["actor", name, "size"];
  const size = evaluate(state.tree ?? {}, path, currentBeat()) ?? 1;
  const feet = position && camera.project(stagePoint(position));
  if (!feet) return;
  /** @param {PointerEvent} event */
  const reach = (event) => Math.hypot(pixelOf(event).x - feet.x, pixelOf(event).y - feet.y);
  dragValue(press, path, (event) =>
    rounded(Math.max((size * reach(event)) / reach(press), SMALLEST_SIZE), 2),
  );
}

/**
 * @param {PointerEvent} press
 * @param {Camera} _
 * @param {Figure} figure
 */
function dragYaw(press, _, { name, in_effect: inEffect }) {
  const path = ["actor", name, "yaw"];
  const yaw = evaluate(state.tree ?? {}, path, currentBeat()) ?? inEffect.yaw;
  const direction = state.tree?.actor[name].mirror ? -1 : 1;
  dragValue(press, path, ({ clientX }) =>
    Math.round(yaw + direction * DEGREES_A_PIXEL * (clientX - press.clientX)),
  );
}

/**
 * Move a stage point across the screen as far as the pointer has gone, or with Shift in depth.
 *
 * @param {Camera} camera
 * @param {number[]} point
 * @param {PointerEvent} press
 * @param {PointerEvent} event
 */
function draggedPoint(camera, point, press, event) {
  const seen = camera.project(stagePoint(point));
  if (press.shiftKey || !seen) {
    const [x, y, z] = point;
    return [x, y, z + DEPTH_A_PIXEL * (event.clientY - press.clientY)].map((each) => rounded(each));
  }
  const [from, to] = [press, event].map(pixelOf);
  const pixel = { x: seen.x + to.x - from.x, y: seen.y + to.y - from.y };
  const { x, y, z } = camera.unproject(pixel, point[2]);
  return [x, y, z].map((each) => rounded(each));
}

/**
 * Find where a stage point is on the screen, in per cent, unless it is behind the camera.
 *
 * @param {Camera} camera
 * @param {number[]} point
 */
function percentOf(camera, point) {
  const { width, height } = /** @type {HTMLCanvasElement} */ (byId("screen"));
  const pixel = camera.project(stagePoint(point));
  return pixel && [(100 * pixel.x) / width, (100 * pixel.y) / height];
}

/**
 * @param {PointerEvent} event
 * @returns {Pixel}
 */
function pixelOf({ clientX, clientY }) {
  const { left, top } = byId("screen").getBoundingClientRect();
  return { x: (clientX - left) * devicePixelRatio, y: (clientY - top) * devicePixelRatio };
}

/** @param {number[]} point */
export function stagePoint([x, y, z]) {
  return { x, y, z };
}
