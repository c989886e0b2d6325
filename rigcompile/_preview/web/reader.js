// Reading a chart's text, line by line, into groups of statements.
// It must accept exactly what _chart/parser.py does. tests/data/odd_syntax.toml holds both to that.
import { evaluate } from "./expressions.js";

const MAX_LINE_LENGTH = 100_000; // A longer line is not parsed, since STATEMENT could overflow.
const MAX_WRAPPED_LINES = 32; // that one statement may run on to
const MAX_BRACKET_DEPTH = 8; // in an expression
const MAX_NUMBER = 1e12;

// White space as Python has it, which is not quite JavaScript's \s.
export const SPACE = String.raw`[\p{White_Space}\x1c-\x1f]`;
const OUTER_SPACES = new RegExp(`^${SPACE}+|${SPACE}+$`, "gu");
// Charts that were joined together have byte order marks at the starts of later lines.
const INDENT = String.raw`(?:${SPACE}|\ufeff)*`;

const NEWLINE = /\r\n|\r|\n/;
const HEADER_END = /^[\ufeff \t]*-\s*$/;
const AUDIO_OFFSET = /^\s*AudioOffset\s*:(?<value>.*)/;

const KIND = `(?:(?<kind>[a-z]+)${SPACE}*)?`;
const ARGUMENTS = String.raw`\((?<inside>${balanced(MAX_BRACKET_DEPTH)}|[^);\n]*)\)${SPACE}*`;
const ARCTAPS = String.raw`(?:\[(?<arctaps>[^\]]*)\]${SPACE}*)?`;
const ENDING = String.raw`(?<ending>[;\{])?`;
const STATEMENT_START = new RegExp(String.raw`^${INDENT}${KIND}(?:\(|$)`, "u");
const BLANK = /^[\ufeff \t]*$/;
const CLOSING = String.raw`(?<closing>\})${SPACE}*;?`;
// It is sticky: it matches only at its `lastIndex`, so it cannot skip over a comment.
const STATEMENT = new RegExp(
  `${INDENT}(?:${KIND}${ARGUMENTS}${ARCTAPS}${ENDING}|${CLOSING})`,
  "suy",
);

const PLAIN_NUMBER = /^-?\d+(?:\.\d+)?$/;
const DECIMAL = String.raw`[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?`;
const PADDING_SPACES = String.raw`\p{White_Space}*`;
const DECIMAL_NUMBER = new RegExp(`^${PADDING_SPACES}(?<number>${DECIMAL})${PADDING_SPACES}$`, "u");
const DIGIT_SEPARATOR = /(?<=\d)_(?=\d)/g;
const ANY_DIGIT = /\p{Nd}/gu;
const ONE_DIGIT = /^\p{Nd}$/u;

/** Make a pattern for text whose round brackets are paired, and nested at most this deep. */
function balanced(depth) {
  if (depth === 0) return "[^()]*";
  return String.raw`[^()]*(?:\(${balanced(depth - 1)}\)[^()]*)*`;
}

/**
 * @typedef {object} Statement One `kind(inside)[arctaps];`.
 * @property {string} kind It is "" for a tap.
 * @property {string} inside
 * @property {string | undefined} arctaps
 */

/**
 * The arguments of a Statement.
 *
 * They are split where they are used, since holding a whole chart's at once makes reading it slow.
 */
export class Arguments {
  #texts;

  constructor(statement) {
    this.#texts = statement.inside.split(",");
  }

  /** Read an argument as a number: NaN if it is missing, unreadable or absurdly large. */
  number(index) {
    return parseNumber(this.#texts[index] ?? "");
  }

  /** Read an argument as a word, which is empty if it is missing. */
  word(index) {
    return this.#texts[index]?.replace(OUTER_SPACES, "") ?? "";
  }
}

/**
 * Parse any text as a chart. What cannot be read is left out, with the rest of its line.
 *
 * @returns {{audioOffset: number, groups: Statement[][], flags: string[]}} The offset is in
 *   milliseconds. The first group is the chart's body. Flags are what each group's brackets hold.
 */
export function parseChart(text) {
  const lines = text.split(NEWLINE);
  const parser = new Parser(lines);
  return { audioOffset: findAudioOffset(lines), groups: parser.groups, flags: parser.flags };
}

/** Collects a chart's groups from its lines, in order. */
class Parser {
  #body = [];
  #group = this.#body; // the one that takes the next statement
  groups = [this.#body];
  flags = [""];

  #lines;
  // The line and column after the last statement that ran on from an earlier line.
  #resume = { index: -1, column: 0 };

  constructor(lines) {
    this.#lines = lines;
    for (const [index, line] of lines.entries()) {
      if (index < this.#resume.index) continue;
      const column = index === this.#resume.index ? this.#resume.column : 0;
      this.#readLine(line.trimEnd(), index, column);
    }
  }

  /** Take the statements that a line has from a column on. A header's line has none. */
  #readLine(line, index, column) {
    if (line.length >= MAX_LINE_LENGTH) return;
    while (column < line.length) {
      const match = matchStatement(line, column);
      const isWhole = Boolean(match?.groups.ending ?? match?.groups.closing);
      if (!isWhole && this.#readWrapped(line.slice(column), index)) return;
      if (!match || !this.#readStatement(match.groups)) return;
      if (!isWhole) return; // ArcCreate needs no ending, and skips the rest of the line.
      column += match[0].length;
    }
  }

  /** Take a statement that ends on a later line, as Arcade-plus does, if this starts one. */
  #readWrapped(start, index) {
    if (BLANK.test(start) || !STATEMENT_START.test(start)) return false;
    const following = this.#lines.slice(index + 1, index + 1 + MAX_WRAPPED_LINES);
    const text = [start, ...following].join("\n").slice(0, MAX_LINE_LENGTH);
    const match = matchStatement(text, 0);
    if (!match?.groups.ending) return false;
    // An unclosed bracket must not swallow the statements below it.
    const swallowsAnother = match[0].slice(0, -1).includes(";");
    if (swallowsAnother || !this.#readStatement(match.groups)) return false;
    const parts = match[0].split("\n");
    this.#resume = { index: index + parts.length - 1, column: parts.at(-1).length };
    return true;
  }

  /** Take a statement, or a group's opening or closing. Return false if it is out of place. */
  #readStatement({ kind = "", inside, arctaps, ending, closing }) {
    if (closing) {
      if (this.#group === this.#body) return false;
      this.#group = this.#body;
    } else if (kind === "timinggroup" && ending !== ";") {
      this.#group = [];
      this.groups.push(this.#group);
      this.flags.push(inside);
    } else if (kind !== "timinggroup" && ending !== "{") {
      this.#group.push({ kind, inside, arctaps });
    } else {
      return false;
    }
    return true;
  }
}

/** Match the statement that starts at a column, if one does. */
function matchStatement(text, column) {
  STATEMENT.lastIndex = column;
  return STATEMENT.exec(text);
}

/** Find the header's last AudioOffset, or 0 if it has none that can be read. */
function findAudioOffset(lines) {
  let offset = 0;
  for (const line of lines) {
    if (HEADER_END.test(line)) break;
    const entry = AUDIO_OFFSET.exec(line);
    if (entry) offset = parseNumber(entry.groups.value) || 0;
  }
  return offset;
}

/**
 * Read a number as Python's `float` does, or an expression: NaN if unreadable or absurdly large.
 *
 * `Number` alone would take "" and "0x10", and refuse "1_000" and full-width digits.
 */
export function parseNumber(text) {
  // Nearly every number is plain, and a long chart has millions.
  const decimal = PLAIN_NUMBER.test(text) ? text : toPlainDecimal(text);
  const value = decimal === null ? evaluate(text) : Number(decimal);
  return Math.abs(value) < MAX_NUMBER ? value : NaN;
}

/** Spell a decimal number with ASCII digits and no separators, or return null if it is none. */
function toPlainDecimal(text) {
  const ascii = text.replace(ANY_DIGIT, digitValue);
  const unseparated = ascii.replace(DIGIT_SEPARATOR, "");
  return DECIMAL_NUMBER.exec(unseparated)?.groups.number ?? null;
}

/** Find the value of a digit of any script. Unicode keeps digits in runs of ten, from 0 to 9. */
function digitValue(digit) {
  const codePoint = digit.codePointAt(0);
  let runStart = codePoint;
  while (ONE_DIGIT.test(String.fromCodePoint(runStart - 1))) runStart -= 1;
  return (codePoint - runStart) % 10;
}
