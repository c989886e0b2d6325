// What a player draws of one timing group at a given millisecond, by the rules in docs/charts.md.
// Its counterpart is _chart/playback.py.
import { byTime, clamp, indexAtTime, lerp } from "./maths.js";
import { readPieces } from "./notes.js";
import { Arguments } from "./reader.js";
import { FAR } from "./space.js";

/** @typedef {{kind: string, from: StagePoint, to: StagePoint}} VisiblePiece */

// The beats of a generated group's first timing, as in _chart/mark.py.
const SIGNATURE = 7342.01;
const SIGNATURE_TOLERANCE = 0.005; // half of its last decimal

// A generated group has one timing, then four for each showing, then two that hold its mark.
const TIMINGS_BEFORE_SHOWINGS = 1;
const TIMINGS_PER_SHOWING = 4;
const TIMINGS_AFTER_SHOWINGS = 2;

/**
 * One timing group, which scrolls by its own timings.
 *
 * A "scroll" is how far the group has moved by some time, as the sum of bpm times milliseconds.
 */
export class GroupPlayback {
  /** The time at which its last note is over. */
  endTime = -Infinity;

  #timings;
  #hideEvents;
  #pieces = [];
  #minScroll = Infinity;
  #maxScroll = -Infinity;

  constructor(statements) {
    this.#timings = readTimings(statements);
    this.#hideEvents = readHideEvents(statements);
    // Without a timing, its notes have no place on the track.
    if (!this.#timings.length) return;

    for (const { kind, from, to } of readPieces(statements)) {
      const fromScroll = this.#scrollAt(from.time);
      const toScroll = this.#scrollAt(to.time);
      const endTime = Math.max(from.time, to.time); // A note may be written backwards.
      this.#pieces.push({ kind, from, to, fromScroll, toScroll, endTime });

      // An arctap is shown only while some other note of its group is in range.
      if (kind === "arctap") continue;
      this.#minScroll = Math.min(this.#minScroll, fromScroll, toScroll);
      this.#maxScroll = Math.max(this.#maxScroll, fromScroll, toScroll);
      this.endTime = Math.max(this.endTime, endTime);
    }
  }

  /** Its timings in order of time, each with the scroll at which it begins. */
  get timings() {
    return this.#timings;
  }

  /** The number of straight pieces in its notes. */
  get pieceCount() {
    return this.#pieces.length;
  }

  /**
   * List the stretches of time for which a generated group is on screen. Any other group has none.
   *
   * @returns {{start: number, end: number}[]}
   */
  showings() {
    const timings = this.#timings;
    const isGenerated = Math.abs(timings[0].beats - SIGNATURE) < SIGNATURE_TOLERANCE;
    if (!isGenerated) return [];

    const showings = [];
    const lastStart = timings.length - TIMINGS_AFTER_SHOWINGS - TIMINGS_PER_SHOWING;
    for (let first = TIMINGS_BEFORE_SHOWINGS; first <= lastStart; first += TIMINGS_PER_SHOWING) {
      // The four timings jump in, stand still, jump out and stand still.
      const [, arrived, , gone] = timings.slice(first, first + TIMINGS_PER_SHOWING);
      showings.push({ start: arrived.time, end: gone.time });
    }
    return showings;
  }

  /**
   * Add the pieces that are on the track at a time to a list.
   *
   * @param {number} time Whole chart milliseconds.
   * @param {number} depthPerScroll Stage units for one unit of scroll.
   * @param {VisiblePiece[]} visible
   */
  addVisiblePieces(time, depthPerScroll, visible) {
    const scroll = this.#scrollAt(time);
    const isTooFar = (this.#minScroll - scroll) * depthPerScroll > FAR;
    const hasPassed = this.#maxScroll < scroll || time >= this.endTime;
    if (isTooFar || hasPassed || this.#isHiddenAt(time)) return;

    for (const piece of this.#pieces) {
      if (piece.endTime <= time) continue;
      const fromDepth = (piece.fromScroll - scroll) * depthPerScroll;
      const toDepth = (piece.toScroll - scroll) * depthPerScroll;
      if (Math.min(fromDepth, toDepth) > FAR || Math.max(fromDepth, toDepth) < 0) continue;
      visible.push(clipToTrack(piece, fromDepth, toDepth));
    }
  }

  #scrollAt(time) {
    const timing = this.#timings[indexAtTime(this.#timings, time)];
    return timing.scroll + (time - timing.time) * timing.bpm;
  }

  #isHiddenAt(time) {
    return this.#hideEvents[indexAtTime(this.#hideEvents, time)].hidden;
  }
}

/** Read a group's timings in order of time, each with the scroll at which it begins. */
function readTimings(statements) {
  const timings = [];
  for (const statement of statements) {
    if (statement.kind !== "timing") continue;
    const args = new Arguments(statement);
    const time = args.number(0);
    const bpm = args.number(1);
    const beats = args.number(2);
    if (Number.isFinite(time) && Number.isFinite(bpm))
      timings.push({ time, bpm, beats, scroll: 0 });
  }
  timings.sort(byTime);

  for (let index = 1; index < timings.length; index++) {
    const previous = timings[index - 1];
    const duration = timings[index].time - previous.time;
    timings[index].scroll = previous.scroll + duration * previous.bpm;
  }
  return timings;
}

/** Read a group's hidegroup events in order of time, after one that shows it from the start. */
function readHideEvents(statements) {
  const events = [{ time: -Infinity, hidden: false }];
  for (const statement of statements) {
    if (statement.kind !== "scenecontrol") continue;
    const args = new Arguments(statement);
    if (args.word(1) !== "hidegroup") continue;
    const time = args.number(0);
    const flag = args.number(3);
    if (Number.isFinite(time) && Number.isFinite(flag)) events.push({ time, hidden: flag > 0 });
  }
  return events.sort(byTime);
}

/**
 * Place a piece on the stage, less what lies past the far cut or in front of the judgement line.
 *
 * @returns {VisiblePiece}
 */
function clipToTrack({ kind, from, to }, fromDepth, toDepth) {
  const depthRange = toDepth - fromDepth;

  function clipEnd(depth, unclippedT) {
    const clippedDepth = clamp(depth, 0, FAR);
    // A piece at one depth has nothing to cut, and would divide by zero.
    const t = depthRange === 0 ? unclippedT : (clippedDepth - fromDepth) / depthRange;
    return { x: lerp(from.x, to.x, t), y: lerp(from.y, to.y, t), z: -clippedDepth };
  }

  return { kind, from: clipEnd(fromDepth, 0), to: clipEnd(toDepth, 1) };
}
