// @ts-check
// Telling the user what they are waiting for, and how far it has come.
import { showError } from "./notices.js";
import { ask } from "./server.js";
import { isBuilt, redraw, state } from "./state.js";
import { t } from "./words.js";

const POLL_INTERVAL = 400; // ms

/**
 * Do some work under a status, and show any error that it throws.
 *
 * @param {string} status
 * @param {() => Promise<unknown>} work
 */
export async function whileBusy(status, work) {
  state.busy = status;
  redraw();
  await work().catch(showError);
  if (state.busy === status) state.busy = null;
  redraw();
}

/** Ask the server how far it is, whenever the page is waiting for it. */
export async function followProgress() {
  const idle = { compiled: null, drawn: null };
  const isWaiting = state.busy !== null || isBuilding();
  const progress = isWaiting ? await ask("progress").catch(() => idle) : idle;
  if (JSON.stringify(progress) !== JSON.stringify(state.progress)) {
    state.progress = progress;
    redraw();
  }
  setTimeout(followProgress, POLL_INTERVAL);
}

/** Say what the studio is doing. */
export function status() {
  const { compiled, drawn } = state.progress;
  // Posing comes before the drawing, and keying after it.
  const percentage = drawn && drawn < 1 ? ` ${Math.floor(100 * drawn)} %` : "";
  if (state.isStopped) return t("Stopped");
  if (compiled !== null && (state.busy || isBuilding())) {
    return t("Preparing this computer, once only, for about a minute: {count} routines compiled…", {
      count: compiled,
    });
  }
  if (state.busy) return state.busy + percentage;
  if (!state.view) return "";
  if (isBuilding()) return t("Building…") + percentage;
  if (state.view.error || state.buildError) return t("Does not build");
  return state.view.is_saved ? t("Up to date") : t("Unsaved changes");
}

function isBuilding() {
  if (!state.view || state.isStopped) return false;
  return state.isEditing || !(isBuilt() || state.view.error || state.buildError);
}
