"""Previewing a chart."""

import logging
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from rigcompile import _limits
from rigcompile._api.check import check_player_settings
from rigcompile._chart.cameras import CameraTrack
from rigcompile._chart.packages import open_chart, split_package_path
from rigcompile._chart.playback import Playback
from rigcompile._chart.reader import Chart
from rigcompile._errors import RigError, in_range
from rigcompile._io.saving import check_output, save
from rigcompile._io.seals import sealed_file
from rigcompile._preview.page import standalone_page
from rigcompile._preview.pictures import View

_DEFAULT_GIF_LENGTH = 20_000  # ms
_DEFAULT_WIDTHS = {"instant": 1280, "animation": 640, "sheet": 1600}  # pixels
_MAX_TIME = 1e9  # ms


def preview(
    chart: str | PathLike[str],
    output: str | PathLike[str],
    *,
    time: float | None = None,
    start: float | None = None,
    duration: float | None = None,
    aspect: str | float = "16:9",
    note_speed: float = _limits.DEFAULT_NOTE_SPEED,
    base_bpm: float | None = None,
    width: int | None = None,
    crop: bool | None = None,
) -> Path:
    """Draw what a player shows, from the chart alone. Times are chart milliseconds.

    Args:
        chart: The .aff file, or an .arcpkg package.
        output: A .png contact sheet, a .gif, or an .html player in one file.
        time: Draw only this instant.
        start: Where a sheet or a GIF begins. By default, with the first frame.
        duration: How long it lasts. By default to the end, or 20 s for a GIF.
        aspect: The screen's shape.
        note_speed: The player's setting.
        base_bpm: The project's. By default, from the package or the chart.
        width: Of the whole picture, in pixels.
        crop: Show only the part of the screen with ink, as a sheet does by default.
    """
    path = check_output(output, ".png", ".gif", ".html")
    in_range("--time", time, -_MAX_TIME, _MAX_TIME)
    in_range("--start", start, -_MAX_TIME, _MAX_TIME)
    in_range("--duration", duration, 1, _MAX_TIME)
    check_player_settings(note_speed, base_bpm)
    in_range("--width", width, 64, 7680)
    parsed = open_chart(Path(chart))
    _warn_of_unread(parsed, has_base_bpm=base_bpm is not None)
    base_bpm = base_bpm or parsed.base_bpm
    ratio = _aspect_ratio(aspect)
    inputs = [split_package_path(Path(chart))[0], *parsed.included_paths]

    if path.suffix.lower() == ".html":
        settings = {"time": time, "noteSpeed": note_speed, "baseBpm": base_bpm, "aspect": ratio}
        page = standalone_page(Path(chart).name, parsed.flat_text, settings).encode()
        save([sealed_file(path, lambda file: file.write(page))], inputs=inputs)
        return path

    kind = _picture_kind(path, time)
    playback = Playback(parsed, base_bpm, note_speed)
    if any(group.mark for group in parsed.all_groups):
        _warn_if_outside(playback.span(), time=time, start=start)
    view = View(
        playback=playback,
        cameras=CameraTrack(parsed),
        aspect=ratio,
        width=int(width or _DEFAULT_WIDTHS[kind]),
        crop=kind == "sheet" if crop is None else crop,
    )
    start, end = _stretch(playback.span(), kind, start=start, duration=duration)

    def write(file: BinaryIO) -> None:
        if kind == "animation":
            view.animation(file, start, end)
        else:
            picture = view.sheet(start, end) if time is None else view.instant(time)
            picture.save(file, path.suffix[1:])

    save([sealed_file(path, write)], inputs=inputs)
    return path


def _warn_of_unread(chart: Chart, *, has_base_bpm: bool) -> None:
    """Warn of what the picture lacks because it could not be read."""
    log = logging.getLogger("rigcompile")
    if chart.includes.broken:
        file, line, message = chart.includes.broken[0]
        place = f"line {line} of {file!r}" if file else f"line {line}"
        log.warning(f"warning: {place} is left out: {message}")
    if chart.first_timing and chart.stated_base_bpm is None and not has_base_bpm:
        log.warning(
            f"warning: the first timing, at line {chart.first_timing.line}, cannot be read, "
            f"so the base bpm is taken to be {chart.base_bpm:g}. Mend it, or give --base-bpm."
        )


def _picture_kind(path: Path, time: float | None) -> str:
    if time is not None:
        return "instant"
    return "animation" if path.suffix.lower() == ".gif" else "sheet"


def _stretch(
    span: tuple[float, float], kind: str, *, start: float | None, duration: float | None
) -> tuple[float, float]:
    """Choose the milliseconds to show, where the chart has something to see within `span`."""
    first, last = span
    if start is None:
        start = first
    if duration:
        return start, start + duration
    if kind == "animation":
        return start, min(last, start + _DEFAULT_GIF_LENGTH)
    return start, last


def _warn_if_outside(span: tuple[float, float], *, time: float | None, start: float | None) -> None:
    first, last = span
    misses_instant = time is not None and not first <= time < last
    starts_too_late = time is None and start is not None and start >= last
    if misses_instant or starts_too_late:
        logging.getLogger("rigcompile").warning(
            f"warning: the animation runs only from {first:,.0f} to {last:,.0f} ms."
        )


def _aspect_ratio(aspect: str | float) -> float:
    width, _, height = str(aspect).partition(":")
    try:
        ratio = float(width) / float(height or 1)
    except (ValueError, ZeroDivisionError):
        ratio = 0
    if not 1 <= ratio <= 3:
        raise RigError(f'--aspect: "{aspect}" is no screen shape. Give one such as 16:9 or 4:3.')
    return ratio
