// @ts-check
// The timeline: its tools, its ruler, and each actor's rows.

import { menu } from "./controls.js";
import { cueBars, stateBars } from "./cue_lanes.js";
import { Track } from "./cues.js";
import { button, h } from "./dom.js";
import { drag } from "./dragging.js";
import { addKeyAtPointer, keyMarks, triggerMarks } from "./key_lanes.js";
import { keyedPaths } from "./keys.js";
import { selectionFields } from "./selection.js";
import { player, redraw, state } from "./state.js";
import { label, t } from "./words.js";
import { percentAt, showFrom, shownStretch, timeAtPointer, wholeSong, zoomBy } from "./zoom.js";

/** @import {Child} from "./dom.js" */
/** @import {Path, Table} from "./types.js" */

const ZOOM_STEP = 1.6;
const WHEEL_ZOOM = 0.003; // a pixel of the wheel, as a logarithm
const WHEEL_PAN = 0.001; // of what is shown, a pixel of the wheel
const SNAPS = new Map([
  [4, "4"],
  [1, "1"],
  [0.5, "1/2"],
  [0.25, "1/4"],
  [0, "–"],
]);

/**
 * Describe the timeline.
 *
 * @param {Table} tree
 */
export function arranger(tree) {
  const ruler = h("canvas", { id: "ruler", onpointerdown: scrub });
  const rows = Object.keys(tree.actor).flatMap((actor) => actorRows(tree, actor));
  return [
    h("div.tools", {}, tools(), h("div.selection", {}, selectionFields())),
    h(
      "div.rows",
      { onwheel },
      h("div.row.ruler", {}, h("div.title.dim", {}, t("Beat")), h("div.lane", {}, ruler)),
      rows,
    ),
    h("div.overlay", {}, h("div", { id: "playhead" })),
  ];
}

/** Move the playhead's line. While playing, a zoomed timeline turns its page to follow. */
export function movePlayhead() {
  const percent = percentAt(player.time);
  const line = document.getElementById("playhead");
  if (line) line.style.left = `${percent}%`;
  if (player.isPlaying && state.zoom && (percent < 0 || percent > 100)) showFrom(player.time);
}

function tools() {
  const whole = wholeSong();
  const { start, end } = shownStretch();
  const scroller = h("input.scroller", {
    type: "range",
    "aria-label": t("Scroll"),
    disabled: !state.zoom,
    min: whole.start,
    max: Math.max(whole.end - (end - start), whole.start),
    value: start,
    oninput: (/** @type {{target: HTMLInputElement}} */ { target }) =>
      showFrom(target.valueAsNumber),
  });
  /** @param {number} snap */
  const setSnap = (snap) => {
    state.snap = snap;
    redraw();
  };
  const snaps = menu(
    "snap",
    [...SNAPS.keys()],
    state.snap,
    setSnap,
    (snap) => SNAPS.get(snap) ?? "",
  );
  return [
    h("label", { title: t("Hold Alt to drag freely") }, t("Snap"), snaps),
    button("−", () => zoomBy(1 / ZOOM_STEP, player.time), { id: "zoom-out", title: t("Zoom out") }),
    button("+", () => zoomBy(ZOOM_STEP, player.time), { id: "zoom-in", title: t("Zoom in") }),
    scroller,
  ];
}

/**
 * @param {Table} tree
 * @param {string} actor
 */
function actorRows(tree, actor) {
  const table = tree.actor[actor];
  const rows = [];
  for (let number = 0; number <= (table.layer?.length ?? 0); number++) {
    const title = number ? t("Layer {number}", { number }) : actor;
    const props = { "data-actor": actor, "data-track": number };
    rows.push(row(actor, title, props, cueBars(new Track(tree, actor, number))));
    for (const machine of state.outline?.actors[actor]?.tracks[number]?.machines ?? []) {
      rows.push(row(actor, machine.name, { "data-machine": machine.name }, stateBars(machine)));
    }
  }
  const triggers = Object.keys(table.param ?? {}).filter((name) => table.param[name].trigger);
  const triggerPaths = triggers.map((name) => ["actor", actor, "param", name, "trigger"]);
  for (const path of [...keyedPaths(table, ["actor", actor]), ...triggerPaths]) {
    const ondblclick = (/** @type {MouseEvent} */ event) => addKeyAtPointer(tree, path, event);
    const marks = triggerPaths.includes(/** @type {string[]} */ (path)) ? triggerMarks : keyMarks;
    const props = { "data-keys": path.join("."), ondblclick };
    rows.push(row(actor, titleOf(path), props, marks(tree, path)));
  }
  return rows;
}

/**
 * Name an actor's value. The names that the author or the model gave are not translated.
 *
 * @param {Path} path
 */
function titleOf([, , kind, item, key]) {
  if (item === undefined) return label(String(kind));
  if (typeof item === "number") return `${label(String(kind))} ${item + 1} · ${label(String(key))}`;
  return key === undefined || key === "trigger" ? item : `${item} · ${label(String(key))}`;
}

/**
 * @param {string} actor
 * @param {string} title
 * @param {Record<string, any>} props Its lane's.
 * @param {Child[]} content
 */
function row(actor, title, props, content) {
  const onclick = () => {
    state.actor = actor;
    redraw();
  };
  const kind = props["data-track"] === 0 ? "actor" : "inner";
  return h(
    `div.row.${kind}`,
    { class: actor === state.actor && "chosen" },
    h("div.title", { title, onclick }, title),
    h("div.lane", { ...props, onpointerdown: scrub }, content),
  );
}

/** @param {PointerEvent} press */
function scrub(press) {
  const move = (/** @type {PointerEvent} */ event) => player.seek(timeAtPointer(event));
  state.selected = null;
  move(press);
  drag(press, { move });
}

/**
 * Zoom with the wheel over the ruler or with Ctrl, and scroll along with Shift.
 *
 * @param {WheelEvent} event
 */
function onwheel(event) {
  const { start, end } = shownStretch();
  const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
  const isOverRuler = event.target instanceof HTMLCanvasElement;
  if (Math.abs(sideways) >= Math.abs(event.deltaY)) {
    showFrom(start + sideways * WHEEL_PAN * (end - start));
  } else if (event.ctrlKey || isOverRuler) {
    zoomBy(Math.exp(-event.deltaY * WHEEL_ZOOM), timeAtPointer(event));
  } else {
    return;
  }
  event.preventDefault();
}
