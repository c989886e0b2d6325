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

_MOTION_HEADER = re.compile(
    r"^[^\S\n]*MOTION\s+Frames\s*:\s*(?P<frames>\d{1,9})\s+Frame\s+Time\s*:\s*(?P<frame_time>\S+)",
    re.IGNORECASE | re.MULTILINE,
)
# Some exporters put several statements on a line. One starts at each brace or keyword.
_STATEMENT_BREAK = re.compile(r"([{}])|(?=\b(?:OFFSET|CHANNELS|JOINT|End Site)\b)")
# A joint's name may hold these marks too, so a comment starts a line or follows a space.
_COMMENT = re.compile(r"(?:#|//)(?<!\S#)(?<!\S//)(?<!JOINT #).*")
_NUMBER = re.compile(r"[-+]?[.,]?\d[-+.,\deE]*")
_CHANNEL = re.compile(r"[xyz](position|rotation|scale)")

_MIN_FRAME_TIME = 1e-6  # seconds
_MAX_FRAME_TIME = 1e3
_MAX_NUMBER = 1e30  # It still fits a float32.
_NO_JOINT = -1
_EXPORT_AGAIN = "Export the motion again."


@dataclass
class _BvhJoint:
    """A joint or an end site. `columns` says where in a frame each of its channels is."""

    name: str
    parent: int
    offset: Floats = field(default_factory=lambda: np.zeros(3))
    columns: dict[str, int] = field(default_factory=dict)  # such as {"xposition": 0}

    def channels(self, kind: str) -> tuple[str, list[int]]:
        """Find its "position" or "rotation" channels: their axes, such as "zxy", and columns."""
        names = [name for name in self.columns if name[1:] == kind]
        axes = "".join(name[0] for name in names)
        return axes, [self.columns[name] for name in names]

    def position_channels(self) -> tuple[list[int], list[int]]:
        """Find its position channels: their axes as indices, and their columns."""
        axes, columns = self.channels("position")
        return ["xyz".index(axis) for axis in axes], columns


def is_bvh(head: str) -> bool:
    """Recognise a BVH file from the start of its text."""
    return _COMMENT.sub("", head).lstrip().upper().startswith("HIERARCHY")


def read_bvh(name: str, text: str) -> Model:
    """Read a BVH file as a model with no mesh. Its clip is named after the file."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = _COMMENT.sub("", text)
    header = _MOTION_HEADER.search(text)
    if not header:
        raise RigError(f"it has no MOTION section with Frames and Frame Time. {_EXPORT_AGAIN}")
    joints, channel_count = _read_hierarchy(text[: header.start()])
    declared_count = int(header["frames"])
    frame_time = _read_numbers([header["frame_time"]], "Frame Time")[0]

    frames = _read_frames(text[header.end() :], declared_count, channel_count)
    frame_count = len(frames)

    # Every joint gets a quaternion in every frame, even one that has no channels.
    values_per_frame = max(channel_count, 4 * len(joints))
    value_count = frame_count * values_per_frame
    _limits.check(value_count, _limits.ACCESSOR_VALUES, "values", "Trim the motion.")
    if frame_count > 1 and not _MIN_FRAME_TIME < frame_time < _MAX_FRAME_TIME:
        raise RigError(
            f"its Frame Time is {frame_time:g} s. "
            "Set it to 1 over the frame rate, such as 0.0333333."
        )

    times = np.arange(frame_count) * frame_time
    tracks = [Track("rotation", np.arange(len(joints)), times, _rotations(joints, frames))]
    moving = np.flatnonzero([len(joint.position_channels()[0]) for joint in joints])
    if len(moving):
        translations = _translations(joints, frames)[:, moving]
        tracks.insert(0, Track("translation", moving, times, translations))
    clip = Clip(PurePath(name).stem, 0, float(times[-1]), lambda: tracks)
    model = Model(
        name=name,
        skeleton=_skeleton(joints),
        mesh=None,
        clips=(clip,),
        rest_is_pose=False,
        clips_start_at_rest=False,
        warnings=_count_warnings(name, declared_count, frame_count),
    )
    return orient_capture(model)


def _skeleton(joints: list[_BvhJoint]) -> Skeleton:
    """Make the skeleton, which rests with every channel at zero."""
    count = len(joints)
    rest = Pose(
        translation=np.array([[joint.offset for joint in joints]]),
        rotation=np.tile(quaternions.IDENTITY, (1, count, 1)),
        scale=np.ones((1, count, 3)),
        morphs=np.zeros((1, 0)),
    )
    return Skeleton(
        names=tuple(joint.name for joint in joints),
        parents=np.array([joint.parent for joint in joints]),
        rest=rest,
        in_skin=np.ones(count, bool),
    )


def _translations(joints: list[_BvhJoint], frames: Floats) -> Floats:
    """Turn (F, C) channel values into (F, J, 3) local translations."""
    offsets = np.array([joint.offset for joint in joints])
    translations = np.tile(offsets, (len(frames), 1, 1))
    is_absolute = _positions_are_absolute(joints, frames[0])
    for index, joint in enumerate(joints):
        axes, columns = joint.position_channels()
        origin = 0 if is_absolute else joint.offset[axes]
        translations[:, index, axes] = frames[:, columns] + origin
    return translations


def _rotations(joints: list[_BvhJoint], frames: Floats) -> Floats:
    """Turn (F, C) channel values into (F, J, 4) local rotations, with no flips of sign."""
    rotations = np.tile(quaternions.IDENTITY, (len(frames), len(joints), 1))
    for index, joint in enumerate(joints):
        axes, columns = joint.channels("rotation")
        # The channel that is listed last acts first.
        angles = np.radians(frames[:, columns[::-1]])
        rotations[:, index] = quaternions.from_euler(angles, axes[::-1])
    return quaternions.unwound(rotations)


def _positions_are_absolute(joints: list[_BvhJoint], frame: Floats) -> bool:
    """Tell whether position channels replace the offsets, as some exporters have it, or add.

    A bone keeps its length, so each joint below a root votes by whether its values are nearer to
    its offset or to zero.
    """
    votes = 0.0
    for joint in joints:
        if joint.parent == _NO_JOINT:
            continue
        axes, columns = joint.position_channels()
        distance_to_zero = np.abs(frame[columns]).sum()
        distance_to_offset = np.abs(frame[columns] - joint.offset[axes]).sum()
        votes += np.sign(distance_to_zero - distance_to_offset)
    return bool(votes > 0)


def _count_warnings(name: str, declared_count: int, frame_count: int) -> tuple[str, ...]:
    """Warn of a wrong count of frames. Some exporters are always off by one, which is harmless."""
    if abs(frame_count - declared_count) <= 1:
        return ()
    return (
        f"{name} says that it has {declared_count:,} frames, but holds {frame_count:,}, which are "
        "played. If it was cut short, download or export it again.",
    )


def _read_frames(text: str, declared_count: int, channel_count: int) -> Floats:
    """Read the (F, C) channel values.

    If there are as many as declared, they may be spread over lines in any way. Otherwise each line
    must be a frame, and whatever follows the last whole one is left out.
    """
    rows = [row for line in text.split("\n") if (row := line.strip("\0\x1a").split())]
    while rows and not all(map(_NUMBER.fullmatch, rows[-1])) and len(rows[-1]) != channel_count:
        rows.pop()

    word_count = sum(map(len, rows))
    if word_count != declared_count * channel_count:
        while rows and not _is_frame(rows[-1], channel_count):
            rows.pop()
        if any(len(row) != channel_count for row in rows):
            rows = []
    if not rows:
        raise RigError(
            f"{declared_count:,} frames of {channel_count} channels do not fit its "
            f"{word_count:,} numbers. {_EXPORT_AGAIN}"
        )
    values = _read_numbers([word for row in rows for word in row], "the frames")
    return values.reshape(-1, channel_count)


def _is_frame(row: list[str], channel_count: int) -> bool:
    return len(row) == channel_count and _NUMBER.fullmatch(row[0]) is not None


def _read_numbers(words: list[str], where: str) -> Floats:
    """Read numbers that have decimal points or decimal commas."""
    try:
        numbers = np.array([word.replace(",", ".") for word in words], float)
    except ValueError as error:
        raise RigError(f"{where}: {str(error)[:100]}. {_EXPORT_AGAIN}") from None
    if not (np.abs(numbers) < _MAX_NUMBER).all():
        raise RigError(f"{where}: NaN or infinity. {_EXPORT_AGAIN}")
    return numbers


def _read_hierarchy(text: str) -> tuple[list[_BvhJoint], int]:
    """Read the joints and end sites, and count the channels in a frame."""
    joints: list[_BvhJoint] = []
    open_joints = [_NO_JOINT]  # those whose braces are open, the innermost last
    channel_count = 0
    for line, keyword, words in _statements(text):
        current = open_joints[-1]
        in_joint = current != _NO_JOINT
        if keyword in ("ROOT", "JOINT") or (keyword == "END" and in_joint):
            _limits.check(len(joints) + 1, _limits.NODES, "joints", _EXPORT_AGAIN)
            name = f"{joints[current].name}_end" if keyword == "END" else " ".join(words)
            joints.append(_BvhJoint(name, parent=current))
        elif keyword == "{" and joints and current != len(joints) - 1:
            open_joints.append(len(joints) - 1)
        elif keyword == "}" and in_joint:
            open_joints.pop()
        elif keyword == "OFFSET" and in_joint and len(words) == 3:
            joints[current].offset = _read_numbers(words, f"line {line}")
        elif keyword == "CHANNELS" and in_joint and _starts_with_count(words):
            for word in words[1:]:
                joints[current].columns[_read_channel(word, line)] = channel_count
                channel_count += 1
        elif keyword != "HIERARCHY":
            statement = " ".join([keyword, *words])
            raise RigError(f"line {line}: cannot read {statement[:60]} here. {_EXPORT_AGAIN}")
    if not channel_count or len(open_joints) > 1:
        raise RigError(
            f"its HIERARCHY has no channels, or a brace that is not closed. {_EXPORT_AGAIN}"
        )
    return joints, channel_count


def _statements(text: str) -> Iterator[tuple[int, str, list[str]]]:
    """Yield each statement's line, its keyword or brace in upper case, and the words after it."""
    for number, line in enumerate(text.split("\n"), 1):
        for piece in _STATEMENT_BREAK.split(line):
            words = piece.split() if piece else []
            if words:
                yield number, words[0].upper(), words[1:]


def _starts_with_count(words: list[str]) -> bool:
    """Tell whether the first word is the number of the others."""
    return bool(words) and words[0] == str(len(words) - 1)


def _read_channel(word: str, line: int) -> str:
    channel = word.lower()
    if not _CHANNEL.fullmatch(channel):
        raise RigError(f"line {line}: {channel[:40]} is no channel. {_EXPORT_AGAIN}")
    return channel
