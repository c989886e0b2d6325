// @ts-check
// Lines of the panel that edit one value of the scene: at the playhead, if it has keys.
import { beatForEditing, currentBeat } from "./beats.js";
import { checkbox, field, menu, numberBox } from "./controls.js";
import { button, h } from "./dom.js";
import { edit, Gesture } from "./editing.js";
import { evaluate, isKeys, setAt, sourceOf, toggleKey } from "./keys.js";
import { state } from "./state.js";
import { rounded, valueAt } from "./tree.js";
import { t } from "./words.js";

/** @import {Path, Table} from "./types.js" */

export const WEIGHT_SLIDER = [0, 1, 0.01];

/**
 * @typedef {object} FieldSpec
 * @property {string} title
 * @property {Path} path
 * @property {any} [fallback] The value in effect while the scene leaves it out.
 * @property {boolean} [isAuto] Whether that is chosen for the scene, and not a fixed default.
 * @property {string} [auto] The word that asks for that, where leaving it out does not.
 * @property {boolean} [isRequired] Whether the scene cannot leave it out.
 * @property {boolean} [isAnimated] Whether it can have keys.
 * @property {number[] | null} [slider] The lowest, the highest and the step, for a number.
 * @property {any[]} [choices]
 * @property {number} [step] For a point.
 * @property {string} [help]
 * @property {Path} [overrides] A value that would hide a choice made here, and so is removed.
 */

/** @type {{gesture: Gesture, beat: number} | null} The slider that is being moved. */
let sliding = null;

/**
 * Describe the field that suits a value's kind.
 *
 * @param {FieldSpec} spec
 */
export function valueField(spec) {
  const found = evaluate(tree(), spec.path, currentBeat());
  const given = found === "auto" && !spec.choices?.length ? undefined : found;
  const value = given ?? spec.fallback;
  const name = spec.path.join(".");
  /** @param {any} chosen */
  const set = (chosen) => {
    const edits = setAt(tree(), spec.path, beatForEditing(spec.path), chosen);
    edit(spec.overrides ? [...edits, { path: spec.overrides }] : edits);
  };

  let inputs;
  if (typeof value === "boolean") inputs = [h("div.wide", {}, checkbox(name, value, set))];
  else if (spec.choices?.length) inputs = [menu(name, spec.choices, value, set)];
  else if (Array.isArray(value)) inputs = pointInputs(spec, value, set);
  else inputs = numberInputs(spec, given, set);
  const buttons = [resetButton(spec), spec.isAnimated ? keyButton(spec, value) : h("i")];
  return field(spec.title, [...inputs, ...buttons], { title: spec.help, key: name });
}

/**
 * @param {FieldSpec} spec
 * @param {number | undefined} given
 * @param {(value: number) => void} set
 */
function numberInputs(spec, given, set) {
  const { path, fallback, slider } = spec;
  const name = path.join(".");
  const value = given ?? fallback;
  const shown = typeof fallback === "number" ? rounded(fallback, 2) : "";
  /** @param {number | null} typed */
  const onChange = (typed) => {
    if (typed !== null) set(typed);
    else if (canReset(spec)) edit([{ path, value: spec.auto }]);
  };
  const box = numberBox(name, typeof given === "number" ? given : undefined, onChange, {
    placeholder: spec.isAuto ? `${t("auto")} ${shown}` : shown,
    class: !slider && "wide",
  });
  if (!slider) return [box];

  const [low, high, step] = slider;
  const range = h("input", {
    type: "range",
    name,
    "aria-label": spec.title,
    min: Math.min(low, value ?? low),
    max: Math.max(high, value ?? high),
    step,
    value: value ?? high, // Such as a budget with no limit.
    oninput: (/** @type {{target: HTMLInputElement}} */ { target }) => slide(path, target),
    onchange: () => {
      sliding = null;
    },
    onpointerup: () => {
      sliding = null;
    },
  });
  return [range, box];
}

/**
 * @param {Path} path
 * @param {HTMLInputElement} slider
 */
function slide(path, slider) {
  sliding ??= { gesture: new Gesture(), beat: beatForEditing(path) };
  const { gesture, beat } = sliding;
  gesture.change(setAt(gesture.tree, path, beat, slider.valueAsNumber));
}

/**
 * @param {FieldSpec} spec
 * @param {number[]} point
 * @param {(value: number[]) => void} set
 */
function pointInputs({ path, step }, point, set) {
  const boxes = point.map((coordinate, axis) => {
    /** @param {number | null} typed */
    const onChange = (typed) => {
      set(point.map((each, other) => rounded(other === axis ? (typed ?? 0) : each, 4)));
    };
    const name = `${path.join(".")}.${"xyz"[axis]}`;
    return numberBox(name, rounded(coordinate, 4), onChange, { step: step ?? "any" });
  });
  return [h("div.point", {}, boxes)];
}

/** @param {FieldSpec} spec */
function canReset({ path, isRequired, auto }) {
  return !isRequired && ![undefined, auto].includes(valueAt(tree(), path));
}

/** @param {FieldSpec} spec */
function resetButton(spec) {
  if (!canReset(spec)) return h("i");
  const title = spec.isAuto ? t("Back to auto") : t("Back to the default");
  return button("↺", () => edit([{ path: spec.path, value: spec.auto }]), {
    class: "icon reset",
    title,
  });
}

/**
 * @param {FieldSpec} spec
 * @param {any} value At the playhead.
 */
function keyButton({ path }, value) {
  const keys = valueAt(tree(), sourceOf(tree(), path));
  const isOnKey = isKeys(keys) && keys.some(([beat]) => beat === currentBeat());
  const toggle = () => edit(toggleKey(tree(), path, currentBeat(), tidy(value)));
  return button(isOnKey ? "◆" : "◇", toggle, {
    class: `icon keying ${isKeys(keys) ? "keyed" : ""}`,
    title: isOnKey ? t("Remove this key") : t("Add a key at the playhead"),
    disabled: value === undefined,
  });
}

/**
 * @param {any} value
 * @returns {any}
 */
function tidy(value) {
  if (Array.isArray(value)) return value.map(tidy);
  return typeof value === "number" ? rounded(value) : value;
}

function tree() {
  return /** @type {Table} */ (state.tree);
}
