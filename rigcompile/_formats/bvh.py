"""Biovision motion capture files: a skeleton and one clip, in the file's own axes and units."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats
from rigcompile._errors import RigError
from rigcompile._humanoid.orientation import orient_capture
from rigcompile._maths import quaternions
from rigcompile._rig.clip import Clip, Track
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton

_MOTION = re.compile(
    r"^[^\S\n]*MOTION\s+Frames\s*:\s*(\d{1,9})\s+Frame\s+Time\s*:\s*(\S+)",
    re.IGNORECASE | re.MULTILINE,
)
_CHANNEL = re.compile(r"[xyz](position|rotation|scale)")
_AGAIN = "Export the motion again."


@dataclass
class _Joint:
    name: str
    parent: int
    offset: Floats = field(default_factory=lambda: np.zeros(3))
    columns: dict[str, int] = field(default_factory=dict)  # channel -> its place in a frame

    @property
    def moves(self) -> dict[int, int]:
        """Axis -> the column of its position channel."""
        return {
            "xyz".index(channel[0]): column
            for channel, column in self.columns.items()
            if "position" in channel
        }


def read_bvh(name: str, text: str) -> Model:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not (motion := _MOTION.search(text)):
        raise RigError(f"it has no MOTION section with Frames and Frame Time. {_AGAIN}")
    joints, width = _hierarchy(text[: motion.start()])
    frames, step = int(motion[1]), _numbers([motion[2]], "Frame Time")[0]
    _limits.check(
        frames * max(width, 4 * len(joints)), _limits.ACCESSOR_VALUES, "values", "Trim the motion."
    )
    values = _numbers(text[motion.end() :].split(), "the frames")
    if not frames or len(values) != frames * width:
        raise RigError(
            f"{frames:,} frames of {width} channels do not fit its {len(values):,} numbers. {_AGAIN}"
        )
    if frames > 1 and not 1e-6 < step < 1e3:
        raise RigError(
            f"its Frame Time is {step:g} s. Set it to 1 over the frame rate, such as 0.0333333."
        )
    values, count = values.reshape(frames, width), len(joints)

    offsets = np.array([joint.offset for joint in joints])
    places, turns = (
        np.tile(offsets, (frames, 1, 1)),
        np.tile(quaternions.IDENTITY, (frames, count, 1)),
    )
    absolute = _positions_are_absolute(joints, values[0])
    for index, joint in enumerate(joints):
        axes, columns = list(joint.moves), list(joint.moves.values())
        places[:, index, axes] = values[:, columns] + (0 if absolute else joint.offset[axes])
        order = [channel for channel in joint.columns if "rotation" in channel][
            ::-1
        ]  # The last listed acts first.
        angles = np.radians(values[:, [joint.columns[channel] for channel in order]])
        turns[:, index] = quaternions.from_euler(angles, "".join(channel[0] for channel in order))

    rest = Pose(
        offsets[None],
        np.tile(quaternions.IDENTITY, (1, count, 1)),
        np.ones((1, count, 3)),
        np.zeros((1, 0)),
    )
    names, parents = (
        tuple(joint.name for joint in joints),
        np.array([joint.parent for joint in joints]),
    )
    times, every = np.arange(frames) * step, np.arange(count)
    tracks = [
        Track("translation", every, times, places),
        Track("rotation", every, times, quaternions.unwound(turns)),
    ]
    clip = Clip(PurePath(name).stem, 0, float(times[-1]), lambda: tracks)
    return orient_capture(
        Model(
            name,
            Skeleton(names, parents, rest, np.ones(count, bool)),
            None,
            (clip,),
            rest_is_pose=False,
            clips_start_at_rest=False,
        )
    )


def _positions_are_absolute(joints: list[_Joint], frame: Floats) -> bool:
    """Position channels add to the offsets, but some exporters put the whole offset in them. Bones tell which."""
    votes = 0.0
    for joint in (joint for joint in joints if joint.parent >= 0):
        given, offset = frame[list(joint.moves.values())], joint.offset[list(joint.moves)]
        votes += np.sign(np.abs(given).sum() - np.abs(given - offset).sum())
    return bool(votes > 0)


def _numbers(words: list[str], what: str) -> Floats:
    try:
        numbers = np.array(words, float)
    except ValueError as error:
        raise RigError(f"{what}: {str(error)[:100]}. {_AGAIN}") from None
    if not (np.abs(numbers) < 1e30).all():
        raise RigError(f"{what}: NaN or infinity. {_AGAIN}")
    return numbers


def _words(text: str) -> Iterator[tuple[int, str, list[str]]]:
    """Each keyword or brace with its line, and the words that follow it there."""
    for number, line in enumerate(text.split("\n"), 1):
        for piece in re.split(r"([{}])|(?=\b(?:OFFSET|CHANNELS|JOINT|End Site)\b)", line):
            if piece and (words := piece.split()):
                yield number, words[0].upper(), words[1:]


def _hierarchy(text: str) -> tuple[list[_Joint], int]:
    """The joints and end sites, and the number of channels."""
    joints: list[_Joint] = []
    open_joints, width = [-1], 0
    for line, keyword, words in _words(text):
        inside = open_joints[-1]
        if keyword in ("ROOT", "JOINT") or (keyword == "END" and inside >= 0):
            _limits.check(len(joints) + 1, _limits.NODES, "joints", _AGAIN)
            joints.append(
                _Joint(
                    f"{joints[inside].name}_end" if keyword == "END" else " ".join(words), inside
                )
            )
        elif keyword == "{" and joints and inside != len(joints) - 1:
            open_joints.append(len(joints) - 1)
        elif keyword == "}" and inside >= 0:
            open_joints.pop()
        elif keyword == "OFFSET" and inside >= 0 and len(words) == 3:
            joints[inside].offset = _numbers(words, f"line {line}")
        elif keyword == "CHANNELS" and inside >= 0 and words[:1] == [str(len(words) - 1)]:
            for channel in map(str.lower, words[1:]):
                if not _CHANNEL.fullmatch(channel):
                    raise RigError(f"line {line}: {channel[:40]} is no channel. {_AGAIN}")
                joints[inside].columns[channel], width = width, width + 1
        elif keyword != "HIERARCHY":
            raise RigError(
                f"line {line}: cannot read {' '.join([keyword, *words])[:60]} here. {_AGAIN}"
            )
    if not width or len(open_joints) > 1:
        raise RigError(f"its HIERARCHY has no channels, or a brace that is not closed. {_AGAIN}")
    return joints, width
