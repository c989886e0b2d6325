// A whole chart, ready to play.
import { CameraTrack } from "./camera.js";
import { PenPlayback, playsAsPen } from "./pens.js";
import { GroupPlayback } from "./playback.js";
import { parseChart } from "./reader.js";
import { depthRate } from "./space.js";

const MIN_CHART_DURATION = 1000; // ms
const MIN_LEAD_IN = 10; // ms

/** A chart's notes, pens and camera events. Times are chart milliseconds. */
export class Chart {
  /** The time in the song at which the chart's time is 0. */
  audioOffset;

  /** @type {CameraTrack} */
  cameras;

  /**
   * The frames of the generated animations, in order. The last marks their end, and has no arcs.
   *
   * @type {{time: number, arcCount: number}[]}
   */
  frames;

  /**
   * When there is something to see: the generated animations if there are any, or else the notes.
   *
   * @type {{start: number, end: number}}
   */
  span;

  /**
   * All that the playhead can reach: that span, the notes and the song's start.
   *
   * @type {{start: number, end: number}}
   */
  extent;

  /** The project's colour of traces, if it is known. */
  traceColour;

  #noteGroups;
  #drawingGroups;
  #pens;
  #penShowings;
  #baseBpm;

  /**
   * Read a chart. Pens also need the text of its .sc.json, and the project's #RRGGBBAA.
   *
   * @param {string} text
   * @param {number} baseBpm
   * @param {{scenecontrol?: string, traceColour?: string}} pens
   */
  constructor(text, baseBpm, { scenecontrol = "[]", traceColour } = {}) {
    const parsed = parseChart(text);
    const groups = parsed.groups.map((statements) => new GroupPlayback(statements));
    const timings = groups.map((group) => group.timings);
    const penGroups = new Map();
    for (const [number, statements] of parsed.groups.entries()) {
      const flags = parsed.flags[number];
      if (playsAsPen(statements, flags, timings[number])) penGroups.set(number, statements);
    }
    const shown = groups.filter((group, number) => group.pieceCount > 0 && !penGroups.has(number));
    this.#noteGroups = shown.filter((group) => !group.showings().length);
    this.#drawingGroups = shown.filter((group) => group.showings().length);
    this.#pens = new PenPlayback(penGroups, scenecontrol, timings);
    this.#penShowings = this.#pens.showings();
    this.#baseBpm = baseBpm;

    this.traceColour = traceColour;
    this.audioOffset = parsed.audioOffset;
    this.cameras = new CameraTrack(parsed.groups);
    this.frames = findFrames(this.#drawingGroups, this.#penShowings);
    this.span = findSpan(this.#noteGroups, this.frames);
    const notesEnd = this.#noteGroups.reduce((end, group) => Math.max(end, group.endTime), 0);
    // A bare animation has no lead-in, nor the 2 ms before its first frame.
    const isBare = !this.#noteGroups.length && this.span.start < MIN_LEAD_IN;
    this.extent = {
      start: isBare ? this.span.start : Math.min(0, this.span.start),
      end: Math.max(notesEnd, this.span.end),
    };
  }

  /**
   * Find the pieces of notes that are on the track at a time.
   *
   * @returns {VisiblePiece[]}
   */
  visibleNotes(time, noteSpeed) {
    return this.#visiblePieces(this.#noteGroups, time, noteSpeed);
  }

  /**
   * Find the pieces of generated drawings that are on the track at a time.
   *
   * @returns {VisiblePiece[]}
   */
  visibleDrawings(time, noteSpeed) {
    return this.#visiblePieces(this.#drawingGroups, time, noteSpeed);
  }

  /**
   * Find the pens that are drawn at a time, the lowest first.
   *
   * @returns {VisiblePen[]}
   */
  visiblePens(time, noteSpeed, aspect) {
    return this.#pens.visiblePens({ time: Math.floor(time), noteSpeed, aspect });
  }

  /** Tell whether pens are switched on at a time, so that the picture changes between `frames`. */
  hasPensAt(time) {
    return this.#penShowings.some(({ start, end }) => start <= time && time < end);
  }

  #visiblePieces(groups, time, noteSpeed) {
    // Players count whole milliseconds. Between two, a frame is in mid-jump.
    const wholeTime = Math.floor(time);
    const depthPerScroll = depthRate(noteSpeed) / this.#baseBpm / 1000;
    const visible = [];
    for (const group of groups) group.addVisiblePieces(wholeTime, depthPerScroll, visible);
    return visible;
  }
}

/** Find each time at which a generated group comes or goes, and how many arcs are then shown. */
function findFrames(groups, penShowings) {
  const changeAtTime = new Map();
  function addShowing({ start, end }, arcCount) {
    changeAtTime.set(start, (changeAtTime.get(start) ?? 0) + arcCount);
    changeAtTime.set(end, (changeAtTime.get(end) ?? 0) - arcCount);
  }
  for (const group of groups) {
    for (const showing of group.showings()) addShowing(showing, group.pieceCount);
  }
  for (const showing of penShowings) addShowing(showing, 1);

  const times = [...changeAtTime.keys()].sort((a, b) => a - b);
  const frames = [];
  let arcCount = 0;
  for (const time of times) {
    arcCount += changeAtTime.get(time);
    frames.push({ time, arcCount });
  }
  return frames;
}

/** Find the stretch of time that the player loops over. */
function findSpan(groups, frames) {
  if (frames.length) return { start: frames[0].time, end: frames.at(-1).time };
  let end = MIN_CHART_DURATION;
  for (const group of groups) end = Math.max(end, group.endTime);
  return { start: 0, end };
}
