"""How generated groups are recognised.

The format has no comments, so the mark is in the beats field of three timings, which a group never uses: the
first holds SIGNATURE, and the last two the scene and the actor. Six digits survive float32 and an editor's
rounding. This is a stored format: a change needs a new signature, and the old one must still be read.
"""

import zlib
from dataclasses import dataclass

SIGNATURE = 7342.01
PLAIN_BEATS = 4  # The timing that brings a drawing in has this, plus one for each further frame that it lingers.


@dataclass(frozen=True)
class Mark:
    scene: float
    actor: float

    @staticmethod
    def of(scene: str, actor: str) -> "Mark":
        return Mark(_number(scene), _number(actor))


def _number(name: str) -> float:
    """1000.00 to 9999.99."""
    return (100_000 + zlib.crc32(name.encode("utf-8", "replace")) % 900_000) / 100
