// The one-file player's timeline: a ruler, and a graph of the arcs a frame.
// Times are chart milliseconds, and lengths are CSS pixels.
import { clamp, lerp } from "./maths.js";

const LABEL_COLUMN_WIDTH = 116;
const LABEL_LEFT = 10;
const RIGHT_MARGIN = 8;
const PADDING = 4; // above and below the drawing, and before a text
const RULER_HEIGHT = 22;
const GRAPH_HEIGHT = 40;
const GRAPH_HEADROOM = 6;
const PLAYHEAD_WIDTH = 2;

const MIN_TICK_SPACING = 34;
const TICKS_PER_MAJOR_TICK = 4;
const MAX_SECOND_TICKS = 10_000;

const TIMELINE_COLOURS = {
  dimText: "#9a93b0",
  minorTick: "#2b2739",
  majorTick: "#443d5a",
  graph: "#b79cf055",
  playhead: "#fff",
};

/** The strip under the screen, which shows a chart's whole extent and scrubs through it. */
export class Timeline {
  #canvas;
  #context;
  // These three are as it was last drawn.
  #span = { start: 0, end: 0 };
  #width = 0;
  #height = 0;

  /** @param {(time: number) => void} onScrub Called as the pointer is pressed or dragged. */
  constructor(canvas, onScrub) {
    this.#canvas = canvas;
    this.#context = canvas.getContext("2d");

    const scrub = (event) => {
      if (event.buttons) onScrub(this.#timeAt(event.offsetX));
    };
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      scrub(event);
    });
    canvas.addEventListener("pointermove", scrub);
  }

  /** Draw a chart's frames over a stretch, with the playhead at a time. */
  draw(frames, span, time) {
    this.#span = span;
    this.#clearAndResize();
    this.#drawRuler();
    this.#drawArcGraph(frames);

    const left = this.#xAt(time) - PLAYHEAD_WIDTH / 2;
    this.#context.fillStyle = TIMELINE_COLOURS.playhead;
    this.#context.fillRect(left, 0, PLAYHEAD_WIDTH, this.#height);
  }

  get #plotWidth() {
    return this.#width - LABEL_COLUMN_WIDTH - RIGHT_MARGIN;
  }

  #timeAt(x) {
    const t = (x - LABEL_COLUMN_WIDTH) / this.#plotWidth;
    return lerp(this.#span.start, this.#span.end, t);
  }

  #xAt(time) {
    const { start, end } = this.#span;
    const t = clamp(time - start, 0, end - start) / (end - start);
    return LABEL_COLUMN_WIDTH + t * this.#plotWidth;
  }

  /** Fit the canvas to the page. Setting its size clears it, and resets its context. */
  #clearAndResize() {
    const canvas = this.#canvas;
    this.#height = RULER_HEIGHT + GRAPH_HEIGHT + 2 * PADDING;
    this.#width = canvas.clientWidth;
    canvas.width = this.#width * devicePixelRatio;
    canvas.height = this.#height * devicePixelRatio;

    this.#context.font = "11px system-ui, sans-serif";
    this.#context.textBaseline = "middle";
    this.#context.scale(devicePixelRatio, devicePixelRatio);
  }

  #drawRuler() {
    const context = this.#context;
    const ticks = secondTicks(this.#span);
    const middle = RULER_HEIGHT / 2;
    context.fillStyle = TIMELINE_COLOURS.dimText;
    context.fillText("second", LABEL_LEFT, middle);

    // Keep every tick, or every second, fourth and so on, until their numbers have room.
    const crowding = (ticks.length * MIN_TICK_SPACING) / this.#width;
    const doublings = Math.ceil(Math.log2(crowding));
    const stride = 2 ** Math.max(doublings, 0);

    for (const { time, number } of ticks) {
      if (number % stride !== 0 || time >= this.#span.end) continue;
      const x = this.#xAt(time);
      const isMajor = number % (TICKS_PER_MAJOR_TICK * stride) === 0;
      context.fillStyle = isMajor ? TIMELINE_COLOURS.majorTick : TIMELINE_COLOURS.minorTick;
      context.fillRect(x, PADDING, 1, this.#height - 2 * PADDING);
      context.fillStyle = TIMELINE_COLOURS.dimText;
      context.fillText(number, x + PADDING, middle);
    }
  }

  /** Draw a bar for each frame, as tall as its count of arcs. */
  #drawArcGraph(frames) {
    const context = this.#context;
    const bottom = this.#height - PADDING;
    const maxArcCount = frames.reduce((peak, frame) => Math.max(peak, frame.arcCount), 1);
    context.fillStyle = TIMELINE_COLOURS.dimText;
    context.fillText(`arcs, up to ${maxArcCount}`, LABEL_LEFT, bottom - GRAPH_HEIGHT / 2);

    // One path for all the bars leaves no seams between them.
    context.beginPath();
    for (let index = 0; index < frames.length - 1; index++) {
      const left = this.#xAt(frames[index].time);
      const right = this.#xAt(frames[index + 1].time);
      const height = ((GRAPH_HEIGHT - GRAPH_HEADROOM) * frames[index].arcCount) / maxArcCount;
      context.rect(left, bottom, right - left, -height);
    }
    context.fillStyle = TIMELINE_COLOURS.graph;
    context.fill();
  }
}

/** Make a tick for each whole second of a span. */
function secondTicks({ start, end }) {
  const firstSecond = Math.floor(start / 1000);
  const count = Math.min(Math.floor((end - start) / 1000) + 1, MAX_SECOND_TICKS);
  const ticks = [];
  for (let second = firstSecond; second < firstSecond + count; second++) {
    ticks.push({ time: 1000 * second, number: second });
  }
  return ticks;
}
