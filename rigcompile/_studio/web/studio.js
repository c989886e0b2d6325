// @ts-check
// The studio's page: it wires the parts together, and draws them from the state.
import { arranger, movePlayhead } from "./arranger.js";
import { banners } from "./banners.js";
import { beatAtTime } from "./beats.js";
import { animatedStretch, followPlayhead, showFrame } from "./building.js";
import { Chart } from "./chart.js";
import { clipList, stopTrying } from "./clips.js";
import { byId, render } from "./dom.js";
import { acceptFiles } from "./dropping.js";
import { command, look, onView, settled } from "./editing.js";
import { exportDialog } from "./exporting.js";
import { handles } from "./handles.js";
import { header, save } from "./header.js";
import { noticeList } from "./notices.js";
import { paintMeshes, paintSkeletons } from "./overlays.js";
import { panel } from "./panel.js";
import { loadResources } from "./resources.js";
import { drawRuler } from "./ruler.js";
import { deleteSelection } from "./selection.js";
import { ask, waitForChange } from "./server.js";
import { startPage } from "./start.js";
import { onRedraw, player, redraw, state } from "./state.js";
import { animateThumbnails } from "./thumbnails.js";
import { followProgress, whileBusy } from "./waiting.js";
import { t, translatePage } from "./words.js";
import { wholeSong } from "./zoom.js";

/** @import {Camera} from "./camera.js" */
/** @import {View} from "./types.js" */

const RETRY_DELAY = 1000; // ms before a studio that has stopped is tried again

const handleLayer = addLayer("handles");
const bannerLayer = addLayer("banners");

/** @type {Camera | null} That of the last picture. */
let camera = null;

/** @param {string} id */
function addLayer(id) {
  return byId("stage").appendChild(Object.assign(document.createElement("div"), { id }));
}

/** Make the page match the state. */
function drawPage() {
  const { tree, view } = state;
  byId("start").hidden = view !== null;
  byId("work").hidden = view === null;
  render(byId("header"), header());
  render(byId("notices"), noticeList());
  render(byId("exporting"), exportDialog());
  render(byId("start"), view ? [] : startPage());
  render(bannerLayer, banners());
  if (!tree) return;

  if (!Object.hasOwn(tree.actor, state.actor)) [state.actor] = Object.keys(tree.actor);
  render(byId("clips"), clipList());
  render(byId("panel"), panel(tree));
  render(byId("arranger"), arranger(tree));
  drawRuler(/** @type {HTMLCanvasElement} */ (byId("ruler")));
  movePlayhead();
  handleLayer.style.cssText = byId("screen").style.cssText;
  render(handleLayer, camera && !player.isPlaying && !state.trying ? handles(tree, camera) : []);
  player.reach = wholeSong();
}

/**
 * Take in an answer of the server.
 *
 * @param {View | null} view
 * @param {number} time
 */
function showView(view, time) {
  state.isStopped = false;
  if (!view) return;
  const before = state.outline;
  state.outline = view.outline ?? before;
  player.reach = wholeSong();
  if (view.outline && view.outline.note_speed !== before?.note_speed) {
    /** @type {HTMLInputElement} */ (byId("speed")).valueAsNumber = view.outline.note_speed;
  }
  loadResources(view);
  showFrame(view, time);
  // It opens on the first frame. Players show nothing before 2 ms.
  if (view.outline && !before) player.seek(Math.max(Math.ceil(animatedStretch().start), 2));
}

/** @type {typeof player.overlay} */
function afterPainting(painter, count) {
  camera = painter.camera;
  paintSkeletons(painter);
  const beat = beatAtTime(player.time).toFixed(2);
  const clock = t("beat {beat} · {time} ms · {count} on screen", {
    beat,
    time: Math.floor(player.time),
    count,
  });
  byId("clock").textContent = clock;
  followPlayhead();
  movePlayhead();
  if (!player.isPlaying || handleLayer.firstChild) redraw();
}

/** @param {KeyboardEvent} event */
function actOnKey(event) {
  const isTyping =
    event.target instanceof Element &&
    event.target.matches("[type=number], [type=search], [type=text]");
  const key = (event.ctrlKey || event.metaKey ? "ctrl+" : "") + event.key.toLowerCase();
  /** @type {Record<string, () => unknown>} */
  const actions = {
    "ctrl+s": save,
    "ctrl+z": () => command(event.shiftKey ? "redo" : "undo"),
    "ctrl+y": () => command("redo"),
    delete: deleteSelection,
    backspace: deleteSelection,
    escape: () => state.trying && stopTrying(),
  };
  if (document.querySelector("dialog[open]")) return;
  if (!state.view || !Object.hasOwn(actions, key) || (isTyping && key !== "ctrl+s")) return;
  event.preventDefault();
  if (isTyping && event.target instanceof HTMLElement) event.target.blur(); // It reports its value.
  actions[key]();
}

/** Look again whenever another tab or program changes the scene or its files. */
async function followChanges() {
  let seen = -1; // No version has this number, so the first answer comes at once.
  while (true) {
    try {
      const version = await waitForChange(seen);
      if (version !== seen || state.isStopped) await lookIfChanged();
      seen = version;
    } catch {
      state.isStopped = true;
      redraw();
      await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY));
    }
  }
}

/** Look again, unless the change was this page's own. */
async function lookIfChanged() {
  await settled();
  const { revision, is_saved: isSaved, held } = state.view ?? {};
  const now = JSON.stringify(await ask("revision"));
  if (now !== JSON.stringify([revision, isSaved, held]) || state.isStopped) await look();
}

translatePage();
onRedraw(drawPage);
onView(showView);
player.underlay = paintMeshes;
player.overlay = afterPainting;
player.show(new Chart("", 120));
addEventListener("keydown", actOnKey);
addEventListener("resize", redraw);
acceptFiles();
animateThumbnails();
followProgress();
await whileBusy(t("Opening…"), async () => {
  await look();
  if (!state.view) state.projects = await ask("projects");
});
followChanges();
