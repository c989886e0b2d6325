// The screen and its transport: play, step, scrub and loop, with the song if there is one.
import { clamp, indexAtTime } from "./maths.js";
import { Painter } from "./render.js";
import { DEFAULT_NOTE_SPEED, FASTEST_NOTE_SPEED, SLOWEST_NOTE_SPEED } from "./space.js";
import { Timeline } from "./timeline.js";

const SCROLLING_STEP = 40; // ms; one step through a chart that has no frames
const PEN_STEP = 1000 / 60; // ms; one frame of a display
const MAX_SONG_LAG = 50; // ms

const BUTTON_OF_KEY = new Map([
  [" ", "play"],
  ["ArrowLeft", "back"],
  ["ArrowRight", "forward"],
]);

/** Find an element of page.html by its id. */
export function element(id) {
  return document.getElementById(id);
}

/** Plays a chart in the elements of page.html. */
export class Player {
  /** The playhead, in chart milliseconds. */
  time = 0;

  /** @type {HTMLAudioElement | null} */
  audio = null;

  /** @type {Metronome | null} */
  metronome = null;

  /** A Chart of one frame, which stands in for the whole until that is rebuilt. */
  draft = null;

  /** Called with the Painter before the notes are painted. */
  underlay = () => {};

  /** Called with the Painter after the notes are painted. */
  overlay = () => {};

  #chart = null;
  #playing = false;
  #frameRequest = 0;

  constructor() {
    this.timeline = new Timeline(element("timeline"), (time) => this.seek(time));
    element("play").onclick = () => this.togglePlaying();
    element("back").onclick = () => this.step(-1);
    element("forward").onclick = () => this.step(1);
    element("aspect").onchange = () => this.draw();
    element("track").onchange = () => this.draw();
    element("speed").oninput = () => this.draw();
    new ResizeObserver(() => this.draw()).observe(element("stage"));
    addEventListener("keydown", clickButtonOfKey);
  }

  /** Show another Chart, and keep the playhead as near to where it was as its span allows. */
  show(chart) {
    this.#chart = chart;
    this.draft = null;
    this.time = this.#clampToSpan(this.time);
    this.draw();
  }

  /** Move the playhead, and the song with it. */
  seek(time) {
    if (!this.#chart) return;
    this.time = this.#clampToSpan(time);
    this.draft = null;
    this.metronome?.cancel();
    this.audio?.pause(); // The next frame starts it again, if it is due there.
    if (this.audio) this.audio.currentTime = Math.max(this.#songTime, 0) / 1000;
    this.draw();
  }

  /** Pause, and go one frame forward for a direction of 1, or back for -1. */
  step(direction) {
    if (!this.#chart) return;
    if (this.#playing) this.togglePlaying();

    if (this.#chart.hasPensAt(this.time)) {
      this.seek(this.time + PEN_STEP * direction);
      return;
    }
    const { frames } = this.#chart;
    if (!frames.length) {
      this.seek(this.time + SCROLLING_STEP * direction);
      return;
    }
    const lastShown = frames.length - 2; // The very last only marks the end.
    const index = clamp(indexAtTime(frames, this.time) + direction, 0, lastShown);
    this.seek(frames[index].time);
  }

  /** Pause or play. From the end, playing starts over. */
  togglePlaying() {
    if (!this.#chart) return;
    this.#playing = !this.#playing;
    element("play").textContent = this.#playing ? "Pause" : "Play";
    cancelAnimationFrame(this.#frameRequest);
    if (!this.#playing) {
      this.audio?.pause();
      this.metronome?.cancel();
      return;
    }
    const { start, end } = this.#chart.span;
    const isAtEnd = this.time >= end - 1;
    this.seek(isAtEnd ? start : this.time);
    this.#requestFrame(performance.now());
  }

  /** Paint the screen, the timeline and the clock for the playhead's time. */
  draw() {
    if (!this.#chart) return;
    // The timeline comes first, because its height decides how much room the screen has.
    this.timeline.draw(this.#chart, this.time);
    const aspect = Number(element("aspect").value);
    fitScreenToStage(aspect);

    const showsDraft = this.draft !== null && !this.#playing;
    const chart = showsDraft ? this.draft : this.#chart;
    const pieces = chart.visiblePieces(this.time, chosenNoteSpeed());
    const pens = chart.visiblePens(this.time, chosenNoteSpeed(), aspect);

    const painter = new Painter(element("screen"), aspect, this.#chart.cameras.at(this.time));
    painter.paintTrack(element("track").value);
    this.underlay(painter);
    painter.paintNotes(pieces, pens, chart.traceColour);
    this.overlay(painter);
    this.#showClock(pieces.length + pens.length);
  }

  /** The playhead in the song's milliseconds, which is negative before the song starts. */
  get #songTime() {
    return this.time + this.#chart.audioOffset;
  }

  /** Limit a time to the chart's span. Nothing is shown at its very end, so stop 1 ms before. */
  #clampToSpan(time) {
    const { start, end } = this.#chart.span;
    return clamp(time, start, end - 1);
  }

  /** Go on playing at the browser's next frame. The last was at this `performance.now()`. */
  #requestFrame(previousTimestamp) {
    this.#frameRequest = requestAnimationFrame((timestamp) => {
      // A frame's timestamp can be earlier than the click that started playing.
      this.#advance(Math.max(timestamp - previousTimestamp, 0));

      const { start, end } = this.#chart.span;
      if (this.time < end) {
        this.metronome?.follow(this.time, end);
        this.draw();
      } else if (element("loop").checked) {
        this.seek(start);
      } else {
        this.togglePlaying();
        this.seek(end);
      }
      if (this.#playing) this.#requestFrame(timestamp);
    });
  }

  /** Move the playhead on by some milliseconds, and start the song once that is due. */
  #advance(elapsed) {
    const { audio } = this;
    if (audio && !audio.paused) {
      // The song is the clock while it sounds, so that the picture cannot drift from it.
      this.time = 1000 * audio.currentTime - this.#chart.audioOffset;
      return;
    }
    this.time += elapsed;
    if (audio && this.#songTime >= 0 && this.#songTime < 1000 * audio.duration && !audio.ended) {
      // It may have come late, or have been refused so far. The playhead must not jump back to it.
      const lag = Math.abs(this.#songTime - 1000 * audio.currentTime);
      if (lag > MAX_SONG_LAG) audio.currentTime = this.#songTime / 1000;
      // If the browser will not play the song, the picture goes on without it.
      audio.play().catch(() => {});
    }
  }

  #showClock(pieceCount) {
    const parts = [];
    const beat = this.timeline.beatAt(this.time);
    if (beat !== null) parts.push(`beat ${beat.toFixed(2)}`);
    parts.push(`${Math.floor(this.time)} ms`);
    parts.push(`${pieceCount} on screen`);
    element("clock").textContent = parts.join(" · ");
  }
}

/** Click the transport's button for a key, unless the element in focus has a use for that key. */
function clickButtonOfKey(event) {
  const button = BUTTON_OF_KEY.get(event.key);
  const isInField = event.target.matches("input, select, summary");
  const clicksFocusedButton = event.key === " " && event.target.matches("button");
  if (!button || isInField || clicksFocusedButton) return;
  event.preventDefault();
  element(button).click();
}

/** Make the screen as large as the stage has room for. This also clears it. */
function fitScreenToStage(aspect) {
  const stage = element("stage");
  const width = Math.min(stage.clientWidth, stage.clientHeight * aspect);
  const height = width / aspect;

  const canvas = element("screen");
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
}

/** Read the note speed from its box, which may be empty or out of range while it is typed in. */
function chosenNoteSpeed() {
  const typed = Number(element("speed").value || DEFAULT_NOTE_SPEED);
  return clamp(typed, SLOWEST_NOTE_SPEED, FASTEST_NOTE_SPEED);
}
