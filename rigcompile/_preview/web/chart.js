// A chart's notes, and where a player shows them. It follows the same rules as the Python in _chart.

export const FAR = 100;
const SIGNATURE = 7342.01;
const PIECES = 12;
const CURVES = { si: (u) => Math.sin((u * Math.PI) / 2), so: (u) => 1 - Math.cos((u * Math.PI) / 2), b: (u) => u * u * (3 - 2 * u) };
const MOVES = { qi: (u) => u ** 3, qo: (u) => 1 - (1 - u) ** 3, s: CURVES.b };
const STATEMENT = /(?:^|[;{])[ \t\ufeff]*(?:([a-z]*)\((.*?)\)(?:\[(.*?)\])?(?=\s*[;{])|(\}))/gm;

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const onStage = (time, x, y) => [time, 8.5 * x - 4.25, 1 + 4.5 * y];

/** The last index whose row starts at or before `value`, or 0. */
export function before(rows, value) {
  let [low, high] = [0, rows.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    [low, high] = rows[middle][0] <= value ? [middle, high] : [low, middle - 1];
  }
  return low;
}

class Group {
  timings = [];
  hides = [[-Infinity, 0]];
  pieces = []; // { kind, from, to }, with points as [time, x, y]

  add(kind, words, arctaps) {
    const n = words.map(Number);
    if (kind === "timing" && isFinite(n[0] + n[1])) this.timings.push(n);
    else if (kind === "scenecontrol" && words[1] === "hidegroup") this.hides.push([n[0], n[3]]);
    else if (kind === "arc" && words.length > 9) this.#addArc(n, words, arctaps);
    else if (kind === "" || kind === "hold") {
      const lane = words.at(-1);
      const x = lane.includes(".") ? 8.5 * lane - 4.25 : (lane - 2.5) * 4.25;
      this.#addPiece(kind || "tap", [n[0], x, 0], [n.at(-2), x, 0]);
    }
  }

  #addArc([t1, t2, x1, x2, , y1, y2, colour], words, arctaps) {
    const ease = words[4];
    const [alongX, alongY] = (ease === "b" ? ["b", "b"] : [ease.slice(0, 2), ease.slice(2)]).map((name) => CURVES[name] ?? ((u) => u));
    const at = (u) => onStage(t1 + u * (t2 - t1), x1 + alongX(u) * (x2 - x1), y1 + alongY(u) * (y2 - y1));
    const kind = words[9] === "false" && !arctaps ? `arc${colour & 3}` : "trace";
    const count = ease === "s" || t1 === t2 ? 1 : PIECES;
    for (let i = 0; i < count; i++) this.#addPiece(kind, at(i / count), at((i + 1) / count));
    for (const [, time] of arctaps?.matchAll(/arctap\((-?\d+)/g) ?? []) {
      const point = at((time - t1) / (t2 - t1));
      this.#addPiece("arctap", point, point);
    }
  }

  #addPiece(kind, from, to) {
    if (from.every(isFinite) && to.every(isFinite)) this.pieces.push({ kind, from, to });
  }

  finish() {
    for (const rows of [this.timings, this.hides]) rows.sort((a, b) => a[0] - b[0]);
    let total = 0;
    this.totals = this.timings.map(([time], i) => (total += i && (time - this.timings[i - 1][0]) * this.timings[i - 1][1]));
    [this.low, this.high, this.first, this.last] = [Infinity, -Infinity, Infinity, -Infinity];
    for (const piece of this.pieces) {
      piece.places = [this.scrolled(piece.from[0]), this.scrolled(piece.to[0])];
      [this.low, this.high] = [Math.min(this.low, ...piece.places), Math.max(this.high, ...piece.places)];
      [this.first, this.last] = [Math.min(this.first, piece.from[0]), Math.max(this.last, piece.to[0])];
    }
    this.generated = Math.abs(this.timings[0][2] - SIGNATURE) < 0.005;
    return this;
  }

  scrolled(time) {
    const i = before(this.timings, time);
    return this.totals[i] + (time - this.timings[i][0]) * this.timings[i][1];
  }

  /** Push its pieces that are on the track, with points as [x, y, z]. `rate` takes bpm times ms to depth. */
  show(time, rate, seen) {
    const now = this.scrolled(time);
    if (time >= this.last || (this.low - now) * rate > FAR || this.high < now) return;
    if (this.hides[before(this.hides, time)][1]) return;
    for (const { kind, from, to, places } of this.pieces) {
      const [near, far] = places.map((place) => (place - now) * rate);
      if (to[0] <= time || Math.min(near, far) > FAR || Math.max(near, far) < 0) continue;
      const cut = (depth, share) => {
        const kept = clamp(depth, 0, FAR);
        const u = near === far ? share : (kept - near) / (far - near);
        return [from[1] + u * (to[1] - from[1]), from[2] + u * (to[2] - from[2]), -kept];
      };
      seen.push({ kind, from: cut(near, 0), to: cut(far, 1) });
    }
  }
}

export class Chart {
  constructor(text, baseBpm) {
    const groups = [new Group()];
    let [group] = groups;
    this.cameras = [];
    for (const [, kind, inside, arctaps, closing] of text.matchAll(STATEMENT)) {
      const words = inside?.split(",").map((word) => word.trim());
      if (closing) [group] = groups;
      else if (kind === "timinggroup") groups.push((group = new Group()));
      else if (kind === "camera") this.cameras.push(words);
      else group.add(kind, words, arctaps);
    }
    this.cameras.sort((a, b) => a[0] - b[0]);
    this.baseBpm = baseBpm;
    this.offset = Number(/AudioOffset:\s*(-?\d+)/.exec(text)?.[1] ?? 0);
    this.groups = groups.filter((each) => each.timings.length && each.pieces.length).map((each) => each.finish());
    this.counts = this.#countFrames();
  }

  /** Rows of [time, generated arcs on screen from then on]. */
  #countFrames() {
    const changes = new Map();
    for (const { generated, timings, pieces } of this.groups) {
      // A generated group's timings come in fours after its first, and the last two are not showings.
      for (let i = 2; generated && i < timings.length - 2; i += 2) {
        changes.set(timings[i][0], (changes.get(timings[i][0]) ?? 0) + (i % 4 ? 1 : -1) * pieces.length);
      }
    }
    let count = 0;
    return [...changes].sort((a, b) => a[0] - b[0]).map(([time, change]) => [time, (count += change)]);
  }

  get span() {
    if (this.counts.length) return [this.counts[0][0], this.counts.at(-1)[0]];
    return [0, this.groups.reduce((last, group) => Math.max(last, group.last), 1000)];
  }

  at(time, noteSpeed) {
    const seen = [];
    for (const group of this.groups) group.show(Math.floor(time), Math.round(30 * noteSpeed) / this.baseBpm / 1000, seen);
    return seen;
  }

  /** The camera's move in stage units, then its yaw, pitch and roll in radians. */
  camera(time) {
    let total = [0, 0, 0, 0, 0, 0];
    for (const words of this.cameras.filter((each) => each[0] <= time)) {
      const share = (MOVES[words[7]] ?? ((u) => u))(clamp((time - words[0]) / Math.max(words[8], 1), 0, 1));
      total = total.map((sum, i) => (words[7] === "reset" ? 0 : sum + (share * words[i + 1] || 0) * (i < 3 ? 0.01 : Math.PI / 180)));
    }
    return total;
  }
}
