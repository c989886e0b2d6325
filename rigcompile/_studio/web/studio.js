// The studio: unsaved edits live here, and go to the server with every request.
import { Chart } from "./chart.js";
import { showControls } from "./controls.js";
import { Overlays } from "./overlays.js";
import { Player, element } from "./player.js";

const SETTLE = 350; // ms of quiet before the whole chart is rebuilt
const { token } = JSON.parse(element("data").textContent);
const edits = new Map(); // id -> { value, was }
const player = new Player();
const overlays = new Overlays(player, (time, mesh) => post("overlay", { time, mesh }));
let [changes, drafting, timer] = [0, false, 0];

async function post(action, more = {}) {
  const body = JSON.stringify({ edits: Object.fromEntries(edits), ...more });
  const response = await fetch(`/api/${action}`, { method: "POST", body, headers: { "X-Token": token } });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function report(status, error = null) {
  element("status").textContent = status;
  Object.assign(element("error"), { textContent: error?.message ?? "", hidden: !error });
  element("save").disabled = element("revert").disabled = !edits.size;
}

function change(control, value) {
  if (value === null) edits.delete(control.id);
  else edits.set(control.id, { value, was: edits.has(control.id) ? edits.get(control.id).was : control.value });
  changes += 1;
  clearTimeout(timer);
  draft();
}

/** The frame under the playhead comes first. Changes that arrive meanwhile are drawn next, all at once. */
async function draft() {
  if (drafting) return;
  const started = changes;
  drafting = true;
  try {
    const { chart, baseBpm } = await post("draft", { time: Math.floor(player.time) });
    player.draft = new Chart(chart, baseBpm);
    overlays.forget();
    player.draw();
    report("Building…");
  } catch (error) {
    report("", error);
  }
  drafting = false;
  element("screen").dataset.change = started;
  if (changes !== started) draft();
  else timer = setTimeout(build, SETTLE);
}

async function build() {
  const started = ++changes;
  try {
    const built = await post("build");
    if (changes !== started) return;
    showBuild(built);
    report(edits.size ? "Unsaved changes" : "Up to date");
  } catch (error) {
    if (changes === started) report("", error);
  }
}

function showBuild({ chart, report: facts, beats, tracks, audio }) {
  Object.assign(player.timeline, { beats, tracks });
  if (overlays.noteSpeed !== facts.note_speed || !element("speed").value) element("speed").value = facts.note_speed;
  overlays.noteSpeed = facts.note_speed;
  overlays.forget();
  if (audio !== player.audio?.getAttribute("src")) {
    player.audio?.pause();
    player.audio = audio ? new Audio(audio) : null;
  }
  player.show(new Chart(chart, facts.base_bpm));
  element("cost").textContent = `${facts.arcs.toLocaleString()} arcs · ${facts.groups.toLocaleString()} groups · base bpm ${facts.base_bpm}`;
  element("warnings").replaceChildren(...facts.warnings.map((text) => Object.assign(document.createElement("li"), { textContent: text })));
}

async function reload() {
  const controls = await post("controls").catch(() => null); // If the file is broken, the build says how.
  if (controls) {
    for (const id of edits.keys()) if (!controls.some((control) => control.id === id)) edits.delete(id);
    showControls(controls, edits, change);
  }
  await build();
}

function onClick(id, action) {
  element(id).onclick = () => action().catch((error) => report("", error));
}

onClick("save", async () => {
  await post("save");
  edits.clear();
  await reload();
});
onClick("revert", async () => {
  edits.clear();
  await reload();
});
onClick("export", async () => report(`Wrote ${(await post("export")).path}`));
addEventListener("beforeunload", (event) => edits.size && event.preventDefault());

document.body.classList.add("live");
report("Building…");
try {
  for (let seen = -1; ; ) {
    const { version } = await post("wait", { seen });
    if (version !== seen) await reload();
    seen = version;
  }
} catch {
  report("", new Error("The studio has stopped. Start it again, and open the address that it prints."));
}
