// @ts-check
// Asking the studio's server.
import { byId } from "./dom.js";

/** @type {{token: string, options: import("./types.js").OptionFacts[]}} */
const data = JSON.parse(byId("data").textContent);

/** The keys that have controls, as the scene's schema declares them. */
export const OPTIONS = data.options;

const FORBIDDEN = 403;

/** The server does not answer. */
export class StoppedError extends Error {}

/**
 * Ask for an action of actions.py, and give its answer. A refusal is thrown as an Error.
 *
 * @param {string} action
 * @param {object} parameters
 */
export function ask(action, parameters = {}) {
  return post(`/page/${action}`, JSON.stringify(parameters));
}

/**
 * Send a file, which then waits for the action "add".
 *
 * @param {string} name Its path within what was dropped.
 * @param {File} file
 */
export function upload(name, file) {
  return post(`/upload?${new URLSearchParams({ name })}`, file);
}

/**
 * Wait for the scene or its files to change, and give their version. It may time out unchanged.
 *
 * @param {number} seen
 * @returns {Promise<number>}
 */
export async function waitForChange(seen) {
  const { version } = await post("/api/wait", JSON.stringify({ seen }));
  return version;
}

/**
 * @param {string} address
 * @param {BodyInit} body
 * @returns {Promise<any>}
 */
async function post(address, body) {
  const request = { method: "POST", body, headers: { "X-Token": data.token } };
  const response = await fetch(address, request).catch(() => null);
  if (!response) throw new StoppedError();
  if (response.status === FORBIDDEN) {
    location.reload(); // The studio has been started again, and it has kept the unsaved work.
    throw new StoppedError();
  }
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}
