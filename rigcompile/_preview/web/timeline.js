// The timeline: a ruler, each track's states and fades, IK misses, and the arcs a frame.

const [LABELS, RULER, ROW, GRAPH] = [116, 22, 24, 40];

export class Timeline {
  /** Times are chart ms. `beats` holds [time, number], and each track its `name`, `states` and `misses`. */
  beats = [];
  tracks = [];

  constructor(canvas, onScrub) {
    this.canvas = canvas;
    const scrub = (event) => event.buttons && onScrub(this.#timeAt(event.offsetX));
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      scrub(event);
    });
    canvas.addEventListener("pointermove", scrub);
  }

  #timeAt(x) {
    return this.span[0] + ((x - LABELS) / (this.canvas.clientWidth - LABELS - 8)) * (this.span[1] - this.span[0]);
  }

  draw(chart, time) {
    const { canvas } = this;
    const height = RULER + ROW * this.tracks.length + GRAPH + 8;
    canvas.style.height = `${height}px`;
    const width = canvas.clientWidth;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const [start, end] = (this.span = chart.span);
    const x = (when) => LABELS + (Math.min(Math.max(when - start, 0), end - start) / (end - start)) * (width - LABELS - 8);
    const pen = Object.assign(canvas.getContext("2d"), { font: "11px system-ui, sans-serif", textBaseline: "middle" });
    pen.scale(devicePixelRatio, devicePixelRatio);
    const box = (colour, ...place) => Object.assign(pen, { fillStyle: colour }).fillRect(...place);
    const text = (colour, ...words) => Object.assign(pen, { fillStyle: colour }).fillText(...words);

    const seconds = Array.from({ length: Math.min((end - start) / 1000 + 1, 1e4) }, (_, i) => Math.floor(start / 1000) + i);
    const marks = this.beats.length ? this.beats : seconds.map((second) => [1000 * second, second]);
    const every = 2 ** Math.max(0, Math.ceil(Math.log2((marks.length * 34) / width)));
    text("#9a93b0", this.beats.length ? "beat" : "second", 10, RULER / 2);
    for (const [when, number] of marks.filter((mark) => mark[1] % every === 0 && mark[0] < end)) {
      box(number % (4 * every) ? "#2b2739" : "#443d5a", x(when), 4, 1, height - 8);
      text("#9a93b0", number, x(when) + 4, RULER / 2);
    }

    const names = [...new Set(this.tracks.flatMap((track) => track.states.map((state) => state.name)))];
    const hue = (name) => (260 + 137.5 * names.indexOf(name)) % 360;
    this.tracks.forEach(({ name, states, misses }, row) => {
      const top = RULER + ROW * row;
      text("#e6e2f0", name, 10, top + ROW / 2, LABELS - 14);
      for (const state of states) {
        const [left, faded, right] = [state.start, Math.min(state.faded, state.end), state.end].map(x);
        const fill = pen.createLinearGradient(left, 0, Math.max(faded, left + 0.1), 0);
        for (const stop of [0, 1]) fill.addColorStop(stop, `hsl(${hue(state.name)} 32% 44% / ${0.15 + 0.85 * stop})`);
        box(fill, left, top + 2, Math.max(right - left - 1, 1), ROW - 4);
        if (right - faded > pen.measureText(state.name).width + 6) text("#fff", state.name, faded + 4, top + ROW / 2);
      }
      for (const [from, to] of misses) box("#ff5d7a", x(from), top + ROW - 5, Math.max(x(to) - x(from), 2), 3);
    });

    const most = chart.counts.reduce((peak, [, count]) => Math.max(peak, count), 1);
    text("#9a93b0", `arcs, up to ${most}`, 10, height - 4 - GRAPH / 2);
    pen.beginPath();
    chart.counts.slice(0, -1).forEach(([when, count], i) => {
      pen.rect(x(when), height - 4, x(chart.counts[i + 1][0]) - x(when), (-(GRAPH - 6) * count) / most);
    });
    Object.assign(pen, { fillStyle: "#b79cf055" }).fill();
    box("#fff", x(time) - 1, 0, 2, height);
  }
}
