// @ts-check
// Messages. An error stays until it is dismissed. They lie over the page, so nothing moves for them.
import { button, h } from "./dom.js";
import { OPTIONS, StoppedError } from "./server.js";
import { redraw, state } from "./state.js";
import { label, t } from "./words.js";

const MAX_NOTICES = 4;
const NEWS_DURATION = 12_000; // ms

// The flags that have a control, besides the options of the schema.
const SONG_CONTROLS = ["audio", "bpm", "start", "fps", "total_budget", "camera"];

/** @type {{text: string, kind: string}[]} */
let notices = [];

/**
 * @param {string} text
 * @param {"news" | "error"} kind
 */
export function notify(text, kind = "news") {
  const notice = { text, kind };
  notices = [...notices.filter((each) => each.text !== text), notice].slice(-MAX_NOTICES);
  if (kind === "news") setTimeout(() => dismiss(notice), NEWS_DURATION);
  redraw();
}

/** @param {object} notice */
function dismiss(notice) {
  notices = notices.filter((other) => other !== notice);
  redraw();
}

/** @param {unknown} error Whatever a request has thrown. */
export function showError(error) {
  if (error instanceof StoppedError) state.isStopped = true;
  else notify(withControls(error instanceof Error ? error.message : String(error)), "error");
  redraw();
}

/**
 * Reword a message from the server, so that it names the page's controls and not flags or keys.
 *
 * @param {string} message
 */
export function withControls(message) {
  const keys = [...OPTIONS.map((option) => option.key), ...SONG_CONTROLS];
  return message.replace(/--([a-z-]+)|`([a-z_]+)`/g, (flag, name, quoted) => {
    const key = quoted ?? name.replaceAll("-", "_");
    if (key === "clip_bpm") return `“${t("Motion")}” → “${t("Its own BPM")}”`;
    return keys.includes(key) ? `“${label(key)}”` : flag;
  });
}

/** Describe the notices. */
export function noticeList() {
  return notices.map((notice) => {
    const close = button("×", () => dismiss(notice), { title: t("Dismiss") });
    return h(`div.notice.${notice.kind}`, {}, h("span", {}, notice.text), close);
  });
}
