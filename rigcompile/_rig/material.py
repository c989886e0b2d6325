"""How a surface looks, and what morph targets do to that."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints

GAMMA = 2.2  # between linear colours and sRGB: near enough for telling colours apart
MIN_OPACITY = 0.05  # A material with less alpha is not seen, so it has no outline.


class Wrap(IntEnum):
    """What a texture does past its edge."""

    REPEAT = 0
    CLAMP = 1
    MIRROR = 2


def _no_texture() -> None:
    return None


@dataclass(frozen=True, eq=False)
class Material:
    """The base colour of a surface. A reader gives an opaque one an alpha of 1 throughout.

    Attributes:
        name: Empty if the file gives none.
        colour: Linear RGBA, which multiplies the texture.
        texture: Decodes the image to (H, W, 4) sRGB bytes, or gives None if none can be had.
        wraps: For u and for v.
        cutoff: The alpha from which it is opaque, and below which it is clear. None blends.
        double_sided: Whether its faces are seen from behind too.
    """

    name: str = ""
    colour: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)
    texture: Callable[[], Ints | None] = _no_texture
    wraps: tuple[Wrap, Wrap] = (Wrap.REPEAT, Wrap.REPEAT)
    cutoff: float | None = None
    double_sided: bool = True


class OpacityChange(NamedTuple):
    """What a morph target does to the alpha of some parts' materials, at full weight."""

    morph: int
    parts: slice | list[int]
    adds: bool  # It multiplies otherwise.
    amount: float


@dataclass(frozen=True, eq=False)
class UvDeltas:
    """What morph targets add to texture coordinates, as a sparse list of E entries.

    Entry i slides corner `corners[i] % 3` of triangle `corners[i] // 3` over its texture, by
    `offsets[i]` times the weight of target `morphs[i]`.
    """

    corners: Ints = field(default_factory=lambda: np.zeros(0, int))  # (E,)
    morphs: Ints = field(default_factory=lambda: np.zeros(0, int))  # (E,)
    offsets: Floats = field(default_factory=lambda: np.zeros((0, 2), np.float32))  # (E, 2)

    @staticmethod
    def join(pieces: "list[UvDeltas]") -> "UvDeltas":
        """Concatenate lists whose corners and targets are already numbered alike."""
        pieces = [UvDeltas(), *pieces]
        return UvDeltas(
            corners=np.concatenate([piece.corners for piece in pieces]),
            morphs=np.concatenate([piece.morphs for piece in pieces]),
            offsets=np.concatenate([piece.offsets for piece in pieces]),
        )

    def on_faces(self, kept: Bools) -> "UvDeltas":
        """Keep the entries of the triangles in a (T,) mask, which are numbered anew."""
        faces, in_face = np.divmod(self.corners, 3)
        entries = kept[faces]
        new_index = np.cumsum(kept) - 1
        corners = 3 * new_index[faces] + in_face
        return UvDeltas(corners[entries], self.morphs[entries], self.offsets[entries])
