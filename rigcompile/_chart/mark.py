"""How generated groups are recognised.

The format has no comments, so the mark is in the beats fields of a group's timings, which a group
never uses. Seven digits survive float32 and an editor's rounding. By position in time:

    first          SIGNATURE, or PEN_SIGNATURE
    second         3 + the linger, modulo 128; the rest is the seal of `sealing.py`
    fourth last    the tally: four more digits of the scene's name, then the arcs modulo 1000
    second last    the scene's name, hashed
    last           the actor's name, hashed

This is a stored format. Release 0.1 wrote no tally and no seal, and its groups must still be read.
"""

import hashlib
import zlib
from dataclasses import dataclass
from math import isnan
from typing import TYPE_CHECKING

import numpy as np

from rigcompile._arrays import Ints

if TYPE_CHECKING:
    from rigcompile._chart.reader import Group

SIGNATURE = 7342.01
PEN_SIGNATURE = 7342.02
PEN_EVENT = "rigpen"  # The name of a scene's scenecontrol event, and of its script, starts so.
# The timing that brings a drawing in has these beats, plus one for each frame that it lingers.
PLAIN_BEATS = 4
LINGER_MODULUS = 128

_LOWEST_HASH = 1000
_ARC_MODULUS = 1000
_MIN_PARKING_DELAY = 10_000  # ms; the arcs of the near scheme come within a few
_TIMINGS_A_SHOWING = 4
_OTHER_TIMINGS = 3
_PEN_TIMINGS = 6
_PLAIN_TRACE = {4: "s", 7: "0", 8: "none"}  # by argument: straight, with no colour and no sound


@dataclass(frozen=True)
class Mark:
    """The scene and the actor that a group was generated for, as hashes of their names."""

    scene: float
    actor: float
    scene_check: int | None  # a second hash of the scene's name; None if the group has no tally

    @staticmethod
    def of(scene: str, actor: str = "") -> "Mark":
        """Make the mark for these names."""
        # Not a second CRC: names of one length that collide in one would collide in it too.
        digest = hashlib.sha256(_encode(scene)).digest()
        scene_check = _LOWEST_HASH + int.from_bytes(digest) % 9000
        return Mark(_hash_name(scene), _hash_name(actor), scene_check)

    def same_scene(self, other: "Mark") -> bool:
        """Tell whether two marks are of one scene, as far as both can tell."""
        checks = {self.scene_check, other.scene_check} - {None}
        return self.scene == other.scene and len(checks) <= 1

    @property
    def pen_event(self) -> str:
        """The scenecontrol event by which the editor's script finds this scene's pens."""
        return f"{PEN_EVENT}{round(100 * self.scene)}{self.scene_check}"

    def pen_timings(self, arc_count: int) -> str:
        """Write the timings that mark one of the pens' groups. At a bpm of 0, nothing scrolls."""
        (tally,) = self.tallies(np.array([arc_count]))
        fields = (PEN_SIGNATURE, PLAIN_BEATS, tally, PLAIN_BEATS, self.scene, self.actor)
        return "".join(f"  timing({time},0.00,{beats:.2f});\n" for time, beats in enumerate(fields))

    def tallies(self, arc_counts: Ints) -> Ints:
        """Give the tally of each group, from the number of its arcs."""
        assert self.scene_check is not None
        return np.asarray(self.scene_check * _ARC_MODULUS + arc_counts % _ARC_MODULUS)


def _hash_name(name: str) -> float:
    """Hash a name to a number from 1000.00 to 9999.99."""
    return (100 * _LOWEST_HASH + zlib.crc32(_encode(name)) % 900_000) / 100


def _encode(name: str) -> bytes:
    return name.encode("utf-8", "replace")  # A file's name may hold lone surrogates.


def is_signed(group: "Group") -> bool:
    """Tell whether a group was generated, even if the author has edited it since."""
    return _has_signature(group, SIGNATURE) or is_pen(group)


def is_pen(group: "Group") -> bool:
    """Tell whether a group was generated for pens, even if the author has edited it since."""
    return _has_signature(group, PEN_SIGNATURE)


def _has_signature(group: "Group", signature: float) -> bool:
    return len(group.timings) >= 3 and abs(group.timings[0].beats - signature) < 0.005


def is_parked(group: "Group") -> bool:
    """Tell whether a generated group's arcs come long after the end of its last showing."""
    if not group.signed:
        return False
    last_showing_end, _jump, origin = group.timings[-3:]
    return origin.time - last_showing_end.time >= _MIN_PARKING_DELAY


def read_mark(group: "Group") -> Mark | None:
    """Read the mark of a generated group. Give None if the author has added anything to it."""
    if not is_signed(group) or group.last_line is None or "noinput" not in group.flags:
        return None
    if any(isnan(timing.beats) for timing in group.timings):  # Someone has edited it.
        return None
    has_generated_shape = _has_pen_shape if is_pen(group) else _has_flipbook_shape
    if not has_generated_shape(group):
        return None

    scene_check = None
    tally = group.timings[-4].beats if len(group.timings) >= 4 else 0
    if tally >= _LOWEST_HASH * _ARC_MODULUS:
        scene_check, written = divmod(round(tally), _ARC_MODULUS)
        # Counted round the modulus, more than half way is fewer arcs: some were only deleted.
        added = (len(group.of("arc")) - written) % _ARC_MODULUS
        if 0 < added < _ARC_MODULUS / 2:
            return None
        if is_parked(group) and group.of("scenecontrol"):  # Only release 0.1 hid parked groups.
            return None
    scene_timing, actor_timing = group.timings[-2:]
    return Mark(round(scene_timing.beats, 2), round(actor_timing.beats, 2), scene_check)


def read_linger(group: "Group") -> int:
    """Read for how many frames each picture of a generated group stays."""
    return round(group.timings[1].beats) % LINGER_MODULUS - PLAIN_BEATS + 1


def _has_pen_shape(group: "Group") -> bool:
    """Tell whether all of a group's statements are such as we write for pens."""
    if [timing.bpm for timing in group.timings] != [0] * _PEN_TIMINGS:
        return False
    traces = [arc for arc in group.of("arc") if arc.is_trace]
    events = [event for event in group.of("scenecontrol") if event.word(1).startswith(PEN_EVENT)]
    if len(traces) > 1 or len(events) > 1:
        return False
    return len(group.statements) == _PEN_TIMINGS + len(traces) + len(events)


def _has_flipbook_shape(group: "Group") -> bool:
    """Tell whether all of a group's statements are such as we write. This needs no tally."""
    if not group.only_traces:
        return False
    if not all(timing.beats >= _LOWEST_HASH for timing in group.timings[-2:]):
        return False
    arcs = group.of("arc")
    if arcs and len(group.timings) % _TIMINGS_A_SHOWING != _OTHER_TIMINGS:
        return False
    if len(group.of("scenecontrol")) > 1:
        return False
    origin = group.timings[-1].time
    if not all(arc.number(0) >= origin for arc in arcs):
        return False
    return all(arc.word(index) == word for index, word in _PLAIN_TRACE.items() for arc in arcs)
