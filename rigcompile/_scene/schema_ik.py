"""The scene's tables for IK, limits, feet and springs."""

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import AfterValidator, Field, PlainValidator, WithJsonSchema, model_validator

from rigcompile._errors import unknown
from rigcompile._scene import values
from rigcompile._scene.tables import Joint, Joints, Table, constant
from rigcompile._scene.values import Number, Share

Degrees: TypeAlias = Annotated[float, Field(ge=-180, le=180)]
Real: TypeAlias = Annotated[float, Field(ge=-1e9, le=1e9)]
_ONLY = {
    "two_bone": {"mid", "pole", "twist", "soften", "orientation"},
    "aim": {"forward", "shares", "angle"},
}


def _ordered(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] > pair[1]:
        raise ValueError("the lower angle comes first")
    return pair


def _direction(vector: tuple[float, float, float]) -> tuple[float, float, float]:
    if not any(vector):
        raise ValueError("a direction cannot be all zeros")
    return vector


Angles: TypeAlias = Annotated[tuple[Degrees, Degrees], AfterValidator(_ordered)]
Direction: TypeAlias = Annotated[tuple[Real, Real, Real], AfterValidator(_direction)]


class OnJoint(Table):
    joint: Joint
    actor: str | None = None
    offset: tuple[Real, Real, Real] = (0, 0, 0)


def _target(value: Any) -> Any:
    if isinstance(value, dict):
        for key in value.keys() - OnJoint.model_fields.keys():
            raise ValueError(str(unknown("key", key, OnJoint.model_fields)))
        return OnJoint.model_validate(value)
    return (
        values.Parameter(value, values.point)
        if isinstance(value, str)
        else values.curve(value, values.point)
    )


Target: TypeAlias = Annotated[
    Any, PlainValidator(_target), WithJsonSchema({"type": ["array", "string", "object"]})
]


class Ik(Table):
    solver: Literal["two_bone", "aim", "ccd", "fabrik", "jacobian"] = "two_bone"
    tip: Joint
    """The joint that reaches, or looks."""
    root: Joint | None = None
    """The highest joint that turns. Default: the top of the limb, or for `aim` the tip."""
    mid: Joint | None = None
    """The elbow or knee."""
    target: Target
    """A point in model space, keys, a parameter, "camera", or { actor, joint, offset }."""
    weight: Share = constant(1)
    pole: Target | None = None
    """A point that the elbow bends towards. Default: keep the animated plane."""
    twist: Number = constant(0)
    """Degrees to turn the elbow about the line to the target."""
    soften: Annotated[float, Field(ge=0, le=1)] = 0
    """The share of the limb's length over which it eases straight."""
    orientation: Target | None = None
    """The tip's turn from rest, as degrees about x, then y, then z of model space; "keep"; or a joint's."""
    forward: Direction | None = None
    """The tip's own axis that looks. Default: the one that faces front at rest."""
    shares: dict[str, Annotated[float, Field(ge=0, le=1e9)]] = Field(default_factory=dict)
    """Each joint's part of an aim. Default: all from the root to the tip alike."""
    angle: Annotated[float, Field(ge=0, le=180)] | None = None
    """The most degrees that an aim turns."""

    @model_validator(mode="after")
    def _own_keys(self) -> "Ik":
        for solver, keys in _ONLY.items():
            if solver != self.solver and (strays := keys & self.model_fields_set):
                raise ValueError(
                    f'`{min(strays)}` is only for solver = "{solver}". Remove it, or change the solver'
                )
        return self


class Limit(Table):
    hinge: Angles | None = None
    """It bends about one axis only, between these angles from straight."""
    axis: Direction | None = None
    """The hinge's axis, in the joint's own space. Angles are then from rest. Default: found from the clips."""
    cone: Annotated[float, Field(ge=0, le=180)] | None = None
    """The most degrees that its bone leans from rest."""
    twist: Angles | None = None
    """The degrees that it may turn about its bone."""

    @model_validator(mode="after")
    def _some(self) -> "Limit":
        if not (self.hinge or (not self.axis and (self.cone is not None or self.twist))):
            raise ValueError(
                "a limit needs `hinge`, `cone` or `twist`, and `axis` goes with `hinge`"
            )
        return self


class Floor(Table):
    height: Real | None = None
    """In model space, at the origin. Default: where the model stands at rest."""
    slope: tuple[Annotated[float, Field(ge=-60, le=60)], Annotated[float, Field(ge=-60, le=60)]] = (
        0,
        0,
    )
    """Degrees that it rises along x, and along z."""


class Spring(Table):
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
