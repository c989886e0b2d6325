"""The scene's tables for what an actor plays: clips, blends, machines and layers."""

from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from pydantic import BeforeValidator, Field, PlainValidator, WithJsonSchema, model_validator

from rigcompile._errors import unknown
from rigcompile._maths.curves import Curve, Trigger
from rigcompile._scene import values
from rigcompile._scene.tables import Joint, Table, constant
from rigcompile._scene.values import Amount, Ease, File, Names, Number, Range

Beats: TypeAlias = Annotated[float, Field(ge=0, le=1e5)]
Length: TypeAlias = Annotated[float, Field(ge=1e-3, le=1e5)]


class Fade(Table):
    """How one state gives way to another. What is left out comes from the machine, then from the actor."""

    fade: Beats | None = None
    """The fade's length in beats. 0 cuts."""
    ease: Ease | None = None
    """The fade's curve. Default: smooth."""
    mode: Literal["smooth", "frozen", "inertial"] | None = None
    """Whether the source plays on, holds still, or only lends its momentum."""
    sync: bool | None = None
    """Enter at the source's phase, and share one phase during the fade."""


def _cues(value: Any) -> Any:
    """Name the columns of [[beat, name, fade?], ...], so that each is checked, and reported, on its own."""
    if not isinstance(value, list | tuple):
        return [{"name": value}]
    keys = values.rows(value, 'cues such as [[0, "Walk"], [8, "Run", { fade = 2 }]]')
    extras = [
        extra if isinstance(extra := key[2] if key[2:] else {}, dict) else {"ease": extra}
        for key in keys
    ]
    return [
        {**extra, "beat": key[0], "name": key[1]} for key, extra in zip(keys, extras, strict=True)
    ]


class Cue(Fade):
    beat: float = 0
    name: str | int


_NAME = {"type": ["string", "integer"]}
Play: TypeAlias = Annotated[
    list[Cue],
    BeforeValidator(_cues),
    WithJsonSchema({"anyOf": [_NAME, values.keys_schema(_NAME, {"type": ["object", "string"]})]}),
]


def _parameter(value: Any) -> Curve | Trigger:
    if isinstance(value, dict):
        for key in value.keys() - {"trigger"}:
            raise ValueError(str(unknown("key", key, ["trigger"])))
        beats = value.get("trigger", [])
        return Trigger(
            np.sort(
                [
                    values.number(-1e5, 1e5)(beat)
                    for beat in (beats if isinstance(beats, list) else [beats])
                ]
            )
        )
    first = (
        values.rows(value, "keys such as [[0, 0], [4, 1]]")[0][1]
        if values.is_keys(value)
        else value
    )
    checks = {bool: values.switch, str: _name, list: values.point, tuple: values.point}
    return values.curve(value, checks.get(type(first), values.number()))


def _name(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(
            f"{values.shown(value)} is not a name in quotes, as the first key's value is"
        )
    return value


_TRIGGER = {
    "type": "object",
    "properties": {"trigger": {"type": ["array", "number"]}},
    "additionalProperties": False,
}
Param: TypeAlias = Annotated[
    Any,
    PlainValidator(_parameter),
    WithJsonSchema({"anyOf": [{"type": ["number", "boolean", "string", "array"]}, _TRIGGER]}),
]


class Borrowing(Table):
    map: dict[str, Joint] = Field(default_factory=dict)
    """Our joints and the motion's, only where matching them fails."""
    gain: Annotated[float, Field(ge=0, le=100)] = 1
    """A factor on the motion's morphs and expressions."""
    hands: bool = False
    """Make the hands meet where they meet in the motion."""


class Clip(Borrowing):
    file: File | None = None
    """Take the clip from this glTF, VRMA or BVH file."""
    source: str | int | None = None
    """The clip in the model. Default: the one that this table is named after."""
    range: Range | None = None
    """The part to play, in seconds on the clip's own time line."""
    beats: Length | None = None
    """Stretch one cycle to this many beats."""
    speed: Number = constant(1)
    """A factor on its speed. A negative constant plays it backwards."""
    loop: bool = True
    """If false, it holds its last pose."""
    offset: Annotated[float, Field(ge=-1e5, le=1e5)] = 0
    """The moment, in seconds from the start of the range, that lands on the beat."""
    lands: Beats = 0
    """How many beats after the clip is entered that moment comes."""


class Blend(Table):
    by: Annotated[Names, Field(min_length=1, max_length=2)] | None = None
    """The parameter, or the two, that move through a blend space."""
    clips: dict[
        str,
        Annotated[
            list[float],
            BeforeValidator(
                lambda at: at if isinstance(at, list) else [at],
                json_schema_input_type=float | list[float],
            ),
        ],
    ] = Field(default_factory=dict)
    """Each member's place in the blend space."""
    weights: dict[str, Amount] = Field(default_factory=dict)
    """Each member's weight, for a direct blend."""
    sync: bool = True
    """Whether the members share one phase."""

    @model_validator(mode="after")
    def _one_kind(self) -> "Blend":
        if bool(self.weights) == bool(self.by or self.clips) or bool(self.by) != bool(self.clips):
            raise ValueError("a blend needs either `by` and `clips`, or `weights`")
        seen: dict[tuple[float, ...], str] = {}
        for name, place in self.clips.items():
            if len(place) != len(self.by or ()):
                raise ValueError(
                    f"{name} needs one number for each name in `by`, and has {values.shown(place)}"
                )
            for each in place:
                values.number()(each)
            if (other := seen.setdefault(tuple(place), name)) != name:
                raise ValueError(f"{other} and {name} are at the same place. Move one of them")
        return self


class Transition(Fade):
    from_: Names = Field(alias="from")
    """A state, several, or "*" for any but the target."""
    to: str
    when: str | None = None
    """A condition on parameters and `beat`."""
    exit: Annotated[float, Field(ge=0, le=1e5)] | None = None
    """Wait until the state has played this many cycles."""
    after: Beats | None = None
    """Wait until the state has played this many beats."""
    snap: Length | None = None
    """Then wait for the next multiple of this many beats."""


class Machine(Fade):
    start: str
    """The first state: a clip, a blend or another machine."""
    transitions: list[Transition] = Field(default_factory=list)


class Layer(Fade):
    play: Play
    """A clip, blend or machine, or a sequence of them."""
    mask: (
        Annotated[
            dict[Joint, Annotated[float, Field(ge=0, le=1)]],
            BeforeValidator(
                lambda mask: mask if isinstance(mask, dict) else _as_mask(mask),
                json_schema_input_type=Joint | list[Joint] | dict[str, float],
            ),
        ]
        | None
    ) = None
    """Joints that it acts on, each with all below it; or a table of their weights. Default: all."""
    feather: Annotated[int, Field(ge=0, le=1000)] = 0
    """How many joints it takes to reach a mask's full weight."""
    weight: Number = constant(1)
    additive: bool = False
    """Add the difference from a reference pose, instead of overriding."""
    reference: str | None = None
    """"rest", or a clip whose first frame is the reference. Default: each clip's own first frame."""
    space: Literal["local", "model"] = "local"
    """With "model", the masked joints do not sway with the base."""


def _as_mask(joints: Any) -> dict[Any, float]:
    if not isinstance(joints := values.listed(joints), list) or not all(
        isinstance(each, str | int) for each in joints
    ):
        raise ValueError("must be a joint, a list of joints, or a table of joints and weights")
    return dict.fromkeys(joints, 1.0)
