"""The results that the API returns and `--json` prints. They are plain dicts, with typed keys.

Programs rely on these keys, so a key may be added but never renamed or removed.
"""

from typing import Literal, NotRequired, TypedDict


class TempoFacts(TypedDict):
    """A clip's own beat. Both numbers are None if its hips do not bounce at all."""

    bpm: float | None
    first_beat: float | None  # seconds on its own time line
    sure: bool


class ClipFacts(TypedDict):
    """A clip of a model. Times are seconds on its own time line."""

    name: str
    start: float
    duration: float
    tempo: NotRequired[TempoFacts]  # only if it was asked for


class MeshFacts(TypedDict):
    """The geometry on one node."""

    name: str
    node: str
    triangles: int
    materials: list[str]  # those that have names


class JointFacts(TypedDict):
    """A node of a model."""

    name: str
    parent: int
    in_skin: bool
    position: list[float]  # at rest, in model space


class ModelFacts(TypedDict):
    """What `inspect` tells of a model."""

    file: str
    vertices: int
    triangles: int
    lines: int
    clips: list[ClipFacts]
    meshes: list[MeshFacts]
    joints: list[JointFacts]
    morphs: list[str]
    expressions: list[str]
    warnings: list[str]


class IkMiss(TypedDict):
    """A stretch of beats in which a goal is not met, or its pole shows no side."""

    ik: int  # the goal's index in the scene
    tip: str
    kind: Literal["miss", "aim", "pole"]
    start: float
    end: float
    distance: float  # the worst, in model units; degrees for an aim


class KeyPoseFacts(TypedDict):
    """How an actor's frames were thinned out to fit a total budget."""

    even_frames: int  # how many it would have had without the total
    drawings: int  # fewer than its frames, if some are shown again
    beats: int
    beats_hit: int  # on which a drawing appears


class DanceFacts(TypedDict):
    """How a clip with a tempo of its own was put on the song's beat."""

    bpm: float
    first_beat: float  # seconds on its own time line
    sure: bool
    found: bool  # whether the tempo was found, and not given
    song_beats: float  # in one of its own: 1, or 2 at half time, or 0.5 at double time
    speed: float  # relative to its own, on average


class BeatFacts(TypedDict):
    """The song's beat, as a build used it."""

    start: float  # the chart millisecond of beat 0
    bpm: list[list[float]]  # the beat and the bpm of each change
    found: list[str]  # which of those two keys were taken from the chart
    off_beat_from: int | None  # the chart millisecond at which its bars slip by half a beat


class ActorReport(TypedDict):
    """One actor's part in a build."""

    plays: str
    style: str
    fps: float  # with key poses, the average
    frames: int
    key_poses: KeyPoseFacts | None
    dances: dict[str, DanceFacts]  # by clip
    arcs_per_frame: int
    arcs: int
    groups: int
    note_speeds: list[float] | None  # the slowest and the fastest at which it is on screen
    misses: list[IkMiss]


class LoadSeconds(TypedDict):
    """How long each editor is estimated to take over loading a chart."""

    arccreate: float
    arcade: float | None  # None if it has pens, which Arcade-plus cannot play


class BuildReport(TypedDict):
    """What `build` wrote. Times are chart milliseconds."""

    frames: int
    arcs_per_frame: int
    arcs: int
    groups: int
    keys: int  # of pens; 0 for a flipbook
    replaced: int
    bytes: int
    load_seconds: LoadSeconds  # of the whole chart, with the author's part
    base_bpm: float
    note_speed: float
    scheme: str
    start: int
    end: int
    beat: BeatFacts
    actors: dict[str, ActorReport]
    warnings: list[str]
    notes: list[str]  # what to do in the editor, though nothing is wrong


class StateFacts(TypedDict):
    """One visit to a state. Times are beats, but for `start_ms`."""

    track: str
    state: str
    path: list[str]
    start: float
    end: float
    start_ms: float
    fade: float
    mode: str
    cause: str


class WeightFacts(TypedDict):
    """A blend's or a layer's weights at some beats, between which they run nearly straight."""

    track: str
    blend: str | None  # None for the weight of the layer itself
    beats: list[float]  # a jump has two rows at one beat
    weights: dict[str, list[float]]  # by member: one for each beat


class ActorExplanation(TypedDict):
    """What one actor does, and when."""

    model: str
    span: list[float]
    states: list[StateFacts]
    weights: list[WeightFacts]
    matches: dict[str, dict[str, str]]  # by motion file: our joints and theirs
    match_summaries: dict[str, str]  # by motion file, for those whose match raises no doubt
    misses: list[IkMiss]
    warnings: list[str]


class Explanation(TypedDict):
    """What `explain` tells of a scene."""

    actors: dict[str, ActorExplanation]


class LineFault(TypedDict):
    """Something that a player refuses or loses in a chart."""

    line: int
    message: str
    file: NotRequired[str]  # only for a line of an included file


class FrameFlaw(TypedDict):
    """Chart milliseconds in which an animation shows no frame, or more than it should."""

    kind: Literal["gap", "ghost"]
    start: int
    end: int
    lines: list[int]  # where the groups concerned begin
    files: NotRequired[list[str]]  # for each line, if any is in an included file; "" for the chart


class PenAnimation(TypedDict):
    """The pens of one actor."""

    start: int  # chart milliseconds; both are 0 if nothing ever moves or shows them
    end: int
    arcs: int
    keys: int


class CheckReport(TypedDict):
    """What `check` found in a chart."""

    ok: bool
    faults: list[LineFault]
    syntax: dict[str, list[LineFault]]  # by player
    arcs: int
    groups: int
    generated_groups: int
    most_on_screen: int
    bytes: int
    load_seconds: LoadSeconds
    animations: int
    gaps: list[FrameFlaw]
    ghosts: list[FrameFlaw]
    base_bpm: float  # that it was played at
    base_bpm_clashes: list[LineFault]  # These are in `faults` too.
    pens: list[PenAnimation]  # These are counted in `animations` too.
    keys: int  # that move pens
    pen_faults: list[LineFault]  # of their .sc.json; these are in `faults` too
    warnings: list[str]  # of what could not be checked, and of a slow load


class RemoveReport(TypedDict):
    """What `remove` did."""

    groups: int
    backup: str | None
    warnings: list[str]


class BenchResult(TypedDict):
    """The speed of skinning one mesh by one method."""

    vertices: int
    influences: float
    frames: int
    method: str
    threads: int
    vertices_per_second: float


class PosingResult(TypedDict):
    """The speed of sampling a clip and of forward kinematics, on one thread."""

    joints: int
    poses: int
    microseconds_per_pose: float


class BenchReport(TypedDict):
    """What `bench` measured."""

    mesh: str
    processor: str
    instruction_set: str  # that the kernels are compiled for
    results: list[BenchResult]
    posing: PosingResult
