"""What the server tells its own page. web/types.js has the same types for the page.

Unlike those of `messages.py`, they are no promise: the page and the server change together. Times
are beats, unless a comment says otherwise.
"""

from typing import Any, Literal, TypedDict

from rigcompile._reports import BuildReport
from rigcompile._scene.toml import Tree
from rigcompile._studio.messages import ActorOverlay, PenSources


class OptionFacts(TypedDict):
    """A key of the song or of an actor that has a control: a slider, or else its choices."""

    key: str
    owner: Literal["song", "actor"]
    help: str
    default: Any
    is_animated: bool
    choices: list[Any]
    slider: list[float] | None  # the lowest, the highest and the step


class StateBar(TypedDict):
    """One visit to a state."""

    name: str
    start: float
    faded: float
    end: float


class MachineRow(TypedDict):
    """The states that one machine goes through."""

    name: str
    states: list[StateBar]


class TrackOutline(TypedDict):
    """An actor's base, or one of its layers."""

    plays: str
    machines: list[MachineRow]
    weights: list[float]  # at even steps through the actor's span; none for the base


class ActorOutline(TypedDict):
    """When an actor is shown, and what it plays."""

    span: list[float]
    tracks: list[TrackOutline]


class Outline(TypedDict):
    """What the timeline shows of a scene, which needs no drawing."""

    start: float  # the chart millisecond of beat 0
    bpm: list[list[float]]  # the beat and the bpm of each change
    note_speed: float
    actors: dict[str, ActorOutline]


class Figure(ActorOverlay):
    """An actor at one instant, with what the page needs to handle it. Points are on the stage."""

    name: str
    corners: list[list[float]]  # of a box round its joints
    to_model: list[list[float]]  # (4, 4), from stage space
    position: list[float] | None  # of its feet; None for a prop
    in_effect: dict[str, float]  # of the options that may be left to be chosen


class Sketch(TypedDict):
    """A rough frame. Each row starts with the x, y and z of a line's two ends."""

    traces: list[list[float]]
    pens: list[list[float]]  # and goes on with its width and its RGBA tint
    traceColour: str


class Picture(TypedDict):
    """A chart of some of the frames, or of all."""

    chart: str
    baseBpm: float
    pens: PenSources
    span: list[float]  # in chart milliseconds


class View(TypedDict):
    """The document as it is now, and the frame under the playhead."""

    revision: int
    files_revision: int  # It changes with the files that the scene names, and with their names.
    path: str
    tree: Tree | None  # None while the scene cannot be read
    is_saved: bool
    can_undo: bool
    can_redo: bool
    held: list[str]
    journal_error: str | None
    error: str | None
    outline: Outline | None
    frame: Sketch | None  # None if nobody is shown then, or the whole chart is built
    figures: list[Figure]


class Whole(TypedDict):
    """A finished build."""

    revision: int
    picture: Picture
    report: BuildReport


class SongFacts(TypedDict):
    """The author's chart and song. Times are chart milliseconds."""

    chart: str
    audio: str | None  # the song's address
    audio_offset: int
    end: float
    waveform: list[int]  # the loudness in each step from the song's start, from 0 to 100
    waveform_step: float
    notes: list[tuple[float, float, str]]  # each one's start, end and kind


class ClipEntry(TypedDict):
    """Something that an actor can play."""

    name: str
    kind: Literal["own", "motion", "table", "blend", "machine"]
    file: str | None  # as the scene spells it; None for the actor's model
    index: int | None  # of its clip in that file
    seconds: float | None


class Catalogue(TypedDict):
    """The names that one actor's keys may use."""

    clips: list[ClipEntry]
    parts: list[str]
    hidden_by: dict[str, list[int]]  # the mesh's parts under each of those names, and each glob
    joints: dict[str, list[float]]  # where each is at rest, by its name and by its role
    roles: list[str]
    morphs: list[str]
    size: float  # in model units
    models: list[str]  # those in the same zip


class PlayableClip(TypedDict):
    """A name for a cue, and the table that the actor needs for it, if it lacks that."""

    name: str
    table: dict[str, Any] | None
    beats: float  # in one cycle, roughly


class Added(TypedDict):
    """What became of one dropped file."""

    name: str
    kind: Literal["model", "motion", "face", "camera", "chart", "song", "waiting", "refused"]
    reason: str
