// A group's notes as straight pieces. Its counterpart is _chart/notes.py.
import { clamp, lerp, linear, smoothstep } from "./maths.js";
import { Arguments, parseNumber, SPACE } from "./reader.js";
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
const TRACE_COLOUR = -1;
const MIDDLE_LANE = 2.5; // The lanes are 1 to 4.
const ARCTAP_TIME = new RegExp(String.raw`arctap${SPACE}*\(([^,()]*)`, "gu");

const sineIn = (t) => (t < 1 ? 1 - Math.cos((t * Math.PI) / 2) : 1);
const sineOut = (t) => Math.sin((t * Math.PI) / 2);

// The names of _maths/easing.py. Any other is linear.
const ARC_EASES = new Map([
  // In charts `si` starts fast and `so` slow, the reverse of "sine in" and "sine out".
  ["si", sineOut],
  ["so", sineIn],
  ["b", smoothstep],
  ["in", sineIn],
  ["out", sineOut],
  ["smooth", smoothstep],
  ["step", Math.floor],
]);

/**
 * Cut a group's notes into straight pieces. Notes that cannot be read are left out.
 *
 * @returns {Piece[]}
 */
export function readPieces(statements) {
  const pieces = [];
  for (const statement of statements) {
    if (statement.kind === "arc") {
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
  const args = new Arguments(statement);
  const isHold = statement.kind === "hold";
  const endIndex = isHold ? 1 : 0;
  const laneIndex = endIndex + 1;
  const lane = args.number(laneIndex);
  // A lane with a decimal point is a position along the chart's x.
  const isPosition = args.word(laneIndex).includes(".");
  const x = isPosition ? CHART_UNIT.x * lane + CHART_ORIGIN.x : (lane - MIDDLE_LANE) * LANE_WIDTH;
  return {
    kind: isHold ? "hold" : "tap",
    from: { time: args.number(0), x, y: 0 },
    to: { time: args.number(endIndex), x, y: 0 },
  };
}

/** Name the arguments of an arc. Its `start` and `end` are in chart units. */
function readArc(statement) {
  const args = new Arguments(statement);
  const easing = args.word(4);
  // `si` curves x alone, `siso` curves x and y, and `b` curves both.
  const xEasing = easing === "b" ? easing : easing.slice(0, 2);
  const yEasing = easing === "b" ? easing : easing.slice(2);
  return {
    kind: arcKind(args, statement.arctaps),
    start: { time: args.number(0), x: args.number(2), y: args.number(5) },
    end: { time: args.number(1), x: args.number(3), y: args.number(6) },
    easing,
    easeX: ARC_EASES.get(xEasing) ?? linear,
    easeY: ARC_EASES.get(yEasing) ?? linear,
    arctaps: statement.arctaps ?? "",
  };
}

/** Tell a trace from an arc of some colour. An arc that carries arctaps is always a trace. */
function arcKind(args, arctaps) {
  if (args.word(9).toLowerCase() !== "false" || arctaps) return "trace";
  const colour = args.number(7) || 0; // One that cannot be read is the first.
  if (colour === TRACE_COLOUR) return "trace";
  const wrappedColour = colour - ARC_COLOURS * Math.floor(colour / ARC_COLOURS);
  return `arc${wrappedColour}`;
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

/** Add a piece to a list for each arctap that an arc carries. One outside it goes to its end. */
function addArctaps(arc, pieces) {
  const duration = arc.end.time - arc.start.time;
  if (!arc.arctaps || duration <= 0) return;
  for (const [, timeText] of arc.arctaps.matchAll(ARCTAP_TIME)) {
    const t = clamp((parseNumber(timeText) - arc.start.time) / duration, 0, 1);
    const point = pointOnArc(arc, t);
    pieces.push({ kind: "arctap", from: point, to: point });
  }
}
