"""What the routes under /api take and give. Times are chart milliseconds.

Programs rely on these keys, so a key may be added but never renamed or removed.
"""

from typing import NotRequired, TypeAlias, TypedDict

from rigcompile._reports import BuildReport

Value: TypeAlias = int | float | str


class Edit(TypedDict):
    """A control's unsaved value."""

    value: Value
    was: NotRequired[Value | None]  # what the file said when the edit began


Edits: TypeAlias = dict[str, Edit]  # by the control's id


class ControlFacts(TypedDict):
    """A menu, if it has choices, or else a slider."""

    id: str
    group: str
    label: str
    value: Value | None
    choices: list[str] | None
    min: float
    max: float
    step: float


class PenSources(TypedDict):
    """What a chart's pens need besides the chart."""

    scenecontrol: str  # the text of its .sc.json
    traceColour: str


class Draft(TypedDict):
    """A chart of one frame."""

    chart: str
    baseBpm: float
    pens: NotRequired[PenSources]


class StateBar(TypedDict):
    """One state on the timeline."""

    name: str
    start: float
    faded: float
    end: float


class TimelineRow(TypedDict):
    """One track of an actor, or one machine within it."""

    name: str
    states: list[StateBar]
    misses: list[list[float]]  # from and until


class Built(TypedDict):
    """The whole chart, and what the timeline shows."""

    chart: str
    pens: PenSources
    report: BuildReport
    tracks: list[TimelineRow]
    beats: list[list[float]]  # each beat's time and number
    audio: str | None  # the song's address


class Exported(TypedDict):
    """Where a chart was written, and where the file that it replaced was kept."""

    path: str
    backup: str | None


class GoalOverlay(TypedDict):
    """An IK goal, in stage space."""

    index: int  # among its actor's
    weight: float
    tip: list[float]
    target: list[float]
    pole: list[float] | None
    missed: bool  # whether it would not be met at full weight


class MeshOverlay(TypedDict):
    """A shaded mesh in stage space, with its faces from far to near."""

    vertices: list[list[float]]
    faces: list[list[int]]
    shades: list[int]  # each face's lightness, in per cent


class ActorOverlay(MeshOverlay):
    """What the chart does not hold of one actor."""

    bones: list[list[list[float]]]
    goals: list[GoalOverlay]
