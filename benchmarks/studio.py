"""Time how long a change in the studio takes to reach the screen, in Chromium.

    python benchmarks/studio.py                        the demo scene
    python benchmarks/studio.py MODEL MOTION [CHART]   two minutes of that dance, as pens

The time runs in the page, from the control's event until the animation frame after the new picture
is painted. Changes come 1.5 s apart, so each interrupts the build that the last one started.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from playwright.sync_api import expect, sync_playwright

ASSETS = Path(__file__).parents[1] / "assets"
LONGEST_BUILD_MS = 400_000  # It may have to compile the kernels.
PAUSE_MS = 1500

DANCE = """
[song]
scheme = "pens"
duration = 120000
{chart}
[actor.a]
model = {model}
play = [[0, "dance"], [64, "dance"]]
fade = 1
clip.dance = {{ file = {motion}, bpm = "auto" }}

[[actor.a.ik]]
tip = "leftHand"
target = [3, 14, 3]
weight = 0.5
"""

# Each control's tab and name, and the values to try.
DEMO_CHANGES = [
    ("motion", "actor.mia.machine.moves.fade", [0.6, 0.7, 0.8, 0.9, 1]),
    ("motion", "actor.mia.layer.0.weight", [0.5, 0.6, 0.7, 0.8, 0.9]),
    ("goals", "actor.mia.ik.0.weight", [0.1, 0.2, 0.3, 0.4, 0.5]),
    ("figure", "actor.mia.yaw", [0, -10, -20, 15, 8]),
    ("figure", "actor.mia.budget", [80, 100, 120, 140, 160]),
]
DANCE_CHANGES = [
    ("motion", "actor.a.fade", [0.6, 0.7, 0.8, 0.9, 2]),
    ("motion", "actor.a.clip.dance.speed", [1.05, 1.1, 1.15, 0.95, 1]),
    ("goals", "actor.a.ik.0.weight", [0.1, 0.2, 0.3, 0.4, 0.6]),
    ("figure", "actor.a.yaw", [0, -10, -20, 15, 8]),
    ("figure", "actor.a.size", [0.5, 0.6, 0.7, 0.8, 0.9]),
    ("figure", "actor.a.budget", [150, 200, 300, 350, 250]),
    ("figure", "actor.a.shot", ["waist", "face", "full", "face", "waist"]),
]
TIMED_CHANGE = """([name, value]) => new Promise((resolve) => {
  const input = document.querySelector(`[name="${name}"]:is(select, [type=range])`);
  const screen = document.getElementById("screen");
  const before = screen.dataset.revision;
  const start = performance.now();
  const finish = () => resolve(performance.now() - start);
  const observer = new MutationObserver(() => {
    if (screen.dataset.revision !== before) requestAnimationFrame(finish);
  });
  observer.observe(screen, { attributeFilter: ["data-revision"] });
  input.value = value;
  input.dispatchEvent(new Event("input"));
  input.dispatchEvent(new Event("change"));
})"""


def _find_chromium():
    for name in ("chromium", "chromium-browser", "google-chrome", "chrome"):
        if path := shutil.which(name):
            return path
    return None


CHROMIUM = _find_chromium()


@contextmanager
def running_studio(scene, port=0):
    """Serve a scene or a folder from a process of its own, and yield the studio's address."""
    command = [sys.executable, "-m", "rigcompile", "studio", str(scene), "--no-browser"]
    command += ["--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            greeting = process.stdout.readline()
            yield re.search(r"http://\S+", greeting)[0]
        finally:
            process.terminate()


@contextmanager
def browser_page(locale="en-US"):
    """Start a headless Chromium, and yield an empty page."""
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM) as browser,
    ):
        context = browser.new_context(viewport={"width": 1440, "height": 860}, locale=locale)
        yield context.new_page()


def write_scene(folder, files):
    """Write the scene to be timed, and give its path and its changes."""
    if not files:
        for name in ("demo.toml", "mia.glb"):
            shutil.copy(ASSETS / name, folder)
        return folder / "demo.toml", DEMO_CHANGES
    model, motion, *chart = (json.dumps(str(Path(file).absolute())) for file in files)
    chart_keys = f'chart = {chart[0]}\nbpm = "auto"' if chart else ""
    scene = folder / "dance.toml"
    scene.write_text(DANCE.format(model=model, motion=motion, chart=chart_keys), "utf-8")
    return scene, DANCE_CHANGES


def main(scene, changes):
    """Print a row for each control, and then how long the whole chart takes."""
    with running_studio(scene) as address, browser_page() as page:
        page.goto(address)
        expect(page.locator("#status")).to_have_text("Up to date", timeout=LONGEST_BUILD_MS)
        page.click("#ruler", position={"x": 350, "y": 10})  # Move the playhead into the scene.

        print(f"{'control':34}{'median, ms':>12}{'worst':>8}")
        for tab, name, values in changes:
            page.click(f"#tab-{tab}")
            times = []
            for value in values:
                page.wait_for_timeout(PAUSE_MS)
                times.append(page.evaluate(TIMED_CHANGE, [name, value]))
            print(f"{name:34}{median(times):12.0f}{max(times):8.0f}", flush=True)

        start = time.perf_counter()
        expect(page.locator("#status")).to_have_text("Unsaved changes", timeout=LONGEST_BUILD_MS)
        print(f"The whole chart follows in {time.perf_counter() - start:.1f} s.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(*write_scene(Path(scratch), sys.argv[1:]))
