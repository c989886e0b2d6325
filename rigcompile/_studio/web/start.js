// @ts-check
// The page before a project is open.
import { button, h } from "./dom.js";
import { pickFiles } from "./dropping.js";
import { look } from "./editing.js";
import { ask } from "./server.js";
import { state } from "./state.js";
import { status, whileBusy } from "./waiting.js";
import { t } from "./words.js";

/** Describe the start page. */
export function startPage() {
  const { folder, names } = state.projects ?? { folder: "", names: [] };
  const kinds = [
    [t("A model"), t("PMX or PMD in its zip or folder, VRM, glTF or FBX")],
    [t("Dances"), t("VMD, FBX, BVH or VRMA; a model's own clips work too")],
    [t("Your chart"), t(".aff, which gives the beat")],
    [t("The song"), t("Ogg, MP3 or WAV, which a package needs")],
  ];
  const dropZone = h(
    "div.drop-zone",
    {},
    h("h1", {}, t("Drop your files here")),
    h("p", {}, t("Only the model is needed to start. The rest can come later.")),
    h(
      "dl",
      {},
      kinds.flatMap(([kind, formats]) => [h("dt", {}, kind), h("dd", {}, formats)]),
    ),
    button(t("Choose files…"), () => pickFiles(), { class: "primary" }),
    button(t("Choose a folder…"), () => pickFiles(null, true)),
    state.busy && h("p", {}, h("progress"), h("br"), status()),
    folder && h("p.dim", {}, t("They are copied into a new folder in {folder}", { folder })),
  );
  const earlier = names.map((name) => button(name, () => open(name)));
  return [
    dropZone,
    names.length > 0 && h("div.projects", {}, h("h2", {}, t("Or go on with")), earlier),
  ];
}

/** @param {string} name */
function open(name) {
  return whileBusy(t("Opening…"), () => ask("open", { name }).then(look));
}
