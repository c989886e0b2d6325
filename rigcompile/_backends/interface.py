"""What a back end is, what it is given, and what it returns."""

from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from rigcompile._backends.pens.pen import MAX_PENS
from rigcompile._backends.target_chart import TargetChart
from rigcompile._chart.companions import Companions
from rigcompile._chart.load_time import GroupArcs
from rigcompile._draw.drawings import Drawings, Progress
from rigcompile._draw.strokes import Medium
from rigcompile._limits import DEFAULT_TRACE_COLOUR
from rigcompile._tempo import Tempo

Encoded = TypeVar("Encoded")


@dataclass(frozen=True, kw_only=True)
class ChartSettings:
    """The keys of `[song]` that concern a back end, with their defaults worked out."""

    scene_name: str
    tempo: Tempo
    beat_zero: float  # its chart millisecond
    base_bpm: float
    note_speed: float
    dialect: str  # "arccreate" if only that player need read it, or else "portable"
    reuse: bool  # whether frames that look the same may share what is written
    max_arcs: int
    tween: bool = True
    rate_is_given: bool = False  # whether the author chose the frame rate
    trace_colour: str = DEFAULT_TRACE_COLOUR  # the project's, as #RRGGBB or #RRGGBBAA
    pens_an_actor: int = MAX_PENS  # each one's share of the pens that the chart may have


@dataclass(frozen=True, kw_only=True)
class ActorCost:
    """What one actor adds to a chart."""

    arcs: int
    groups: int
    arcs_per_frame: int
    note_speeds: tuple[float, float] | None  # the slowest and the fastest that show all of it
    warnings: tuple[str, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class Output:
    """What a back end has made, and what it costs."""

    chart: bytes  # the whole .aff file
    # Its whole .sc.json and its scripts, with the author's part in them.
    companions: Companions = field(default_factory=Companions)
    keys: int = 0  # the pens' keys that it adds to the .sc.json
    base_bpm: float
    needs_hidegroup: bool  # whether a player that ignores hidegroup shows it wrongly
    start: int  # the chart milliseconds that it covers
    end: int
    arcs_per_frame: int  # the most on screen at once
    replaced: int  # how many groups of an earlier build it takes the place of
    actors: dict[str, ActorCost]
    group_arcs: tuple[GroupArcs, ...] = ()  # each of its own groups in order, for the load time
    warnings: tuple[str, ...]
    notes: tuple[str, ...] = ()  # what its author must do to use it, though nothing is wrong


class Backend(Protocol[Encoded]):
    """One way of putting drawings into a chart. Its class is called with the `ChartSettings`.

    It must be hashable, for the cache. It must give its groups the scene's `Mark` and put them in
    with `TargetChart`, so that a later build can replace them. And it must keep to `max_arcs` and
    to each actor's `linger`.
    """

    def medium(self, line_width: float | None, depth: float) -> Medium:
        """Say what drawings should be made for, given the width that the author asked for."""

    def encode(self, drawings: Drawings, threads: int, progress: Progress) -> Encoded:
        """Turn one actor's strokes into the back end's own form. The result may be cached."""

    def assemble(self, actors: dict[str, Encoded], target_chart: TargetChart) -> Output:
        """Put every actor into the target chart."""
