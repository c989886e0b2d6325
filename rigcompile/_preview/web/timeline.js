// The timeline: a ruler, each track's states and fades, IK misses, and a graph of the arcs a frame.
// Times are chart milliseconds, and lengths are CSS pixels.
import { clamp, indexAtTime, lerp } from "./maths.js";

/**
 * @typedef {object} Track One row of the timeline.
 * @property {string} name
 * @property {{name: string, start: number, faded: number, end: number}[]} states `faded` is when
 *   the state has faded in.
 * @property {{start: number, end: number}[]} misses When an IK goal is not reached.
 */

const LABEL_COLUMN_WIDTH = 116;
const LABEL_LEFT = 10;
const RIGHT_MARGIN = 8;
const PADDING = 4; // above and below the drawing, and before a text
const RULER_HEIGHT = 22;
const ROW_HEIGHT = 24;
const BAR_INSET = 2; // from the top and the bottom of a row
const MISS_HEIGHT = 3;
const MIN_MISS_WIDTH = 2;
const GRAPH_HEIGHT = 40;
const GRAPH_HEADROOM = 6;
const PLAYHEAD_WIDTH = 2;

const MIN_TICK_SPACING = 34;
const TICKS_PER_MAJOR_TICK = 4;
const MAX_SECOND_TICKS = 10_000;

// Steps of the golden angle keep any number of states apart in hue.
const FIRST_HUE = 260;
const HUE_STEP = 137.5;

const TIMELINE_COLOURS = {
  text: "#e6e2f0",
  dimText: "#9a93b0",
  stateText: "#fff",
  minorTick: "#2b2739",
  majorTick: "#443d5a",
  miss: "#ff5d7a",
  graph: "#b79cf055",
  playhead: "#fff",
};

/** The strip under the screen, which shows a chart's whole span and scrubs through it. */
export class Timeline {
  /**
   * Every whole beat, in order. Without any, the ruler counts seconds.
   *
   * @type {{time: number, number: number}[]}
   */
  beats = [];

  /** @type {Track[]} */
  tracks = [];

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

  /** Find the beat at a time, with its fraction, or null if the beats are not known. */
  beatAt(time) {
    const { beats } = this;
    if (beats.length < 2) return null;
    const index = Math.min(indexAtTime(beats, time), beats.length - 2);
    const beat = beats[index];
    const next = beats[index + 1];
    return beat.number + (time - beat.time) / (next.time - beat.time);
  }

  /** Draw the timeline of a chart, with the playhead at a time. */
  draw(chart, time) {
    this.#span = chart.span;
    this.#clearAndResize();
    this.#drawRuler();
    this.#drawTracks();
    this.#drawArcGraph(chart.frames);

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

  /** Fit the canvas to the tracks. Setting its size clears it, and resets its context. */
  #clearAndResize() {
    const canvas = this.#canvas;
    this.#height = RULER_HEIGHT + ROW_HEIGHT * this.tracks.length + GRAPH_HEIGHT + 2 * PADDING;
    canvas.style.height = `${this.#height}px`;
    this.#width = canvas.clientWidth;
    canvas.width = this.#width * devicePixelRatio;
    canvas.height = this.#height * devicePixelRatio;

    this.#context.font = "11px system-ui, sans-serif";
    this.#context.textBaseline = "middle";
    this.#context.scale(devicePixelRatio, devicePixelRatio);
  }

  #drawRuler() {
    const context = this.#context;
    const hasBeats = this.beats.length > 0;
    const ticks = hasBeats ? this.beats : secondTicks(this.#span);
    const middle = RULER_HEIGHT / 2;
    context.fillStyle = TIMELINE_COLOURS.dimText;
    context.fillText(hasBeats ? "beat" : "second", LABEL_LEFT, middle);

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

  #drawTracks() {
    const hues = assignHues(this.tracks);
    const maxLabelWidth = LABEL_COLUMN_WIDTH - LABEL_LEFT - PADDING;
    for (const [row, track] of this.tracks.entries()) {
      const top = RULER_HEIGHT + ROW_HEIGHT * row;
      this.#context.fillStyle = TIMELINE_COLOURS.text;
      this.#context.fillText(track.name, LABEL_LEFT, top + ROW_HEIGHT / 2, maxLabelWidth);
      for (const state of track.states) this.#drawState(state, top, hues.get(state.name));
      for (const miss of track.misses) this.#drawMiss(miss, top);
    }
  }

  /** Draw a state as a bar that grows solid as it fades in, with its name if that fits. */
  #drawState(state, rowTop, hue) {
    const context = this.#context;
    const left = this.#xAt(state.start);
    const fadeRight = this.#xAt(Math.min(state.faded, state.end));
    const right = this.#xAt(state.end);

    // A gradient of no length paints nothing.
    const gradientRight = Math.max(fadeRight, left + 0.1);
    const gradient = context.createLinearGradient(left, 0, gradientRight, 0);
    gradient.addColorStop(0, `hsl(${hue} 32% 44% / 0.15)`);
    gradient.addColorStop(1, `hsl(${hue} 32% 44% / 1)`);

    // One pixel is left between bars, but the shortest state still shows.
    const width = Math.max(right - left - 1, 1);
    context.fillStyle = gradient;
    context.fillRect(left, rowTop + BAR_INSET, width, ROW_HEIGHT - 2 * BAR_INSET);

    const nameWidth = context.measureText(state.name).width + PADDING + BAR_INSET;
    if (right - fadeRight > nameWidth) {
      context.fillStyle = TIMELINE_COLOURS.stateText;
      context.fillText(state.name, fadeRight + PADDING, rowTop + ROW_HEIGHT / 2);
    }
  }

  /** Draw an IK miss as a line along the bottom of a row's bars. */
  #drawMiss({ start, end }, rowTop) {
    const left = this.#xAt(start);
    const width = Math.max(this.#xAt(end) - left, MIN_MISS_WIDTH);
    const top = rowTop + ROW_HEIGHT - BAR_INSET - MISS_HEIGHT;
    this.#context.fillStyle = TIMELINE_COLOURS.miss;
    this.#context.fillRect(left, top, width, MISS_HEIGHT);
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

/** Map the name of each state to a hue, which it has on every track. */
function assignHues(tracks) {
  const hues = new Map();
  for (const { name } of tracks.flatMap((track) => track.states)) {
    if (!hues.has(name)) hues.set(name, (FIRST_HUE + HUE_STEP * hues.size) % 360);
  }
  return hues;
}
