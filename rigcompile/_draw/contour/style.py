"""Running the contour style's steps over an actor's poses."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats, Ints, chunks
from rigcompile._draw.contour.allowance import choose_allowance, min_start_costs
from rigcompile._draw.contour.chains import MARK
from rigcompile._draw.contour.hysteresis import HORIZON, select_steadily
from rigcompile._draw.contour.selection import select_independently
from rigcompile._draw.contour.simplify import simplify
from rigcompile._draw.contour.sketch import Sketcher
from rigcompile._draw.contour.sketches import SURFACE_COLOUR, Sketches
from rigcompile._draw.contour.surface import MeshAnalysis, analyse_mesh
from rigcompile._draw.projection import unproject
from rigcompile._draw.strokes import Anchors, StagePoses, Strokes, Style, StyleOptions
from rigcompile._jit.threads import ordered_map

_WINDOW = 768  # poses whose sketches are held at once
_MARK_IMPORTANCE = 20.0  # An eye may be a mere dot.
_BLOCK = 64  # poses that a thread simplifies at once


@dataclass(frozen=True, eq=False)
class Contour:
    """Draws one figure in the contour style."""

    analysis: MeshAnalysis
    options: StyleOptions

    def draw(self, poses: StagePoses, threads: int) -> Iterator[Strokes]:
        """Draw the poses one window at a time, so that a long animation needs no more memory."""
        sketcher = Sketcher(self.analysis, self.options, poses)
        for window in chunks(len(poses), _WINDOW):
            yield from self._draw_window(poses, sketcher, window, threads)

    def _draw_window(
        self, poses: StagePoses, sketcher: Sketcher, window: slice, threads: int
    ) -> Iterator[Strokes]:
        allowance = choose_allowance(self.options)
        # No choice looks past the horizon, so with that margin the windows cannot show.
        margin = HORIZON if self.options.steady else 0
        sketched = poses.around(window, margin)
        sketches = sketcher.sketch(sketched, threads)

        # From here on, poses are numbered as the sketches are. The extra entry keeps -1, which is
        # "no neighbour", as it is.
        sketch_of_pose = np.full(len(poses) + 1, -1)
        sketch_of_pose[sketched] = np.arange(len(sketched))
        neighbours = sketch_of_pose[poses.neighbours[sketched]]
        planes = poses.planes[sketched]
        first = sketch_of_pose[window.start]

        lengths_stage = self.analysis.length * poses.scales[sketched]
        start_costs = min_start_costs(self.options, lengths_stage / self.options.medium.line_width)
        if self.options.steady:
            selection = select_steadily(
                sketches, neighbours, start_costs, allowance=allowance, threads=threads
            )
        else:
            selection = select_independently(sketches, start_costs, threads)

        def simplify_block(block_in_window: slice) -> Strokes:
            block = slice(first + block_in_window.start, first + block_in_window.stop)
            ends_projected, sources, counts = simplify(
                sketches, selection, block, allowance=allowance, medium=self.options.medium
            )
            segment_planes = np.repeat(planes[block], counts)
            ends = unproject(ends_projected, segment_planes[:, None])
            if not self.options.medium.needs_anchors:
                return Strokes(ends, counts)
            morphs = poses.morphs[sketched[block]]
            return Strokes(ends, counts, self._anchor(sketches, sources, morphs, counts))

        return ordered_map(simplify_block, chunks(window.stop - window.start, _BLOCK), threads)

    def _anchor(self, sketches: Sketches, sources: Ints, morphs: Floats, counts: Ints) -> Anchors:
        """Pin segments to the faces under their ends, which are (S, 2) points of the sketches.

        They are of N poses, with these (N, M) morph weights and (N,) counts of segments.
        """
        mesh = self.analysis.mesh
        u, v = np.moveaxis(sketches.uvs[sources], -1, 0)
        middles = sources.sum(axis=1) // 2
        importance = sketches.importance[middles]
        is_mark = sketches.kinds[middles] == MARK
        surface_colours = self.analysis.looks.colours_at(
            sketches.faces[middles], sketches.uvs[middles], morphs=morphs, counts=counts
        )
        colours = sketches.colours[middles]
        colours = np.where(colours == SURFACE_COLOUR, np.floor(255 * surface_colours), colours)
        return Anchors(
            vertices=mesh.vertices,
            corners=mesh.faces[sketches.faces[sources]],
            weights=np.stack([1 - u - v, u, v], axis=-1),
            nodes=None,
            colours=colours / 255,
            widths=sketches.widths[middles],
            importance=np.where(is_mark, importance.clip(min=_MARK_IMPORTANCE), importance),
        )


CONTOUR = Style(
    analyse=analyse_mesh, configure=Contour, flat=True, needs_budget=True, draws_from="faces"
)
