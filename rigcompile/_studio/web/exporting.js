// @ts-check
// The dialog that writes a chart or a package.
import { button, byId, h } from "./dom.js";
import { settled } from "./editing.js";
import { withControls } from "./notices.js";
import { ask } from "./server.js";
import { isBuilt, player, redraw, state } from "./state.js";
import { status } from "./waiting.js";
import { t } from "./words.js";

/** @import {Report, Written} from "./types.js" */

/** @type {{kind: string, written?: Written, error?: string} | null} With neither, it is running. */
let attempt = null;

/** Open the dialog. */
export function openExport() {
  attempt = null;
  if (player.isPlaying) player.togglePlaying();
  dialog().showModal();
  redraw();
}

/**
 * Word each editor's estimated load time.
 *
 * @param {Report} report
 */
export function describeLoad({ load_seconds: { arccreate, arcade } }) {
  /** @param {number} time */
  const seconds = (time) => time.toLocaleString(undefined, { maximumSignificantDigits: 2 });
  return [
    t("ArcCreate loads it in about {seconds} s", { seconds: seconds(arccreate) }),
    arcade === null
      ? t("Arcade-plus cannot play pens")
      : t("Arcade-plus in about {seconds} s", { seconds: seconds(arcade) }),
  ];
}

/** Describe the dialog. */
export function exportDialog() {
  const report = isBuilt() && !state.isEditing ? state.built?.report : null;
  const isRunning = attempt !== null && !attempt.written && !attempt.error;
  const disabled = !report || isRunning;
  const loads = report ? describeLoad(report).map((line) => h("li", {}, line)) : [];
  return [
    h("h2", {}, t("Export")),
    report ? h("ul", { id: "loads" }, loads) : h("p", {}, h("progress"), " ", status()),
    h(
      "div.choice",
      {},
      button(t("Package"), () => write("package"), {
        id: "write-package",
        class: "primary",
        disabled,
      }),
      t("An .arcpkg to import into ArcCreate: the chart, the animation and the song."),
      !state.tree?.song?.audio && ` ${t("Drop the song on the page first.")}`,
    ),
    h(
      "div.choice",
      {},
      button(t("Chart"), () => write("chart"), { id: "write-chart", disabled }),
      t("An .aff to go on editing: a copy of your chart, with the animation in it."),
    ),
    h("div", { id: "outcome", role: "status" }, outcome()),
    button(t("Close"), () => dialog().close(), { id: "close" }),
  ];
}

function outcome() {
  if (!attempt) return [];
  const { kind, written, error } = attempt;
  if (!written) return [h(error ? "p.error" : "p", {}, error ?? t("Writing…"))];
  const files = written.in_the_way;
  if (files.length) {
    return [
      h("p", {}, t("This would replace the files below. Any work of yours is kept as a .bak.")),
      h(
        "ul",
        {},
        files.map((file) => h("li", {}, file)),
      ),
      button(t("Replace"), () => write(kind, files), { id: "replace" }),
    ];
  }
  const backups = written.backups.map((path) => t("The old file is kept as {path}", { path }));
  const lines = [t("Wrote {path}", { path: written.path }), ...backups, ...written.notes];
  return lines.map((line) => h("p", {}, line));
}

/**
 * @param {string} kind
 * @param {string[]} mayReplace
 */
async function write(kind, mayReplace = []) {
  attempt = { kind };
  redraw();
  await settled();
  try {
    attempt = { kind, written: await ask("export", { kind, may_replace: mayReplace }) };
  } catch (error) {
    const message = error instanceof Error ? error.message : "";
    attempt = { kind, error: withControls(message) || t("Stopped") };
  }
  redraw();
}

function dialog() {
  return /** @type {HTMLDialogElement} */ (byId("exporting"));
}
