"""Previewing a chart."""

import logging
from math import isfinite
from os import PathLike
from pathlib import Path

from rigcompile._chart.cameras import CameraTrack
from rigcompile._chart.playback import Playback
from rigcompile._chart.reader import read_chart
from rigcompile._errors import RigError, in_range
from rigcompile._io.saving import check_output, replacing
from rigcompile._preview.page import standalone_page
from rigcompile._preview.pictures import View

_LONGEST_GIF = 20_000  # ms, unless a duration is given


def preview(
    chart: str | PathLike[str],
    output: str | PathLike[str],
    *,
    time: float | None = None,
    start: float | None = None,
    duration: float | None = None,
    aspect: str | float = "16:9",
    note_speed: float = 4.5,
    base_bpm: float | None = None,
    width: int | None = None,
    crop: bool | None = None,
) -> Path:
    """Draw what a player shows: a .gif, or a .png of the instant `time`, or else a .png contact sheet.

    An .html is a player in one file.
    Times are chart milliseconds. `crop` shows only the part of the screen with ink, as a sheet does by default.
    """
    path = check_output(output, ".png", ".gif", ".html")
    in_range("--time", time, -1e9, 1e9)
    in_range("--start", start, -1e9, 1e9)
    in_range("--duration", duration, 1, 1e9)
    in_range("--note-speed", note_speed, 1, 10)
    in_range("--base-bpm", base_bpm, 1, 10_000)
    in_range("--width", width, 64, 7680)
    parsed = read_chart(Path(chart))
    if path.suffix.lower() == ".html":
        settings = {
            "time": time,
            "noteSpeed": note_speed,
            "baseBpm": base_bpm or parsed.base_bpm,
            "aspect": _ratio(aspect),
        }
        with replacing(path) as file:
            file.write(standalone_page(Path(chart).name, parsed.text, settings).encode())
        return path
    playback = Playback(parsed, base_bpm or parsed.base_bpm, note_speed)
    animated = path.suffix.lower() == ".gif" and time is None
    sheet = time is None and not animated
    width = int(width or (640 if animated else 1600 if sheet else 1280))
    view = View(
        playback, CameraTrack(parsed), _ratio(aspect), width, sheet if crop is None else crop
    )

    earliest, last = playback.span()
    asked = start if time is None else time
    if (
        asked is not None
        and (asked >= last or (time is not None and time < earliest))
        and any(g.mark for g in parsed.groups)
    ):
        logging.getLogger("rigcompile").warning(
            f"warning: the animation runs only from {earliest:,.0f} to {last:,.0f} ms."
        )
    first = earliest if start is None else start
    last = first + duration if duration else min(last, first + _LONGEST_GIF) if animated else last
    with replacing(path) as file:
        if animated:
            view.animation(file, first, last)
        else:
            picture = view.sheet(first, last) if time is None else view.instant(time)
            picture.save(file, path.suffix[1:])
    return path


def _ratio(aspect: str | float) -> float:
    try:
        width, _, height = str(aspect).partition(":")
        ratio = float(width) / float(height or 1)
    except (ValueError, ZeroDivisionError):
        ratio = 0
    if not (isfinite(ratio) and 1 <= ratio <= 3):
        raise RigError(f'--aspect: "{aspect}" is no screen shape. Give one such as 16:9 or 4:3.')
    return ratio
