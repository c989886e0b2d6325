"""What all the scene's tables share, and the marks that make a key an option."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic_core import CoreSchema, core_schema

from rigcompile._maths.curves import Curve
from rigcompile._scene import values

Joint: TypeAlias = str | int
Joints: TypeAlias = Annotated[
    list[Joint], BeforeValidator(values.listed, json_schema_input_type=Joint | list[Joint])
]


def public_name(class_name: str) -> str:
    """Name a table as the JSON Schema does: `ActorSpec` is published as "Actor"."""
    return class_name.removesuffix("Spec")


class Table(BaseModel):
    """A table of a scene. Each key's docstring is its description wherever it is offered."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
        use_attribute_docstrings=True,
        model_title_generator=lambda table: public_name(table.__name__),
    )


def constant(value: float) -> Any:
    """Declare the default of a value that can be animated."""
    return Field(default_factory=lambda: Curve.constant(value))


class Panel(StrEnum):
    """The headings that options are listed under, in order."""

    MOTION = "Motion and time"
    DRAWING = "Drawing"
    PLACING = "Placing"
    CHART = "Chart"
    RUNNING = "Running"


@dataclass(frozen=True)
class Flag:
    """Marks a key as an option of the command line."""

    panel: Panel
    kind: Any  # what its text is read as: bool, int, float, str, Path, list[str] or tuple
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


class OneOf:
    """Allows only these names. Unlike a `Literal`, they can come from a table."""

    def __init__(self, choices: Iterable[str]) -> None:
        self.choices = list(choices)

    def __get_pydantic_core_schema__(self, *_: object) -> CoreSchema:
        return core_schema.literal_schema(self.choices)
