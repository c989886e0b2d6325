// @ts-check
// Moving the clips' stick figures. Each is fetched when it first comes into sight.
import { byId } from "./dom.js";
import { ask } from "./server.js";
import { state } from "./state.js";

// These two are as in thumbnails.py.
const FRAMES_A_SECOND = 12;
const SIZE = 100;

const MARGIN = 8;
const LINE_WIDTH = 4;
const COLOUR = "#cdbcf7";

/** The side of a thumbnail's canvas, in its own pixels. */
export const CANVAS_SIZE = SIZE + 2 * MARGIN;

/** @type {Map<string, number[][][]>} The lines of each frame, by request. */
const fetched = new Map();
let isFetching = false;

/** Draw the next frame of each canvas that has a request in `data-clip`, from now on. */
export function animateThumbnails() {
  let frame = 0;
  setInterval(() => {
    frame += 1;
    const list = byId("clips").getBoundingClientRect();
    for (const canvas of byId("clips").querySelectorAll("canvas")) {
      const { top, bottom } = canvas.getBoundingClientRect();
      if (bottom > list.top && top < list.bottom) drawThumbnail(canvas, frame);
    }
  }, 1000 / FRAMES_A_SECOND);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {number} frame
 */
function drawThumbnail(canvas, frame) {
  const request = canvas.dataset.clip ?? "";
  const key = `${state.view?.files_revision} ${request}`;
  const frames = fetched.get(key);
  const context = canvas.getContext("2d");
  if (!frames) fetchThumbnail(key, request);
  if (!context) return;

  context.reset();
  context.translate(MARGIN, MARGIN);
  for (const [x1, y1, x2, y2] of frames?.[frame % frames.length] ?? []) {
    context.moveTo(x1, y1);
    context.lineTo(x2, y2);
  }
  Object.assign(context, { strokeStyle: COLOUR, lineWidth: LINE_WIDTH, lineCap: "round" });
  context.stroke();
}

/**
 * Fetch one at a time, so that edits never wait behind them.
 *
 * @param {string} key
 * @param {string} request
 */
async function fetchThumbnail(key, request) {
  if (isFetching || state.view?.error) return;
  isFetching = true;
  fetched.set(key, await ask("thumbnail", JSON.parse(request)).catch(() => []));
  isFetching = false;
}
