// The screen and its transport: play, step, scrub and loop, with the song if there is one.
import { clamp, indexAtTime } from "./maths.js";
import { Painter } from "./render.js";
import { DEFAULT_NOTE_SPEED, FASTEST_NOTE_SPEED, SLOWEST_NOTE_SPEED } from "./space.js";

const SCROLLING_STEP = 40; // ms; one step through a chart that has no frames
const PEN_STEP = 1000 / 60; // ms; one frame of a display
const MAX_SONG_LAG = 50; // ms

/** @typedef {{start: number, end: number}} Stretch In chart milliseconds. */

const BUTTON_OF_KEY = new Map([
  [" ", "play"],
  ["ArrowLeft", "back"],
  ["ArrowRight", "forward"],
]);

/** Find an element of the page by its id. */
export function element(id) {
  return document.getElementById(id);
}

/** Plays a chart in the elements of player.html. */
export class Player {
  /** The playhead, in chart milliseconds. */
  time = 0;

  /** @type {HTMLAudioElement | null} */
  audio = null;

  /** @type {Metronome | null} */
  metronome = null;

  /**
   * Drawings that stand in for the chart's own over a stretch. With no chart, there are none. A
   * still one is not shown while playing.
   *
   * @type {{chart: object | null, span: Stretch, isStill?: boolean} | null}
   */
  draft = null;

  /**
   * What is played round and round, in place of the chart's animation.
   *
   * @type {Stretch | null}
   */
  loop = null;

  /**
   * How far the playhead can go, where that is further than the chart.
   *
   * @type {Stretch | null}
   */
  reach = null;

  /**
   * Called before the notes are painted.
   *
   * @type {(painter: Painter) => void}
   */
  underlay = () => {};

  /**
   * Called last, with how many arcs are on screen.
   *
   * @type {(painter: Painter, count: number) => void}
   */
  overlay = () => {};

  #chart = null;
  #playing = false;
  #frameRequest = 0;

  constructor() {
    element("play").onclick = () => this.togglePlaying();
    element("back").onclick = () => this.step(-1);
    element("forward").onclick = () => this.step(1);
    element("full").onclick = toggleFullScreen;
    element("aspect").onchange = () => this.draw();
    element("track").onchange = () => this.draw();
    element("speed").oninput = () => this.draw();
    new ResizeObserver(() => this.draw()).observe(element("stage"));
    addEventListener("keydown", clickButtonOfKey);
  }

  /** Whether the playhead is moving. */
  get isPlaying() {
    return this.#playing;
  }

  /** The Stretch that the playhead can reach. */
  get extent() {
    const { start, end } = this.#chart.extent;
    const reach = this.reach ?? { start, end };
    return { start: Math.min(start, reach.start), end: Math.max(end, reach.end) };
  }

  /** Show another Chart, and keep the playhead as near to where it was as its extent allows. */
  show(chart) {
    const movesSong = chart.audioOffset !== this.#chart?.audioOffset;
    this.#chart = chart;
    if (movesSong || this.time !== this.#clampToExtent(this.time)) this.seek(this.time);
    else this.draw();
  }

  /** Move the playhead, and the song with it. */
  seek(time) {
    if (!this.#chart) return;
    this.time = this.#clampToExtent(time);
    this.metronome?.cancel();
    this.audio?.pause(); // The next frame starts it again, if it is due there.
    if (this.audio) this.audio.currentTime = Math.max(this.#songTime, 0) / 1000;
    this.draw();
  }

  /** Pause, and go one frame forward for a direction of 1, or back for -1. */
  step(direction) {
    if (!this.#chart) return;
    if (this.#playing) this.togglePlaying();

    if (this.#drawings?.hasPensAt(this.time)) {
      this.seek(this.time + PEN_STEP * direction);
      return;
    }
    const { frames, span } = this.#chart;
    if (!frames.length || !holds(span, this.time)) {
      this.seek(this.time + SCROLLING_STEP * direction);
      return;
    }
    const index = indexAtTime(frames, this.time) + direction;
    const next = frames[index]?.time ?? span.start - SCROLLING_STEP;
    if (next < this.extent.end) this.seek(next);
  }

  /** Pause or play. From the end, playing starts over. */
  togglePlaying() {
    if (!this.#chart) return;
    this.#playing = !this.#playing;
    element("play").setAttribute("aria-pressed", this.#playing);
    cancelAnimationFrame(this.#frameRequest);
    if (!this.#playing) {
      this.audio?.pause();
      this.metronome?.cancel();
      this.draw();
      return;
    }
    const isAtEnd = this.time >= this.extent.end - 1;
    this.seek(isAtEnd ? this.#lap.start : this.time);
    this.#requestFrame(performance.now());
  }

  /** Paint the screen for the playhead's time. */
  draw() {
    if (!this.#chart) return;
    const aspect = Number(element("aspect").value);
    fitScreenToStage(aspect);

    const speed = chosenNoteSpeed();
    const drawings = this.#drawings;
    const notes = this.#chart.visibleNotes(this.time, speed);
    const pieces = notes.concat(drawings?.visibleDrawings(this.time, speed) ?? []);
    const pens = drawings?.visiblePens(this.time, speed, aspect) ?? [];

    const painter = new Painter(element("screen"), aspect, this.#chart.cameras.at(this.time));
    painter.paintTrack(element("track").value);
    this.underlay(painter);
    painter.paintNotes(pieces, pens, drawings?.traceColour);
    this.overlay(painter, pieces.length + pens.length);
  }

  /** The Chart whose drawings are shown at the playhead, if any is. */
  get #drawings() {
    const { draft } = this;
    const standsIn = draft && holds(draft.span, this.time) && !(draft.isStill && this.#playing);
    return standsIn ? draft.chart : this.#chart;
  }

  /** The Stretch that is looped. */
  get #lap() {
    return this.loop ?? this.#chart.span;
  }

  /** The playhead in the song's milliseconds, which is negative before the song starts. */
  get #songTime() {
    return this.time + this.#chart.audioOffset;
  }

  /** Limit a time to the extent. Nothing is shown at its very end, so stop 1 ms before. */
  #clampToExtent(time) {
    const { start, end } = this.extent;
    return clamp(time, start, end - 1);
  }

  /** Go on playing at the browser's next frame. The last was at this `performance.now()`. */
  #requestFrame(previousTimestamp) {
    this.#frameRequest = requestAnimationFrame((timestamp) => {
      // From beyond the loop, it plays on to the very end.
      const loops = element("loop").checked;
      const end = loops && this.time < this.#lap.end ? this.#lap.end : this.extent.end;

      // A frame's timestamp can be earlier than the click that started playing.
      this.#advance(Math.max(timestamp - previousTimestamp, 0));

      if (this.time < end) {
        this.metronome?.follow(this.time, end);
        this.draw();
      } else if (loops) {
        this.seek(this.#lap.start);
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
}

/** Tell whether a time lies in a Stretch. */
export function holds({ start, end }, time) {
  return start <= time && time < end;
}

/** Click the transport's button for a key. Space plays even where a button has the focus. */
function clickButtonOfKey(event) {
  const button = BUTTON_OF_KEY.get(event.key);
  const takesSpace = "input[type=search], input[type=text]";
  const keepsKey = event.key === " " ? takesSpace : "input, select";
  if (!button || event.target.matches(keepsKey) || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  if (event.target.matches("button")) event.target.blur(); // Firefox would still click it.
  element(button).click();
}

/** Give the screen and its transport the whole display, or take that back. */
function toggleFullScreen() {
  if (document.fullscreenElement) document.exitFullscreen();
  else element("player").requestFullscreen?.();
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
