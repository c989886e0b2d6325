"""Models made of arc lines, and the input script of lhs7d3's 2021 program, which moves one.

A script is a centre time, arc lines, `#`, five settings and a list of steps. docs/charts.md gives
the layout. Its lengths are in *script units*: one is the length of a chart unit along y.
"""

import re
from dataclasses import dataclass, replace
from math import ceil
from typing import Literal, NamedTuple

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats
from rigcompile._chart.complaints import ARC_EASINGS, ARC_KINDS
from rigcompile._chart.notes import read_notes
from rigcompile._chart.parser import NEWLINE
from rigcompile._chart.statements import ARC_EASING, ARC_IS_TRACE, Group, Statement
from rigcompile._errors import RigError
from rigcompile._formats.rigid import MODEL_NODE, rigid_model
from rigcompile._maths import quaternions
from rigcompile._rig.clip import Clip, Track
from rigcompile._rig.model import Model
from rigcompile._stage.space import CHART_ORIGIN, CHART_UNIT, depth_rate

_SCRIPT_START = re.compile(r"\s*-?[\d.]+\s+([aA]\w{1,3}\s*[(\uff08]|#|.*,none,)")
_ARC_START = re.compile(r"\barc\s*[(\uff08]", re.IGNORECASE)
_ARC = re.compile(r"\barc\s*\(((?:[^();]|\([^();]*\))*)\)")
_ARC_OR_EVENT = re.compile(rf"{_ARC.pattern}|\b(?:camera|scenecontrol|timinggroup)\s*\([^()\n]*")
# What is left of an arc when its name or a bracket is mistyped.
_ARC_REMAINS = re.compile(
    r"""
    (?<![a-z]) arc \s{0,9} (?: [(\uff08\[{] | -? \d{1,12} [,\uff0c] )
    | [,\uff0c] \s{0,9} (?: true | false | designant ) \b
    | \d [,\uff0c] \s{0,9} (?: b | s | (?:s[io]){1,2} ) \s{0,9} [,\uff0c]
    """,
    re.VERBOSE | re.IGNORECASE,
)
_COMMENT = re.compile(r"(?://|#).*")
_ARC_ARGUMENT_COUNTS = (10, 11)  # The last is the smoothness.
_ARC_EXAMPLE = "arc(0,100,0.00,1.00,s,0.00,1.00,0,none,true);"
_FLOOR_NOTE = re.compile(r"hold\(|\n\s*\(")
_WORD = re.compile(r"[^\s,]+")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)")

_PIVOT_STAGE = CHART_ORIGIN + CHART_UNIT / 2  # A script's model rotates about chart (0.5, 0.5).
_MS_PER_UNIT = 34  # the milliseconds of depth that the program takes for one script unit
_CENTRE_BPM_MS = 7500  # bpm times milliseconds from the judgement line to the model's centre
_DEPTH_PER_MS = depth_rate(_limits.DEFAULT_NOTE_SPEED) / 1000  # stage units

_SETTINGS = "the start in ms, the fps, the base bpm, the top bpm and the scheme (1 or 2)"
_SETTING_COUNT = 5
_MAX_NUMBER = 1e9
_SCHEMES: dict[float, Literal["parked", "near"]] = {1: "parked", 2: "near"}

# The number that starts a step, and how many follow it.
_END = 0
_MOVE = 1
_HOLD = 2
_ARGUMENT_COUNTS: dict[float, int] = {_MOVE: 7, _HOLD: 1}
_MAX_DEGREES_PER_KEY = 90  # Keys blend the short way round, so they must be under 180 apart.


@dataclass(frozen=True, kw_only=True)
class Script:
    """A script's model, whose one clip is "script", and its settings for the song.

    Attributes:
        start: The chart time at which it begins, in ms.
        duration: The length of all its steps, in ms.
    """

    model: Model
    start: float
    fps: float
    bpm: float
    scheme: Literal["parked", "near"]
    duration: float


class _Step(NamedTuple):
    translation: Floats  # (3,) script units
    rotation_degrees: Floats  # (3,) clockwise about x, y and z
    duration_ms: float


def is_script(head: str) -> bool:
    """Recognise a script from the start of its text."""
    return _SCRIPT_START.match(head) is not None


def has_arcs(head: str) -> bool:
    """Recognise arc lines, on their own or in a chart."""
    return _ARC_START.search(head) is not None


def read_arc_lines(name: str, text: str) -> Model:
    """Read arcs as lines in stage space, at the default note speed and centred on depth 0."""
    times, x, y = _arc_ends(text).T
    middle_time = (times.min() + times.max()) / 2
    depths = (times - middle_time) * _DEPTH_PER_MS
    model = _line_model(name, np.stack([x, y, -depths], 1))
    if text.startswith("AudioOffset") and _FLOOR_NOTE.search(text):
        warning = (
            f"{name} is a chart, and its arcs are drawn as a model. To add to a chart, give --into."
        )
        return replace(model, warnings=(warning,))
    return model


def read_script(name: str, text: str) -> Script:
    """Read a script, and make a clip of its steps."""
    arcs_text, _, settings_text = text.partition("#")
    centre_ms, numbers = _read_numbers(arcs_text.split()[0], _WORD.findall(settings_text))
    if not _has_valid_settings(numbers):
        raise RigError(f"after the arcs there must be a #, then {_SETTINGS}.")
    start, fps, bpm, _top_bpm, scheme = numbers[:_SETTING_COUNT]

    model = _script_model(name, _arc_ends(arcs_text), centre_ms, bpm)
    clip = _clip(_read_steps(numbers[_SETTING_COUNT:]))
    return Script(
        model=replace(model, clips=(clip,)),
        start=start,
        fps=fps,
        bpm=bpm,
        scheme=_SCHEMES[scheme],
        duration=round(1000 * clip.end, 6),
    )


def _arc_ends(text: str) -> Floats:
    """Find both ends of every straight piece of arc: (2A, 3) of time, stage x and stage y."""
    text = _COMMENT.sub("", NEWLINE.sub("\n", text))
    _refuse_mistyped_arcs(text)
    pieces = []
    for found in _ARC.finditer(text):
        statement = Statement("arc", found[1].split(","), arctaps=None, line=0)
        arcs = read_notes(Group(statements=[statement])).arcs
        if not len(arcs) or not _is_well_formed(statement):
            raise _unreadable_arc(text, found.start())
        pieces.append(arcs)
    if not pieces:
        raise RigError("it has no arc(...) lines, so there is no model. Add some before the #.")
    return np.concatenate(pieces).reshape(-1, 3)


def _is_well_formed(arc: Statement) -> bool:
    """Tell whether an arc's words are in their places. A stray comma shifts its numbers too."""
    has_all_arguments = len(arc.arguments) in _ARC_ARGUMENT_COUNTS
    has_easing = arc.word(ARC_EASING) in ARC_EASINGS
    return has_all_arguments and has_easing and arc.word(ARC_IS_TRACE).lower() in ARC_KINDS


def _refuse_mistyped_arcs(text: str) -> None:
    """Refuse text that was meant as an arc but is not shaped like one, and so would vanish."""
    between_arcs = _ARC_OR_EVENT.sub(lambda found: " " * len(found[0]), text)
    remains = _ARC_REMAINS.search(between_arcs)
    if remains:
        raise _unreadable_arc(text, remains.start())


def _unreadable_arc(text: str, position: int) -> RigError:
    line = text.count("\n", 0, position) + 1
    written = text.split("\n")[line - 1].strip()
    return RigError(
        f"line {line}: cannot read {written[:100]!r}. Check its numbers and its easing, and write "
        f"it with plain brackets and commas, like {_ARC_EXAMPLE}"
    )


def _line_model(name: str, ends: Floats) -> Model:
    """Make a model of lines from their (2L, 3) ends, in pairs."""
    lines = np.arange(len(ends)).reshape(-1, 2)
    return rigid_model(name, ends, lines=lines)


def _read_numbers(centre_word: str, words: list[str]) -> tuple[float, list[float]]:
    """Convert the centre time, and the words after the `#`."""
    try:
        return float(centre_word), [float(word) for word in words]
    except ValueError:
        stray = next(word for word in (centre_word, *words) if not _NUMBER.fullmatch(word))
        raise RigError(
            f'"{stray[:40]}" is not a number. After the # come {_SETTINGS}, then the steps.'
        ) from None


def _has_valid_settings(numbers: list[float]) -> bool:
    if len(numbers) < _SETTING_COUNT:
        return False
    _start, _fps, bpm, _top_bpm, scheme = numbers[:_SETTING_COUNT]
    is_finite = all(abs(number) < _MAX_NUMBER for number in numbers)
    return is_finite and scheme in _SCHEMES and bpm >= _limits.SLOWEST_BPM


def _script_model(name: str, arc_ends: Floats, centre_ms: float, bpm: float) -> Model:
    """Make a model in script units, where it rotates rigidly. Its root takes it to the stage."""
    unit = CHART_UNIT[1]
    xy_script = (arc_ends[:, 1:] - _PIVOT_STAGE) / unit
    z_script = (centre_ms - arc_ends[:, 0]) / _MS_PER_UNIT
    model = _line_model(name, np.column_stack([xy_script, z_script]))

    root_scale = (unit, unit, _MS_PER_UNIT * _DEPTH_PER_MS)
    root_translation = (*_PIVOT_STAGE, -_CENTRE_BPM_MS / bpm * _DEPTH_PER_MS)
    rest = replace(
        model.skeleton.rest,
        translation=np.array([[root_translation, (0, 0, 0)]]),
        scale=np.array([[root_scale, (1, 1, 1)]]),
    )
    return replace(model, skeleton=replace(model.skeleton, rest=rest))


def _read_steps(numbers: list[float]) -> list[_Step]:
    """Split numbers into steps: `1,dx,dy,dz,rx,ry,rz,ms` moves, `2,ms` holds, and `0` ends."""
    steps: list[_Step] = []
    index = 0
    while index < len(numbers) and numbers[index] != _END:
        kind = numbers[index]
        count = _ARGUMENT_COUNTS.get(kind, 0)
        arguments = numbers[index + 1 : index + 1 + count]
        if not count or len(arguments) < count or arguments[-1] <= 0:
            raise RigError(
                f"step {len(steps) + 1} must be 1,dx,dy,dz,rx,ry,rz,ms or 2,ms "
                "with a time above 0. A 0 ends the list."
            )
        if kind == _MOVE:
            steps.append(_Step(np.array(arguments[:3]), np.array(arguments[3:6]), arguments[-1]))
        else:
            steps.append(_Step(np.zeros(3), np.zeros(3), arguments[-1]))
        index += 1 + count
    if not steps:
        raise RigError("it has no steps. Add one, such as 2,1000 to hold for a second.")
    return steps


def _clip(steps: list[_Step]) -> Clip:
    """Key the steps one after another, each at a constant rate."""
    quarter_turns = sum(np.linalg.norm(step.rotation_degrees) for step in steps) / 90
    _limits.check(float(quarter_turns), _limits.FRAMES, "quarter turns", "Turn less.")

    # Each list has an array of keys for each step.
    times = [np.zeros(1)]
    translations = [np.zeros((1, 3))]
    rotations = [quaternions.IDENTITY[None]]
    for step in steps:
        degrees = np.linalg.norm(step.rotation_degrees)
        key_count = max(ceil(degrees / _MAX_DEGREES_PER_KEY), 1)
        fractions = np.linspace(0, 1, key_count + 1)[1:, None]
        # The program's many small rotations about fixed axes add up to one steady rotation,
        # against the right-hand rule.
        step_rotations = quaternions.from_rotvec(-fractions * np.radians(step.rotation_degrees))
        times.append(times[-1][-1] + fractions[:, 0] * step.duration_ms / 1000)
        translations.append(translations[-1][-1] + fractions * step.translation)
        rotations.append(quaternions.multiply(step_rotations, rotations[-1][-1]))

    targets = np.array([MODEL_NODE])
    key_times = np.concatenate(times)
    tracks = [
        Track("translation", targets, key_times, np.concatenate(translations)[:, None]),
        Track("rotation", targets, key_times, np.concatenate(rotations)[:, None]),
    ]
    return Clip("script", 0, float(key_times[-1]), lambda: tracks)
