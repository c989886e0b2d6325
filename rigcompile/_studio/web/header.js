// @ts-check
// The bar at the top: the project, its status, and what acts on all of it.
import { button, h } from "./dom.js";
import { pickFiles } from "./dropping.js";
import { command, look, settled } from "./editing.js";
import { describeLoad, openExport } from "./exporting.js";
import { ask } from "./server.js";
import { redraw, state } from "./state.js";
import { status, whileBusy } from "./waiting.js";
import { otherLanguage, switchLanguage, t } from "./words.js";

/** Describe the header. */
export function header() {
  const { view, built } = state;
  const arcs = t("{count} arcs", { count: built?.report.arcs.toLocaleString() ?? "" });
  const cost = built ? [arcs, ...describeLoad(built.report)].join(" · ") : "";
  const actions = view && [
    button(t("Add files…"), () => pickFiles(), { id: "add" }),
    button(t("Undo"), () => command("undo"), { id: "undo", disabled: !view.can_undo }),
    button(t("Redo"), () => command("redo"), { id: "redo", disabled: !view.can_redo }),
    button(t("Revert"), () => command("revert"), { id: "revert", disabled: view.is_saved }),
    button(t("Save"), save, { id: "save", disabled: view.is_saved && !state.isEditing }),
    button(t("Export…"), openExport, { id: "export", class: "primary" }),
  ];
  return [
    h("b", {}, "rigcompile"),
    h("span.name", { title: view?.path }, view?.path.split(/[\\/]/).at(-1)),
    h("span", { id: "cost", title: cost }, cost),
    h("span", { id: "status", role: "status", title: status() }, status()),
    h("nav", {}, button(otherLanguage(), changeLanguage, { id: "language" }), actions ?? []),
  ];
}

/** Write the scene file. The server first makes sure that it builds. */
export function save() {
  return whileBusy(t("Saving…"), async () => {
    await settled();
    await ask("save");
    await look();
  });
}

function changeLanguage() {
  switchLanguage();
  redraw();
}
