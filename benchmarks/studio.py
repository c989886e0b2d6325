"""Time how long a changed control takes to reach the screen, for the demo scene, in Chromium.

    python benchmarks/studio.py [SCREENSHOT.png]

The time runs in the page, from the control's input event until the animation frame after the new
picture is painted. Each change waits for the whole rebuild that follows it, which is timed too.
"""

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
FIRST_BUILD_MS = 120_000  # It may have to compile the kernels.

# The values to try, by the key path of their control.
CHANGES = {
    "actor.mia.machine.moves.fade": [0.6, 0.7, 0.8, 0.9, 1],
    "actor.mia.yaw.2.1": [0, -10, -20, 15, 8],
    "actor.mia.layer.0.weight.1.1": [0.5, 0.6, 0.7, 0.8, 0.9],
    "actor.mia.ik.0.weight.0.1": [0.1, 0.2, 0.3, 0.4, 0.5],
    "actor.mia.budget": [80, 100, 120, 140, 160],
    "actor.twin.budget": [50, 60, 65, 70, 75],
}
TIMED_CHANGE = """([control, value]) => new Promise((resolve) => {
  const input = document.querySelector(`input[aria-label="${control}"]`);
  const screen = document.getElementById("screen");
  const start = performance.now();
  const finish = () => resolve(performance.now() - start);
  const observer = new MutationObserver(() => requestAnimationFrame(finish));
  observer.observe(screen, { attributeFilter: ["data-change"] });
  input.value = value;
  input.dispatchEvent(new Event("input"));
})"""


def _find_chromium():
    for name in ("chromium", "chromium-browser", "google-chrome", "chrome"):
        if path := shutil.which(name):
            return path
    return None


CHROMIUM = _find_chromium()


@contextmanager
def running_studio(scene):
    """Serve a scene from a process of its own, and yield the studio's address."""
    command = [sys.executable, "-m", "rigcompile", "studio", str(scene), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            greeting = process.stdout.readline()
            yield re.search(r"http://\S+", greeting)[0]
        finally:
            process.terminate()


@contextmanager
def browser_page():
    """Start a headless Chromium, and yield an empty page."""
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM) as browser,
    ):
        yield browser.new_page(viewport={"width": 1440, "height": 860})


def time_change(page, control, value):
    """Set a control, and measure the milliseconds until the draft, and until the whole chart."""
    start = time.perf_counter()
    draft_ms = page.evaluate(TIMED_CHANGE, [control, value])
    page.locator("#status", has_text="Unsaved changes").wait_for()
    chart_ms = 1000 * (time.perf_counter() - start)
    return draft_ms, chart_ms


def main(folder, screenshot):
    """Print a row for each control, working on a copy of the demo in a scratch folder."""
    for name in ("demo.toml", "mia.glb"):
        shutil.copy(ASSETS / name, folder)
    with running_studio(folder / "demo.toml") as address, browser_page() as page:
        page.goto(address)
        expect(page.locator("#status")).to_have_text("Up to date", timeout=FIRST_BUILD_MS)
        page.click("#timeline", position={"x": 525, "y": 10})  # Move the playhead into the scene.
        if screenshot:
            page.screenshot(path=screenshot)

        print(f"{'control':34}{'to the screen, ms':>20}{'worst':>8}{'whole chart, ms':>18}")
        for control, values in CHANGES.items():
            times = [time_change(page, control, value) for value in values]
            drafts, charts = zip(*times, strict=True)
            print(f"{control:34}{median(drafts):20.0f}{max(drafts):8.0f}{median(charts):18.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), screenshot=sys.argv[1] if len(sys.argv) > 1 else None)
