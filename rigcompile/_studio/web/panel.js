// @ts-check
// The panel beside the picture: the actors, and a tab of controls.
import { actionMenu, menu } from "./controls.js";
import { button, h } from "./dom.js";
import { pickFiles } from "./dropping.js";
import { edit } from "./editing.js";
import { figurePanel } from "./figure_panel.js";
import { goalsPanel } from "./goals_panel.js";
import { motionPanel } from "./motion_panel.js";
import { withControls } from "./notices.js";
import { songPanel } from "./song_panel.js";
import { redraw, state } from "./state.js";
import { t } from "./words.js";

/** @import {Child} from "./dom.js" */
/** @import {Table} from "./types.js" */

const PLACES = ["right", "left", "center"];

/**
 * Describe the panel.
 *
 * @param {Table} tree
 */
export function panel(tree) {
  const actor = tree.actor[state.actor];
  const path = ["actor", state.actor];
  const catalogue = state.catalogues[state.actor];
  const warnings = state.built?.report.warnings ?? [];
  /** @type {Record<string, {title: string, content: () => Child[]}>} */
  const tabs = {
    figure: { title: t("Figure"), content: () => figurePanel(actor, path, catalogue) },
    motion: { title: t("Motion"), content: () => motionPanel(actor, path, catalogue) },
    goals: { title: "IK", content: () => goalsPanel(actor, path, catalogue) },
    song: { title: t("Song"), content: () => songPanel(tree.song ?? {}) },
    warnings: {
      title: `⚠ ${state.built ? warnings.length : "…"}`,
      content: () => [warningList(warnings)],
    },
  };
  const buttons = Object.entries(tabs).map(([tab, { title }]) => {
    const classes = [
      tab === state.tab && "chosen",
      tab === "warnings" && warnings.length && "warns",
    ];
    const props = { id: `tab-${tab}`, class: classes.filter(Boolean).join(" ") };
    return button(title, () => change({ tab }), props);
  });
  return [
    h("div.actors", {}, actorControls(tree)),
    h("nav.tabs", {}, buttons),
    h("div.tab", { key: `${state.tab} ${state.actor}` }, tabs[state.tab].content()),
  ];
}

/** @param {Partial<typeof state>} changes */
function change(changes) {
  Object.assign(state, changes);
  redraw();
}

/** @param {string[]} warnings */
function warningList(warnings) {
  const items = warnings.map((warning) => h("li", {}, withControls(warning)));
  return h("ul", { id: "warnings" }, items.length ? items : h("li.dim", {}, t("No warnings.")));
}

/** @param {Table} tree */
function actorControls(tree) {
  const names = Object.keys(tree.actor);
  const ways = [t("From a model file…"), t("A copy of this one")];
  const remove = () => edit([{ path: ["actor", state.actor] }]);
  return [
    menu("actor", names, state.actor, (actor) => change({ actor }), String),
    actionMenu("add actor", t("Add…"), ways, (_, way) =>
      way ? copyActor(tree) : pickFiles("model"),
    ),
    button(t("Remove"), remove, { id: "remove-actor", disabled: names.length < 2 }),
  ];
}

/**
 * Add the chosen actor again, in the place that is least crowded.
 *
 * @param {Table} tree
 */
function copyActor(tree) {
  let number = 2;
  while (Object.hasOwn(tree.actor, `${state.actor} ${number}`)) number += 1;
  const name = `${state.actor} ${number}`;
  const taken = Object.values(tree.actor).map((actor) => actor.place ?? "center");
  const crowd = (/** @type {string} */ place) => taken.filter((each) => each === place).length;
  const [place] = PLACES.toSorted((first, second) => crowd(first) - crowd(second));
  const { position: _, ...copy } = tree.actor[state.actor];
  edit([{ path: ["actor", name], value: { ...copy, place } }]);
  state.actor = name;
}
