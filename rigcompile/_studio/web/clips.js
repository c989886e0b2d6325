// @ts-check
// The list of what the chosen actor can play: click to try, and drag to the timeline.
import { beatAtTime, currentBeat, snapped, timeOfBeat } from "./beats.js";
import { readPicture } from "./building.js";
import { Track } from "./cues.js";
import { button, byId, h } from "./dom.js";
import { drag } from "./dragging.js";
import { pickFiles } from "./dropping.js";
import { edit, look, settled } from "./editing.js";
import { notify, showError } from "./notices.js";
import { ask } from "./server.js";
import { player, redraw, state } from "./state.js";
import { CANVAS_SIZE } from "./thumbnails.js";
import { whileBusy } from "./waiting.js";
import { label, t } from "./words.js";
import { timeAtPointer } from "./zoom.js";

/** @import {ClipEntry, Edit, PlayableClip} from "./types.js" */

const TRIAL_BEATS = 8;
const MAX_LISTED = 300;

let search = "";

/** Describe the list. */
export function clipList() {
  const all = state.catalogues[state.actor]?.clips ?? [];
  const words = search.toLowerCase().split(/\s+/);
  const found = all.filter(({ name, file }) =>
    words.every((word) => `${name} ${file ?? ""}`.toLowerCase().includes(word)),
  );
  /** @param {{target: HTMLInputElement}} event */
  const oninput = ({ target }) => {
    search = target.value;
    redraw();
  };
  const hint = all.length ? t("Click to try. Drag to the timeline.") : t("No clips yet.");
  return [
    h("input", { type: "search", id: "search", placeholder: t("Search clips"), oninput }),
    h("ul", {}, found.slice(0, MAX_LISTED).map(clipItem)),
    h("p.dim", {}, hint),
    button(t("Add motions…"), () => pickFiles("motion")),
  ];
}

/** Stop trying a clip, and show the scene again. */
export function stopTrying() {
  state.trying = null;
  if (player.isPlaying) player.togglePlaying();
  look();
}

/**
 * Ask for the name that plays a clip at a beat, and the table that it needs.
 *
 * @param {string} actor
 * @param {ClipEntry} entry
 * @param {number} beat
 * @returns {Promise<PlayableClip>}
 */
export async function playable(actor, { name, file }, beat) {
  await settled();
  return ask("playable", { actor, name, file, beat });
}

/** @param {ClipEntry} entry */
function clipItem(entry) {
  const { name, file, kind, seconds } = entry;
  const request = JSON.stringify({ actor: state.actor, name, file });
  const size = { width: CANVAS_SIZE, height: CANVAS_SIZE };
  const detail = seconds === null ? label(kind) : t("{seconds} s", { seconds: seconds.toFixed(1) });
  const add = button("+", () => addCue(entry, state.actor, 0, currentBeat()), {
    title: t("Add at the playhead"),
    onpointerdown: (/** @type {Event} */ event) => event.stopPropagation(),
  });
  return h(
    "li.clip",
    {
      class: state.trying === name && "chosen",
      title: file ? `${name}\n${file}` : name,
      "data-name": name,
      onpointerdown: (/** @type {PointerEvent} */ press) => dragClip(press, entry),
    },
    seconds === null ? h("div.graph", {}, "⇄") : h("canvas", { ...size, "data-clip": request }),
    h("div.caption", {}, h("span", {}, name), h("small", {}, detail)),
    add,
  );
}

/**
 * @param {PointerEvent} press
 * @param {ClipEntry} entry
 */
function dragClip(press, entry) {
  const ghost = byId("ghost");
  drag(press, {
    move(event) {
      const target = dropTarget(event);
      const beat = target ? ` · ${t("beat {beat}", { beat: target.beat })}` : "";
      ghost.hidden = false;
      ghost.textContent = entry.name + beat;
      ghost.style.translate = `${event.clientX}px ${event.clientY}px`;
    },
    drop(event) {
      const target = dropTarget(event);
      if (target) addCue(entry, target.actor, target.track, target.beat);
    },
    click: () => (state.trying === entry.name ? stopTrying() : tryClip(entry)),
    end() {
      ghost.hidden = true;
    },
  });
}

/**
 * Find the track and the beat under the pointer. Elsewhere on the timeline, it is the base.
 *
 * @param {PointerEvent} event
 */
function dropTarget(event) {
  const under = document.elementFromPoint(event.clientX, event.clientY);
  if (!under?.closest("#arranger")) return null;
  const lane = /** @type {HTMLElement | null} */ (under.closest("[data-track]"));
  return {
    actor: lane?.dataset.actor ?? state.actor,
    track: Number(lane?.dataset.track ?? 0),
    beat: snapped(beatAtTime(timeAtPointer(event)), event.altKey),
  };
}

/**
 * @param {ClipEntry} entry
 * @param {string} actor
 * @param {number} number The track's.
 * @param {number} beat
 */
async function addCue(entry, actor, number, beat) {
  try {
    const clip = await playable(actor, entry, beat);
    const track = new Track(state.tree ?? {}, actor, number);
    if (track.isDriven)
      notify(t("A parameter chooses this track's clips. Edit its keys."), "error");
    else edit(track.add(beat, clip));
  } catch (error) {
    showError(error);
  }
}

/**
 * Loop a clip on the actor from the playhead, without changing the scene.
 *
 * @param {ClipEntry} entry
 */
function tryClip(entry) {
  const { actor } = state;
  const beat = Math.max(Math.round(beatAtTime(player.time)), 0);
  state.trying = entry.name;
  return whileBusy(t("Trying {name}…", { name: entry.name }), async () => {
    try {
      const clip = await playable(actor, entry, beat);
      const cycles = Math.max(Math.floor(TRIAL_BEATS / clip.beats), 1);
      const span = [beat, beat + Math.min(cycles * clip.beats, 2 * TRIAL_BEATS)];
      const [time, until] = span.map(timeOfBeat);
      const edits = trialEdits(actor, clip, span);
      const picture = await ask("passage", { time, until, edits });
      if (picture && state.trying === entry.name) showTrial(readPicture(picture));
    } catch (error) {
      stopTrying();
      throw error;
    }
  });
}

/**
 * Make the scene one in which an actor plays only a clip, between two beats.
 *
 * @param {string} actor
 * @param {PlayableClip} clip
 * @param {number[]} span
 * @returns {Edit[]}
 */
function trialEdits(actor, clip, span) {
  return [
    ...new Track(state.tree ?? {}, actor, 0).tableEdits(clip),
    { path: ["actor", actor, "play"], value: [[span[0], clip.name]] },
    { path: ["actor", actor, "span"], value: span },
    { path: ["song", "span"], value: span },
    { path: ["song", "duration"] },
    { path: ["song", "total_budget"] },
  ];
}

/** @param {ReturnType<typeof readPicture>} trial */
function showTrial(trial) {
  player.draft = trial;
  player.loop = trial.span;
  redraw();
  player.reach = { start: player.extent.start, end: Math.max(player.extent.end, trial.span.end) };
  player.seek(trial.span.start);
  if (!player.isPlaying) player.togglePlaying();
}
