// @ts-check
// The cue or the key that is selected on the timeline, and its numbers.
import { menu, numberBox } from "./controls.js";
import { Track } from "./cues.js";
import { button, h } from "./dom.js";
import { edit } from "./editing.js";
import { triggerBeats } from "./key_lanes.js";
import { EASES, easeOf, isKeys, removeKey, replaceKey } from "./keys.js";
import { state } from "./state.js";
import { valueAt } from "./tree.js";
import { t } from "./words.js";

/** @import {Child} from "./dom.js" */
/** @import {Edit, Key, Path, Table} from "./types.js" */
/** @typedef {{fields: Child[], removal: Edit[]}} Selection */

const FADE_MODES = ["smooth", "frozen", "inertial"];

/** Describe the fields of what is selected. */
export function selectionFields() {
  const selection = findSelection();
  if (!selection) return [h("span.dim", {}, t("Double-click a row of keys to add one."))];
  return [...selection.fields, button(t("Delete"), deleteSelection, { id: "delete" })];
}

/** Remove what is selected from the scene. */
export function deleteSelection() {
  const selection = findSelection();
  state.selected = null;
  if (selection) edit(selection.removal);
}

/** @returns {Selection | null} */
function findSelection() {
  const { selected, tree } = state;
  if (!selected || !tree || !valueAt(tree, selected.path.slice(0, -1))) return null;
  const { path, index, track } = selected;
  if (track !== undefined) return selectedCue(new Track(tree, String(path[1]), track), index);
  if (path.at(-1) === "trigger") {
    const value = triggerBeats(tree, path).filter((_, other) => other !== index);
    return { fields: [], removal: [{ path, value }] };
  }
  return selectedKey(tree, path, index);
}

/**
 * @param {Track} track
 * @param {number} index
 * @returns {Selection | null}
 */
function selectedCue(track, index) {
  if (index >= track.cues.length) return null;
  const [beat, , settings] = track.cues[index];
  /** @param {number | null} moved */
  const move = (moved) => {
    state.selected = null; // It may have another index now.
    if (moved !== null) edit(track.move(index, moved));
  };
  const fade = numberBox("cue fade", track.fadeOf(index), (length) => {
    edit(track.setFade(index, { fade: length ?? 0 }));
  });
  const mode = menu("cue mode", FADE_MODES, settings?.mode ?? FADE_MODES[0], (chosen) => {
    edit(track.setFade(index, { mode: chosen }));
  });
  const fields = [h("label", {}, t("Beat"), numberBox("cue beat", beat, move))];
  if (index > 0) fields.push(h("label", {}, t("Fade"), fade, mode));
  return { fields, removal: track.remove(index) };
}

/**
 * @param {Table} tree
 * @param {Path} path
 * @param {number} index
 * @returns {Selection | null}
 */
function selectedKey(tree, path, index) {
  const keys = valueAt(tree, path);
  if (!isKeys(keys) || index >= keys.length) return null;
  const [beat, value, ...ease] = keys[index];
  /** @param {Key} key */
  const change = (key) => {
    const replaced = replaceKey(path, keys, index, key);
    state.selected = { path, index: replaced.index };
    edit(replaced.edits);
  };
  const beatBox = numberBox("key beat", beat, (moved) => change([moved ?? beat, value, ...ease]));
  const valueBox = numberBox("key value", value, (given) =>
    change([beat, given ?? value, ...ease]),
  );
  const easeMenu = menu("key ease", Object.keys(EASES), easeOf(keys[index]), (chosen) => {
    change([beat, value, chosen]);
  });
  const fields = [
    h("label", {}, t("Beat"), beatBox),
    typeof value === "number" && h("label", {}, t("Value"), valueBox),
    h("label", {}, t("Ease"), easeMenu),
  ];
  return { fields, removal: removeKey(path, keys, index) };
}
