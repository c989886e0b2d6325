"""Running the contour style's three steps over an actor's poses."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats, Ints, chunks
from rigcompile._deform.figure import Figure
from rigcompile._draw.contour import selection
from rigcompile._draw.contour.facial_features import Face
from rigcompile._draw.contour.marks import Marks
from rigcompile._draw.contour.saliency import Surface
from rigcompile._draw.contour.setup import examine, study
from rigcompile._draw.contour.simplify import MISSING, simplify
from rigcompile._draw.contour.sketch import Sketches, join, sketch
from rigcompile._draw.raster import lift
from rigcompile._draw.skinning import StageSkinner
from rigcompile._draw.strokes import StagePoses, Strokes, Style, StyleOptions
from rigcompile._jit.simd import LANES
from rigcompile._jit.threads import ordered_map
from rigcompile._rig.mesh import SkinnedVertices

_WINDOW = 768  # poses whose sketches are held at once
_PRICE_ROUNDS = 4
# No choice looks further than this many frames, so a window with such a margin gives the exact result.
_MARGIN = _PRICE_ROUNDS + (selection.ROUNDS + 1) * selection.MEMORY
_LEAST_FEE = 1.2  # hundredths of the figure


@dataclass(frozen=True, eq=False)
class Contour:
    points: SkinnedVertices
    surface: Surface
    marks: Marks
    budget: int
    steady: bool
    cell: Floats  # (4,): the lattice's spacing and origin, in stage units
    line_width: float

    def draw(self, poses: StagePoses, threads: int) -> Iterator[Strokes]:
        skin = StageSkinner(self.points, poses)
        for window in chunks(len(poses), _WINDOW):
            members = _with_margin(poses.neighbours, window, _MARGIN if self.steady else 0)
            yield from self._draw_window(poses, skin, members, window, threads)

    def _draw_window(
        self, poses: StagePoses, skin: StageSkinner, members: Ints, window: slice, threads: int
    ) -> Iterator[Strokes]:
        def sketch_block(block: slice) -> Sketches:
            which = members[block]
            return sketch(
                self.surface,
                self.marks,
                skin.skin(which),
                poses.shown[which],
                poses.planes[which],
                self.line_width,
            )

        sketches = join(list(ordered_map(sketch_block, chunks(len(members), LANES), threads)))
        numbers = np.full(len(poses) + 1, -1)  # The extra entry keeps "no neighbour" as it is.
        numbers[members] = np.arange(len(members))
        ink, bonus = self._select(sketches, numbers[poses.neighbours[members]], threads)

        def finish(block: slice) -> Strokes:
            first, end = numbers[window.start] + block.start, numbers[window.start] + block.stop
            ends, counts, _ = simplify(sketches, ink, bonus, first, end, self.budget, self.cell)
            return Strokes(
                lift(ends, np.repeat(poses.planes[members[first:end]], counts)[:, None]), counts
            )

        return ordered_map(finish, chunks(window.stop - window.start, 4 * LANES), threads)

    def _select(self, sketches: Sketches, neighbours: Ints, threads: int) -> tuple[Floats, Floats]:
        """Each point's ink, and the worth that it gained from the frames around it."""
        bonus, units = np.zeros(len(sketches.kinds), np.float32), sketches.sizes / 100
        ink = selection.choose(sketches, bonus, _LEAST_FEE * units)
        if not self.steady:
            return ink, bonus
        links = np.empty((len(ink), 2), np.int32)

        def survey(block: slice) -> Floats:
            selection.link(sketches, neighbours, block.start, block.stop, links)
            return simplify(
                sketches, ink, bonus, block.start, block.stop, self.budget, self.cell[:0]
            )[2]

        # A stroke near the budget's edge must meet the same price in the frames around it.
        prices = np.concatenate(list(ordered_map(survey, chunks(len(neighbours), LANES), threads)))
        around = np.where(neighbours < 0, np.arange(len(neighbours))[:, None], neighbours)
        for _ in range(_PRICE_ROUNDS):
            prices = (prices + prices[around].sum(1)) / 3
        fees = np.maximum(_LEAST_FEE, prices / MISSING) * units
        mood = ink = selection.choose(sketches, bonus, fees)
        for _ in range(selection.ROUNDS):
            bonus = selection.agreement(links, mood)
            ink = selection.choose(sketches, bonus, fees)
            mood = (
                mood + 2 * ink
            ) / 3  # Without some memory, neighbours could swap choices for ever.
        return ink, bonus


def _with_margin(neighbours: Ints, window: slice, steps: int) -> Ints:
    """The poses of a window, and those within some steps of them."""
    inside = np.zeros(len(neighbours) + 1, bool)
    inside[window] = True
    for _ in range(steps):
        inside[neighbours[inside[:-1]]] = True
    return np.flatnonzero(inside[:-1])


@dataclass(frozen=True, eq=False)
class _Analysis:
    figure: Figure
    examined: tuple[Floats, Face | None]


def _analyse(figure: Figure) -> _Analysis:
    assert figure.mesh is not None
    return _Analysis(figure, examine(figure.model, figure.mesh, figure.rest_vertices))


@dataclass(frozen=True, eq=False)
class _ContourDrawer:
    analysis: _Analysis
    options: StyleOptions

    def draw(self, poses: StagePoses, threads: int) -> Iterator[Strokes]:
        figure, options, medium = self.analysis.figure, self.options, self.options.medium
        assert figure.mesh is not None
        assert options.budget is not None
        surface, marks = study(
            figure.mesh,
            figure.rest_vertices,
            self.analysis.examined,
            poses.scale,
            options.detail,
            np.array(options.favoured),
            medium.line_width,
        )
        cell = np.array([*medium.resolution, *medium.origin])
        return Contour(
            figure.mesh.vertices,
            surface,
            marks,
            options.budget,
            options.steady,
            cell,
            medium.line_width,
        ).draw(poses, threads)


CONTOUR = Style(analyse=_analyse, configure=_ContourDrawer, flat=True, needs_budget=True)
