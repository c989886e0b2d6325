// Reading a chart's text into groups of statements. Its counterpart is _chart/reader.py.

const STATEMENT = /(?:^|[;{])[ \t\ufeff]*(?:([a-z]*)\((.*?)\)(?:\[(.*?)\])?(?=\s*[;{])|(\}))/gm;

/** One statement, such as `arc(...)[...];`. */
class Statement {
  /**
   * @param {string} kind The word before the brackets, which is "" for a tap.
   * @param {string} inside The text between the round brackets.
   * @param {string | undefined} arctaps The text between the square brackets.
   */
  constructor(kind, inside, arctaps) {
    this.kind = kind;
    this.arguments = inside.split(",");
    this.arctaps = arctaps;
  }

  /** Read an argument as a number, or NaN if it is none. */
  number(index) {
    return Number(this.arguments[index]);
  }

  /** Read an argument as a word, or "" if it is missing. */
  word(index) {
    return this.arguments[index]?.trim() ?? "";
  }
}

/**
 * Parse a chart's text.
 *
 * @returns {{audioOffset: number, groups: Statement[][]}} The offset is in milliseconds. The first
 *   group is the chart's body.
 */
export function parseChart(text) {
  const body = [];
  const groups = [body];
  let group = body;
  for (const [, kind, inside, arctaps, closing] of text.matchAll(STATEMENT)) {
    if (closing) {
      group = body;
    } else if (kind === "timinggroup") {
      group = [];
      groups.push(group);
    } else {
      group.push(new Statement(kind, inside, arctaps));
    }
  }
  const offsetText = /AudioOffset:\s*(-?\d+)/.exec(text)?.[1];
  return { audioOffset: Number(offsetText ?? 0), groups };
}
