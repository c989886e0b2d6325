// What the one-file player sounds: the song that is in the page, and a click on each beat.

const LOOK_AHEAD = 150; // ms; clicks are queued this early, so that a slow frame delays none
const MAX_LATENESS = 50; // ms; a click that is later than this is left out
const SAME_BEAT = 25; // ms; a beat this near to the next grid is that grid's first
const CLICK_SECONDS = 0.04;
const CLICK_GAIN = 0.5;
const BEAT_HERTZ = 1000;
const DOWNBEAT_HERTZ = 1500;

/** Make an audio element for a song, which is a media type and its bytes in base64. */
export function embeddedAudio({ type, base64 }) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Audio(URL.createObjectURL(new Blob([bytes], { type })));
}

/**
 * @typedef {object} Grid Even beats until the next grid. The first also covers all before it.
 * @property {number} time The chart millisecond of its first downbeat.
 * @property {number} period The milliseconds in a beat.
 * @property {number} bar The beats in a bar.
 */

/** List the beats from one time until another: each one's time, and whether it starts a bar. */
function beatsBetween(grids, start, end) {
  const beats = [];
  for (const [index, { time, period, bar }] of grids.entries()) {
    const from = index === 0 ? start : Math.max(start, time);
    const until = Math.min(end, (grids[index + 1]?.time ?? Infinity) - SAME_BEAT);
    for (let beat = Math.ceil((from - time) / period); time + beat * period < until; beat++) {
      beats.push([time + beat * period, bar > 1 && beat % bar === 0]);
    }
  }
  return beats;
}

/** Clicks on the beats that the playhead is about to pass. */
export class Metronome {
  #grids;
  #context = null;
  #queued = new Set();
  #queuedUntil = -Infinity; // the chart millisecond of the last click that was queued

  /** @param {Grid[]} grids In order of time. */
  constructor(grids) {
    this.#grids = grids;
  }

  /** Queue the clicks that follow a playing playhead, up to the time at which it will stop. */
  follow(time, end) {
    this.#context ??= new AudioContext(); // Browsers allow sound only once the user has acted.
    if (this.#context.state !== "running") {
      this.#context.resume();
      return;
    }
    const horizon = Math.min(time + LOOK_AHEAD, end);
    for (const [beat, startsBar] of beatsBetween(this.#grids, time - MAX_LATENESS, horizon)) {
      if (beat <= this.#queuedUntil) continue;
      this.#queue((beat - time) / 1000, startsBar ? DOWNBEAT_HERTZ : BEAT_HERTZ);
      this.#queuedUntil = beat;
    }
  }

  /** Take back the queued clicks, since the playhead has stopped or jumped. */
  cancel() {
    for (const tone of this.#queued) tone.disconnect();
    this.#queued.clear();
    this.#queuedUntil = -Infinity;
  }

  /** Make a click that is heard after so many seconds. */
  #queue(delay, frequency) {
    const context = this.#context;
    // The playhead is what is heard now, but the context's clock is ahead by its way out.
    const start = context.currentTime + Math.max(delay - (context.outputLatency ?? 0), 0);
    const tone = new OscillatorNode(context, { frequency });
    const envelope = new GainNode(context);
    envelope.gain.setValueAtTime(CLICK_GAIN, start);
    envelope.gain.exponentialRampToValueAtTime(CLICK_GAIN / 100, start + CLICK_SECONDS);
    tone.connect(envelope).connect(context.destination);
    tone.onended = () => this.#queued.delete(tone);
    tone.start(start);
    tone.stop(start + CLICK_SECONDS);
    this.#queued.add(tone);
  }
}
