"""How generated groups are recognised.

The format has no comments, so the mark is in the beats field of three timings, which a group never
uses: the first holds SIGNATURE, and the last two the scene and the actor. Six digits survive
float32 and an editor's rounding. This is a stored format: a change needs a new signature, and the
old one must still be read.
"""

import zlib
from dataclasses import dataclass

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


def _hash_name(name: str) -> float:
    """Hash a name to a number from 1000.00 to 9999.99."""
    # A name that comes from a file's name may hold lone surrogates.
    checksum = zlib.crc32(name.encode("utf-8", "replace"))
    hundredths = 100_000 + checksum % 900_000
    return hundredths / 100
