"""Styles that draw the same edges in every frame."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Ints, chunks
from rigcompile._draw.segments import Poses, Segments, Skin
from rigcompile._maths.simd import LANES
from rigcompile._maths.threads import ordered_map
from rigcompile._rig.mesh import Points


@dataclass(frozen=True, eq=False)
class Wire:
    points: Points
    edges: Ints  # (E, 2)
    parts: Ints | None = None  # (E,): the part that each edge is hidden with

    def draw(self, poses: Poses, threads: int) -> Iterator[Segments]:
        skin = Skin(self.points, poses)

        def draw_block(block: slice) -> Segments:
            ends = skin(block)[:, self.edges]
            shown = np.ones(ends.shape[:2], bool) if self.parts is None else poses.shown[block][:, self.parts]
            return Segments(ends[shown], shown.sum(1))

        return ordered_map(draw_block, chunks(len(poses), LANES), threads)
