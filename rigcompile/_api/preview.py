"""Previewing a chart."""

import logging
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from rigcompile import _limits
from rigcompile._api.check import check_player_settings
from rigcompile._chart.cameras import CameraTrack
from rigcompile._chart.channels import PlayerContext
from rigcompile._chart.packages import find_trace_colour, open_chart, split_package_path
from rigcompile._chart.pen_loading import ChartPens, load_pens
from rigcompile._chart.pen_playback import PenPlayback
from rigcompile._chart.playback import Playback
from rigcompile._chart.reader import Chart
from rigcompile._errors import RigError, in_range
from rigcompile._io.saving import check_output, save
from rigcompile._io.seals import sealed_file
from rigcompile._limits import DEFAULT_TRACE_COLOUR
from rigcompile._preview.page import standalone_page
from rigcompile._preview.pictures import View
from rigcompile._preview.skin import HEX_COLOUR, find_track
from rigcompile._preview.sound import click_grids, song_from_file, song_from_package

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
    track: str = "light",
    trace_color: str | None = None,
    audio: str | PathLike[str] | None = None,
    mute: bool = False,
    click: bool = False,
) -> Path:
    """Draw what a player shows, from the written files alone. Times are chart milliseconds.

    Args:
        chart: The .aff file, with any .sc.json beside it, or an .arcpkg package.
        output: A .png contact sheet, a .gif, or an .html player in one file.
        time: Draw only this instant.
        start: Where a sheet or a GIF begins. By default, with the first frame.
        duration: How long it lasts. By default to the end, or 20 s for a GIF.
        aspect: The screen's shape.
        note_speed: The player's setting.
        base_bpm: The project's. By default, from the package or the chart.
        width: Of the whole picture, in pixels.
        crop: Show only the part of the screen with ink, as a sheet does by default.
        track: "light" or "dark".
        trace_color: The project's #RRGGBBAA, which tints pens. By default, from the project file.
        audio: The song for an .html player to hold. By default, a package's own.
        mute: Leave a package's song out.
        click: Make an .html player click on each of the chart's beats.
    """
    path = check_output(output, ".png", ".gif", ".html")
    in_range("--time", time, -_MAX_TIME, _MAX_TIME)
    in_range("--start", start, -_MAX_TIME, _MAX_TIME)
    in_range("--duration", duration, 1, _MAX_TIME)
    check_player_settings(note_speed, base_bpm)
    in_range("--width", width, 64, 7680)
    track_colours = find_track(track)
    _check_sound(path, has_audio=bool(audio), mute=mute, click=click)
    parsed = open_chart(Path(chart))
    pens = load_pens(parsed)
    _report_pens(pens, chart)
    trace_colour = _choose_trace_colour(trace_color, parsed, pens)
    _warn_of_unread(parsed, has_base_bpm=base_bpm is not None)
    base_bpm = base_bpm or parsed.base_bpm
    ratio = _aspect_ratio(aspect)
    inputs = [split_package_path(Path(chart))[0], *parsed.included_paths, *pens.paths]

    if path.suffix.lower() == ".html":
        settings: dict[str, object] = {
            "time": time,
            "noteSpeed": note_speed,
            "baseBpm": base_bpm,
            "aspect": ratio,
            "track": track,
            "traceColour": trace_colour,
            "scenecontrol": pens.text,
        }
        if audio:
            settings["song"] = song_from_file(Path(audio))
            inputs.append(Path(audio))
        elif not mute:
            settings["song"] = song_from_package(parsed)
        if click:
            settings["grids"] = click_grids(parsed)
        page = standalone_page(Path(chart).name, parsed.flat_text, settings).encode()
        save([sealed_file(path, lambda file: file.write(page))], inputs=inputs)
        return path

    kind = _picture_kind(path, time)
    view = View(
        playback=Playback(parsed, base_bpm, note_speed),
        pens=PenPlayback(pens.pens, PlayerContext(note_speed, ratio)),
        cameras=CameraTrack(parsed),
        track=track_colours,
        trace_colour=trace_colour,
        aspect=ratio,
        width=int(width or _DEFAULT_WIDTHS[kind]),
        crop=kind == "sheet" if crop is None else crop,
    )
    span = view.span()
    if any(group.mark for group in parsed.all_groups) and not pens.faults:
        _warn_if_outside(span, time=time, start=start)
    start, end = _stretch(span, kind, start=start, duration=duration)

    def write(file: BinaryIO) -> None:
        if kind == "animation":
            view.animation(file, start, end)
        else:
            picture = view.sheet(start, end) if time is None else view.instant(time)
            picture.save(file, path.suffix[1:])

    save([sealed_file(path, write)], inputs=inputs)
    return path


def _check_sound(output: Path, *, has_audio: bool, mute: bool, click: bool) -> None:
    if (has_audio or click) and output.suffix.lower() != ".html":
        flag = "--audio" if has_audio else "--click"
        raise RigError(f"{flag}: a picture has no sound. Write an .html player instead.")
    if has_audio and mute:
        raise RigError("--mute leaves the song out, and --audio puts one in. Give only one.")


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


def _report_pens(pens: ChartPens, chart: str | PathLike[str]) -> None:
    """Refuse pens that cannot be played, and warn of any that will not look as they should."""
    if pens.is_broken:
        raise RigError(f"{chart}: {pens.faults[0].message}.")
    faults = [f"{fault.message}." for fault in pens.faults]
    for message in (*faults, *pens.warnings):
        logging.getLogger("rigcompile").warning(f"warning: {message}")


def _choose_trace_colour(given: str | None, chart: Chart, pens: ChartPens) -> str:
    """Take the colour that was given, or else the project's, or else ArcCreate's own."""
    if given is not None:
        if not HEX_COLOUR.fullmatch(given):
            raise RigError(f"--trace-color: {given!r} is no colour. Give #RRGGBB or #RRGGBBAA.")
        return given
    colour = find_trace_colour(chart) if pens.pens else ""
    if colour and not HEX_COLOUR.fullmatch(colour):
        raise RigError(
            f"the project's trace colour, {colour!r}, is unreadable. Give --trace-color."
        )
    return colour or DEFAULT_TRACE_COLOUR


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
