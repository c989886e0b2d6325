// @ts-check
// The top of the timeline: the beats, the song's waveform and the chart's notes.
import { beatAtTime, timeOfBeat } from "./beats.js";
import { lerp } from "./maths.js";
import { state } from "./state.js";
import { shownStretch } from "./zoom.js";

/** @import {SongFacts} from "./types.js" */

// These are in CSS pixels, down from the top.
const NUMBERS = { top: 0, height: 16 };
const WAVEFORM = { top: 16, height: 26 };
const NOTES = { top: 44, height: 10 };

const MIN_TICK_SPACING = 36;
const BEATS_A_BAR = 4;
const FULL_LOUDNESS = 100;
const COLOURS = { text: "#9a93b0", beat: "#353046", bar: "#51496b", waveform: "#7d6fb0" };

/** @type {Record<string, {row: number, colour: string}>} By kind of note. */
const NOTE_MARKS = {
  arctap: { row: 0, colour: "#d9d2f0" },
  "blue arc": { row: 1, colour: "#0cc8d4aa" },
  "red arc": { row: 1, colour: "#ff82d2aa" },
  arc: { row: 1, colour: "#3cdc6eaa" },
  hold: { row: 2, colour: "#5aaad7" },
  tap: { row: 2, colour: "#a5dcf5" },
};
const NOTE_ROWS = 3;

/** @param {HTMLCanvasElement} canvas */
export function drawRuler(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  if (!context || !width) return;
  context.scale(devicePixelRatio, devicePixelRatio);

  const { start, end } = shownStretch();
  /** @param {number} time */
  const xAt = (time) => (width * (time - start)) / (end - start);
  drawBeats(context, xAt, width, height);
  if (state.song) {
    drawWaveform(context, state.song, width);
    drawNotes(context, state.song, xAt);
  }
}

/**
 * Mark every beat, or every second, fourth and so on, until their numbers have room.
 *
 * @param {CanvasRenderingContext2D} context
 * @param {(time: number) => number} xAt
 * @param {number} width
 * @param {number} height
 */
function drawBeats(context, xAt, width, height) {
  const { start, end } = shownStretch();
  const [first, last] = [start, end].map(beatAtTime);
  const stride =
    2 ** Math.max(Math.ceil(Math.log2(((last - first) * MIN_TICK_SPACING) / width)), 0);
  context.font = "11px system-ui, sans-serif";
  context.textBaseline = "middle";
  for (let beat = Math.ceil(first / stride) * stride; beat < last; beat += stride) {
    const x = xAt(timeOfBeat(beat));
    context.fillStyle = beat % (BEATS_A_BAR * stride) ? COLOURS.beat : COLOURS.bar;
    context.fillRect(x, 0, 1, height);
    context.fillStyle = COLOURS.text;
    // Every fourth tick has its time too, in the place of the next one's number.
    const tick = Math.abs(beat / stride) % BEATS_A_BAR;
    const text = tick ? String(beat) : `${beat} · ${minutesAndSeconds(timeOfBeat(beat))}`;
    if (tick !== 1 || beat < 0) context.fillText(text, x + 4, NUMBERS.top + NUMBERS.height / 2);
  }
}

/** @param {number} time */
function minutesAndSeconds(time) {
  const seconds = Math.round(Math.abs(time) / 1000);
  const sign = time <= -500 ? "-" : "";
  return `${sign}${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {SongFacts} song
 * @param {number} width
 */
function drawWaveform(context, { waveform, waveform_step: step, audio_offset: offset }, width) {
  if (!waveform.length) return;
  const { start, end } = shownStretch();
  /** @param {number} x */
  const indexAt = (x) => Math.floor((lerp(start, end, x / width) + offset) / step);
  context.fillStyle = COLOURS.waveform;
  for (let x = 0; x < width; x++) {
    const first = indexAt(x);
    if (first < 0) continue;
    const loudest = Math.max(0, ...waveform.slice(first, Math.max(indexAt(x + 1), first + 1)));
    const height = (WAVEFORM.height * loudest) / FULL_LOUDNESS;
    context.fillRect(x, WAVEFORM.top + (WAVEFORM.height - height) / 2, 1, height);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {SongFacts} song
 * @param {(time: number) => number} xAt
 */
function drawNotes(context, { notes }, xAt) {
  const height = NOTES.height / NOTE_ROWS;
  for (const [start, end, kind] of notes) {
    const { row, colour } = NOTE_MARKS[kind];
    context.fillStyle = colour;
    context.fillRect(xAt(start), NOTES.top + row * height, xAt(end) - xAt(start) + 1, height);
  }
}
