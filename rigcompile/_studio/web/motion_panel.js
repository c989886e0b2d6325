// @ts-check
// The panel's tab for what an actor plays: its clips' timing, layers, blends and machines.
import { currentBeat } from "./beats.js";
import { blendSpace } from "./blend_space.js";
import { playable } from "./clips.js";
import { actionMenu, field, group, menu } from "./controls.js";
import { Track } from "./cues.js";
import { h } from "./dom.js";
import { edit } from "./editing.js";
import { valueField, WEIGHT_SLIDER } from "./fields.js";
import { optionField } from "./figure_panel.js";
import { isKeys } from "./keys.js";
import { showError } from "./notices.js";
import { state } from "./state.js";
import { label, t } from "./words.js";

/** @import {Catalogue, ClipEntry, Path, Table} from "./types.js" */

const BODY = ["root_motion", "physics", "plant_feet"];
const FADE_SLIDER = [0, 4, 0.05];
const SPEED_SLIDER = [0, 3, 0.05];
const WAITS = ["exit", "after", "snap"];
const MASKS = ["spine", "neck", "leftUpperArm", "rightUpperArm", "leftUpperLeg", "rightUpperLeg"];

/**
 * Describe the tab.
 *
 * @param {Table} actor
 * @param {Path} path
 * @param {Catalogue | undefined} catalogue
 */
export function motionPanel(actor, path, catalogue) {
  const clips = catalogue?.clips ?? [];
  const masks = MASKS.filter((role) => catalogue?.roles.includes(role));
  const names = clips.map(({ name }) => name);
  /** @type {Table[]} */
  const layers = actor.layer ?? [];
  /**
   * @param {string} kind
   * @param {(name: string, table: Table, path: Path) => ReturnType<typeof group>} describe
   */
  const each = (kind, describe) =>
    Object.entries(actor[kind] ?? {}).map(([name, table]) =>
      describe(name, table, [...path, kind, name]),
    );
  const body = BODY.filter((key) => !Array.isArray(actor[key])).map((key) =>
    optionField(path, key),
  );
  return [
    group(t("Body"), [...body, optionField(path, "fade")]),
    actor.param && group(t("Parameters"), parameterFields(actor.param, [...path, "param"])),
    ...each("blend", blendGroup),
    ...each("machine", (name, machine, own) => machineGroup(name, machine, own, actor.fade)),
    ...layers.map((layer, index) => layerGroup(layer, [...path, "layer", index], masks)),
    group(t("Layers"), [
      actionMenu("add layer", t("Add a layer that plays…"), names, (_, index) => {
        addLayer(clips[index], layers.length, masks[0]).catch(showError);
      }),
    ]),
    ...each("clip", clipGroup),
  ];
}

/**
 * @param {Table} parameters
 * @param {Path} path
 */
function parameterFields(parameters, path) {
  return Object.entries(parameters).map(([name, given]) => {
    const values = isKeys(given) ? given.map(([, value]) => value) : [given];
    if (given.trigger)
      return field(name, [h("span.wide.dim", {}, t("a trigger, on the timeline"))]);
    const isNumber = typeof values[0] === "number";
    return valueField({
      title: name,
      path: [...path, name],
      isAnimated: true,
      isRequired: true,
      slider: isNumber ? [Math.min(-2, ...values), Math.max(3, ...values), 0.01] : null,
      choices: typeof values[0] === "string" ? [...new Set(values)] : [],
    });
  });
}

/**
 * @param {string} name
 * @param {Table} blend
 * @param {Path} path
 */
function blendGroup(name, blend, path) {
  const weights = Object.keys(blend.weights ?? {}).map((member) => {
    const spec = { title: member, path: [...path, "weights", member], slider: WEIGHT_SLIDER };
    return valueField({ ...spec, isAnimated: true, isRequired: true });
  });
  const space = blend.by && blendSpace(state.tree ?? {}, path.slice(0, 2), blend);
  return group(`${t("Blend")} · ${name}`, [space, ...weights]);
}

/**
 * @param {string} name
 * @param {Table} machine
 * @param {Path} path
 * @param {number | undefined} actorFade
 */
function machineGroup(name, machine, path, actorFade = 0) {
  /**
   * @param {Path} owner
   * @param {number} fallback
   */
  const fade = (owner, fallback) =>
    valueField({
      title: t("Fade"),
      path: [...owner, "fade"],
      slider: FADE_SLIDER,
      fallback: Number(fallback),
    });
  /** @type {Table[]} */
  const transitions = machine.transitions ?? [];
  const rules = transitions.flatMap((rule, index) => {
    const own = [...path, "transitions", index];
    const condition = rule.when && h("code", {}, rule.when);
    const waits = WAITS.filter((key) => key in rule);
    return [
      h("h4", {}, `${[rule.from].flat().join(", ")} → ${rule.to} `, condition),
      fade(own, machine.fade ?? actorFade),
      ...waits.map((key) => valueField({ title: label(key), path: [...own, key] })),
    ];
  });
  return group(`${t("Machine")} · ${name}`, [fade(path, actorFade), ...rules]);
}

/**
 * @param {Table} layer
 * @param {Path} path
 * @param {string[]} masks
 */
function layerGroup(layer, path, masks) {
  const setMask = (/** @type {any} */ mask) =>
    edit([{ path: [...path, "mask"], value: mask || null }]);
  /** @param {any} mask */
  const word = (mask) =>
    typeof mask === "object" ? JSON.stringify(mask) : t(mask || "Whole body");
  const weight = { title: t("Weight"), path: [...path, "weight"], slider: WEIGHT_SLIDER };
  return group(
    t("Layer {number}", { number: Number(path.at(-1)) + 1 }),
    [
      valueField({ ...weight, fallback: 1, isAnimated: true }),
      field(t("Mask"), [
        menu(`${path.join(".")}.mask`, ["", ...masks], layer.mask ?? "", setMask, word),
      ]),
      valueField({ title: t("Additive"), path: [...path, "additive"], fallback: false }),
    ],
    () => edit([{ path }]),
  );
}

/**
 * @param {ClipEntry} entry
 * @param {number} index
 * @param {string | undefined} mask
 */
async function addLayer(entry, index, mask) {
  const { actor } = state;
  const clip = await playable(actor, entry, currentBeat());
  const table = new Track(state.tree ?? {}, actor, 0).tableEdits(clip);
  const layer = mask ? { play: clip.name, mask } : { play: clip.name };
  edit([...table, { path: ["actor", actor, "layer", index], value: layer, inserts: true }]);
}

/**
 * Offer a clip's timing: its own tempo if it has one, and else its length in beats.
 *
 * @param {string} name
 * @param {Table} clip
 * @param {Path} path
 */
function clipGroup(name, clip, path) {
  const found = state.built?.report.actors[state.actor]?.dances[name];
  /** @param {string} key */
  const spec = (key) => ({ title: label(key), path: [...path, key] });
  const tempo = valueField({
    ...spec("bpm"),
    title: t("Its own BPM"),
    fallback: found?.bpm,
    isAuto: true,
    auto: "auto",
  });
  return group(`${t("Clip")} · ${name}`, [
    "bpm" in clip ? tempo : valueField(spec("beats")),
    valueField({ ...spec("speed"), slider: SPEED_SLIDER, fallback: 1, isAnimated: true }),
    valueField({
      ...spec("offset"),
      title: t("From second"),
      fallback: found?.first_beat ?? 0,
    }),
    valueField({ ...spec("loop"), fallback: true }),
  ]);
}
