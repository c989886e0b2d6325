// The player on its own, for a chart that is in the page.
import { Chart } from "./chart.js";
import { element, Player } from "./player.js";
import { embeddedAudio, Metronome } from "./sound.js";
import { Timeline } from "./timeline.js";

/**
 * @typedef {object} Settings What page.py puts into the page.
 * @property {string} chart The chart's text.
 * @property {string} scenecontrol The text of its .sc.json, for pens.
 * @property {string} traceColour The project's #RRGGBBAA.
 * @property {string} track "light" or "dark".
 * @property {number} baseBpm
 * @property {number} noteSpeed
 * @property {number} aspect The screen's width over its height.
 * @property {number | null} time The chart millisecond to pause at, or null for the start.
 * @property {{type: string, base64: string} | null} [song]
 * @property {Grid[]} [grids] The beats to click on.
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

  const chart = new Chart(settings.chart, settings.baseBpm, settings);
  const timeline = new Timeline(element("timeline"), (time) => player.seek(time));
  player.overlay = (_, count) => {
    timeline.draw(chart.frames, player.extent, player.time);
    element("clock").textContent = `${Math.floor(player.time)} ms · ${count} on screen`;
  };
  player.time = chart.span.start;
  player.show(chart);
  if (settings.song) addSong(player, settings.song);
  if (settings.grids) addClicks(player, settings.grids);

  // Browsers allow sound only once the user has acted, so a page with any waits for Play.
  if (settings.time !== null) player.seek(settings.time);
  else if (!settings.song && !settings.grids) player.togglePlaying();
}

/** Give the player its song. If the browser cannot play that, say so and go on without it. */
function addSong(player, song) {
  player.audio = embeddedAudio(song);
  player.audio.onerror = () => {
    player.audio = null;
    element("status").textContent =
      `This browser cannot play the song (${song.type}). ` +
      "Try another browser, or give --audio an MP3 or a WAV.";
  };
}

/** Make the player click on the beats of some Grids while the box is ticked. */
function addClicks(player, grids) {
  const metronome = new Metronome(grids);
  player.metronome = metronome;
  element("clicking").hidden = false;
  element("click").onchange = () => {
    metronome.cancel();
    player.metronome = element("click").checked ? metronome : null;
  };
}

startPlayer(JSON.parse(element("data").textContent));
