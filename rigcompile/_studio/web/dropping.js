// @ts-check
// Taking files from the user: dropped anywhere on the page, or picked.
import { playWhenReady } from "./building.js";
import { byId } from "./dom.js";
import { look, settled } from "./editing.js";
import { notify, showError, withControls } from "./notices.js";
import { ask, upload } from "./server.js";
import { state } from "./state.js";
import { whileBusy } from "./waiting.js";
import { t } from "./words.js";

/** @import {Added} from "./types.js" */
/** @typedef {{name: string, file: File}} NamedFile Its name is its path in what was dropped. */
/** @typedef {"model" | "motion" | null} Wanted */

const MAX_BYTES = 2 ** 30; // as in _limits.py; a browser cannot read a refusal in mid-upload

/** @type {Wanted} What the open file picker is for. */
let picking = null;
let adding = Promise.resolve();

/** Let files be dropped on the page, and picked. */
export function acceptFiles() {
  addEventListener("dragover", (event) => {
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  addEventListener("drop", async (event) => {
    event.preventDefault();
    document.body.classList.remove("dropping");
    const found = await Promise.all([...(event.dataTransfer?.items ?? [])].map(filesOfItem));
    add(found.flat(), null);
  });
  for (const id of ["picker", "folder-picker"]) {
    const picker = /** @type {HTMLInputElement} */ (byId(id));
    picker.onchange = () => {
      const files = [...(picker.files ?? [])];
      add(
        files.map((file) => ({ name: file.webkitRelativePath || file.name, file })),
        picking,
      );
      picker.value = "";
    };
  }
}

/**
 * Open the browser's file picker.
 *
 * @param {Wanted} wanted
 * @param {boolean} isFolder
 */
export function pickFiles(wanted = null, isFolder = false) {
  picking = wanted;
  byId(isFolder ? "folder-picker" : "picker").click();
}

/**
 * @param {DataTransferItem} item
 * @returns {Promise<NamedFile[]>}
 */
async function filesOfItem(item) {
  const entry = item.webkitGetAsEntry();
  const file = item.getAsFile();
  if (entry?.isDirectory) return filesUnder(entry);
  return file ? [{ name: file.name, file }] : [];
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<NamedFile[]>}
 */
async function filesUnder(entry) {
  if (entry.isFile) {
    const source = /** @type {FileSystemFileEntry} */ (entry);
    const file = await new Promise((resolve, reject) => source.file(resolve, reject));
    return [{ name: entry.fullPath.slice(1), file }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const files = [];
  while (true) {
    /** @type {FileSystemEntry[]} A hundred at a time. */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return files;
    for (const inner of batch) files.push(...(await filesUnder(inner)));
  }
}

/**
 * Add files to the project, after any that are still being added.
 *
 * @param {NamedFile[]} files
 * @param {Wanted} wanted
 */
function add(files, wanted) {
  if (!files.length) return;
  if (files.reduce((sum, { file }) => sum + file.size, 0) > MAX_BYTES) {
    notify(t("That is over 1 GB. Drop fewer or smaller files."), "error");
    return;
  }
  adding = adding.then(() => whileBusy(t("Reading your files…"), () => send(files, wanted)));
}

/**
 * @param {NamedFile[]} files
 * @param {Wanted} wanted
 */
async function send(files, wanted) {
  for (const { name, file } of files) await upload(name, file).catch(showError);
  await settled();
  const before = Object.keys(state.tree?.actor ?? {});
  /** @type {Added[]} */
  const added = await ask("add", { actor: state.actor, wanted });
  if (!before.length) playWhenReady();
  await look();
  const actors = Object.keys(state.tree?.actor ?? {});
  state.actor = actors.find((name) => !before.includes(name)) ?? state.actor;
  report(added);
}

/** @param {Added[]} added */
function report(added) {
  /** @type {Record<string, string>} */
  const phrases = {
    model: t("{name} is an actor."),
    motion: t("{name} is among the clips."),
    face: t("{name} moves the face, as a layer."),
    camera: t("{name} is the camera."),
    chart: t("{name} is the chart."),
    song: t("{name} is the song."),
    waiting: t("{name} is waiting for a model."),
  };
  const lines = [];
  for (const { name, kind, reason } of added) {
    const short = name.split("/").at(-1) ?? name;
    if (kind === "refused") notify(`${short}: ${withControls(reason)}`, "error");
    else lines.push(phrases[kind].replace("{name}", () => short));
  }
  if (lines.length) notify(lines.join("\n"));
  if (!added.length) notify(t("None of that is a model, a motion, a chart or a song."), "error");
}
