// @ts-check
// Following a pointer from a press until it is let go.

const SLACK = 3; // CSS pixels that a click may wander

/**
 * @typedef {object} DragHandlers
 * @property {(event: PointerEvent) => void} move
 * @property {(event: PointerEvent) => unknown} [drop] After a drag.
 * @property {() => unknown} [click] In its place, if the pointer has not moved.
 * @property {() => void} [end] Last, also if the browser has taken the pointer over.
 */

/**
 * Follow the pointer that has just been pressed. The pressed element may be replaced meanwhile.
 *
 * @param {PointerEvent} press
 * @param {DragHandlers} handlers
 */
export function drag(press, { move, drop, click, end }) {
  if (press.button !== 0) return;
  press.preventDefault();
  press.stopPropagation();
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();

  const following = new AbortController();
  const options = { signal: following.signal };
  let hasMoved = false;

  /** @param {PointerEvent} event */
  function follow(event) {
    hasMoved ||= Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > SLACK;
    if (hasMoved) move(event);
  }

  /** @param {PointerEvent} event */
  function finish(event) {
    following.abort();
    if (event.type === "pointerup" && hasMoved) drop?.(event);
    else if (event.type === "pointerup") click?.();
    end?.();
  }

  addEventListener("pointermove", follow, options);
  addEventListener("pointerup", finish, options);
  addEventListener("pointercancel", finish, options);
}
