// The arithmetic that ArcCreate allows in place of a number. Its counterpart, with the reasons for
// the odd precedence, is _chart/expressions.py. tests/data/expressions.toml holds both to it.

const MAX_TOKENS = 200;
const MAX_EXPRESSION_LENGTH = 2000;
const MEAN_OF_RANDOM = 0.5;

const NUMBER_SOURCE = String.raw`(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?`;
const NUMBER_TOKEN = new RegExp(`^${NUMBER_SOURCE}$`);
const TOKEN = new RegExp(String.raw`${NUMBER_SOURCE}|[a-z]\w*|[<>!=]=|&&|\|\||[^ ]`, "g");

const OPERATORS = new Map([
  ["&&", { precedence: 1, apply: (a, b) => a !== 0 && b !== 0 }],
  ["||", { precedence: 1, apply: (a, b) => a !== 0 || b !== 0 }],
  ["<", { precedence: 2, apply: (a, b) => a < b }],
  ["<=", { precedence: 2, apply: (a, b) => a <= b }],
  ["≤", { precedence: 2, apply: (a, b) => a <= b }],
  [">", { precedence: 2, apply: (a, b) => a > b }],
  [">=", { precedence: 2, apply: (a, b) => a >= b }],
  ["≥", { precedence: 2, apply: (a, b) => a >= b }],
  ["==", { precedence: 2, apply: (a, b) => a === b }],
  ["!=", { precedence: 2, apply: (a, b) => a !== b }],
  ["≠", { precedence: 2, apply: (a, b) => a !== b }],
  ["+", { precedence: 3, apply: (a, b) => a + b, leftAssociative: true }],
  ["-", { precedence: 3, apply: (a, b) => a - b, leftAssociative: true }],
  ["*", { precedence: 4, apply: (a, b) => a * b, leftAssociative: true }],
  ["/", { precedence: 4, apply: (a, b) => a / b, leftAssociative: true }],
  ["%", { precedence: 5, apply: (a, b) => a % b }],
  ["^", { precedence: 6, apply: (a, b) => a ** b }],
]);

const FUNCTIONS = new Map([
  ["-", (x) => -x],
  ["sin", Math.sin],
  ["cos", Math.cos],
  ["tan", Math.tan],
  ["csc", (x) => 1 / Math.sin(x)],
  ["sec", (x) => 1 / Math.cos(x)],
  ["cot", (x) => 1 / Math.tan(x)],
  ["asin", Math.asin],
  ["acos", Math.acos],
  ["atan", Math.atan],
  ["acot", (x) => Math.atan(1 / x)],
  ["loge", Math.log],
  ["log10", Math.log10],
  ["sqrt", Math.sqrt],
  ["abs", Math.abs],
  ["ceiling", Math.ceil],
  ["floor", Math.floor],
  ["truncate", Math.trunc],
  ["round", roundHalfToEven],
  ["min", Number],
  ["max", Number],
  ["avg", Number],
  ["median", Number],
]);

const CONSTANTS = new Map([
  ["pi", Math.PI],
  ["e", Math.E],
]);

/** Work out an expression, or return NaN if it is none. */
export function evaluate(text) {
  if (text.length > MAX_EXPRESSION_LENGTH) return NaN;
  const tokens = text.toLowerCase().match(TOKEN) ?? [];
  if (tokens.length > MAX_TOKENS) return NaN;
  try {
    const value = readOperations(tokens, 0);
    return tokens.length ? NaN : value;
  } catch (error) {
    if (error instanceof SyntaxError) return NaN;
    throw error;
  }
}

/** Take an operand, and the operations after it that bind this tightly (precedence climbing). */
function readOperations(tokens, minPrecedence) {
  let value = readOperand(tokens);
  while (OPERATORS.get(tokens[0])?.precedence >= minPrecedence) {
    const { precedence, apply, leftAssociative } = OPERATORS.get(tokens.shift());
    const right = readOperations(tokens, leftAssociative ? precedence + 1 : precedence);
    value = Number(apply(value, right));
  }
  return value;
}

function readOperand(tokens) {
  const token = tokens.shift() ?? "";
  if (token === "-" && tokens[0] === "e") throw new SyntaxError(token);
  if (NUMBER_TOKEN.test(token)) return Number(token);
  if (CONSTANTS.has(token)) return CONSTANTS.get(token);
  if (FUNCTIONS.has(token)) return FUNCTIONS.get(token)(readOperand(tokens));
  if (token === "random") {
    if (tokens[0] === "(" && tokens[1] === ")") tokens.splice(0, 2);
    return MEAN_OF_RANDOM;
  }
  if (token === "(") {
    const value = readOperations(tokens, 0);
    if (tokens.shift() === ")") return value;
  }
  throw new SyntaxError(token);
}

function roundHalfToEven(x) {
  const isHalfway = Math.abs(x % 1) === 0.5;
  return isHalfway ? 2 * Math.round(x / 2) : Math.round(x);
}
