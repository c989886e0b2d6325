// The easings of scenecontrol keys. Their counterpart is _chart/key_easings.py.
// These are Robert Penner's curves. An "in" starts slowly, so `si` is the reverse of an arc's.

const OVERSHOOT = 1.70158; // by a tenth
const IN_OUT_OVERSHOOT = 1.525 * OVERSHOOT; // the same, for a curve of half the height
const ELASTIC_PERIOD = 0.3;
const IN_OUT_ELASTIC_PERIOD = 0.45;

const WAYS = [
  { letter: "i", prefix: "in" },
  { letter: "o", prefix: "out" },
  { letter: "b", prefix: "inout" },
];

function easeExponential(t) {
  return t === 0 ? 0 : 1024 ** (t - 1);
}

function easeBack(overshoot) {
  return (t) => t * t * (t + overshoot * (t - 1));
}

function easeElastic(period) {
  return (t) => easeExponential(t) * Math.cos((2 * Math.PI * (t - 1)) / period);
}

/** List a family's names for in, for out and for both: `2i` and `inquad`, and so on. */
function spellEasings(stem, words) {
  return WAYS.map(({ letter, prefix }) => [
    stem + letter,
    ...words.split(" ").map((word) => prefix + word),
  ]);
}

/** List a family's easings with their names. `half` is the start of its in-out. */
function easingFamily(stem, words, easeIn, half = easeIn) {
  const easeOut = (t) => 1 - easeIn(1 - t);
  const easeBoth = (t) => (t < 1 / 2 ? half(2 * t) / 2 : 1 - half(2 - 2 * t) / 2);
  const curves = [easeIn, easeOut, easeBoth];
  const spellings = spellEasings(stem, words);
  return spellings.flatMap((names, way) => names.map((name) => [name, curves[way]]));
}

/** Each easing by its name. ArcCreate takes any other name as linear. */
export const KEY_EASINGS = new Map([
  ...easingFamily("cnst", "constant const", () => 0),
  ...easingFamily("s", "sine", (t) => 1 - Math.cos((Math.PI / 2) * t)),
  ...easingFamily("2", "quadratic quad", (t) => t ** 2),
  ...easingFamily("3", "cubic cube", (t) => t ** 3),
  ...easingFamily("4", "quartic quart", (t) => t ** 4),
  ...easingFamily("5", "quintic quint", (t) => t ** 5),
  ...easingFamily("ex", "exponential expo", easeExponential),
  ...easingFamily("c", "circle circ", (t) => 1 - Math.sqrt(1 - t * t)),
  ...easingFamily("bk", "back", easeBack(OVERSHOOT), easeBack(IN_OUT_OVERSHOOT)),
  ...easingFamily("el", "elastic", easeElastic(ELASTIC_PERIOD), easeElastic(IN_OUT_ELASTIC_PERIOD)),
]);
KEY_EASINGS.set("b", KEY_EASINGS.get("sb"));
KEY_EASINGS.delete("sb");
KEY_EASINGS.delete("incube"); // ArcCreate lacks this one spelling.

/** ArcCreate's bounces jump, and its "in" forgets the value that it starts from. */
export const UNPLAYED_EASINGS = new Set(spellEasings("bn", "bounce").flat());
