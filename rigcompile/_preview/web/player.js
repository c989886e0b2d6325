// The screen and its transport: play, step, scrub and loop, with the song if there is one.
import { before, clamp } from "./chart.js";
import { View } from "./render.js";
import { Timeline } from "./timeline.js";

export const element = (id) => document.getElementById(id);

export class Player {
  time = 0;
  playing = false;
  audio = null;
  /** A chart of one frame, which stands in for the whole until that is rebuilt. */
  draft = null;
  /** Called with the view before and after the notes are painted. */
  underlay = () => {};
  overlay = () => {};

  constructor() {
    this.timeline = new Timeline(element("timeline"), (time) => this.seek(time));
    element("play").onclick = () => this.toggle();
    element("back").onclick = () => this.step(-1);
    element("forward").onclick = () => this.step(1);
    element("aspect").onchange = element("speed").oninput = () => this.draw();
    new ResizeObserver(() => this.draw()).observe(element("stage"));
    addEventListener("keydown", (event) => {
      const button = { " ": "play", ArrowLeft: "back", ArrowRight: "forward" }[event.key];
      if (!button || event.target.matches("input, select, summary") || (event.key === " " && event.target.matches("button"))) return;
      event.preventDefault();
      element(button).click();
    });
  }

  show(chart) {
    [this.chart, this.draft] = [chart, null];
    this.time = clamp(this.time, chart.span[0], chart.span[1] - 1);
    this.draw();
  }

  seek(time) {
    if (!this.chart) return;
    [this.time, this.draft] = [clamp(time, this.chart.span[0], this.chart.span[1] - 1), null];
    if (this.audio) this.audio.currentTime = Math.max(this.time + this.chart.offset, 0) / 1000;
    this.draw();
  }

  step(direction) {
    if (this.playing) this.toggle();
    const { counts } = this.chart;
    this.seek(counts.length ? counts[clamp(before(counts, this.time) + direction, 0, counts.length - 2)][0] : this.time + 40 * direction);
  }

  toggle() {
    if (!this.chart) return;
    this.playing = !this.playing;
    element("play").textContent = this.playing ? "Pause" : "Play";
    cancelAnimationFrame(this.request);
    if (!this.playing) return this.audio?.pause();
    this.seek(this.time >= this.chart.span[1] - 1 ? -Infinity : this.time);
    this.#tick(performance.now());
  }

  #tick(then) {
    this.request = requestAnimationFrame((now) => {
      const { audio, chart } = this;
      // The song is the clock while it sounds, so that the picture cannot drift from it.
      this.time = audio && !audio.paused ? 1000 * audio.currentTime - chart.offset : this.time + Math.max(now - then, 0);
      if (audio?.paused && !audio.ended && this.time + chart.offset >= 0) audio.play().catch(() => {});
      if (this.time < chart.span[1]) this.draw();
      else if (element("loop").checked) this.seek(-Infinity);
      else {
        this.toggle();
        return this.seek(Infinity);
      }
      this.#tick(now);
    });
  }

  draw() {
    if (!this.chart) return;
    this.timeline.draw(this.chart, this.time);
    const [canvas, stage, aspect] = [element("screen"), element("stage"), Number(element("aspect").value)];
    const width = Math.min(stage.clientWidth, stage.clientHeight * aspect);
    Object.assign(canvas.style, { width: `${width}px`, height: `${width / aspect}px` });
    [canvas.width, canvas.height] = [width * devicePixelRatio, (width / aspect) * devicePixelRatio];
    const view = new View(canvas, aspect, this.chart.camera(this.time));
    const seen = ((!this.playing && this.draft) || this.chart).at(this.time, clamp(element("speed").value || 4.5, 1, 10));
    view.track();
    this.underlay(view);
    view.notes(seen);
    this.overlay(view);
    const { beats } = this.timeline;
    const i = Math.min(before(beats, this.time), beats.length - 2);
    const beat = i < 0 ? "" : `beat ${(beats[i][1] + (this.time - beats[i][0]) / (beats[i + 1][0] - beats[i][0])).toFixed(2)} · `;
    element("clock").textContent = `${beat}${Math.floor(this.time)} ms · ${seen.length} on screen`;
  }
}
