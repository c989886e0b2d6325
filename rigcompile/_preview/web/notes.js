// A group's notes as straight pieces. Its counterpart is _chart/notes.py.
import { lerp, linear, smoothstep } from "./maths.js";
import { CHART_ORIGIN, CHART_UNIT, LANE_WIDTH } from "./space.js";

/**
 * @typedef {{time: number, x: number, y: number}} NotePoint Chart milliseconds, and stage x and y.
 *
 * @typedef {object} Piece A note, or one straight part of a curved arc.
 * @property {string} kind "tap", "hold", "arctap", "trace", or "arc" and its colour's number.
 * @property {NotePoint} from
 * @property {NotePoint} to The same as `from` for a tap or an arctap.
 */

const PIECES_PER_CURVE = 12;
const ARC_COLOURS = 4;
const MIDDLE_LANE = 2.5; // The lanes are 1 to 4.
const ARCTAP_TIME = /arctap\((-?\d+)/g;

// In charts `si` starts fast and `so` slow, the reverse of "sine in" and "sine out".
const ARC_EASES = new Map([
  ["b", smoothstep],
  ["si", (t) => Math.sin((t * Math.PI) / 2)],
  ["so", (t) => 1 - Math.cos((t * Math.PI) / 2)],
]);

/**
 * Cut a group's notes into straight pieces. Notes that cannot be read are left out.
 *
 * @returns {Piece[]}
 */
export function readPieces(statements) {
  const pieces = [];
  for (const statement of statements) {
    if (statement.kind === "arc" && statement.arguments.length > 9) {
      const arc = readArc(statement);
      addArcPieces(arc, pieces);
      addArctaps(arc, pieces);
    } else if (statement.kind === "" || statement.kind === "hold") {
      pieces.push(readFloorNote(statement));
    }
  }
  return pieces.filter((piece) => isReadable(piece.from) && isReadable(piece.to));
}

function isReadable({ time, x, y }) {
  return Number.isFinite(time) && Number.isFinite(x) && Number.isFinite(y);
}

/** Read `(time,lane)` or `hold(start,end,lane)` as a piece. */
function readFloorNote(statement) {
  const laneIndex = statement.arguments.length - 1;
  const lane = statement.number(laneIndex);
  // A lane with a decimal point is a position along the chart's x.
  const isPosition = statement.word(laneIndex).includes(".");
  const x = isPosition ? CHART_UNIT.x * lane + CHART_ORIGIN.x : (lane - MIDDLE_LANE) * LANE_WIDTH;
  return {
    kind: statement.kind === "hold" ? "hold" : "tap",
    from: { time: statement.number(0), x, y: 0 },
    to: { time: statement.number(laneIndex - 1), x, y: 0 },
  };
}

/** Name the arguments of an arc. Its `start` and `end` are in chart units. */
function readArc(statement) {
  const easing = statement.word(4);
  // `si` curves x alone, `siso` curves x and y, and `b` curves both.
  const xEasing = easing === "b" ? easing : easing.slice(0, 2);
  const yEasing = easing === "b" ? easing : easing.slice(2);
  return {
    kind: arcKind(statement),
    start: { time: statement.number(0), x: statement.number(2), y: statement.number(5) },
    end: { time: statement.number(1), x: statement.number(3), y: statement.number(6) },
    easing,
    easeX: ARC_EASES.get(xEasing) ?? linear,
    easeY: ARC_EASES.get(yEasing) ?? linear,
    arctaps: statement.arctaps ?? "",
  };
}

/** Tell a trace from an arc of some colour. An arc that carries arctaps is always a trace. */
function arcKind(statement) {
  if (statement.word(9) !== "false" || statement.arctaps) return "trace";
  return `arc${statement.number(7) & (ARC_COLOURS - 1)}`;
}

/** Find the NotePoint at a fraction t of an arc's duration. */
function pointOnArc({ start, end, easeX, easeY }, t) {
  const xChart = lerp(start.x, end.x, easeX(t));
  const yChart = lerp(start.y, end.y, easeY(t));
  return {
    time: lerp(start.time, end.time, t),
    x: CHART_UNIT.x * xChart + CHART_ORIGIN.x,
    y: CHART_UNIT.y * yChart + CHART_ORIGIN.y,
  };
}

/** Add the straight pieces of an arc to a list. */
function addArcPieces(arc, pieces) {
  const isStraight = arc.easing === "s" || arc.start.time === arc.end.time;
  const count = isStraight ? 1 : PIECES_PER_CURVE;
  for (let index = 0; index < count; index++) {
    const from = pointOnArc(arc, index / count);
    const to = pointOnArc(arc, (index + 1) / count);
    pieces.push({ kind: arc.kind, from, to });
  }
}

/** Add a piece to a list for each arctap that an arc carries. */
function addArctaps(arc, pieces) {
  if (!arc.arctaps) return;
  const duration = arc.end.time - arc.start.time;
  for (const [, timeText] of arc.arctaps.matchAll(ARCTAP_TIME)) {
    const t = (Number(timeText) - arc.start.time) / duration;
    const point = pointOnArc(arc, t);
    pieces.push({ kind: "arctap", from: point, to: point });
  }
}
