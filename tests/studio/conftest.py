"""One browser for all the studio's tests, and a fresh studio for each."""

import shutil
import wave
from contextlib import ExitStack

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.studio import CHROMIUM, browser_page
from tests.studio.driver import Driver

expect.set_options(timeout=120_000)

SONG_SECONDS = 8


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("no Chromium or Chrome is on the PATH")
    with browser_page() as page:
        yield page.context.browser


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        errors = []
        context.on("weberror", lambda error: errors.append(error.error))
        yield context.new_page()
        assert errors == []


@pytest.fixture
def downloads(tmp_path, mia):
    """Mia, a chart at 150 bpm from 400 ms, and a song that is loud only in its second half."""
    (folder := tmp_path / "downloads").mkdir()
    shutil.copy(mia, folder)
    taps = "".join(f"({400 * beat},{1 + beat % 4});\n" for beat in range(1, 17))
    (folder / "2.aff").write_text(
        f"AudioOffset:0\n-\ntiming(0,150.00,4.00);\ntiming(400,150.00,4.00);\n{taps}"
    )
    seconds = np.arange(8000 * SONG_SECONDS) / 8000
    samples = 20_000 * np.sin(2000 * seconds) * (seconds > SONG_SECONDS / 2)
    with wave.open(str(folder / "song.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
    return folder


@pytest.fixture
def studio(page, downloads):
    """Opens a scene's text, which may name the downloads, or else any path."""
    with ExitStack() as stack:
        yield Driver(page, downloads / "scene.toml", stack)
