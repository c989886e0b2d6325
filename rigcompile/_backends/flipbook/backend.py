"""The flipbook's two schemes, which differ in when their arcs are written."""

from dataclasses import dataclass
from math import inf
from typing import ClassVar

import numpy as np

from rigcompile._arrays import Ints
from rigcompile._backends.flipbook.encoding import EncodedActor, encode_actor, too_many_arcs
from rigcompile._backends.flipbook.grid import Grid
from rigcompile._backends.flipbook.groups import EARLIEST, Groups
from rigcompile._backends.flipbook.origins import PARKING, Parking, near_origins, parked_origins
from rigcompile._backends.flipbook.text import write_groups
from rigcompile._backends.interface import Backend, ChartSettings, Output
from rigcompile._backends.target_chart import TargetChart
from rigcompile._backends.whole_chart import whole_chart
from rigcompile._chart.load_time import GroupArcs
from rigcompile._chart.notes import read_notes
from rigcompile._chart.reader import Group
from rigcompile._draw.drawings import Drawings, Progress
from rigcompile._draw.strokes import Medium
from rigcompile._stage.space import CHART_ORIGIN, TRACE_WIDTH

_PARKING_AFTER_EVENTS = 60_000  # ms
_PARKING_AFTER_AUDIO = 10_000
_NEAR_WARNING = (
    "the near scheme needs hidegroup. ArcCreate's play app obeys it only after the chart has been "
    "saved in the ArcCreate editor; until then it shows several frames at once."
)


@dataclass(frozen=True)
class _Flipbook(Backend[EncodedActor]):
    settings: ChartSettings
    is_near: ClassVar[bool]

    @property
    def grid(self) -> Grid:
        """The numbers that this chart can hold."""
        settings = self.settings
        return Grid(settings.base_bpm, settings.note_speed, settings.dialect == "arccreate")

    def medium(self, line_width: float | None, depth: float) -> Medium:
        """Give a trace's own width, and the chart's coordinates."""
        _, x_step, y_step = self.grid.steps.tolist()
        x_origin, y_origin = CHART_ORIGIN.tolist()
        return Medium(TRACE_WIDTH, (x_origin, y_origin), (x_step, y_step))

    def encode(self, drawings: Drawings, threads: int, progress: Progress) -> EncodedActor:
        """Give each of an actor's pictures a timing group."""
        return encode_actor(drawings, self.settings, self.grid, threads=threads, progress=progress)

    def assemble(self, actors: dict[str, EncodedActor], target_chart: TargetChart) -> Output:
        """Choose when each group's arcs are written, and write the chart's text."""
        settings = self.settings
        arc_count = sum(actor.cost.arcs for actor in actors.values())
        if arc_count > settings.max_arcs:
            raise too_many_arcs(arc_count, settings.max_arcs)

        start = max(EARLIEST, min(actor.start for actor in actors.values()))
        end = max(actor.end for actor in actors.values())
        all_groups = [actor.groups for actor in actors.values()]
        others = target_chart.groups_of_others(settings.scene_name)
        if self.is_near:
            origins = near_origins(all_groups)
        else:
            origins = parked_origins(all_groups, _parking(target_chart, settings.scene_name, end))
        pieces: list[bytes] = []
        for groups, group_origins in zip(all_groups, origins, strict=True):
            # Parked arcs never arrive. A hidegroup would only go stale in the editor's .sc.json.
            pieces += write_groups(groups, group_origins, self.grid, hidegroup=self.is_near)

        warnings = target_chart.warnings(start, end)
        warnings += _base_bpm_warnings(others, settings.base_bpm)
        warnings += target_chart.audio_warnings(end)
        if self.is_near:
            warnings.append(_NEAR_WARNING)
        return Output(
            chart=whole_chart(b"".join(pieces), settings, target_chart),
            companions=target_chart.companions_with(settings.scene_name, sum(map(len, all_groups))),
            base_bpm=settings.base_bpm,
            needs_hidegroup=self.is_near,
            start=start,
            end=end,
            arcs_per_frame=_max_arcs_at_once(all_groups),
            replaced=len(target_chart.groups_of(settings.scene_name)),
            actors={name: actor.cost for name, actor in actors.items()},
            group_arcs=_group_arcs(all_groups, origins),
            warnings=tuple(warnings),
        )


class ParkedFlipbook(_Flipbook):
    """Writes its arcs past the end of the song, so it works in every player."""

    is_near = False


class NearFlipbook(_Flipbook):
    """Writes each group's arcs just after its last showing, and hides it before they arrive."""

    is_near = True


def _parking(target_chart: TargetChart, scene_name: str, end: int) -> Parking:
    """Find where a scene that ends at this chart millisecond may park its arcs."""
    start = _past_the_song(target_chart, end)
    others = target_chart.groups_of_others(scene_name)
    first_line = min((group.line for group in target_chart.groups_of(scene_name)), default=inf)
    above = _occupied([group for group in others if group.line < first_line])
    below = _occupied([group for group in others if group.line > first_line])
    ceiling = min((first for first, _ in above if first >= start), default=None)
    return Parking(start, tuple(sorted(above + below)), ceiling)


def _past_the_song(target_chart: TargetChart, end: int) -> int:
    """Find a chart millisecond that the song never reaches."""
    if target_chart.audio_end is not None:
        return round(max(target_chart.audio_end, end) + _PARKING_AFTER_AUDIO)
    last_event = 0.0
    if target_chart.chart:
        # An author can park groups too, and some park them further off than our arcs could follow.
        last_event = min(target_chart.chart.last_event, 10 * PARKING)
    return round(max(PARKING, max(last_event, end) + _PARKING_AFTER_EVENTS))


def _occupied(groups: list[Group]) -> list[tuple[int, int]]:
    """List the stretches of milliseconds in which these groups have their arcs."""
    arc_times = [read_notes(group).arcs[..., 0] for group in groups]
    return [(int(times.min()), int(times.max())) for times in arc_times if len(times)]


def _base_bpm_warnings(others: list[Group], base_bpm: float) -> list[str]:
    clashing = {group.timings[0][1] for group in others} - {base_bpm}
    if not clashing:
        return []
    return [
        f"another animation in this chart was built for a base bpm of {min(clashing):g}, and this "
        f"one for {base_bpm:g}. A project has only one: build both with the same --base-bpm."
    ]


def _group_arcs(actors: list[Groups], origins: list[Ints]) -> tuple[GroupArcs, ...]:
    """Count each group's arcs, and find their first and last times."""
    counts = np.concatenate([np.diff(groups.arc_starts) for groups in actors])
    depth_ranges = np.concatenate([groups.depth_ranges for groups in actors])
    times = np.concatenate(origins)[:, None] + depth_ranges
    return tuple(map(GroupArcs._make, np.column_stack([counts, times]).tolist()))


def _max_arcs_at_once(actors: list[Groups]) -> int:
    """Count the most arcs that are on screen at any millisecond."""
    sizes = []
    for groups in actors:
        showings_a_group = np.diff(groups.showing_starts)
        sizes.append(np.repeat(np.diff(groups.arc_starts), showings_a_group))
    arriving = np.concatenate(sizes)
    starts, ends = np.concatenate([groups.showings for groups in actors]).T

    # At one instant, the drawings that leave are counted before those that arrive.
    changes = np.concatenate([arriving, -arriving])
    order = np.lexsort((changes, np.concatenate([starts, ends])))
    return int(np.cumsum(changes[order]).max(initial=0))
