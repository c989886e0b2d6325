// Reading a chart's text, line by line, into groups of statements.
// It must accept exactly what _chart/reader.py does. tests/data/odd_syntax.toml holds both to that.

const MAX_LINE_LENGTH = 100_000; // A longer line is not parsed, since STATEMENT backtracks.
const MAX_NUMBER = 1e12;

// White space as Python has it, which is not quite JavaScript's \s.
export const SPACE = String.raw`[\p{White_Space}\x1c-\x1f]`;
const OUTER_SPACES = new RegExp(`^${SPACE}+|${SPACE}+$`, "gu");
// Charts that were joined together have byte order marks at the starts of later lines.
const INDENT = String.raw`(?:${SPACE}|\ufeff)*`;

const NEWLINE = /\r\n|\r|\n/;
const HEADER_END = /^[\ufeff \t]*-\s*$/;
const AUDIO_OFFSET = /^\s*AudioOffset\s*:(?<value>.*)/;

const KIND = String.raw`(?<kind>[a-z]*)${SPACE}*`;
const ARGUMENTS = String.raw`\((?<inside>.*?)\)${SPACE}*`;
const ARCTAPS = String.raw`(?:\[(?<arctaps>.*?)\])?${SPACE}*`;
const ENDING = String.raw`(?<ending>[;\{])`;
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
 * @returns {{audioOffset: number, groups: Statement[][]}} The offset is in milliseconds. The first
 *   group is the chart's body.
 */
export function parseChart(text) {
  const lines = text.split(NEWLINE);
  const parser = new Parser();
  for (const line of lines) parser.readLine(line.trimEnd());
  return { audioOffset: findAudioOffset(lines), groups: parser.groups };
}

/** Collects a chart's groups from its lines, in order. */
class Parser {
  #body = [];
  #group = this.#body; // the one that takes the next statement
  groups = [this.#body];

  /** Take the statements that a line starts with. A header's line has none. */
  readLine(line) {
    if (line.length >= MAX_LINE_LENGTH) return;
    STATEMENT.lastIndex = 0;
    while (STATEMENT.lastIndex < line.length) {
      const match = STATEMENT.exec(line);
      if (!match || !this.#readStatement(match.groups)) return;
    }
  }

  /** Take a statement, or a group's opening or closing. Return false if it is out of place. */
  #readStatement({ kind, inside, arctaps, ending, closing }) {
    if (closing) {
      if (this.#group === this.#body) return false;
      this.#group = this.#body;
    } else if (kind === "timinggroup" && ending === "{") {
      this.#group = [];
      this.groups.push(this.#group);
    } else if (kind !== "timinggroup" && ending === ";") {
      this.#group.push({ kind, inside, arctaps });
    } else {
      return false;
    }
    return true;
  }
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
 * Read a number as Python's `float` does, or NaN if it is unreadable or absurdly large.
 *
 * `Number` alone would take "" and "0x10", and refuse "1_000" and full-width digits.
 */
export function parseNumber(text) {
  // Nearly every number is plain, and a long chart has millions.
  const decimal = PLAIN_NUMBER.test(text) ? text : toPlainDecimal(text);
  const value = decimal === null ? NaN : Number(decimal);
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
