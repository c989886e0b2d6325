// @ts-check
// Sending edits in order. The page shows each at once, and the server's answer then stands.
import { showError } from "./notices.js";
import { ask } from "./server.js";
import { player, redraw, state } from "./state.js";
import { withEdits } from "./tree.js";

/** @import {Edit, Table, View} from "./types.js" */
/** @typedef {{action: string, edits?: Edit[], gesture?: Gesture}} Request */

/** @type {Request[]} */
const waiting = [];
/** @type {Promise<void> | null} */
let sending = null;
/** @type {(view: View | null, time: number) => void} */
let showView = () => {};

/** @param {typeof showView} show Given each answer, and the time that it was asked for. */
export function onView(show) {
  showView = show;
}

/** One action of the user, such as a drag. Each of its changes replaces the last. */
export class Gesture {
  id = crypto.randomUUID();

  /** The scene before it, which all its edits are made from. */
  tree = /** @type {Table} */ (state.tree);

  /** That scene's revision. It is not known yet while earlier edits are on their way. */
  revision = state.isEditing ? undefined : state.view?.revision;

  /** @param {Edit[]} edits */
  change(edits) {
    state.tree = withEdits(this.tree, edits);
    if (waiting.at(-1)?.gesture === this) waiting.pop();
    enqueue({ action: "edit", edits, gesture: this });
  }
}

/**
 * Make some edits, as one step.
 *
 * @param {Edit[]} edits
 */
export function edit(edits) {
  new Gesture().change(edits);
}

/** @param {"undo" | "redo" | "revert" | "drop-held"} action */
export function command(action) {
  state.selected = null;
  enqueue({ action });
}

/** Ask for the scene as it is, and the frame under the playhead. Any other request does too. */
export function look() {
  if (!waiting.length) enqueue({ action: "look" });
  return settled();
}

/** Wait until the server has every edit. */
export async function settled() {
  await sending;
}

/** @param {Request} request */
function enqueue(request) {
  if (waiting.at(-1)?.action === "look") waiting.pop();
  waiting.push(request);
  state.isEditing ||= request.action !== "look";
  sending ??= sendAll();
  redraw();
}

async function sendAll() {
  for (let request = waiting.shift(); request; request = waiting.shift()) {
    const { action, edits, gesture } = request;
    const time = Math.floor(player.time);
    if (gesture) gesture.revision ??= state.view?.revision;
    const body = { time, edits, mesh: state.showsMesh };
    try {
      const view = await ask(action, {
        ...body,
        gesture: gesture?.id,
        revision: gesture?.revision,
      });
      state.view = view;
      showView(view, time);
    } catch (error) {
      showError(error);
      // A refused edit brings no view, but the building must go on.
      if (gesture && !waiting.length) waiting.push({ action: "look" });
    }
    if (waiting.every((each) => each.action === "look")) {
      state.isEditing = false;
      state.tree = state.view?.tree ?? state.tree;
    }
    redraw();
  }
  sending = null;
}
