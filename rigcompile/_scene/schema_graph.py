"""The scene's tables for what an actor plays: clips, blends, machines and layers."""

from typing import Annotated, Any, Literal, Self, TypeAlias

import numpy as np
from pydantic import BeforeValidator, Field, PlainValidator, WithJsonSchema, model_validator

from rigcompile._errors import unknown
from rigcompile._maths.curves import Curve, Trigger
from rigcompile._scene import values
from rigcompile._scene.tables import Joint, Slider, Table, constant
from rigcompile._scene.values import LAST_BEAT, Amount, Ease, File, Names, Number, OwnTempo, Range

Beats: TypeAlias = Annotated[float, Field(ge=0, le=LAST_BEAT)]
Length: TypeAlias = Annotated[float, Field(ge=1e-3, le=LAST_BEAT)]

FADE_SLIDER = Slider(0, 4, 0.05, unset=0)


class FadeSpec(Table):
    """How one state gives way to another. What is left out comes from the machine or the actor."""

    fade: Annotated[Beats | None, FADE_SLIDER] = None
    """The fade's length in beats. 0 cuts."""
    ease: Ease | None = None
    """The fade's curve. Default: smooth."""
    mode: Literal["smooth", "frozen", "inertial"] | None = None
    """Whether the source plays on, holds still, or only lends its momentum."""
    sync: bool | None = None
    """Enter at the source's phase, and share one phase during the fade."""


class CueSpec(FadeSpec):
    """One step of a sequence."""

    beat: float = 0
    name: str | int


def _name_cue_columns(value: Any) -> list[object]:
    """Turn [[beat, name, fade?], ...] into tables, so that each column is reported on its own."""
    if not isinstance(value, list | tuple):
        return [{"name": value}]
    example = 'cues such as [[0, "Walk"], [8, "Run", { fade = 2 }]]'
    cues: list[object] = []
    for beat, name, *extra in values.check_keys(value, example):
        fade = extra[0] if extra else {}
        if not isinstance(fade, dict):
            fade = {"ease": fade}
        cues.append({**fade, "beat": beat, "name": name})
    return cues


_NAME_SCHEMA = {"type": ["string", "integer"]}
_CUES_SCHEMA = values.keys_schema(_NAME_SCHEMA, {"type": ["object", "string"]})
Play: TypeAlias = Annotated[
    list[CueSpec],
    BeforeValidator(_name_cue_columns),
    WithJsonSchema({"anyOf": [_NAME_SCHEMA, _CUES_SCHEMA]}),
]


def _check_parameter(value: Any) -> Curve | Trigger:
    """Check a trigger, or a curve whose values are all of its first value's kind."""
    if isinstance(value, dict):
        return _check_trigger(value)
    first = value
    if values.is_keys(value):
        first = values.check_keys(value, "keys such as [[0, 0], [4, 1]]")[0][1]
    checks: dict[type, values.Check] = {
        bool: values.check_switch,
        str: _check_name,
        list: values.check_point,
        tuple: values.check_point,
    }
    return values.check_curve(value, checks.get(type(first), values.number()))


def _check_trigger(table: dict[str, object]) -> Trigger:
    for key in table:
        if key != "trigger":
            raise ValueError(str(unknown("key", key, ["trigger"])))
    beats = _as_list(table.get("trigger", []))
    checked = [values.check_beat(beat) for beat in beats]
    return Trigger(np.sort(checked))


def _check_name(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(
            f"{values.quoted(value)} is not a name in quotes, as the first key's value is"
        )
    return value


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


_TRIGGER_SCHEMA = {
    "type": "object",
    "properties": {"trigger": {"type": ["array", "number"]}},
    "additionalProperties": False,
}
Param: TypeAlias = Annotated[
    Any,
    PlainValidator(_check_parameter),
    WithJsonSchema(
        {"anyOf": [{"type": ["number", "boolean", "string", "array"]}, _TRIGGER_SCHEMA]}
    ),
]


class RetargetSpec(Table):
    """How another file's clips are carried to the actor's model."""

    map: dict[str, Joint] = {}
    """Our joints and the motion's, only where matching them fails."""
    gain: Annotated[float, Field(ge=0, le=100)] = 1
    """A factor on the motion's morphs and expressions."""
    hands: bool = False
    """Make the hands meet where they meet in the motion."""


class ClipSpec(RetargetSpec):
    """How one clip is played."""

    file: File | None = None
    """Take the clip from this glTF, FBX, VMD, VRMA or BVH file."""
    source: str | int | None = None
    """The clip in the model. Default: the one that this table is named after."""
    range: Range | None = None
    """The part to play, in seconds on the clip's own time line."""
    beats: Length | None = None
    """Stretch one cycle to this many beats."""
    bpm: OwnTempo | None = None
    """Its own tempo, or "auto". It is stretched so that its beats fall on the song's."""
    first_beat: Annotated[float, Field(ge=-1e5, le=1e5)] | None = None
    """With `bpm`, a beat in seconds on the clip's own time line. Default: found from the hips."""
    speed: Number = constant(1)
    """A factor on its speed. A negative constant plays it backwards."""
    loop: bool = True
    """If false, it holds its last pose."""
    offset: Annotated[float, Field(ge=-1e5, le=1e5)] = 0
    """The moment, in seconds from the start of the range, that lands on the beat."""
    lands: Beats = 0
    """How many beats after the clip is entered that moment comes."""

    @model_validator(mode="after")
    def _check_one_timing(self) -> Self:
        if self.beats and self.bpm:
            raise ValueError("give `beats` or `bpm`, not both")
        if self.offset and self.first_beat is not None:
            raise ValueError("give `offset` or `first_beat`, not both")
        return self


BlendPosition: TypeAlias = Annotated[
    list[float], BeforeValidator(_as_list, json_schema_input_type=float | list[float])
]


class BlendSpec(Table):
    """A blend space, with `by` and `clips`, or a direct blend, with `weights`."""

    by: Annotated[Names, Field(min_length=1, max_length=2)] | None = None
    """The parameter, or the two, that move through a blend space."""
    clips: dict[str, BlendPosition] = {}
    """Each member's place in the blend space."""
    weights: dict[str, Amount] = {}
    """Each member's weight, for a direct blend."""
    sync: bool = True
    """Whether the members share one phase."""

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        is_space = self.by and self.clips and not self.weights
        is_direct = self.weights and not self.by and not self.clips
        if not (is_space or is_direct):
            raise ValueError("a blend needs either `by` and `clips`, or `weights`")
        return self

    @model_validator(mode="after")
    def _check_positions(self) -> Self:
        names_by_position: dict[tuple[float, ...], str] = {}
        for name, position in self.clips.items():
            if len(position) != len(self.by or ()):
                raise ValueError(
                    f"{name} needs one number for each name in `by`, "
                    f"and has {values.quoted(position)}"
                )
            coordinates = tuple(map(values.number(), position))
            other = names_by_position.setdefault(coordinates, name)
            if other != name:
                raise ValueError(f"{other} and {name} are at the same place. Move one of them")
        return self


class TransitionSpec(FadeSpec):
    """A rule by which a machine leaves one state for another."""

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


class MachineSpec(FadeSpec):
    """A state machine."""

    start: str
    """The first state: a clip, a blend or another machine."""
    transitions: list[TransitionSpec] = []


def _as_weights(mask: Any) -> Any:
    """Give full weight to joints that a mask only lists."""
    if isinstance(mask, dict):
        return mask
    joints = values.listed(mask)
    if not isinstance(joints, list) or not all(type(joint) in (str, int) for joint in joints):
        raise ValueError("must be a joint, a list of joints, or a table of joints and weights")
    return dict.fromkeys(joints, 1.0)


Mask: TypeAlias = Annotated[
    dict[Joint, Annotated[float, Field(ge=0, le=1)]],
    BeforeValidator(_as_weights, json_schema_input_type=Joint | list[Joint] | dict[str, float]),
]


class LayerSpec(FadeSpec):
    """A motion that overrides or adds to the one beneath it."""

    play: Play
    """A clip, blend or machine, or a sequence of them."""
    mask: Mask | None = None
    """Joints that it acts on, each with all below it; or a table of their weights. Default: all."""
    feather: Annotated[int, Field(ge=0, le=1000)] = 0
    """How many joints it takes to reach a mask's full weight."""
    weight: Number = constant(1)
    additive: bool = False
    """Add the difference from a reference pose, instead of overriding."""
    reference: str | None = None
    """A clip whose first frame is the reference, or "rest". Default: each clip's own first."""
    space: Literal["local", "model"] = "local"
    """With "model", the masked joints do not sway with the base."""
