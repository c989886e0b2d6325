"""What the one-file player sounds: the song, and the beats to click on."""

import base64
import logging
from math import isfinite
from pathlib import Path

from rigcompile import _limits
from rigcompile._chart.beat import find_chart_beat
from rigcompile._chart.grids import BEATS_A_BAR, Grid
from rigcompile._chart.reader import Chart
from rigcompile._errors import RigError, located, printable
from rigcompile._io.audio import length_of, media_type_of
from rigcompile._io.files import read_bytes

_CLICKING_BPM = (20, 500)  # Any other timing is a scroll effect, and the beat before it goes on.


def song_from_file(path: Path) -> dict[str, str]:
    """Read a song for the page: its media type, and its bytes in base64."""
    with located(str(path)):
        return _embed(read_bytes(path))


def song_from_package(chart: Chart) -> dict[str, str] | None:
    """Take the song of a chart that is in a package. One that is no use is left out, and named."""
    if not (chart.folder and chart.project_audio):
        return None
    try:
        return _embed(chart.folder.read(chart.project_audio))
    except RigError as error:
        logging.getLogger("rigcompile").warning(
            f'warning: the song, "{printable(chart.project_audio)}", is left out: {error}'
        )
        return None


def _embed(data: bytes) -> dict[str, str]:
    way_out = "Give --audio a smaller file, such as an Ogg or an MP3."
    _limits.check(len(data), _limits.PAGE_AUDIO_BYTES, "bytes of audio", way_out)
    length_of(data)  # It refuses what is no audio.
    return {"type": media_type_of(data), "base64": base64.b64encode(data).decode()}


def click_grids(chart: Chart) -> list[dict[str, float]]:
    """List the grids of beats to click on: the `Grid`s that sound.js describes."""
    beat = find_chart_beat(chart)
    grids = beat.grids if beat else _grids_of_timings(chart)
    return [{"time": grid.time, "period": grid.period, "bar": grid.bar} for grid in grids]


def _grids_of_timings(chart: Chart) -> tuple[Grid, ...]:
    """Take the timings on trust, in a chart whose notes show no beat."""
    low, high = _CLICKING_BPM
    timings = next((group.timings for group in chart.all_groups if group.timings), [])
    grids = tuple(
        Grid(time, bpm, beats if isfinite(beats) else BEATS_A_BAR)
        for time, bpm, beats in timings
        if low <= bpm <= high
    )
    if not grids:
        raise RigError(
            f"--click: the chart has no timing from {low} to {high} bpm to take the beat from. "
            "Leave --click out."
        )
    return grids
