// @ts-check
// The panel's tab for how an actor is drawn and where it stands.
import { actionMenu, checkbox, field, group, menu } from "./controls.js";
import { button, h } from "./dom.js";
import { edit, look } from "./editing.js";
import { valueField, WEIGHT_SLIDER } from "./fields.js";
import { OPTIONS } from "./server.js";
import { figureOf, state } from "./state.js";
import { label, t } from "./words.js";

/** @import {Catalogue, Path, Table} from "./types.js" */

const PLACING = ["place", "shot", "size", "yaw", "mirror"];
const DRAWING = ["style", "budget", "detail", "ink"];
const FIRST_INK = "#503c8c";

/**
 * Describe the field of an option that the schema declares.
 *
 * @param {Path} owner The song, or an actor.
 * @param {string} key
 */
export function optionField(owner, key) {
  const option = OPTIONS.find((each) => each.key === key && each.owner === owner[0]);
  if (!option) throw new Error(`the schema has no control for ${key}`);
  const inEffect = figureOf(String(owner[1]))?.in_effect[key];
  return valueField({
    title: key === "fade" ? t("Default fade") : label(key),
    path: [...owner, key],
    fallback: option.default ?? inEffect ?? option.choices[0],
    isAuto: option.default === null,
    isAnimated: option.is_animated,
    slider: option.slider,
    choices: option.choices,
    help: option.help,
    overrides: key === "place" ? [...owner, "position"] : undefined,
  });
}

/**
 * Describe the tab.
 *
 * @param {Table} actor
 * @param {Path} path
 * @param {Catalogue | undefined} catalogue
 */
export function figurePanel(actor, path, catalogue) {
  const position = valueField({
    title: t("Position"),
    path: [...path, "position"],
    fallback: figureOf(state.actor)?.position ?? [0, 0, -5],
    isAuto: true,
    isAnimated: true,
    step: 0.1,
  });
  const rotation = { title: t("Rotation"), path: [...path, "rotation"], fallback: [0, 0, 0] };
  return [
    group(t("Placing"), [
      modelField(actor, path, catalogue?.models ?? []),
      ...PLACING.map((key) => optionField(path, key)),
      position,
      valueField({ ...rotation, isAnimated: true }),
      cameraField(actor, path),
    ]),
    group(t("Drawing"), [...DRAWING.map((key) => optionField(path, key)), inkField(actor, path)]),
    group(t("Face"), faceFields(actor, path, catalogue?.morphs ?? [])),
    catalogue && group(t("Parts"), partFields(actor, path, catalogue)),
    group(t("Show in the studio"), [
      overlayField(t("Skeleton"), "showsSkeleton"),
      overlayField(t("Mesh"), "showsMesh"),
    ]),
  ];
}

/**
 * Offer the other models in the same zip.
 *
 * @param {Table} actor
 * @param {Path} path
 * @param {string[]} models
 */
function modelField(actor, path, models) {
  const choose = (/** @type {string} */ value) => edit([{ path: [...path, "model"], value }]);
  const word = (/** @type {string} */ model) => model.split("/").at(-1) ?? model;
  return models.length > 1 && field(t("Model"), [menu("model", models, actor.model, choose, word)]);
}

/**
 * @param {Table} actor
 * @param {Path} path
 */
function cameraField({ camera }, path) {
  const remove = button(t("Remove"), () => edit([{ path: [...path, "camera"] }]));
  return camera && field(t("Camera"), [h("span.wide", { title: camera }, camera), remove]);
}

/**
 * @param {Table} actor
 * @param {Path} path
 */
function inkField({ ink }, path) {
  /** @param {{target: HTMLInputElement}} event */
  const onchange = ({ target }) => edit([{ path: [...path, "ink"], value: target.value }]);
  const value = ink?.startsWith("#") ? ink : FIRST_INK;
  return field(t("One colour"), [h("input", { type: "color", name: "colour", value, onchange })]);
}

/**
 * @param {Table} actor
 * @param {Path} path
 * @param {string[]} morphs
 */
function faceFields(actor, path, morphs) {
  const used = Object.keys(actor.morph ?? {});
  const unused = [...Object.keys(actor.expression ?? {}), ...morphs].filter(
    (name) => !used.includes(name),
  );
  const add = (/** @type {string} */ name) => edit([{ path: [...path, "morph", name], value: 1 }]);
  const fields = used.map((name) =>
    valueField({
      title: name,
      path: [...path, "morph", name],
      slider: WEIGHT_SLIDER,
      isAnimated: true,
    }),
  );
  return [...fields, actionMenu("add morph", t("Add an expression…"), unused, add)];
}

/**
 * @param {Table} actor
 * @param {Path} path
 * @param {Catalogue} catalogue
 */
function partFields(actor, path, { parts, hidden_by: hiddenBy }) {
  /** @type {string[]} */
  const globs = [actor.hide ?? []].flat();
  const under = (/** @type {string} */ name) =>
    Object.hasOwn(hiddenBy, name) ? hiddenBy[name] : [];
  const hiddenPieces = new Set(globs.flatMap(under));
  const isHidden = (/** @type {string} */ part) => under(part).every((i) => hiddenPieces.has(i));

  /** @type {(first: string, second: string) => boolean} A mesh and its material do. */
  const overlap = (first, second) => under(first).some((i) => under(second).includes(i));

  /**
   * Show or hide a part. A glob that hid it gives way to names for the rest of what it hid.
   *
   * @param {string} part
   * @param {boolean} isShown
   */
  function show(part, isShown) {
    const rest = (/** @type {string} */ glob) =>
      parts.filter((name) => isHidden(name) && overlap(name, glob) && !overlap(name, part));
    const hidden = isShown
      ? globs.flatMap((glob) => (overlap(glob, part) ? rest(glob) : [glob]))
      : [...globs, part];
    edit([{ path: [...path, "hide"], value: hidden.length ? [...new Set(hidden)] : null }]);
  }
  const boxes = parts.map((part) => {
    const box = checkbox(`part ${part}`, !isHidden(part), (checked) => show(part, checked));
    return h("label", { title: part }, box, part);
  });
  const keyed = Object.keys(actor.show ?? {}).map((glob) =>
    valueField({ title: glob, path: [...path, "show", glob], isAnimated: true }),
  );
  return [h("div.parts", {}, boxes), ...keyed];
}

/**
 * @param {string} title
 * @param {"showsSkeleton" | "showsMesh"} key
 */
function overlayField(title, key) {
  const box = checkbox(key, state[key], (checked) => {
    state[key] = checked;
    look();
  });
  return field(title, [h("div.wide", {}, box)]);
}
