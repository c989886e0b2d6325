// The player on its own, for a chart that is in the page.
import { Chart } from "./chart.js";
import { Player, element } from "./player.js";

const given = JSON.parse(element("data").textContent);
const player = new Player();
element("speed").value = given.noteSpeed;
element("aspect").selectedIndex = given.aspect < 1.55 ? 1 : 0;
player.show(new Chart(given.chart, given.baseBpm));
if (given.time === null) player.toggle();
else player.seek(given.time);
