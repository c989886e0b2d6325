// The player on its own, for a chart that is in the page.
import { Chart } from "./chart.js";
import { Player, element } from "./player.js";

/**
 * @typedef {object} Settings What page.py puts into the page.
 * @property {string} chart The chart's text.
 * @property {string} scenecontrol The text of its .sc.json, for pens.
 * @property {string} traceColour The project's #RRGGBBAA.
 * @property {string} track "light" or "dark".
 * @property {number} baseBpm
 * @property {number} noteSpeed
 * @property {number} aspect The screen's width over its height.
 * @property {number | null} time The chart millisecond to pause at, or null to play at once.
 */

const MIN_PHONE_ASPECT = 1.55; // halfway between 4:3 and 16:9

/** Start the player with its Settings. */
function startPlayer(settings) {
  const player = new Player();
  const [phone, tablet] = element("aspect").options;
  const nearestScreen = settings.aspect < MIN_PHONE_ASPECT ? tablet : phone;
  nearestScreen.selected = true;
  element("speed").value = settings.noteSpeed;
  element("track").value = settings.track;

  player.show(new Chart(settings.chart, settings.baseBpm, settings));
  if (settings.time === null) player.togglePlaying();
  else player.seek(settings.time);
}

startPlayer(JSON.parse(element("data").textContent));
