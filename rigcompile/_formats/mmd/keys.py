"""Parsing VMD motions and VPD poses: keys by name, for no model in particular."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Bools, Floats, Ints, distinct_rows
from rigcompile._errors import RigError
from rigcompile._formats.mmd.cursor import Cursor, before_nul, damaged, finite, points, rotations
from rigcompile._maths import quaternions

FRAME_RATE = 30
NAME_BYTES = 15
SWITCH_NAME_BYTES = 20
FULL_CURVE = 127

_SIGNATURE_BYTES = 30
_BONE_KEY = np.dtype(
    [
        ("name", "u1", NAME_BYTES),
        ("frame", "<u4"),
        ("translation", "<f4", 3),
        ("rotation", "<f4", 4),
        ("curves", "u1", (4, 4, 4)),
    ]
)
_MORPH_KEY = np.dtype([("name", "u1", NAME_BYTES), ("frame", "<u4"), ("weight", "<f4")])
_SWITCH = np.dtype([("name", "u1", SWITCH_NAME_BYTES), ("on", "u1")])
_CAMERA_KEY = np.dtype(
    [
        ("frame", "<u4"),
        ("distance", "<f4"),
        ("target", "<f4", 3),
        ("angles", "<f4", 3),
        ("curves", "u1", (6, 4)),
        ("fov", "<u4"),
        ("is_orthographic", "u1"),
    ]
)
_SKIPPED_SECTIONS = {"light keys": 28, "shadow keys": 9}  # bytes in a key

_POSE_ENTRY = re.compile(r"^[ \t]*(Bone|Morph)\d+[ \t]*\{([^\n{}]*)([^{}]*)\}", re.MULTILINE)
_POSE_COUNT = re.compile(r"^[ \t]*(\d{1,9})[ \t]*;", re.MULTILINE)
_POSE_COMMENT = re.compile(r"//[^\n]*")
_POSE_NUMBERS = {"Bone": 7, "Morph": 1}


class BoneKeys(NamedTuple):
    """One bone's K keys, in rising order."""

    frames: Floats  # (K,)
    translations: Floats  # (K, 3) from its rest position
    rotations: Floats  # (K, 4)
    curves: Floats  # (K, 4, 4) for x, y, z and rotation: x1, y1, x2, y2 of the span before the key


class ValueKeys(NamedTuple):
    """The K keys of a morph's weight or of an IK switch, in rising order."""

    frames: Floats
    values: Floats


@dataclass(frozen=True, kw_only=True)
class KeyedMotion:
    """A motion. Names stay as the file's bytes, since they may be cut within a character.

    A name that never leaves its rest is left out: editors save a key for every bone and morph, and
    those must not override another file's.
    """

    bones: dict[bytes, BoneKeys]
    morphs: dict[bytes, ValueKeys]
    switches: dict[bytes, ValueKeys]
    last_frame: int

    def under(self, other: "KeyedMotion") -> "KeyedMotion":
        """Play another motion with this one. It wins where both move one thing."""
        return KeyedMotion(
            bones=self.bones | other.bones,
            morphs=self.morphs | other.morphs,
            switches=self.switches | other.switches,
            last_frame=max(self.last_frame, other.last_frame),
        )


class Sections(NamedTuple):
    """The keys of a VMD, as they are stored."""

    bone_keys: Floats
    morph_keys: Floats
    camera_keys: Floats
    rest: Cursor  # at its IK switches


def read_sections(data: bytes) -> Sections:
    """Split a VMD into its sections. Older files end after any of them."""
    cursor = Cursor(data)
    is_first_version = b"file" in before_nul(cursor.take(_SIGNATURE_BYTES))
    cursor.skip(10 if is_first_version else 20)  # the model's name
    bone_keys = _read_section(cursor, "bone keys", _BONE_KEY)
    morph_keys = _read_section(cursor, "morph keys", _MORPH_KEY)
    camera_keys = _read_section(cursor, "camera keys", _CAMERA_KEY)
    for section, size in _SKIPPED_SECTIONS.items():
        _read_section(cursor, section, np.dtype((np.void, size)))
    return Sections(bone_keys, morph_keys, camera_keys, cursor)


def parse_vmd(data: bytes) -> KeyedMotion:
    """Parse the motion of a figure."""
    bone_keys, morph_keys, camera_keys, cursor = read_sections(data)
    if not len(bone_keys) and not len(morph_keys):
        if len(camera_keys):
            raise RigError(
                "this VMD moves only a camera. Give it with --camera, and the dance's own file "
                "with --motion."
            )
        raise RigError("this VMD has no keys for bones or morphs. Give the dance's own file.")

    last_frame = max(int(keys["frame"].max(initial=0)) for keys in (bone_keys, morph_keys))
    way_out = "Delete its last keys in MikuMikuDance."
    _limits.check(last_frame / FRAME_RATE, _limits.SECONDS, "seconds of motion", way_out)
    return KeyedMotion(
        bones=_moving_bones(_group_bones(bone_keys)),
        morphs=_moving_morphs(_group_morphs(morph_keys)),
        switches=_read_switches(cursor),
        last_frame=last_frame,
    )


def _read_section(cursor: Cursor, section: str, key: np.dtype[np.void]) -> Floats:
    if not cursor.remaining:
        return np.zeros(0, key)
    return cursor.array(key, cursor.begin(section, "I", key.itemsize, _limits.MMD_KEYS))


def _rows_by_name(names: Ints, frames: Ints) -> dict[bytes, Ints]:
    """Sort the keys of each of (N, bytes) names by frame. Of repeated keys, the last counts."""
    if not len(names):
        return {}
    before_terminator: Bools = np.logical_and.accumulate(names != 0, axis=1)
    cleaned = np.where(before_terminator, names, 0)
    first_rows, numbers = distinct_rows(cleaned)
    _limits.check(len(first_rows), _limits.MORPH_TARGETS, "names", "Use a simpler motion.")

    order = np.lexsort((frames, numbers))
    ends_name = np.diff(numbers[order], append=-1) != 0
    ends_frame = np.diff(frames[order].astype(np.int64), append=-1) != 0
    order = order[ends_name | ends_frame]
    groups = np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)
    return {before_nul(cleaned[rows[0]].tobytes()): rows for rows in groups}


def _group_bones(keys: Floats) -> dict[bytes, BoneKeys]:
    # Each channel's curve is read from its own row: the first row's copies are often overwritten.
    curves = np.minimum(keys["curves"][..., 0], FULL_CURVE) / FULL_CURVE
    translations = points(keys["translation"], "bone keys")
    unit_rotations = quaternions.normalize(rotations(keys["rotation"], "bone keys"))
    frames = keys["frame"].astype(float)
    return {
        name: BoneKeys(frames[rows], translations[rows], unit_rotations[rows], curves[rows])
        for name, rows in _rows_by_name(keys["name"], keys["frame"]).items()
    }


def _group_morphs(keys: Floats) -> dict[bytes, ValueKeys]:
    weights = finite(keys["weight"], "morph keys")
    return {
        name: ValueKeys(keys["frame"][rows].astype(float), weights[rows])
        for name, rows in _rows_by_name(keys["name"], keys["frame"]).items()
    }


def _moving_bones(bones: dict[bytes, BoneKeys]) -> dict[bytes, BoneKeys]:
    return {
        name: keys
        for name, keys in bones.items()
        if keys.translations.any() or keys.rotations[:, :3].any()
    }


def _moving_morphs(morphs: dict[bytes, ValueKeys]) -> dict[bytes, ValueKeys]:
    return {name: keys for name, keys in morphs.items() if keys.values.any()}


def _read_switches(cursor: Cursor) -> dict[bytes, ValueKeys]:
    """Read the keys of each IK chain that is ever switched off."""
    if not cursor.remaining:
        return {}
    key_frames = []
    lists = []
    for _ in range(cursor.begin("IK keys", "I", 9, _limits.MMD_LIST_ENTRIES)):
        frame, count = cursor.unpack("IxI")
        key_frames.append(frame)
        lists.append(cursor.array(_SWITCH, count))
    if not lists:
        return {}
    frames = np.repeat(key_frames, [len(entries) for entries in lists])
    switches = np.concatenate(lists)
    return {
        name: ValueKeys(frames[rows].astype(float), switches["on"][rows] != 0)
        for name, rows in _rows_by_name(switches["name"], frames).items()
        if not switches["on"][rows].all()
    }


def parse_vpd(text: str) -> KeyedMotion:
    """Parse a pose, as a motion of one frame."""
    text = text.replace("\r", "\n")  # A pattern's ^ knows no other line end.
    text = _POSE_COMMENT.sub("", text)
    entries = _POSE_ENTRY.findall(text)
    _limits.check(len(entries), _limits.MORPH_TARGETS, "names", "Use a simpler pose.")
    stated = _POSE_COUNT.search(text)
    bone_count = sum(kind == "Bone" for kind, _, _ in entries)
    if not entries or (stated and bone_count < int(stated[1])):
        raise damaged("it lists fewer bones than it should")

    bones = {}
    morphs = {}
    frames = np.zeros(1)
    for kind, label, body in entries:
        name = label.strip().encode("cp932", "replace")
        numbers = _pose_numbers(body, _POSE_NUMBERS[kind])
        if kind == "Morph":
            morphs[name] = ValueKeys(frames, numbers)
            continue
        rotation = quaternions.normalize(rotations(numbers[None, 3:], "bones"))
        translation = points(numbers[None, :3], "bones")
        bones[name] = BoneKeys(frames, translation, rotation, np.zeros((1, 4, 4)))
    return KeyedMotion(
        bones=_moving_bones(bones), morphs=_moving_morphs(morphs), switches={}, last_frame=0
    )


def _pose_numbers(body: str, count: int) -> Floats:
    words = body.replace(",", " ").replace(";", " ").split()
    try:
        numbers = np.array([float(word) for word in words]).reshape(count)
    except ValueError:
        raise damaged("a bone or a morph lacks some of its numbers") from None
    return finite(numbers, "entries")
