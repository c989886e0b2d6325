"""What a scene can say. docs/scene.md is the reference, and docs/scene.schema.json is made from these classes.

This is a stored format: a key's meaning never changes, and a key that goes needs a migration by `version`.
"""

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import Field, PlainValidator, WithJsonSchema, model_validator

from rigcompile._scene import schema_ik, values
from rigcompile._scene.schema_graph import (
    Blend,
    Borrowing,
    Clip,
    Fade,
    Layer,
    Length,
    Machine,
    Param,
    Play,
)
from rigcompile._scene.tables import Joints, Table, constant
from rigcompile._scene.values import File, Names, Number, Point, Range, Size, Switch, Tempos

VERSION = 1

Count: TypeAlias = Annotated[int, Field(ge=1, le=1_000_000_000)]


class Box(Table):
    box: tuple[Length, Length, Length] = (1, 1, 1)
    """Its width, height and depth."""


def _model(value: Any) -> Any:
    if isinstance(value, dict) or value == "box":
        return Box.model_validate(value if isinstance(value, dict) else {})
    if not isinstance(value, str):
        raise ValueError(
            f"{values.shown(value)} is not a file's name in quotes, or {{ box = [1, 1, 1] }}"
        )
    return values.file(value)


class Actor(Fade, Borrowing):
    model: Annotated[
        str | Box, PlainValidator(_model), WithJsonSchema({"type": ["string", "object"]})
    ]
    """A model or a file of arc lines, relative to the scene file; or "box", or { box = [w, h, d] }."""
    motion: File | None = None
    """Play this file's clips in place of the model's own."""
    play: Play | None = None
    """A clip, blend or machine, or a sequence of them. Default: the first clip."""
    beats: Length | None = None
    """The length of one cycle of every clip that does not give its own."""
    span: Range | None = None
    """The beats between which it is shown. Default: the song's."""
    root_motion: Literal["pin", "stay", "keep", "accumulate"] = "pin"
    """Whether a clip's travel is taken out over a cycle, taken out at every moment, played as stored, or added up."""
    skinning: Literal["linear", "dual_quaternion"] = "linear"

    style: Literal["auto", "wire", "contour", "bones"] = "auto"
    budget: Count | None = None
    """The most arcs in one frame. Default: 150, or no limit for `wire`."""
    detail: Annotated[float, Field(ge=0, le=1)] | None = None
    """0 draws outlines and occlusions only, 1 every crease and border."""
    favor: Names = Field(default_factory=list)
    """Globs of meshes whose lines come first."""
    steady: bool = True
    """Choose strokes over the sequence, so that they do not blink."""
    hidden_lines: bool = True
    """Whether `wire` draws the lines that its own faces hide."""
    flat: bool | None = None
    """Project on to one plane. Default: only for `contour`."""
    linger: Annotated[int, Field(ge=1, le=100)] = 1
    """How many frames each picture stays. More than 1 leaves a trail."""
    hide: Names = Field(default_factory=list)
    """Globs of meshes or nodes to leave out."""
    show: dict[str, Switch] = Field(default_factory=dict)
    """Globs of meshes or nodes, and when each is shown."""

    place: Literal["center", "left", "right", "stage"] = "center"
    """With "stage", it is not fitted: model space is stage space."""
    size: Size = constant(1)
    """Relative to the size that fits."""
    depth: Annotated[float, Field(ge=1, le=95)] | None = None
    """Stage units behind the judgement line."""
    yaw: Number | None = None
    """Degrees; 0 faces the viewer. Default: a three-quarter view."""
    rotation: Point | None = None
    """Degrees about x, then y, then z, round the middle of the figure."""
    mirror: bool = False
    position: Point | None = None
    """Where its feet stand, in stage space."""

    param: dict[str, Param] = Field(default_factory=dict)
    clip: dict[str, Clip] = Field(default_factory=dict)
    blend: dict[str, Blend] = Field(default_factory=dict)
    machine: dict[str, Machine] = Field(default_factory=dict)
    layer: list[Layer] = Field(default_factory=list)
    morph: dict[str, Number] = Field(default_factory=dict)
    """The weights of morph targets and expressions."""
    expression: dict[str, dict[str, Annotated[float, Field(ge=-100, le=100)]]] = Field(
        default_factory=dict
    )
    """Named mixes of morph targets."""
    limit: dict[str, schema_ik.Limit] = Field(default_factory=dict)
    plant_feet: bool | Joints = False
    """Hold the feet still while they are on the ground. A list names the ankles."""
    floor: schema_ik.Floor = Field(default_factory=schema_ik.Floor)
    ik: list[schema_ik.Ik] = Field(default_factory=list)
    spring: list[schema_ik.Spring] = Field(default_factory=list)


class Song(Table):
    name: str | None = None
    """Tells this scene's groups from another's in one chart. Default: the file's name."""
    chart: File | None = None
    """The author's chart. The output is that chart with the animation in it."""
    audio: File | None = None
    """The song, for its length and for a package."""
    dialect: Literal["portable", "arccreate"] = "portable"
    """With "arccreate", the groups use that player's own flags and finer coordinates."""
    trace_color: Annotated[str, Field(pattern=r"^#[0-9A-Fa-f]{6}([0-9A-Fa-f]{2})?$")] = "#9178AA7A"
    """The colour of traces in a package."""
    bpm: Tempos | None = None
    """The tempo, or [[beat, bpm], ...]. Default: the chart's first timing, else 120."""
    start: Annotated[float, Field(ge=-1e7, le=1e7)] = 0
    """The chart millisecond of beat 0."""
    span: Range | None = None
    """The beats to compile. Default: from 0 until everything has played."""
    duration: Annotated[float, Field(gt=0, le=1e7)] | None = None
    """Milliseconds to compile, from the start of the span."""
    fps: Annotated[float, Field(ge=0.01, le=500)] | None = None
    """Frames a second. Default: 24."""
    frames_per_beat: Annotated[float, Field(ge=0.01, le=500)] | None = None
    reuse: bool = True
    """Whether equal poses share one group."""
    base_bpm: Annotated[float, Field(ge=1, le=10_000)] | None = None
    """The project's base bpm. Default: the first tempo."""
    note_speed: Annotated[float, Field(ge=1, le=10)] = 4.5
    """The note speed at which depth is true."""
    scheme: Literal["parked", "near"] = "parked"
    total_budget: Count | None = None
    """Choose the arcs a frame so that the whole animation has no more than this."""
    max_arcs: Count = 500_000
    threads: Annotated[int, Field(ge=1, le=1024)] | None = None
    allow_outside: bool = False
    """Let models use files outside their own folders."""

    @model_validator(mode="after")
    def _one_rate(self) -> "Song":
        if self.fps and self.frames_per_beat:
            raise ValueError("give `fps` or `frames_per_beat`, not both")
        return self


class Scene(Table):
    """A rigcompile scene."""

    version: Literal[1] = 1
    song: Song = Field(default_factory=Song)
    actor: Annotated[dict[str, Actor], Field(min_length=1)]


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Scene.model_json_schema()}
