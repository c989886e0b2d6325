"""One actor's drawings to timing groups: snapped to the grid, with equal pictures kept once."""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._backends.flipbook.grid import Grid
from rigcompile._backends.flipbook.groups import Groups, build_groups
from rigcompile._backends.interface import ActorCost, ChartSettings
from rigcompile._chart.mark import Mark
from rigcompile._draw.drawings import Drawings, Progress, nothing_to_draw, off_screen_warnings
from rigcompile._errors import RigError
from rigcompile._stage.hull import outermost
from rigcompile._stage.visibility import speeds_on_screen


@dataclass(frozen=True, eq=False)
class EncodedActor:
    """An actor's groups, which are not yet text."""

    groups: Groups
    cost: ActorCost
    start: int  # the chart milliseconds of its frames
    end: int


@dataclass(frozen=True, eq=False)
class _Pictures:
    """Drawings on the grid. Different poses can snap to the same picture."""

    arcs: list[Ints]  # each distinct picture, as `Grid.snap` gives it
    of_pose: Ints  # (N,): which of them each pose became
    hull: Floats  # (H, 3): the outermost points of all, in stage space


def encode_actor(
    drawings: Drawings, settings: ChartSettings, grid: Grid, *, threads: int, progress: Progress
) -> EncodedActor:
    """Draw an actor, and give each picture a group, or without reuse each frame."""
    pictures = _snap(drawings, settings, grid, threads=threads, progress=progress)
    if not any(len(arcs) for arcs in pictures.arcs):
        raise nothing_to_draw(drawings)

    arcs = pictures.arcs
    sequence = pictures.of_pose[drawings.sampled.sequence]
    if not settings.reuse:
        arcs = [arcs[picture] for picture in sequence]
        sequence = np.arange(len(sequence))
    edges = drawings.sampled.edges
    mark = Mark.of(settings.scene_name, drawings.actor)
    groups = build_groups(mark, arcs, sequence, edges, linger=drawings.linger)

    note_speeds = speeds_on_screen(pictures.hull, settings.note_speed)
    cost = ActorCost(
        arcs=len(groups.arcs),
        groups=len(groups),
        arcs_per_frame=int(np.diff(groups.arc_starts).max(initial=0)),
        note_speeds=note_speeds,
        warnings=() if note_speeds else off_screen_warnings(drawings),
    )
    return EncodedActor(groups, cost, int(edges[0]), int(edges[-1]))


def _snap(
    drawings: Drawings, settings: ChartSettings, grid: Grid, *, threads: int, progress: Progress
) -> _Pictures:
    """Snap each pose's drawing as it comes, and stop as soon as there are too many arcs."""
    # Without reuse, a pose is still drawn once, but written once for each of its frames.
    copies = np.bincount(drawings.sampled.sequence, minlength=len(drawings.sampled.poses))
    if settings.reuse:
        copies = np.ones_like(copies)

    numbers: dict[bytes, int] = {}
    pictures: list[Ints] = []
    of_pose: list[int] = []
    hulls = []
    arc_count = 0
    for block in drawings.blocks(threads, progress):
        points = block.ends.reshape(-1, 3)
        hulls.append(points[outermost(points)])
        for arcs in grid.snap(block.ends, block.counts):
            number = numbers.setdefault(arcs.tobytes(), len(numbers))
            is_new = number == len(pictures)
            if is_new:
                pictures.append(arcs)
            if is_new or not settings.reuse:
                arc_count += len(arcs) * int(copies[len(of_pose)])
            of_pose.append(number)
        if arc_count > settings.max_arcs:
            fraction_drawn = copies[: len(of_pose)].sum() / copies.sum()
            raise too_many_arcs(arc_count / fraction_drawn, settings.max_arcs)

    points = np.concatenate(hulls)
    return _Pictures(pictures, np.array(of_pose), points[outermost(points)].astype(float))


def too_many_arcs(estimate: float, limit: int) -> RigError:
    """Word the refusal of a chart that would pass `max_arcs`."""
    return RigError(
        f"this would take about {estimate:,.0f} arcs, and the limit is {limit:,}. Ways to cut:\n"
        "  fewer arcs a frame: --style contour or bones, --budget N, --total-budget N, "
        "--hide GLOB\n"
        "  fewer drawings: a lower --fps, a shorter --duration, or a loop (without --no-reuse)\n"
        "  or raise the limit with --max-arcs N"
    )
