"""The scene's tables for IK, limits, feet and springs."""

from typing import Annotated, Any, Self, TypeAlias

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)

from rigcompile._errors import unknown
from rigcompile._ik.solvers import SOLVERS
from rigcompile._scene import values
from rigcompile._scene.tables import Joint, Joints, OneOf, Table, constant
from rigcompile._scene.values import Animated, Number, Weight

Degrees: TypeAlias = Annotated[float, Field(ge=-180, le=180)]
Slope: TypeAlias = Annotated[float, Field(ge=-60, le=60)]
Real: TypeAlias = Annotated[float, Field(ge=-1e9, le=1e9)]

# What `notes` may ask for, and the kinds of note that each stands for.
NOTE_KINDS = {
    "taps": ("tap",),
    "holds": ("hold",),
    "arctaps": ("arctap",),
    "arcs": ("blue arc", "red arc", "arc"),
    "blue": ("blue arc",),
    "red": ("red arc",),
    "all": ("tap", "hold", "arctap", "blue arc", "red arc", "arc"),
}

_KEYS_OF_ONE_SOLVER = {
    "two_bone": {"mid", "pole", "twist", "soften", "orientation"},
    "aim": {"forward", "shares", "angle"},
}


def _check_angles(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] > pair[1]:
        raise ValueError("the lower angle comes first")
    return pair


def _check_direction(vector: tuple[float, float, float]) -> tuple[float, float, float]:
    if not any(vector):
        raise ValueError("a direction cannot be all zeros")
    return vector


Angles: TypeAlias = Annotated[tuple[Degrees, Degrees], AfterValidator(_check_angles)]
Direction: TypeAlias = Annotated[tuple[Real, Real, Real], AfterValidator(_check_direction)]


class JointTargetSpec(Table):
    """A target that follows a joint of this actor or of another."""

    joint: Joint
    actor: str | None = None
    offset: tuple[Real, Real, Real] = (0, 0, 0)


def _check_point(value: Any) -> Animated:
    return values.check_animated(value, values.check_point)


def _check_note_kind(name: str) -> str:
    if name not in NOTE_KINDS:
        raise ValueError(str(unknown("kind of note", name, NOTE_KINDS)))
    return name


_NoteKind: TypeAlias = Annotated[str, AfterValidator(_check_note_kind)]


class StageTargetSpec(Table):
    """A point of the stage, touched as it is seen on screen."""

    stage: Annotated[Any, PlainValidator(_check_point)]


class NoteTargetSpec(Table):
    """Notes of the chart, each touched as it is seen on screen at its time."""

    note: Annotated[list[Real], BeforeValidator(values.listed)] = []
    """Chart milliseconds."""
    notes: Annotated[list[_NoteKind], BeforeValidator(values.listed)] = []
    ease: Annotated[float, Field(ge=0, le=60_000)] = 300
    """Milliseconds to reach out, and to draw back."""

    @model_validator(mode="after")
    def _check_it_asks_one_way(self) -> Self:
        if bool(self.note) == bool(self.notes):
            raise ValueError('give either a time, as note = 20649, or a kind, as notes = "arctaps"')
        return self


TargetSpec: TypeAlias = Animated | JointTargetSpec | StageTargetSpec | NoteTargetSpec
_TARGET_TABLES = (JointTargetSpec, StageTargetSpec, NoteTargetSpec)


def _check_target(value: Any) -> TargetSpec:
    if not isinstance(value, dict):
        return _check_point(value)
    known = [key for table in _TARGET_TABLES for key in table.model_fields]
    for key in value:
        if key not in known:
            raise ValueError(str(unknown("key", key, known)))
    tables = [table for table in _TARGET_TABLES if value.keys() <= table.model_fields.keys()]
    if not tables:
        raise ValueError(
            f"{' and '.join(value)} do not go together. Give a joint, a stage point or notes"
        )
    return tables[0].model_validate(value)


Target: TypeAlias = Annotated[
    Any, PlainValidator(_check_target), WithJsonSchema({"type": ["array", "string", "object"]})
]


class IkSpec(Table):
    """A goal that a joint reaches for, or looks at."""

    solver: Annotated[str, OneOf(SOLVERS)] = "two_bone"
    tip: Joint
    """The joint that reaches, or looks."""
    root: Joint | None = None
    """The highest joint that turns. Default: the top of the limb, or for `aim` the tip."""
    mid: Joint | None = None
    """The elbow or knee."""
    target: Target
    """A point in model space, keys, a parameter, "camera", { actor, joint, offset },
    { note = MS }, { notes = "arctaps" } or { stage = [x, y, z] }."""
    weight: Weight = constant(1)
    pole: Target | None = None
    """A point that the elbow bends towards. Default: keep the animated plane."""
    twist: Number = constant(0)
    """Degrees to turn the elbow about the line to the target."""
    soften: Annotated[float, Field(ge=0, le=1)] = 0
    """The share of the limb's length over which it eases straight."""
    orientation: Target | None = None
    """The tip's turn from rest, in degrees about model x, y and z; "keep"; or a joint's."""
    forward: Direction | None = None
    """The tip's own axis that looks. Default: the one that faces front at rest."""
    shares: dict[str, Annotated[float, Field(ge=0, le=1e9)]] = {}
    """Each joint's part of an aim. Default: all from the root to the tip alike."""
    angle: Annotated[float, Field(ge=0, le=180)] | None = None
    """The most degrees that an aim turns."""

    @property
    def touches_notes(self) -> bool:
        """Whether its target is taken from the chart."""
        return isinstance(self.target, NoteTargetSpec)

    @model_validator(mode="after")
    def _check_only_the_target_is_on_screen(self) -> Self:
        if isinstance(self.pole, NoteTargetSpec):
            raise ValueError("a `pole` cannot be a note. Give a point or a joint")
        if isinstance(self.orientation, NoteTargetSpec | StageTargetSpec):
            raise ValueError('an `orientation` is three angles, "keep" or a joint')
        return self

    @model_validator(mode="after")
    def _check_keys_suit_the_solver(self) -> Self:
        for solver, keys in _KEYS_OF_ONE_SOLVER.items():
            given = keys & self.model_fields_set
            if given and solver != self.solver:
                raise ValueError(
                    f'`{min(given)}` is only for solver = "{solver}". '
                    "Remove it, or change the solver"
                )
        return self


class LimitSpec(Table):
    """How far one joint may turn."""

    hinge: Angles | None = None
    """It bends about one axis only, between these angles from straight."""
    axis: Direction | None = None
    """The hinge's axis in the joint's space; angles are then from rest. Default: from the clips."""
    cone: Annotated[float, Field(ge=0, le=180)] | None = None
    """The most degrees that its bone leans from rest."""
    twist: Angles | None = None
    """The degrees that it may turn about its bone."""

    @model_validator(mode="after")
    def _check_it_limits_something(self) -> Self:
        is_ball_joint = not self.axis and (self.cone is not None or self.twist)
        if not (self.hinge or is_ball_joint):
            raise ValueError(
                "a limit needs `hinge`, `cone` or `twist`, and `axis` goes with `hinge`"
            )
        return self


class FloorSpec(Table):
    """The ground that planted feet stand on."""

    height: Real | None = None
    """In model space, at the origin. Default: where the model stands at rest."""
    slope: tuple[Slope, Slope] = (0, 0)
    """Degrees that it rises along x, and along z."""


class SpringSpec(Table):
    """Joints that lag behind the body and swing back."""

    joint: Joints
    """Each swings, with all below it."""
    frequency: Annotated[float, Field(ge=0.1, le=20)] = 2.5
    """Swings a second: higher is stiffer."""
    damping: Annotated[float, Field(ge=0.01, le=2)] = 0.4
    """1 returns without overshooting."""
    gravity: Real = 0
    """Model units a second squared."""
    angle: Annotated[float, Field(gt=0, le=180)] = 35
    """The most degrees that each joint swings."""
