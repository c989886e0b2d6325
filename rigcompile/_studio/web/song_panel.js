// @ts-check
// The panel's tab for what all actors share: the chart, the song, the beat and the scheme.
import { field, group } from "./controls.js";
import { button, h } from "./dom.js";
import { pickFiles } from "./dropping.js";
import { edit } from "./editing.js";
import { valueField } from "./fields.js";
import { optionField } from "./figure_panel.js";
import { state } from "./state.js";
import { label, t } from "./words.js";

/** @import {Table} from "./types.js" */

/**
 * Describe the tab.
 *
 * @param {Table} song
 */
export function songPanel(song) {
  const { outline, built } = state;
  /** @param {string} key */
  const spec = (key) => ({ title: label(key), path: ["song", key] });
  const found = { isAuto: Boolean(song.chart), auto: song.chart ? "auto" : undefined };
  const hasChanges = Array.isArray(song.bpm);
  const hint = song.chart
    ? t("The beat is found from the chart's notes, unless you type it.")
    : t("With no chart, the beat is the dance's own. Drop your chart to put her on its beat.");
  return [
    group(t("Files"), [fileField(t("Chart"), song.chart), fileField(t("Audio"), song.audio)]),
    group(t("Beat"), [
      !hasChanges && valueField({ ...spec("bpm"), ...found, fallback: outline?.bpm[0][1] }),
      valueField({
        ...spec("start"),
        ...found,
        fallback: outline?.start,
        help: t("The chart millisecond of beat 0"),
      }),
      h("p.dim", {}, hint),
    ]),
    group(t("Output"), [
      titleField(song.name),
      optionField(["song"], "scheme"),
      h(
        "p.dim",
        {},
        t("Pens are thin, coloured and quick to load, but only ArcCreate plays them."),
      ),
      !song.frames_per_beat &&
        valueField({
          ...spec("fps"),
          isAuto: true,
          fallback: built?.report.actors[state.actor]?.fps,
        }),
      valueField({ ...spec("total_budget"), help: t("The most arcs in all") }),
      optionField(["song"], "shared_stage"),
    ]),
  ];
}

/** @param {string | undefined} name */
function titleField(name) {
  /** @param {{target: HTMLInputElement}} event */
  const onchange = ({ target }) => edit([{ path: ["song", "name"], value: target.value || null }]);
  const placeholder = state.view?.path.match(/([^\\/]*)\.[^.]*$/)?.[1];
  const box = h("input", {
    type: "text",
    name: "song.name",
    value: name ?? "",
    placeholder,
    onchange,
  });
  return field(t("Title"), [box], { title: t("The package's title") });
}

/**
 * @param {string} title
 * @param {string | undefined} file
 */
function fileField(title, file) {
  const name = h("span.wide", { title: file }, file ?? "–");
  return field(title, [name, button(t("Choose…"), () => pickFiles())]);
}
