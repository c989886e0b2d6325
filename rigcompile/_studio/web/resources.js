// @ts-check
// Loading what changes only with the scene's files: the song, and each actor's catalogue.
import { Chart } from "./chart.js";
import { notify } from "./notices.js";
import { ask } from "./server.js";
import { isBuilt, player, redraw, state } from "./state.js";
import { t } from "./words.js";

/** @import {SongFacts, Table, View} from "./types.js" */

// What a catalogue is made from, besides files.
const CATALOGUED_KEYS = ["model", "motion", "clip", "blend", "machine", "hide"];

/** @type {Map<string, string>} By action, what its last answer was asked for. */
const loaded = new Map();

/**
 * Load whatever a view has outdated.
 *
 * @param {View} view
 */
export function loadResources({ tree, files_revision: files }) {
  if (!tree) return;
  const actors = Object.entries(/** @type {Record<string, Table>} */ (tree.actor));
  const tables = actors.map(([name, actor]) => [name, CATALOGUED_KEYS.map((key) => actor[key])]);
  load("catalogue", [files, tables], (catalogues) => {
    state.catalogues = catalogues;
  });
  load("song", [files], showSong);
}

/**
 * @param {string} action
 * @param {unknown} inputs
 * @param {(answer: any) => void} use
 */
async function load(action, inputs, use) {
  const key = JSON.stringify(inputs);
  if (loaded.get(action) === key) return;
  loaded.set(action, key);
  const answer = await ask(action).catch(() => null); // The view says what is wrong.
  if (answer && loaded.get(action) === key) use(answer);
  redraw();
}

/** @param {SongFacts} song */
function showSong(song) {
  const hasNewChart = song.chart !== state.song?.chart;
  state.song = song;
  if (hasNewChart && !isBuilt())
    player.show(new Chart(song.chart, state.outline?.bpm[0][1] ?? 120));
  if (song.audio === (player.audio?.getAttribute("src") ?? null)) return;

  player.audio?.pause();
  player.audio = song.audio ? new Audio(song.audio) : null;
  player.audio?.addEventListener("error", ({ target }) => {
    if (target !== player.audio) return;
    player.audio = null;
    notify(t("This browser cannot play the song. Drop it as an Ogg, an MP3 or a WAV."), "error");
  });
}
