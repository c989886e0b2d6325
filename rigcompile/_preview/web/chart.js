// A whole chart, ready to play.
import { CameraTrack } from "./camera.js";
import { GroupPlayback } from "./playback.js";
import { parseChart } from "./reader.js";
import { depthRate } from "./space.js";

const MIN_CHART_DURATION = 1000; // ms

/** A chart's notes and camera events. Times are chart milliseconds. */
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

  #groups;
  #baseBpm;

  constructor(text, baseBpm) {
    const parsed = parseChart(text);
    const groups = parsed.groups.map((statements) => new GroupPlayback(statements));
    this.#groups = groups.filter((group) => group.pieceCount > 0);
    this.#baseBpm = baseBpm;

    this.audioOffset = parsed.audioOffset;
    this.cameras = new CameraTrack(parsed.groups);
    this.frames = findFrames(this.#groups);
    this.span = findSpan(this.#groups, this.frames);
  }

  /**
   * Find the pieces of notes that are on the track at a time.
   *
   * @returns {VisiblePiece[]}
   */
  visiblePieces(time, noteSpeed) {
    // Players count whole milliseconds. Between two, a frame is in mid-jump.
    const wholeTime = Math.floor(time);
    const depthPerScroll = depthRate(noteSpeed) / this.#baseBpm / 1000;
    const visible = [];
    for (const group of this.#groups) group.addVisiblePieces(wholeTime, depthPerScroll, visible);
    return visible;
  }
}

/** Find each time at which a generated group comes or goes, and how many arcs are then shown. */
function findFrames(groups) {
  const changeAtTime = new Map();
  for (const group of groups) {
    for (const { start, end } of group.showings()) {
      changeAtTime.set(start, (changeAtTime.get(start) ?? 0) + group.pieceCount);
      changeAtTime.set(end, (changeAtTime.get(end) ?? 0) - group.pieceCount);
    }
  }

  const times = [...changeAtTime.keys()].sort((a, b) => a - b);
  const frames = [];
  let arcCount = 0;
  for (const time of times) {
    arcCount += changeAtTime.get(time);
    frames.push({ time, arcCount });
  }
  return frames;
}

/** Find the stretch of time that the player runs over. */
function findSpan(groups, frames) {
  if (frames.length) return { start: frames[0].time, end: frames.at(-1).time };
  let end = MIN_CHART_DURATION;
  for (const group of groups) end = Math.max(end, group.endTime);
  return { start: 0, end };
}
