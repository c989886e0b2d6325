// The studio: unsaved edits live here, and go to the server with every request.
import { Chart } from "./chart.js";
import { createElement, showControls } from "./controls.js";
import { Overlays } from "./overlays.js";
import { Player, element } from "./player.js";

const BUILD_DELAY = 350; // ms without a change before the whole chart is rebuilt

const { token } = JSON.parse(element("data").textContent);
const player = new Player();
const overlays = new Overlays(player, (time, mesh) => post("overlay", { time, mesh }));

/** By a control's id: its unsaved `value`, and what it `was` in the file when the edit began. */
const edits = new Map();

/** Counts changes and builds, so that an answer to an earlier request is known to be stale. */
let revision = 0;
let isDrafting = false;
let buildTimer = 0;

/** Ask the server for an action, and return its answer. A refusal is thrown as an Error. */
async function post(action, parameters = {}) {
  const body = JSON.stringify({ edits: Object.fromEntries(edits), ...parameters });
  const headers = { "X-Token": token };
  const response = await fetch(`/api/${action}`, { method: "POST", body, headers });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** Show a status in the header, and an Error over the picture if there is one. */
function showStatus(status, error = null) {
  element("status").textContent = status;
  element("error").textContent = error?.message ?? "";
  element("error").hidden = !error;

  const hasEdits = edits.size > 0;
  element("save").disabled = !hasEdits;
  element("revert").disabled = !hasEdits;
}

function showError(error) {
  showStatus("", error);
}

/** Record a control's new value, or take its edit back for null, and redraw. */
function editControl(control, value) {
  if (value === null) {
    edits.delete(control.id);
  } else {
    const was = edits.has(control.id) ? edits.get(control.id).was : control.value;
    edits.set(control.id, { value, was });
  }
  revision += 1;
  clearTimeout(buildTimer);
  draft();
}

/**
 * Draw just the frame under the playhead, which is quick, and then schedule a whole build.
 *
 * Changes that arrive meanwhile are drawn next, all at once.
 */
async function draft() {
  if (isDrafting) return;
  const draftedRevision = revision;
  isDrafting = true;
  try {
    const { chart, baseBpm, pens } = await post("draft", { time: Math.floor(player.time) });
    player.draft = new Chart(chart, baseBpm, pens);
    overlays.invalidate();
    player.draw();
    showStatus("Building…");
  } catch (error) {
    showError(error);
  }
  isDrafting = false;

  // benchmarks/studio.py watches this, to time a change's way to the screen.
  element("screen").dataset.change = draftedRevision;

  if (revision === draftedRevision) buildTimer = setTimeout(build, BUILD_DELAY);
  else draft();
}

/** Build the whole chart and show it, unless something has changed by then. */
async function build() {
  revision += 1;
  const builtRevision = revision;
  try {
    const built = await post("build");
    if (revision !== builtRevision) return;
    showBuild(built);
    showStatus(edits.size ? "Unsaved changes" : "Up to date");
  } catch (error) {
    if (revision === builtRevision) showError(error);
  }
}

/** Show the server's answer to "build". */
function showBuild({ chart, pens, report, beats, tracks, audio }) {
  player.timeline.beats = beats.map(([time, number]) => ({ time, number }));
  player.timeline.tracks = tracks.map(readTrack);
  useNoteSpeed(report.note_speed);
  useAudio(audio);
  overlays.invalidate();
  player.show(new Chart(chart, report.base_bpm, pens));
  showReport(report);
}

/** Convert a track from the server, whose misses are pairs, to the timeline's Track. */
function readTrack({ name, states, misses }) {
  return { name, states, misses: misses.map(([start, end]) => ({ start, end })) };
}

/** Take the scene's note speed. One that the user has typed stays until the scene's changes. */
function useNoteSpeed(sceneSpeed) {
  const box = element("speed");
  if (sceneSpeed !== overlays.noteSpeed || !box.value) box.value = sceneSpeed;
  overlays.noteSpeed = sceneSpeed;
}

/** Take the song at an address, or none for null. The same song plays on undisturbed. */
function useAudio(address) {
  if (address === player.audio?.getAttribute("src")) return;
  player.audio?.pause();
  player.audio = address ? new Audio(address) : null;
}

/** Show a build's cost and its warnings. */
function showReport(report) {
  const arcs = report.arcs.toLocaleString();
  const groups = report.groups.toLocaleString();
  const size = `${arcs} arcs · ${groups} groups · base bpm ${report.base_bpm}`;
  element("cost").textContent = `${size} · ${describeLoad(report.load_seconds)}`;

  const items = report.warnings.map((warning) => createElement("li", {}, [warning]));
  element("warnings").replaceChildren(...items);
}

/** Word the editors' estimated load times. Arcade-plus has none for pens, which it cannot play. */
function describeLoad({ arccreate, arcade }) {
  const seconds = (time) => `${time.toLocaleString(undefined, { maximumSignificantDigits: 2 })} s`;
  const inArcCreate = `loads in about ${seconds(arccreate)} in ArcCreate`;
  return arcade === null ? inArcCreate : `${inArcCreate}, ${seconds(arcade)} in Arcade-plus`;
}

/** Read the scene file's controls again, drop the edits of those that are gone, and build. */
async function reload() {
  // If the file is broken, the build says how.
  const controls = await post("controls").catch(() => null);
  if (controls) {
    const ids = new Set(controls.map((control) => control.id));
    for (const id of edits.keys()) {
      if (!ids.has(id)) edits.delete(id);
    }
    showControls(controls, edits, editControl);
  }
  await build();
}

/** Write the edits into the scene file. */
async function save() {
  await post("save");
  edits.clear();
  await reload();
}

/** Drop the edits, and go back to what the scene file says. */
async function revert() {
  edits.clear();
  await reload();
}

/** Write the chart, with the unsaved edits, beside the scene file. */
async function exportChart() {
  const { path, backup } = await post("export");
  const kept = backup ? `. The file that was there is kept as ${backup}` : "";
  showStatus(`Wrote ${path}${kept}`);
}

/** Load the scene, and reload it whenever its files change. This ends only by throwing. */
async function followFiles() {
  let seen = -1; // No version has this number, so the first answer comes at once.
  while (true) {
    const { version } = await post("wait", { seen });
    if (version !== seen) await reload();
    seen = version;
  }
}

element("save").onclick = () => save().catch(showError);
element("revert").onclick = () => revert().catch(showError);
element("export").onclick = () => exportChart().catch(showError);
addEventListener("beforeunload", (event) => {
  // This makes the browser ask before it leaves.
  if (edits.size) event.preventDefault();
});

document.body.classList.add("live");
showStatus("Building…");
try {
  await followFiles();
} catch {
  const message = "The studio has stopped. Start it again, and open the address that it prints.";
  showError(new Error(message));
}
