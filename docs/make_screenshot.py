"""Make docs/images/studio.png: the demo scene as pens, over a made-up chart and song.

python dev.py run -m docs.make_screenshot
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from playwright.sync_api import expect

from benchmarks.studio import ASSETS, LONGEST_BUILD_MS, browser_page, running_studio

BEATS = 28
BEAT_SECONDS = 0.5
RATE = 8000


def write_project(folder):
    """Write the scene, with a tap and a drum on each beat, and give its path."""
    shutil.copy(ASSETS / "mia.glb", folder)
    taps = "".join(f"({500 * beat},{1 + 3 * (beat % 2)});\n" for beat in range(1, BEATS))
    (folder / "2.aff").write_text(f"AudioOffset:0\n-\ntiming(0,120.00,4.00);\n{taps}")
    seconds = np.arange(BEATS * BEAT_SECONDS * RATE) / RATE
    drum = np.sin(500 * seconds) * np.exp(-6 * (seconds % BEAT_SECONDS))
    soundfile.write(folder / "song.wav", drum, RATE)

    lines = (ASSETS / "demo.toml").read_text("utf-8").splitlines()
    kept = [line for line in lines if not line.startswith(("total_budget", "budget", "detail"))]
    song = '[song]\nscheme = "pens"\nchart = "2.aff"\naudio = "song.wav"'
    scene = folder / "demo.toml"
    scene.write_text("\n".join(kept).replace("[song]", song), "utf-8")
    return scene


def main(folder):
    """Open the project, move the playhead into the dance, and take the picture."""
    with running_studio(write_project(folder)) as address, browser_page() as page:
        page.goto(address)
        expect(page.locator("#status")).to_have_text("Up to date", timeout=LONGEST_BUILD_MS)
        page.click("#ruler", position={"x": 465, "y": 10})
        page.wait_for_timeout(3000)  # for the thumbnails
        page.screenshot(path=Path(__file__).with_name("images") / "studio.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
