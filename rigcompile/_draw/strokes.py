"""What a style is given, and what it returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._deform.deformer import Deformer
from rigcompile._maths.transforms import affine
from rigcompile._rig.mesh import SkinnedVertices


@dataclass(frozen=True, eq=False)
class StagePoses:
    """The N distinct poses of one actor, in stage space, in order of first appearance."""

    joints: Floats  # (N, J, 3, 4) float32
    morphs: Floats  # (N, M)
    shown: Bools  # (N, parts)
    planes: Floats  # (N,): the depth at which a flat drawing lies
    neighbours: Ints  # (N, 2): the pose before and the pose after, or -1

    def __len__(self) -> int:
        return len(self.joints)


class Skin:
    """Skins some points in any of the poses."""

    def __init__(self, points: SkinnedVertices, poses: StagePoses) -> None:
        self._points, self._poses, self._deformer = points, poses, Deformer.of(points, poses.morphs)

    def __call__(self, which: Ints | slice) -> Floats:
        """(n, V, 3) vertices in stage space."""
        joints = self._poses.joints[which]
        palette = self._points.palette(affine(joints[..., :3], joints[..., 3]))
        return self._deformer(palette, self._poses.morphs[which])


@dataclass(frozen=True, eq=False)
class Strokes:
    """The drawings of some consecutive poses."""

    ends: Floats  # (S, 2, 3) in stage space, drawing by drawing
    counts: Ints  # how many belong to each drawing


class Style(Protocol):
    def draw(self, poses: StagePoses, threads: int) -> Iterator[Strokes]:
        """A drawing for each pose, in order and in blocks. `threads` does not change them."""
