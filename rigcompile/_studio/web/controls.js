// The panel of controls. Names come from the author's files, so they only ever become text.
import { element } from "./player.js";

/**
 * @typedef {object} Control One value of the scene, as the server describes it.
 * @property {string} id Its key path in the scene file.
 * @property {string} group The title of its section.
 * @property {string} label
 * @property {number | string | null} value What the file says, or null if it is automatic.
 * @property {string[] | null} choices Null for a number, which has `min`, `max` and `step`.
 */

const SECTIONS_OPEN_AT_FIRST = 2;

/** Make an element with these properties and children. A child that is a string becomes text. */
export function createElement(tag, properties = {}, children = []) {
  const node = document.createElement(tag);
  Object.assign(node, properties);
  node.append(...children);
  return node;
}

/**
 * Fill the panel with controls. Sections that it already has stay open or closed.
 *
 * @param {Control[]} controls
 * @param {Map<string, {value: number | string}>} edits The unsaved values, by a control's id.
 * @param {(control: Control, value: number | string | null) => void} onChange Called for each
 *   change, with null for an edit that is taken back.
 */
export function showControls(controls, edits, onChange) {
  const panel = element("controls");
  const wasOpen = new Map();
  for (const section of panel.children) {
    const title = section.querySelector("summary").textContent;
    wasOpen.set(title, section.open);
  }

  const sections = new Map();
  for (const control of controls) {
    const title = control.group;
    if (!sections.has(title)) {
      const open = wasOpen.get(title) ?? sections.size < SECTIONS_OPEN_AT_FIRST;
      const summary = createElement("summary", {}, [title]);
      sections.set(title, createElement("details", { open }, [summary]));
    }
    const row = createRow(control, edits.get(control.id), onChange);
    sections.get(title).append(row);
  }
  panel.replaceChildren(...sections.values());
}

/** Make a control's inputs: a menu of its choices, or else a slider and a box for its number. */
function createInputs({ choices, min, max, step }) {
  if (choices) {
    const options = choices.map((choice) => createElement("option", {}, [choice]));
    return [createElement("select", {}, options)];
  }
  const slider = createElement("input", { type: "range", min, max, step });
  const box = createElement("input", { type: "number", step, placeholder: "auto" });
  return [slider, box];
}

/** Make a control's row, which shows its unsaved edit if it has one. */
function createRow(control, edit, onChange) {
  const label = createElement("span", { title: control.id }, [control.label]);
  const inputs = createInputs(control);
  const row = createElement("div", { className: "control" }, [label, ...inputs]);
  row.classList.toggle("edited", edit !== undefined);
  const savedValue = control.value ?? "";

  function editFrom(input) {
    // Setting the box that is being typed in would move its caret.
    for (const other of inputs) {
      if (other !== input) other.value = input.value;
    }
    row.classList.add("edited");
    onChange(control, control.choices ? input.value : Number(input.value));
  }

  function takeEditBack() {
    for (const input of inputs) input.value = savedValue;
    row.classList.remove("edited");
    onChange(control, null);
  }

  for (const input of inputs) {
    input.value = edit?.value ?? savedValue;
    input.setAttribute("aria-label", control.id);
    input.oninput = () => {
      if (input.value !== "") editFrom(input);
    };
    // A box that is left empty goes back to what the file says.
    input.onchange = () => {
      if (input.value === "") takeEditBack();
    };
  }
  return row;
}
