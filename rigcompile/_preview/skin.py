"""The colours of a preview that do not come from the chart. Their counterparts are in render.js."""

import re
from typing import NamedTuple, TypeAlias

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._errors import RigError, unknown
from rigcompile._stage.space import TRACE_TEXTURE

Rgb: TypeAlias = tuple[int, int, int]

HEX_COLOUR = re.compile(r"#(?:[0-9A-Fa-f]{2}){3,4}")


class TrackColours(NamedTuple):
    """The sky and the track, which are only in the spirit of ArcCreate's two sides."""

    sky: Rgb
    floor: Rgb
    lane_line: Rgb
    judgement_line: Rgb
    caption: Rgb  # of a sheet's cells


TRACKS = {
    "light": TrackColours(
        sky=(238, 240, 248),
        floor=(255, 255, 255),
        lane_line=(220, 220, 232),
        judgement_line=(201, 180, 220),
        caption=(85, 80, 106),
    ),
    "dark": TrackColours(
        sky=(20, 18, 30),
        floor=(38, 34, 52),
        lane_line=(66, 60, 86),
        judgement_line=(122, 96, 156),
        caption=(190, 184, 210),
    ),
}


def find_track(name: str) -> TrackColours:
    """Look up the side that `--track` names."""
    if name not in TRACKS:
        raise RigError(f"--track: {unknown('track', name, TRACKS)}")
    return TRACKS[name]


def pen_colours(tints: Floats, trace_colour: str) -> Floats:
    """Find (P, 4) RGBA from 0 to 1: the texture, times the project's colour, times each group's."""
    digits = trace_colour.removeprefix("#").ljust(len("RRGGBBAA"), "F")
    trace_rgba = np.array(list(bytes.fromhex(digits))) / 255
    return np.asarray(np.append(TRACE_TEXTURE, 1) * trace_rgba * tints).clip(0, 1)
