"""What all the scene's tables share."""

from typing import Annotated, Any, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from rigcompile._maths.curves import Curve
from rigcompile._scene import values

Joint: TypeAlias = str | int
Joints: TypeAlias = Annotated[
    list[Joint], BeforeValidator(values.listed, json_schema_input_type=Joint | list[Joint])
]


class Table(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, defer_build=True, use_attribute_docstrings=True
    )


def constant(value: Any) -> Any:
    """The default of a value that can be animated."""
    return Field(default_factory=lambda: Curve.constant(value))
