"""What a style is, what it is given, and what it returns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from typing import Generic, Literal, NamedTuple, Protocol, TypeVar

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._deform.figure import Figure
from rigcompile._rig.mesh import SkinnedVertices

Analysis = TypeVar("Analysis")


@dataclass(frozen=True, eq=False, kw_only=True)
class StagePoses:
    """The N distinct poses of one actor, in stage space, in order of first appearance."""

    joints: Floats  # (N, J, 3, 4) float32: each joint's matrix to stage space
    morphs: Floats  # (N, M)
    shown: Bools  # (N, parts)
    planes: Floats  # (N,): the depth at which a flat drawing lies
    windows: Floats  # (N, 4, 2): x and y on that plane, anticlockwise, of all that may be drawn
    neighbours: Ints  # (N, 2): the pose before and the pose after, or -1
    scales: Floats  # (N,): stage units on its plane, for each model unit
    occluders: tuple["Occluder", ...] = ()

    def __len__(self) -> int:
        return len(self.joints)

    def around(self, rows: slice | int, frames: int) -> Ints:
        """List in order some poses, and those within so many frames of them."""
        included = np.zeros(len(self) + 1, bool)  # The extra entry takes "no neighbour".
        included[rows] = True
        for _ in range(frames):
            included[self.neighbours[included[:-1]]] = True
        return np.flatnonzero(included[:-1])

    def take(self, rows: Ints) -> "StagePoses":
        """Keep some poses, in single precision. Their neighbours keep their old numbers."""
        arrays = {name: getattr(self, name)[rows] for name in _POSE_ARRAYS}
        arrays["joints"] = arrays["joints"].astype(np.float32)
        occluders = [Occluder(figure, poses.take(rows)) for figure, poses in self.occluders]
        return StagePoses(**arrays, occluders=tuple(occluders))

    @staticmethod
    def join(blocks: "list[StagePoses]") -> "StagePoses":
        """Put blocks of one actor's poses end to end."""
        arrays = {
            name: np.concatenate([getattr(block, name) for block in blocks])
            for name in _POSE_ARRAYS
        }
        occluders = [
            Occluder(pieces[0].figure, StagePoses.join([piece.poses for piece in pieces]))
            for pieces in zip(*(block.occluders for block in blocks), strict=True)
        ]
        return StagePoses(**arrays, occluders=tuple(occluders))


_POSE_ARRAYS = [field.name for field in fields(StagePoses) if field.name != "occluders"]


class Occluder(NamedTuple):
    """Another actor that may hide this one, and its own pose at each of this one's."""

    figure: Figure
    poses: StagePoses


@dataclass(frozen=True, eq=False, kw_only=True)
class Anchors:
    """Where on the figure S segments lie, so that a back end can move and colour them with it."""

    vertices: SkinnedVertices  # the same in every block
    corners: Ints  # (S, 2, K): the vertices that each end moves with
    weights: Floats  # (S, 2, K)
    # (S, 2): a number that an end has in every pose, and shares with the ends that it is joined to.
    # None for strokes that are found afresh in each pose, whose segments then come head to tail.
    nodes: Ints | None
    colours: Floats | None  # (S, 3) sRGB of the surface, or None if there is none
    widths: Floats | None = None  # (S,) in line widths; None if all are 1
    # (S,): how much more a segment tells than a plain one, as those of an eye do; None if all are 1
    importance: Floats | None = None


@dataclass(frozen=True, eq=False)
class Strokes:
    """The strokes of some consecutive poses, cut into their straight segments."""

    ends: Floats  # (S, 2, 3) in stage space, drawing by drawing
    counts: Ints  # how many segments belong to each drawing
    anchors: Anchors | None = None  # if the medium asks for them


@dataclass(frozen=True)
class Medium:
    """All that a back end tells drawing, in stage units."""

    line_width: float
    origin: tuple[float, float]  # x and y of one node of the lattice that points will snap to
    resolution: tuple[float, float]  # the spacing of that lattice in x and in y; 0 for none
    clearance: float = 0.6  # line widths that two strokes need between them, or one is left out
    needs_anchors: bool = False

    @property
    def is_thin(self) -> bool:
        """Whether its lines can have any width and lie anywhere, as a pen's can."""
        return not any(self.resolution)


@dataclass(frozen=True, kw_only=True)
class StyleOptions:
    """How one actor is to be drawn. A style ignores the options that do not concern it."""

    budget: int | None  # the most segments in a drawing; None only if the style needs no budget
    detail: float | None  # from 0 to 1; None for as much as its size on screen has room for
    favoured: tuple[bool, ...]  # by part: whether it gets full detail, and its lines come first
    steady: bool  # whether strokes are chosen with regard to the frames around them
    hidden_lines: bool  # whether a wireframe keeps the lines that its own faces hide
    is_fitted: bool = True  # If not, a wireframe keeps what is off screen, for a camera that moves.
    medium: Medium


class Drawer(Protocol):
    """A style that is set up for one figure and one set of options.

    It skins just the vertices that it needs, with a `StageSkinner`.
    """

    def draw(self, poses: StagePoses, threads: int) -> Iterator[Strokes]:
        """Draw each pose, in order and in blocks. `threads` does not change the drawings."""


@dataclass(frozen=True, kw_only=True)
class Style(Generic[Analysis]):
    """One way of drawing a figure.

    Callers may cache both steps by their arguments. So an analysis and a drawer must be hashable,
    if only by identity, and safe to use again and from several threads.

    Attributes:
        analyse: Does the slow work that depends on the figure alone, such as finding the face.
        configure: Does the work that depends on the options too, such as decimating.
        flat: Whether its drawings are flattened on to a plane by default.
        needs_budget: False if it can draw without a limit on the number of segments.
        draws_from: The least that a figure must have. One with less gets a style that suits it.
    """

    analyse: Callable[[Figure], Analysis]
    configure: Callable[[Analysis, StyleOptions], Drawer]
    flat: bool
    needs_budget: bool
    draws_from: Literal["skeleton", "edges", "faces"]
