"""Models made of arc lines, and the input script of lhs7d3's 2021 program, which moves one.

A script is a centre time, arc lines, `#`, five settings and a list of steps. docs/charts.md gives the layout.
"""

import re
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats
from rigcompile._chart.notes import read_notes
from rigcompile._chart.reader import Group, Statement
from rigcompile._errors import RigError
from rigcompile._formats.rigid import rigid_model
from rigcompile._maths import quaternions
from rigcompile._rig.clip import Clip, Track
from rigcompile._rig.model import Model
from rigcompile._stage.space import CHART_ORIGIN, CHART_UNIT, depth_rate

SCRIPT = re.compile(r"\s*-?[\d.]+\s+(arc\s*\(|#)")
ARCS = re.compile(r"\barc\s*\(([^()]*)\)")

_MIDDLE = CHART_ORIGIN + CHART_UNIT / 2  # A script's model turns about chart (0.5, 0.5).
_MS_A_UNIT = 34  # milliseconds of depth that the program takes for one chart y unit
_STAND_OFF = 7500  # bpm times milliseconds from the judgement line to the model's centre
_DEPTH_A_MS = depth_rate(4.5) / 1000
_SETTINGS = "the start in ms, the fps, the base bpm, the top bpm and the scheme (1 or 2)"


def _points(text: str) -> Floats:
    """(2A, 3): the time and the stage x and y of both ends of every arc."""
    pieces = []
    for found in ARCS.finditer(text):
        arcs = read_notes(Group(statements=[Statement("arc", found[1].split(","), None, 0)])).arcs
        if not len(arcs):
            line = text.count("\n", 0, found.start()) + 1
            raise RigError(f"line {line}: cannot read {found[0][:100]}. Check its numbers.")
        pieces.append(arcs)
    if not pieces:
        raise RigError("it has no arc(...) lines, so there is no model. Add some before the #.")
    return np.concatenate(pieces).reshape(-1, 3)


def arc_model(name: str, text: str) -> Model:
    """Arc lines in stage space, at note speed 4.5 and with their middle at depth 0."""
    times, x, y = _points(text).T
    depths = (times - (times.min() + times.max()) / 2) * _DEPTH_A_MS
    return rigid_model(
        name, np.stack([x, y, -depths], 1), lines=np.arange(len(times)).reshape(-1, 2)
    )


@dataclass(frozen=True)
class Script:
    model: Model
    song: dict[str, Any]


def read_script(name: str, text: str) -> Script:
    head, mark, tail = text.partition("#")
    words = re.findall(r"[^\s,]+", tail)
    try:
        centre, numbers = float(head.split()[0]), np.array(words, float)
    except ValueError:
        strays = [
            word
            for word in (head.split()[0], *words)
            if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)", word)
        ]
        raise RigError(
            f'"{strays[0][:40]}" is not a number. After the # come {_SETTINGS}, then the steps.'
        ) from None
    if (
        not mark
        or len(numbers) < 5
        or not (np.abs(numbers) < 1e9).all()
        or numbers[4] not in (1, 2)
        or numbers[2] < 1
    ):
        raise RigError(f"after the arcs there must be a #, then {_SETTINGS}.")
    start, fps, bpm, _, scheme = numbers[:5].tolist()

    # The model lives in the program's units, chart y units, where it turns rigidly. Its root takes it to the stage.
    times, x, y = _points(head).T
    positions = np.stack(
        [*((np.stack([x, y], 1) - _MIDDLE) / CHART_UNIT[1]).T, (centre - times) / _MS_A_UNIT], 1
    )
    model = rigid_model(name, positions, lines=np.arange(len(times)).reshape(-1, 2))
    model.skeleton.rest.scale[0, 0] = CHART_UNIT[1], CHART_UNIT[1], _MS_A_UNIT * _DEPTH_A_MS
    model.skeleton.rest.translation[0, 0] = *_MIDDLE, -_STAND_OFF / bpm * _DEPTH_A_MS
    tracks = _steps(numbers[5:].tolist())
    clip = Clip("script", 0, float(tracks[0].times[-1]), lambda: tracks)
    song = {
        "start": start,
        "fps": fps,
        "bpm": bpm,
        "scheme": ("parked", "near")[scheme == 2],
        "duration": round(1000 * clip.end, 6),
    }
    return Script(replace(model, clips=(clip,)), song)


def _steps(numbers: list[float]) -> list[Track]:
    """`1,dx,dy,dz,rx,ry,rz,ms` moves and turns at a constant rate, `2,ms` holds, and `0` ends."""
    times, places, turns = [np.zeros(1)], [np.zeros((1, 3))], [quaternions.IDENTITY[None]]
    at = 0
    while at < len(numbers) and numbers[at]:
        size = {1.0: 7, 2.0: 1}.get(numbers[at], 0)
        step = numbers[at + 1 : at + 1 + size]
        if not size or len(step) < size or step[-1] <= 0:
            raise RigError(
                f"step {len(times)} must be 1,dx,dy,dz,rx,ry,rz,ms or 2,ms with a time above 0. A 0 ends the list."
            )
        move, turn = np.reshape(step[:-1] or [0] * 6, (2, 3))
        # The program's many small turns about fixed axes add up to one steady turn, against the right hand.
        keys = max(ceil(np.linalg.norm(turn) / 90), 1)
        _limits.check(
            keys + sum(map(len, times[-1:])),
            _limits.FRAMES,
            "quarter turns in a step",
            "Turn less.",
        )
        shares = np.linspace(0, 1, keys + 1)[1:, None]
        times.append(times[-1][-1] + shares[:, 0] * step[-1] / 1000)
        places.append(places[-1][-1] + shares * move)
        turns.append(
            quaternions.multiply(quaternions.from_rotvec(-shares * np.radians(turn)), turns[-1][-1])
        )
        at += 1 + size
    if len(times) == 1:
        raise RigError("it has no steps. Add one, such as 2,1000 to hold for a second.")
    node, keyed = np.array([1]), np.concatenate(times)
    return [
        Track("translation", node, keyed, np.concatenate(places)[:, None]),
        Track("rotation", node, keyed, np.concatenate(turns)[:, None]),
    ]
