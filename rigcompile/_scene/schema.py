"""What a scene can say: its song and its actors.

An option is declared here and nowhere else. The command line, the studio's controls, the JSON
Schema and the table of options in the manual are all made from these classes.

This is a stored format: a key's meaning never changes, and a key that goes needs a migration by
`version`.
"""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import Field, PlainValidator, WithJsonSchema, model_validator
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from rigcompile import _limits
from rigcompile._backends.table import BACKENDS
from rigcompile._draw.styles import STYLES
from rigcompile._scene import values
from rigcompile._scene.schema_graph import (
    BlendSpec,
    ClipSpec,
    FadeSpec,
    LayerSpec,
    Length,
    MachineSpec,
    Param,
    Play,
    RetargetSpec,
)
from rigcompile._scene.schema_ik import FloorSpec, IkSpec, LimitSpec, SpringSpec
from rigcompile._scene.tables import (
    Choices,
    Flag,
    Joint,
    Joints,
    Menu,
    NumberOrAuto,
    OneOf,
    Panel,
    Slider,
    Table,
    constant,
    public_name,
)
from rigcompile._scene.values import (
    File,
    Files,
    Names,
    Number,
    OwnTempo,
    Point,
    Range,
    Shots,
    Size,
    Tempos,
    Toggle,
)

VERSION = 1

Count: TypeAlias = Annotated[int, Field(ge=1, le=1_000_000_000)]
Fraction: TypeAlias = Annotated[float, Field(ge=0, le=1)]
Rate: TypeAlias = Annotated[float, Field(ge=0.01, le=500)]
Duration: TypeAlias = Annotated[float, Field(gt=0, le=1e7)]
Start: TypeAlias = Annotated[float, Field(ge=-1e7, le=1e7), values.NUMBER_OR_AUTO_SCHEMA]
Depth: TypeAlias = Annotated[float, Field(ge=1, le=95)]
Threads: TypeAlias = Annotated[int, Field(ge=1, le=1024)]
Bpm: TypeAlias = Annotated[float, Field(ge=_limits.SLOWEST_BPM, le=_limits.FASTEST_BPM)]
NoteSpeed: TypeAlias = Annotated[
    float, Field(ge=_limits.SLOWEST_NOTE_SPEED, le=_limits.FASTEST_NOTE_SPEED)
]
Colour: TypeAlias = Annotated[str, Field(pattern=r"^#[0-9A-Fa-f]{6}([0-9A-Fa-f]{2})?$")]
Ink: TypeAlias = Annotated[str, Field(pattern=r"^(model|trace|#[0-9A-Fa-f]{6})$")]
LineWidth: TypeAlias = Annotated[float, Field(ge=0.001, le=3)]
MorphMix: TypeAlias = dict[str, Annotated[float, Field(ge=-100, le=100)]]


class BoxSpec(Table):
    """A model that needs no file."""

    box: tuple[Length, Length, Length] = (1, 1, 1)
    """Its width, height and depth."""


def _check_model(value: Any) -> str | BoxSpec:
    if value == "box":
        return BoxSpec()
    if isinstance(value, dict):
        return BoxSpec.model_validate(value)
    if not isinstance(value, str):
        raise ValueError(
            f"{values.quoted(value)} is not a file's name in quotes, or {{ box = [1, 1, 1] }}"
        )
    return values.check_file(value)


ModelName: TypeAlias = Annotated[
    str | BoxSpec, PlainValidator(_check_model), WithJsonSchema({"type": ["string", "object"]})
]


class ParentSpec(Table):
    """The joint that holds a prop."""

    actor: str
    """Whose joint it is."""
    joint: Joint
    """Its name, or a humanoid name such as "rightHand"."""


class ActorSpec(FadeSpec, RetargetSpec):
    """One figure: its model, what it plays, how it is drawn and where it stands."""

    model: ModelName
    """A model or a file of arc lines, relative to the scene; or "box", or { box = [w, h, d] }."""
    play: Annotated[Play | None, Flag(Panel.MOTION, str, "NAME|INDEX", name="clip")] = None
    """The clip to loop; in a scene also a blend, a machine or a sequence. Default: the first."""
    motion: Annotated[Files, Flag(Panel.MOTION, list[Path], "FILE")] = []
    """Play this file's clips in place of the model's own. Several play together, as one."""
    beats: Annotated[Length | None, Flag(Panel.MOTION, float, "N")] = None
    """Stretch one cycle of a clip to this many beats. Default: its own length."""
    clip_bpm: Annotated[OwnTempo | None, Flag(Panel.MOTION, NumberOrAuto, "B|auto")] = None
    """The dance's own tempo. It is stretched to the song's, with its beats on the song's beats."""
    span: Range | None = None
    """The beats between which it is shown. Default: the song's."""
    root_motion: Annotated[
        Literal["pin", "stay", "keep", "accumulate"], Flag(Panel.MOTION, str), Menu()
    ] = "pin"
    """Take a clip's travel out over a cycle or at every moment, play it as stored, or add it up."""

    style: Annotated[str, OneOf(["auto", *STYLES]), Flag(Panel.DRAWING, str), Menu()] = "auto"
    """Which lines are drawn."""
    budget: Annotated[Count | None, Flag(Panel.DRAWING, int, "N"), Slider(10, 600, 5)] = None
    """The most arcs in one frame. Default: 150, or no limit for `wire`; 250 for pens."""
    detail: Annotated[Fraction | None, Flag(Panel.DRAWING, float, "X"), Slider(0, 1, 0.01)] = None
    """0 draws outlines and occlusions only, 1 every crease and border."""
    favor: Annotated[Names, Flag(Panel.DRAWING, list[str], "GLOB")] = []
    """Meshes or materials whose lines come first."""
    hide: Annotated[Names, Flag(Panel.DRAWING, list[str], "GLOB")] = []
    """Meshes, nodes or materials to leave out."""
    show: dict[str, Toggle] = {}
    """Globs of meshes, nodes or materials, and when each is shown."""
    flat: Annotated[bool | None, Flag(Panel.DRAWING, bool, opposite="solid")] = None
    """Project the drawing on to one plane. Default: for `contour`, and in close shots."""
    steady: Annotated[bool, Flag(Panel.DRAWING, bool, opposite="no_steady")] = True
    """Choose strokes over the sequence, so that they do not blink."""
    hidden_lines: Annotated[bool, Flag(Panel.DRAWING, bool, opposite="no_hidden_lines")] = True
    """Let `wire` draw the lines that its own faces hide."""
    linger: Annotated[int, Field(ge=1, le=100), Flag(Panel.DRAWING, int, "N")] = 1
    """How many frames each picture stays. More than 1 leaves a trail."""
    line_width: Annotated[LineWidth | None, Flag(Panel.DRAWING, float, "W")] = None
    """For pens, in stage units. Default: about 3 pixels at 1080p, at the figure's depth."""
    ink: Annotated[
        Ink | None, Flag(Panel.DRAWING, str, "model|trace|#RRGGBB"), Choices(("model", "trace"))
    ] = None
    """For pens, the lines' colour: the model's own (the default), the project's traces', or one."""
    skinning: Annotated[Literal["model", "linear", "dual_quaternion"], Flag(Panel.DRAWING, str)] = (
        "model"
    )
    """Dual quaternions keep a twisted limb's volume. Only an FBX model may ask for them."""

    place: Annotated[
        Literal["center", "left", "right", "stage"], Flag(Panel.PLACING, str), Menu()
    ] = "center"
    """Where it is fitted. With "stage" it is not: model space is stage space."""
    shot: Annotated[Shots, Flag(Panel.PLACING, str, "full|waist|face"), Choices(values.SHOTS)] = (
        constant("full")
    )
    """What fills its place, following the body."""
    camera: Annotated[File | None, Flag(Panel.PLACING, Path, "FILE.vmd")] = None
    """See it as this MMD camera does. The chart's own camera stays still."""
    size: Annotated[Size, Flag(Panel.PLACING, float, "X"), Slider(0.1, 2, 0.01)] = constant(1)
    """Relative to the size that fits."""
    yaw: Annotated[Number | None, Flag(Panel.PLACING, float, "DEG"), Slider(-180, 180, 1)] = None
    """Degrees; 0 faces the viewer. Default: a three-quarter view."""
    depth: Annotated[Depth | None, Flag(Panel.PLACING, float, "D")] = None
    """Stage units behind the judgement line."""
    rotation: Point | None = None
    """Degrees about x, then y, then z, round the middle of the figure."""
    mirror: Annotated[bool, Flag(Panel.PLACING, bool), Choices()] = False
    """Flip the figure left to right."""
    position: Annotated[Point | None, Flag(Panel.PLACING, tuple, "X,Y,Z")] = None
    """Where its feet stand, in stage space."""
    parent: ParentSpec | None = None
    """Makes it a prop, which follows another actor's joint."""

    param: dict[str, Param] = {}
    clip: dict[str, ClipSpec] = {}
    blend: dict[str, BlendSpec] = {}
    machine: dict[str, MachineSpec] = {}
    layer: list[LayerSpec] = []
    morph: dict[str, Number] = {}
    """The weights of morph targets and expressions."""
    expression: dict[str, MorphMix] = {}
    """Named mixes of morph targets."""

    limit: dict[str, LimitSpec] = {}
    plant_feet: Annotated[
        bool | Joints, Flag(Panel.MOTION, bool, opposite="no_plant_feet"), Choices()
    ] = False
    """Hold the feet still while they are on the ground. In a scene, a list names the ankles."""
    floor: FloorSpec = Field(default_factory=FloorSpec)
    ik: list[IkSpec] = []
    spring: list[SpringSpec] = []
    physics: Annotated[bool, Flag(Panel.MOTION, bool, opposite="no_physics"), Choices()] = True
    """Swing hair and clothes by the model's own springs and colliders."""

    @model_validator(mode="after")
    def _check_one_stretch(self) -> Self:
        if self.beats and self.clip_bpm:
            raise ValueError("give `beats` or `clip_bpm`, not both")
        return self

    @model_validator(mode="before")
    @classmethod
    def _keep_travel_for_camera(cls, table: Any) -> Any:
        """A camera is keyed for a dance as it is stored."""
        if isinstance(table, dict) and table.get("camera"):
            return {"root_motion": "keep", **table}
        return table

    @property
    def motion_files(self) -> list[str]:
        """The files that it takes clips from."""
        names = [*self.motion, *(clip.file for clip in self.clip.values())]
        return [name for name in names if name]


class SongSpec(Table):
    """What all actors share: the time, and the chart that is written."""

    # `auto.py` takes "auto" out of `start` and `bpm` before they are checked, and then fills them.
    start: Annotated[Start, Flag(Panel.MOTION, NumberOrAuto, "MS|auto")] = 0
    """The chart millisecond of beat 0, or its first downbeat. Nothing is shown before 2 ms."""
    span: Range | None = None
    """The beats to compile. Default: from 0 until everything has played."""
    duration: Annotated[Duration | None, Flag(Panel.MOTION, float, "MS")] = None
    """Milliseconds to compile. Default: one cycle, or a scene's span."""
    bpm: Annotated[Tempos | None, Flag(Panel.MOTION, NumberOrAuto, "B|auto")] = None
    """The tempo, or a list of changes; auto follows the chart's. Default: its first, else 120."""
    fps: Annotated[Rate | None, Flag(Panel.MOTION, float, "N")] = None
    """Frames a second. Default: 24, or 30 for pens that tween."""
    frames_per_beat: Annotated[Rate | None, Flag(Panel.MOTION, float, "N")] = None
    """In place of `fps`."""

    chart: Annotated[File | None, Flag(Panel.CHART, Path, "CHART.aff", name="into")] = None
    """Your chart. The output is that chart with the animation in it."""
    name: Annotated[str | None, Flag(Panel.CHART, str, "NAME")] = None
    """Building again replaces the groups of this name. Default: the input file's."""
    audio: Annotated[File | None, Flag(Panel.CHART, Path, "FILE")] = None
    """The song, for its length and for a package."""
    dialect: Annotated[Literal["portable", "arccreate"], Flag(Panel.CHART, str)] = "portable"
    """With "arccreate", the groups use that player's own flags and finer coordinates."""
    trace_color: Annotated[Colour, Flag(Panel.CHART, str, "#RRGGBBAA")] = (
        _limits.DEFAULT_TRACE_COLOUR
    )
    """The project's trace colour, which a package is given and pens are tinted for."""
    reuse: Annotated[bool, Flag(Panel.CHART, bool, opposite="no_reuse")] = True
    """Let equal poses share one group. Without it, every frame has its own, at exactly `fps`."""
    base_bpm: Annotated[Bpm | None, Flag(Panel.CHART, float, "B")] = None
    """The project's base bpm. Default: the chart's first timing, else the tempo."""
    note_speed: Annotated[NoteSpeed, Flag(Panel.CHART, float, "S")] = _limits.DEFAULT_NOTE_SPEED
    """The note speed at which depth is true."""
    scheme: Annotated[str, OneOf(BACKENDS), Flag(Panel.CHART, str), Menu()] = "parked"
    """A flipbook ("parked" works in every player), or "pens": a few moving arcs, for ArcCreate."""
    tween: Annotated[bool, Flag(Panel.CHART, bool, opposite="no_tween")] = True
    """Let pens move between drawings. Without it, they jump at `fps`."""
    shared_stage: Annotated[bool, Flag(Panel.PLACING, bool), Choices()] = False
    """Let the actors in one place share one scale, and hide each other."""
    total_budget: Annotated[Count | None, Flag(Panel.CHART, int, "N")] = None
    """The most arcs in all. Without a frame rate, it keeps drawings readable and draws fewer."""
    max_arcs: Annotated[Count, Flag(Panel.CHART, int, "N")] = 500_000
    """Refuse to write more arcs."""

    threads: Annotated[Threads | None, Flag(Panel.RUNNING, int, "N")] = None
    """The output does not depend on it. Default: all cores."""
    allow_outside: Annotated[bool, Flag(Panel.RUNNING, bool)] = False
    """Let models use files outside their own folders."""

    @property
    def uses_pens(self) -> bool:
        """Whether lines are moved by keys, and not written again for each drawing."""
        return self.scheme == "pens"

    @model_validator(mode="after")
    def _check_one_rate(self) -> Self:
        if self.fps and self.frames_per_beat:
            raise ValueError("give `fps` or `frames_per_beat`, not both")
        return self


class SceneSpec(Table):
    """A rigcompile scene."""

    version: Literal[1] = 1
    song: SongSpec = Field(default_factory=SongSpec)
    actor: Annotated[dict[str, ActorSpec], Field(min_length=1)]


class _PublicNames(GenerateJsonSchema):
    def normalize_name(self, name: str) -> str:
        """Name a table in `$defs`."""
        return public_name(super().normalize_name(name))


def json_schema() -> JsonSchemaValue:
    """Describe scene files for editors, which check and complete them."""
    schema = SceneSpec.model_json_schema(schema_generator=_PublicNames)
    return {"$schema": _PublicNames.schema_dialect, **schema}
