"""What all the scene's tables share, and the marks that make a key an option."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any, TypeAlias

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
)
from pydantic_core import CoreSchema, core_schema

from rigcompile._maths.curves import Curve
from rigcompile._scene import values
from rigcompile._scene.descriptions import describe

Joint: TypeAlias = str | int
Joints: TypeAlias = Annotated[
    list[Joint], BeforeValidator(values.listed, json_schema_input_type=Joint | list[Joint])
]

# The numbers for which a switch has one plain meaning: false is none, and true is the whole.
_FALSE_IS_ZERO = {"fade", "feather", "soften", "gravity", "offset", "lands", "after"}
_SWITCH_IS_WEIGHT = {"mask", "expression", "shares", "gain", "exit"}
_NAME_OR_INDEX = {"name", "source", "map", "joint", "tip", "root", "mid", "plant_feet"}


def public_name(class_name: str) -> str:
    """Name a table as the JSON Schema does: `ActorSpec` is published as "Actor"."""
    return class_name.removesuffix("Spec")


def _add_descriptions(json_schema: dict[str, Any], table: type[BaseModel]) -> None:
    for key, field in table.model_fields.items():
        if description := describe(table, key):
            json_schema["properties"][field.alias or key]["description"] = description


class Table(BaseModel):
    """A table of a scene. Each key's docstring is its description wherever it is offered."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
        json_schema_extra=_add_descriptions,
        model_title_generator=lambda table: public_name(table.__name__),
    )

    @field_validator("*", mode="wrap")
    @classmethod
    def _refuse_switch_as_number(
        cls, given: Any, check: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> Any:
        """Keep `budget = true` from meaning 1. Strict mode would refuse `budget = "100"` too."""
        is_off = given is False and info.field_name in _FALSE_IS_ZERO
        if is_off or info.field_name in _SWITCH_IS_WEIGHT:
            return check(given)
        checked = check(given)
        switch = _switch_taken_as_number(given, checked)
        if switch is not None:
            expected = "a name in quotes" if info.field_name in _NAME_OR_INDEX else "a number"
            raise ValueError(f"must be {expected}, not {values.quoted(switch)}.")
        return checked


def _switch_taken_as_number(given: Any, checked: Any) -> bool | None:
    """Find a true or a false, at any depth, that checking has turned into a number."""
    if isinstance(given, bool):
        return given if values.is_number(checked) or isinstance(checked, list) else None
    pairs = []
    if isinstance(given, dict) and isinstance(checked, dict):
        pairs = [(given[key], checked[key]) for key in given if key in checked]
    elif isinstance(given, list | tuple) and isinstance(checked, list | tuple):
        pairs = list(zip(given, checked, strict=False))
    switches = (_switch_taken_as_number(*pair) for pair in pairs)
    return next((switch for switch in switches if switch is not None), None)


def constant(value: float | str) -> Any:
    """Declare the default of a value that can be animated."""
    return Field(default_factory=lambda: Curve.constant(value))


class Panel(StrEnum):
    """The headings that options are listed under, in order."""

    MOTION = "Motion and time"
    DRAWING = "Drawing"
    PLACING = "Placing"
    CHART = "Chart"
    RUNNING = "Running"


class NumberOrAuto:
    """The kind of a flag that takes a number, or the word auto."""


@dataclass(frozen=True)
class Flag:
    """Marks a key as an option of the command line."""

    panel: Panel
    kind: Any  # what its text is read as, such as bool, float, Path, list[str] or NumberOrAuto
    metavar: str = ""  # how help shows its value; a choice shows its names
    name: str | None = None  # where that is not the key's own
    opposite: str | None = None  # the name that switches it off


@dataclass(frozen=True)
class Slider:
    """Marks a number as a control of the studio."""

    low: float
    high: float
    step: float
    unset: float | None = None  # the value that holds if the key is left out


@dataclass(frozen=True)
class Menu:
    """Marks a choice as a control of the studio."""


@dataclass(frozen=True)
class Choices:
    """Marks any other key as a menu of the studio, which offers these values."""

    values: tuple[str | bool, ...] = (False, True)


class OneOf:
    """Allows only these names. Unlike a `Literal`, they can come from a table."""

    def __init__(self, choices: Iterable[str]) -> None:
        self.choices = list(choices)

    def __get_pydantic_core_schema__(self, *_: object) -> CoreSchema:
        return core_schema.literal_schema(self.choices)
