// @ts-check
// The panel's tab for an actor's IK goals.
import { actionMenu, field, group, menu } from "./controls.js";
import { button, h } from "./dom.js";
import { edit } from "./editing.js";
import { valueField, WEIGHT_SLIDER } from "./fields.js";
import { evaluate } from "./keys.js";
import { figureOf, state } from "./state.js";
import { rounded } from "./tree.js";
import { t } from "./words.js";

/** @import {Catalogue, Path, Table} from "./types.js" */

const USUAL_TIPS = ["leftHand", "rightHand", "leftFoot", "rightFoot", "head"];
const STEPS_A_FIGURE = 100;
const POLE_DISTANCE = 0.25; // of the figure's size

/**
 * Describe the tab.
 *
 * @param {Table} actor
 * @param {Path} path
 * @param {Catalogue | undefined} catalogue
 */
export function goalsPanel(actor, path, catalogue) {
  if (!catalogue) return [];
  /** @type {Table[]} */
  const goals = actor.ik ?? [];
  const usual = USUAL_TIPS.filter((role) => catalogue.roles.includes(role));
  const own = Object.keys(catalogue.joints).filter((name) => !catalogue.roles.includes(name));
  const tips = [...usual, ...own];
  const titles = [...usual.map((role) => t(role)), ...own];
  const add = actionMenu("add goal", t("Add a goal for…"), titles, (_, index) => {
    const tip = tips[index];
    const goal =
      tip === "head"
        ? { solver: "aim", tip, target: "camera" }
        : { tip, target: catalogue.joints[tip] };
    edit([{ path: [...path, "ik", goals.length], value: goal, inserts: true }]);
  });
  const hint = h(
    "p.dim",
    {},
    t("Drag a target or a pole in the picture. With Shift it moves in depth."),
  );
  return [
    ...goals.map((goal, index) => goalGroup(goal, [...path, "ik", index], catalogue)),
    group(t("Goals"), [add, hint]),
  ];
}

/**
 * Find the path of a target's or a pole's point, if the author has placed it.
 *
 * @param {Table} tree
 * @param {Path} path
 * @returns {Path | null}
 */
export function pointPath(tree, path) {
  const candidates = [path, [...path, "stage"]];
  return candidates.find((each) => Array.isArray(evaluate(tree, each, 0))) ?? null;
}

/**
 * Carry a stage point into an actor's model space.
 *
 * @param {number[][]} matrix
 * @param {number[]} point
 */
export function toModel(matrix, [x, y, z]) {
  return matrix.slice(0, 3).map((row) => rounded(row[0] * x + row[1] * y + row[2] * z + row[3], 4));
}

/**
 * @param {Table} goal
 * @param {Path} path
 * @param {Catalogue} catalogue
 */
function goalGroup(goal, path, catalogue) {
  const step = 10 ** Math.floor(Math.log10(catalogue.size / STEPS_A_FIGURE));
  /**
   * @param {string} title
   * @param {string} key
   */
  const pointField = (title, key) => {
    const found = pointPath(state.tree ?? {}, [...path, key]);
    const isRequired = key === "target" || found?.at(-1) === "stage";
    return found && valueField({ title, path: found, step, isAnimated: true, isRequired });
  };
  const tip = tipInModel(goal, path, catalogue);
  const pole = [tip[0], tip[1], rounded(tip[2] - POLE_DISTANCE * catalogue.size, 4)];
  const addPole = button(t("Add a pole"), () => edit([{ path: [...path, "pole"], value: pole }]));
  const weight = { title: t("Weight"), path: [...path, "weight"], slider: WEIGHT_SLIDER };
  return group(
    `IK · ${USUAL_TIPS.includes(goal.tip) ? t(goal.tip) : goal.tip}`,
    [
      valueField({ ...weight, fallback: 1, isAnimated: true }),
      targetMenu(goal, path, tip),
      pointField(t("Target"), "target"),
      pointField(t("Pole"), "pole"),
      !goal.pole && (goal.solver ?? "two_bone") === "two_bone" && addPole,
    ],
    () => edit([{ path }]),
  );
}

/**
 * Find where a goal's tip is at the playhead, or else at rest.
 *
 * @param {Table} goal
 * @param {Path} path
 * @param {Catalogue} catalogue
 */
function tipInModel(goal, path, catalogue) {
  const figure = figureOf(state.actor);
  const shown = figure?.goals.find(({ index }) => index === path.at(-1));
  if (figure && shown) return toModel(figure.to_model, shown.tip);
  return catalogue.joints[goal.tip] ?? [0, 0, 0];
}

/**
 * @param {Table} goal
 * @param {Path} path
 * @param {number[]} tip
 */
function targetMenu({ target }, path, tip) {
  /** @type {Record<string, any>} */
  const targets = { point: tip, camera: "camera" };
  if (state.tree?.song?.chart) targets.notes = { notes: "all" };
  let kind = "joint";
  if (pointPath(state.tree ?? {}, [...path, "target"])) kind = "point";
  else if (target === "camera") kind = "camera";
  else if (target.notes || target.note) kind = "notes";
  const choose = (/** @type {string} */ chosen) =>
    edit([{ path: [...path, "target"], value: targets[chosen] }]);
  return field(t("Follows"), [
    menu(`${path.join(".")}.follows`, Object.keys(targets), kind, choose),
  ]);
}
