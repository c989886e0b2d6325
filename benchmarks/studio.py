"""How long a changed control takes to reach the screen, for the demo scene, in Chromium.

    python benchmarks/studio.py [SCREENSHOT.png]

The time runs in the page, from the control's input event until the animation frame after the new picture is
painted. Each change waits for the whole rebuild that follows it, which is timed too.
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
CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome", "chrome"))),
    None,
)
CHANGES = {
    "actor.mia.machine.moves.fade": [0.6, 0.7, 0.8, 0.9, 1],
    "actor.mia.yaw.2.1": [0, -10, -20, 15, 8],
    "actor.mia.layer.0.weight.1.1": [0.5, 0.6, 0.7, 0.8, 0.9],
    "actor.mia.ik.0.weight.0.1": [0.1, 0.2, 0.3, 0.4, 0.5],
    "actor.mia.budget": [80, 100, 120, 140, 160],
    "actor.twin.budget": [200, 220, 240, 260, 280],
}
TIMED_CHANGE = """([id, value]) => new Promise((done) => {
  const [input, start] = [document.querySelector(`input[aria-label="${id}"]`), performance.now()];
  const observer = new MutationObserver(() => requestAnimationFrame(() => done(performance.now() - start)));
  observer.observe(document.getElementById("screen"), { attributeFilter: ["data-change"] });
  input.value = value;
  input.dispatchEvent(new Event("input"));
})"""


@contextmanager
def running_studio(scene):
    """Yields its address."""
    command = [sys.executable, "-m", "rigcompile", "studio", str(scene), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


@contextmanager
def browser_page():
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM) as browser,
    ):
        yield browser.new_page(viewport={"width": 1440, "height": 860})


def main(folder):
    for name in ("demo.toml", "mia.glb"):
        shutil.copy(ASSETS / name, folder)
    with running_studio(folder / "demo.toml") as address, browser_page() as page:
        page.goto(address)
        expect(page.locator("#status")).to_have_text("Up to date", timeout=120_000)
        page.click("#timeline", position={"x": 525, "y": 10})
        if len(sys.argv) > 1:
            page.screenshot(path=sys.argv[1])
        print(f"{'control':34}{'to the screen, ms':>20}{'worst':>8}{'whole chart, ms':>18}")
        for name, values in CHANGES.items():
            drafts, wholes = [], []
            for value in values:
                start = time.perf_counter()
                drafts.append(page.evaluate(TIMED_CHANGE, [name, value]))
                page.locator("#status", has_text="Unsaved changes").wait_for()
                wholes.append(1000 * (time.perf_counter() - start))
            print(f"{name:34}{median(drafts):20.0f}{max(drafts):8.0f}{median(wholes):18.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
