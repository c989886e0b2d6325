"""What `check` says of a chart's pens."""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._chart.complaints import Complaint
from rigcompile._chart.mark import Mark
from rigcompile._chart.notes import plays_as_pen
from rigcompile._chart.pen_playback import PenPlayback, PlayedPen, channels_of
from rigcompile._chart.reader import Chart
from rigcompile._reports import PenAnimation

_SAMPLES = 240  # of one animation: the instants at which its pens are counted


def pen_animations(playback: PenPlayback) -> list[PenAnimation]:
    """Describe each actor's pens, in order of time. All without a mark count as one animation."""
    pens_by_mark: dict[Mark | None, list[PlayedPen]] = {}
    for pen in playback.pens:
        if pen.controller or pen.group.signed:
            pens_by_mark.setdefault(pen.group.mark, []).append(pen)

    animations = []
    for pens in pens_by_mark.values():
        start, end = playback.span(pens) or (0, 0)
        keys = count_keys(pens)
        animations.append(PenAnimation(start=int(start), end=int(end), arcs=len(pens), keys=keys))
    return sorted(animations, key=lambda animation: animation["start"])


def count_keys(pens: list[PlayedPen]) -> int:
    """Count the keys that move these pens. A channel that they share counts once."""
    channels = channels_of(pens)
    listed = sum(len(channel.keys.times) for channel in channels if channel.keys)

    # A loop is a tree of conditions on a saw. It has a key for each leaf: one more than its forks.
    forks = {each for each in channels if each.kind == "condition" and each.inputs[0].kind == "saw"}
    trees = forks - {branch for fork in forks for branch in fork.inputs}
    return listed + len(forks) + len(trees)


def sample_times(animations: list[PenAnimation]) -> Floats:
    """Choose whole milliseconds that are spread over each animation."""
    samples = [np.linspace(each["start"], each["end"] - 1, _SAMPLES) for each in animations]
    return np.unique(np.floor(samples))


def pens_elsewhere(chart: Chart) -> list[Complaint]:
    """Complain at the first generated pen, for a player that is not ArcCreate."""
    first = next((group for group in chart.groups if group.signed and plays_as_pen(group)), None)
    if not first:
        return []
    message = (
        "these are pens, which Arcade-plus and the game cannot play. "
        "For those, build with --scheme parked"
    )
    return [Complaint(first.line, message)]
