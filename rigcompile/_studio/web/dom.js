// @ts-check
// Describing elements, and changing the page to match. Text is only ever set as text.

/** @typedef {{tag: string, props: Record<string, any>, children: Child[]}} Described */
/** @typedef {Described | string | number | null | undefined | false} Child */

const LIVE_PROPS = ["value", "checked"]; // The user changes these too.

/** @type {WeakMap<Node, Record<string, any>>} What each element was last given. */
const givenProps = new WeakMap();

/**
 * Find an element that the page's HTML has.
 *
 * @param {string} id
 */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Describe an element.
 *
 * @param {string} selector Its tag and classes, such as "button.primary".
 * @param {Record<string, any>} props Attributes, `on…` handlers, `value`, `checked` and `style`.
 * @param {...(Child | Child[])} children
 * @returns {Described}
 */
export function h(selector, props = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const names = [...classes, props.class].filter(Boolean).join(" ");
  return { tag, props: { ...props, class: names || null }, children: children.flat() };
}

/**
 * Give an element these children. Those that it has are kept, with their focus, where they can be.
 *
 * @param {Element} parent
 * @param {Child[]} children An absent one keeps its place, so that those after it do not shift.
 */
export function render(parent, children) {
  children.forEach((child, index) => {
    const old = parent.childNodes[index];
    const node = patch(old, child);
    if (!old) parent.append(node);
    else if (node !== old) old.replaceWith(node);
  });
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
}

/**
 * @param {ChildNode | undefined} old
 * @param {Child} child
 */
function patch(old, child) {
  if (!child || typeof child !== "object") {
    const node = old instanceof Text ? old : new Text();
    const text = child || child === 0 ? String(child) : "";
    if (node.data !== text) node.data = text;
    return node;
  }
  const isAlike = old instanceof HTMLElement && old.localName === child.tag;
  const isSame = isAlike && givenProps.get(old)?.key === child.props.key;
  const element = isSame ? old : document.createElement(child.tag);
  render(element, child.children); // A menu needs its options before its value.
  setProps(element, child.props);
  return element;
}

/**
 * @param {HTMLElement} element
 * @param {Record<string, any>} props
 */
function setProps(element, props) {
  const before = givenProps.get(element) ?? {};
  givenProps.set(element, props);
  for (const name of Object.keys({ ...before, ...props })) {
    if (props[name] !== before[name] && name !== "key" && !LIVE_PROPS.includes(name)) {
      setProp(element, name, props[name]);
    }
  }
  const isTypedIn = element.matches("input:focus:not([type=checkbox])");
  for (const name of LIVE_PROPS.filter((each) => each in props)) {
    if (!isTypedIn || props[name] !== before[name]) Object.assign(element, { [name]: props[name] });
  }
}

/**
 * @param {HTMLElement} element
 * @param {string} name
 * @param {any} value
 */
function setProp(element, name, value) {
  if (name.startsWith("on")) Object.assign(element, { [name]: value ?? null });
  else if (name === "style") element.style.cssText = value ?? "";
  else if (value === false || value === null || value === undefined) element.removeAttribute(name);
  else element.setAttribute(name, value === true ? "" : value);
}

/**
 * Describe a button.
 *
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {Record<string, any>} props
 */
export function button(label, onclick, props = {}) {
  return h("button", { type: "button", onclick, ...props }, label);
}
