// The panel of controls. Names come from the author's files, so they only ever become text.
import { element } from "./player.js";

function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** `edits` maps a control's id to its unsaved value. `onChange(control, value)` hears of each change,
 * with null for an edit that is taken back. */
export function showControls(controls, edits, onChange) {
  const panel = element("controls");
  const open = new Map([...panel.children].map((section) => [section.firstChild.textContent, section.open]));
  const sections = new Map();
  for (const control of controls) {
    if (!sections.has(control.group)) {
      const shown = open.get(control.group) ?? sections.size < 2;
      sections.set(control.group, make("details", { open: shown }, make("summary", {}, control.group)));
    }
    sections.get(control.group).append(row(control, edits, onChange));
  }
  panel.replaceChildren(...sections.values());
}

function row(control, edits, onChange) {
  const { id, label, choices, min, max, step } = control;
  const inputs = choices
    ? [make("select", {}, ...choices.map((choice) => make("option", {}, choice)))]
    : [make("input", { type: "range", min, max, step }), make("input", { type: "number", step, placeholder: "auto" })];
  const line = make("div", { className: "control" }, make("span", { title: id }, label), ...inputs);
  line.classList.toggle("edited", edits.has(id));
  for (const input of inputs) {
    input.value = edits.get(id)?.value ?? control.value ?? "";
    input.setAttribute("aria-label", id);
    input.oninput = () => {
      if (input.value === "") return;
      for (const other of inputs) if (other !== input) other.value = input.value;
      line.classList.add("edited");
      onChange(control, choices ? input.value : Number(input.value));
    };
    input.onchange = () => {
      if (input.value !== "") return;
      // An emptied box goes back to what the file says.
      for (const each of inputs) each.value = control.value ?? "";
      line.classList.remove("edited");
      onChange(control, null);
    };
  }
  return line;
}
