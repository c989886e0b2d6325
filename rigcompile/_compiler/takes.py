"""Drawing one actor's poses into timing groups."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from rigcompile._arrays import Ints
from rigcompile._backends.flipbook.grid import Grid
from rigcompile._backends.flipbook.groups import Groups, group
from rigcompile._chart.mark import Mark
from rigcompile._compiler.actor import Actor
from rigcompile._compiler.advice import advice
from rigcompile._compiler.styles import choose_style
from rigcompile._draw.strokes import StagePoses
from rigcompile._errors import RigError
from rigcompile._jit.threads import available_cores
from rigcompile._stage.hull import outermost
from rigcompile._stage.visibility import speeds_on_screen

Progress: TypeAlias = Callable[[str, int, int], None]  # an actor's name, poses drawn, poses in all


@dataclass(frozen=True)
class Take:
    groups: Groups
    report: dict[str, Any]
    warnings: list[str]


def perform(
    actor: Actor,
    poses: StagePoses,
    sequence: Ints,
    budget: int | None,
    grid: Grid,
    spent: int,
    progress: Progress,
) -> Take:
    """Frame n shows `poses[sequence[n]]`. Earlier actors have `spent` some of the arcs that the chart may have."""
    song = actor.song
    style_name, style = choose_style(actor, budget, grid.steps[1:])
    # Without reuse, a pose is still drawn once, but written once for each of its frames.
    copies = np.ones(len(poses), int) if song.reuse else np.bincount(sequence)
    numbers: dict[bytes, int] = {}  # Different poses can snap to the same picture.
    drawings: list[Ints] = []
    pictures: list[int] = []
    hulls, arcs = [], 0
    progress(actor.name, 0, len(poses))
    for block in style.draw(poses, song.threads or available_cores()):
        points = block.ends.reshape(-1, 3)
        hulls.append(points[outermost(points)])
        for drawing in grid.snap(block.ends, block.counts):
            number = numbers.setdefault(drawing.tobytes(), len(numbers))
            if number == len(drawings) or not song.reuse:
                arcs += len(drawing) * int(copies[len(pictures)])
            if number == len(drawings):
                drawings.append(drawing)
            pictures.append(number)
        if spent + arcs > song.max_arcs:
            raise _too_many(
                spent + arcs * copies.sum() / copies[: len(pictures)].sum(), song.max_arcs
            )
        progress(actor.name, len(pictures), len(poses))
    if not arcs:
        way_out = (
            "another style, if it has no skeleton" if style_name == "bones" else "a larger budget"
        )
        raise RigError(
            f"{actor.name} has nothing to draw as {style_name}. Try a larger size, or {way_out}."
        )

    shown = np.array(pictures)[sequence]
    if not song.reuse:
        drawings, shown = [drawings[number] for number in shown], np.arange(len(shown))
    groups = group(
        Mark.of(actor.source.name, actor.name),
        drawings,
        shown,
        actor.frames.edges,
        actor.spec.linger,
    )
    hull = np.concatenate(hulls)
    speeds = speeds_on_screen(hull[outermost(hull)].astype(float), song.note_speed)
    misses, warnings = actor.corrected.review(actor.frames.seconds)
    report = {
        "plays": actor.motion.base.name,
        "style": style_name,
        "fps": actor.frames.rate,
        "frames": len(shown),
        "arcs_per_frame": int(np.diff(groups.arc_starts).max(initial=0)),
        "arcs": len(groups.arcs),
        "groups": len(groups),
        "note_speeds": speeds and list(speeds),
        "misses": misses,
    }
    lost = f"{actor.name} leaves the screen, or the depth that players draw. Try a smaller size, or move it."
    return Take(
        groups,
        report,
        [*actor.model.warnings, *advice(actor), *warnings, *([] if speeds else [lost])],
    )


def _too_many(estimate: float, limit: int) -> RigError:
    return RigError(
        f"this would take about {estimate:,.0f} arcs, and the limit is {limit:,}. Ways to cut:\n"
        "  fewer arcs a frame: --style contour or bones, --budget N, --total-budget N, --hide GLOB\n"
        "  fewer drawings: a lower --fps, a shorter --duration, or a loop (without --no-reuse)\n"
        "  or raise the limit with --max-arcs N"
    )
