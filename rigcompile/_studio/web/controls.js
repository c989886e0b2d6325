// @ts-check
// The plain inputs that the panel is made of. Each has a name, by which tests find it.
import { button, h } from "./dom.js";
import { label, t } from "./words.js";

/** @import {Child} from "./dom.js" */
/** @typedef {{target: HTMLInputElement}} InputEvent */

/**
 * Describe a box that reports its number once that is typed, or null if it was emptied.
 *
 * @param {string} name
 * @param {number | undefined} value
 * @param {(value: number | null) => void} onChange
 * @param {Record<string, any>} props
 */
export function numberBox(name, value, onChange, props = {}) {
  /** @param {InputEvent} event */
  const onchange = ({ target }) => {
    if (!target.validity.badInput) onChange(target.value === "" ? null : target.valueAsNumber);
  };
  return h("input", { type: "number", step: "any", name, value: value ?? "", onchange, ...props });
}

/**
 * Describe a menu. A value that is none of its choices is offered too.
 *
 * @template Value
 * @param {string} name
 * @param {Value[]} choices
 * @param {Value} value
 * @param {(value: Value) => void} onChange
 * @param {(value: Value) => string} word
 */
export function menu(name, choices, value, onChange, word = (each) => label(String(each))) {
  const offered = choices.includes(value) ? choices : [...choices, value];
  /** @param {{target: HTMLSelectElement}} event */
  const onchange = ({ target }) => {
    onChange(offered[target.selectedIndex]);
    target.blur(); // The arrow keys go back to stepping.
  };
  const options = offered.map((each) => h("option", { value: String(each) }, word(each)));
  return h("select", { name, value: String(value), onchange }, options);
}

/**
 * Describe a menu that does something with the name that is chosen, and then shows its title again.
 *
 * @param {string} name
 * @param {string} title
 * @param {string[]} choices
 * @param {(choice: string, index: number) => void} onChoose
 */
export function actionMenu(name, title, choices, onChoose) {
  /** @param {{target: HTMLSelectElement}} event */
  const onchange = ({ target }) => {
    const index = target.selectedIndex - 1;
    target.selectedIndex = 0;
    target.blur();
    onChoose(choices[index], index);
  };
  const options = choices.map((choice) => h("option", { value: choice }, choice));
  const first = h("option", { value: "" }, title);
  return h("select.action", { name, onchange, disabled: !choices.length }, first, options);
}

/**
 * @param {string} name
 * @param {boolean} checked
 * @param {(checked: boolean) => void} onChange
 */
export function checkbox(name, checked, onChange) {
  const onchange = (/** @type {InputEvent} */ { target }) => onChange(target.checked);
  return h("input", { type: "checkbox", name, checked, onchange });
}

/**
 * Describe one line of the panel.
 *
 * @param {string} title
 * @param {Child[]} inputs
 * @param {Record<string, any>} props
 */
export function field(title, inputs, props = {}) {
  return h("div.field", props, h("span", { title }, title), inputs);
}

/**
 * Describe some lines under a heading.
 *
 * @param {string} title
 * @param {Child[]} content
 * @param {(() => void) | null} remove
 */
export function group(title, content, remove = null) {
  const removal = remove && button(t("Remove"), remove, { class: "remove" });
  return h(
    "section.group",
    { "data-title": title },
    h("h3", {}, h("span", {}, title), removal),
    content,
  );
}
