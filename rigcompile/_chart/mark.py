"""How generated groups are recognised.

The format has no comments, so the mark is in the beats field of three timings, which a group never
uses: the first holds SIGNATURE, and the last two the scene and the actor. Six digits survive
float32 and an editor's rounding. This is a stored format: a change needs a new signature, and the
old one must still be read.
"""

import zlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rigcompile._chart.reader import Group

SIGNATURE = 7342.01
# The timing that brings a drawing in has these beats, plus one for each frame that it lingers.
PLAIN_BEATS = 4


@dataclass(frozen=True)
class Mark:
    """The scene and the actor that a group was generated for, as hashes of their names."""

    scene: float
    actor: float

    @staticmethod
    def of(scene: str, actor: str) -> "Mark":
        """Make the mark for these names."""
        return Mark(_hash_name(scene), _hash_name(actor))


def is_signed(group: "Group") -> bool:
    """Tell whether a group was generated, even if the author has edited it since."""
    return len(group.timings) >= 3 and abs(group.timings[0].beats - SIGNATURE) < 0.005


def read_mark(group: "Group") -> Mark | None:
    """Read the mark of a generated group. Give None if any of the group is the author's."""
    if not is_signed(group) or not group.only_traces:
        return None
    if group.last_line is None or "noinput" not in group.flags:
        return None
    scene_timing, actor_timing = group.timings[-2:]
    return Mark(round(scene_timing.beats, 2), round(actor_timing.beats, 2))


def _hash_name(name: str) -> float:
    """Hash a name to a number from 1000.00 to 9999.99."""
    # A name that comes from a file's name may hold lone surrogates.
    checksum = zlib.crc32(name.encode("utf-8", "replace"))
    hundredths = 100_000 + checksum % 900_000
    return hundredths / 100
