// @ts-check
// What lies over the picture for as long as it is true: a mistake, held changes, or a trial.
import { stopTrying } from "./clips.js";
import { button, h } from "./dom.js";
import { command } from "./editing.js";
import { withControls } from "./notices.js";
import { state } from "./state.js";
import { status } from "./waiting.js";
import { t } from "./words.js";

/** Describe the banners. */
export function banners() {
  const { view, trying } = state;
  const stopped = t("The studio has stopped. Start it again: your work is kept.");
  const error = state.isStopped ? stopped : (view?.error ?? state.buildError);
  const held = t(
    "The scene file has changed at {keys}, so your changes there are set aside. They return if it changes back.",
    { keys: view?.held.join(", ") ?? "" },
  );
  const unkept = t("Unsaved changes would not outlast a restart: {reason}", {
    reason: view?.journal_error ?? "",
  });
  const isCompiling = state.progress.compiled !== null;
  return [
    isCompiling && h("div.banner", { id: "compiling" }, h("progress"), status()),
    trying &&
      h(
        "div.banner",
        { id: "trying" },
        t("Trying {name}…", { name: trying }),
        button(t("Stop"), stopTrying),
      ),
    Boolean(view?.held.length) &&
      h(
        "div.banner",
        { id: "held" },
        held,
        button(t("Drop them"), () => command("drop-held")),
      ),
    view?.journal_error && h("div.banner", {}, unkept),
    error && h("pre.banner", { id: "error", role: "alert" }, withControls(error)),
  ];
}
