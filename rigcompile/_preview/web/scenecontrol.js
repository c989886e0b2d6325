// Reading a .sc.json, as far as it moves timing groups. Its counterpart is _chart/scenecontrol.py,
// and tests/data/channels.toml holds both to the same cases.
import { roundAsArcCreate } from "./camera.js";
import { CONTEXT_READERS, INPUT_COUNTS, TIMING_READERS } from "./channels.js";
import { KEY_EASINGS, UNPLAYED_EASINGS } from "./key_easings.js";
import { linear } from "./maths.js";

/**
 * @typedef {object} GroupController The channels of a timing group. A module that is off has none.
 * @property {GroupController[]} lineage Itself, and then its ancestors.
 * @property {Channel} active
 * @property {Channel[]} transform The x, y and z of its translation, its angles and its scale.
 * @property {Channel[]} colour Red, green, blue and alpha; then what is added to H, S and V.
 * @property {Channel[]} noteTransform The x, y and z of each note's own angles and scale.
 */

const MAX_UNIT_DEPTH = 128; // levels of channels, or of parents
const MAX_STEPS = 2000; // channels read for one value; sharing lets a small file ask for 2 ** depth

const GROUP_TYPE = /^tg\.([0-9]{1,9})$/;
const CHANNEL_TYPE = /^channel\.(?:context\.)?(.*)$/;
const FIELDS_PER_KEY = 3; // in "time,value,easing"
const SAW_EASING = 4;

// Where a group's properties are. Each module's channels follow its switch.
const TRANSFORM_MODULE = { start: 3, end: 12 };
const COLOUR_MODULE = { start: 13, end: 20 };
const NOTES_MODULE = { start: 21, end: 29 };
const FALL_ANGLES = 2; // the first of the notes' channels, which do not move a note at depth 0

/** A unit that ArcCreate may play, but that previews cannot. */
export class UnplayedUnitError extends Error {}

/** The units of a .sc.json. Each is read only when a group needs it. */
export class Scenecontrol {
  /** The index of each controlled group's unit, by the group's number. */
  unitOfGroup = new Map();

  #units;
  #timingsOfGroups;
  #channels = new Map();
  #controllers = new Map();
  #openUnits = []; // those being read, outermost first

  /**
   * @param {string} text The file's.
   * @param {object[][]} timingsOfGroups The timings of each of the chart's groups.
   */
  constructor(text, timingsOfGroups) {
    this.#units = parseUnits(text);
    this.#timingsOfGroups = timingsOfGroups;
    // A later unit for the same group replaces an earlier one.
    for (const [index, { type }] of this.#units.entries()) {
      const match = GROUP_TYPE.exec(type);
      if (match) this.unitOfGroup.set(Number(match[1]), index);
    }
  }

  /** Read the GroupController at an index, with its parents and channels. */
  controller(index) {
    return this.#readOnce(index, this.#controllers, () => this.#readController(index));
  }

  /** Read the Channel at an index, with those that it reads. */
  channel(index) {
    return this.#readOnce(index, this.#channels, () => this.#readChannel(index));
  }

  #readOnce(index, known, read) {
    if (known.has(index)) return known.get(index);
    if (!Number.isInteger(index) || !this.#units[index]) {
      throw new Error(`unit ${this.#openUnits.at(-1)} refers to a unit that does not exist`);
    }
    if (this.#openUnits.includes(index)) throw new Error(`unit ${index} depends on itself`);
    if (this.#openUnits.length > MAX_UNIT_DEPTH) throw tooDeep(index);
    this.#openUnits.push(index);
    try {
      known.set(index, read());
    } finally {
      this.#openUnits.pop();
    }
    return known.get(index);
  }

  #readController(index) {
    const { type, properties } = this.#units[index];
    if (!GROUP_TYPE.test(type)) {
      throw new UnplayedUnitError(`previews cannot follow the parent '${type}', unit ${index}`);
    }
    if (properties.length < NOTES_MODULE.end) throw tooFewProperties(index);

    const readModule = ({ start, end }) => {
      const isOn = properties[start - 1];
      if (typeof isOn !== "boolean") {
        throw new Error(`unit ${index} has a switch that is neither true nor false`);
      }
      return isOn ? properties.slice(start, end).map((input) => this.channel(input)) : [];
    };
    const [parent, active] = properties;
    const ancestors = parent === null ? [] : this.controller(parent).lineage;
    if (ancestors.length >= MAX_UNIT_DEPTH) throw tooDeep(index);
    const controller = {
      active: this.channel(active),
      transform: readModule(TRANSFORM_MODULE),
      colour: readModule(COLOUR_MODULE),
      noteTransform: readModule(NOTES_MODULE).slice(FALL_ANGLES),
    };
    controller.lineage = [controller, ...ancestors];
    return controller;
  }

  #readChannel(index) {
    const { type, properties } = this.#units[index];
    const kind = CHANNEL_TYPE.exec(type)?.[1];
    if (kind === undefined) {
      throw new Error(`unit ${index} is used as a channel, but is a '${type}'`);
    }
    if (INPUT_COUNTS.has(kind)) return this.#readOperator(index, kind, properties);

    const leaf = { kind, inputs: [], depth: 1, steps: 1 };
    if (kind === "const") {
      const [value] = properties;
      if (typeof value === "number") return { ...leaf, value };
      throw new Error(`unit ${index} is a constant, and needs a number with a decimal point`);
    }
    if (kind === "key") {
      if (!properties.length) return { ...leaf, kind: "const", value: 0 };
      return { ...leaf, keys: readKeyTable(index, properties) };
    }
    if (CONTEXT_READERS.has(kind)) return leaf;
    if (TIMING_READERS.has(kind)) {
      const [number] = properties;
      const timings = Number.isInteger(number) ? this.#timingsOfGroups[number] : null;
      if (timings?.length) return { ...leaf, timings };
      throw new Error(`unit ${index} reads the timings of a group that does not exist`);
    }
    throw new UnplayedUnitError(`previews cannot play the channel '${type}', unit ${index}`);
  }

  #readOperator(index, kind, properties) {
    const count = INPUT_COUNTS.get(kind);
    const needed = kind === "saw" ? SAW_EASING + 1 : count;
    if (properties.length < needed) throw tooFewProperties(index);
    const inputs = properties.slice(0, count).map((input) => this.channel(input));

    const depth = 1 + Math.max(...inputs.map((input) => input.depth));
    let inputSteps = inputs.map((input) => input.steps);
    if (kind === "condition") {
      const [control, threshold, ...branches] = inputSteps;
      inputSteps = [control, threshold, Math.max(...branches)];
    }
    const steps = inputSteps.reduce((total, each) => total + each, 1);
    if (depth > MAX_UNIT_DEPTH) throw tooDeep(index);
    if (steps > MAX_STEPS) {
      const limit = MAX_STEPS.toLocaleString("en");
      throw new Error(`unit ${index} reads more than ${limit} channels for one value`);
    }

    const easing = kind === "saw" ? findKeyEasing(index, properties[SAW_EASING]) : linear;
    return { kind, inputs, easing, depth, steps };
  }
}

function parseUnits(text) {
  let units;
  try {
    units = JSON.parse(text);
  } catch {
    throw new Error("it is not JSON, or it is cut short");
  }
  if (!Array.isArray(units)) throw new Error("it is not a list of units");

  return units.map((unit, index) => {
    if (typeof unit?.Type !== "string") throw new Error(`unit ${index} has no Type`);
    // The editor writes null for a unit with no properties.
    const properties = unit.Properties || [];
    if (!Array.isArray(properties)) {
      throw new Error(`unit ${index} has Properties that are no list`);
    }
    return { type: unit.Type, properties };
  });
}

/** @returns {KeyTable} */
function readKeyTable(index, texts) {
  const keys = texts.map((text) => readKey(index, text));
  keys.sort((a, b) => a.time - b.time);
  return {
    times: new Float64Array(keys.map((key) => key.time)),
    values: new Float64Array(keys.map((key) => key.value)),
    easings: keys.map((key) => key.easing),
  };
}

function readKey(index, text) {
  const fields = String(text).split(",");
  const [timeText, valueText, easingName] = fields;
  // `Number` would take an empty field as 0.
  const time = Number(timeText || NaN);
  const value = Number(valueText || NaN);
  if (fields.length !== FIELDS_PER_KEY || !Number.isFinite(time + value)) {
    throw new Error(`unit ${index} has a key that is not "time,value,easing"`);
  }
  return { time: roundAsArcCreate(time), value, easing: findKeyEasing(index, easingName) };
}

function findKeyEasing(index, name) {
  if (UNPLAYED_EASINGS.has(name)) {
    throw new UnplayedUnitError(`previews cannot play the easing '${name}', in unit ${index}`);
  }
  return KEY_EASINGS.get(name) ?? linear;
}

function tooDeep(index) {
  return new Error(`unit ${index} is nested more than ${MAX_UNIT_DEPTH} deep`);
}

function tooFewProperties(index) {
  return new Error(`unit ${index} has too few properties`);
}
