"""The kinds of value in a scene that plain types cannot describe: keys, points, tempos and paths."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, TypeAlias

from pydantic import AfterValidator, BeforeValidator, PlainValidator, WithJsonSchema

from rigcompile._errors import unknown
from rigcompile._maths.curves import Curve
from rigcompile._maths.easing import EASES

BACKSLASH_HINT = (
    "In \"double quotes\" a backslash starts an escape. Use forward slashes, or 'single quotes'."
)

_HUGE = 1e9
_LAST_BEAT = 1e5
_NUMBER: dict[str, Any] = {"type": "number"}
_POINT = {"type": "array", "items": _NUMBER, "minItems": 3, "maxItems": 3}


@dataclass(frozen=True)
class Parameter:
    """A parameter's name, given in place of a value. Its values must pass the same check."""

    name: str
    check: Callable[[Any], Any]


Animated: TypeAlias = Curve | Parameter


def number(low: float = -_HUGE, high: float = _HUGE) -> Callable[[Any], float]:
    def check(value: Any) -> float:
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise ValueError(f"{shown(value)} is not a number")
        if not low <= value <= high:
            bounds = (
                f"{low:g} or more" if high == _HUGE and value < low else f"from {low:g} to {high:g}"
            )
            raise ValueError(f"must be {bounds}, not {value}")
        return float(value)

    return check


def point(value: Any) -> list[float]:
    if not isinstance(value, list | tuple) or len(value) != 3:
        raise ValueError(f"{shown(value)} is not a point such as [0, 1.2, 0.5]")
    return [number()(each) for each in value]


def switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"{shown(value)} is not true or false")
    return value


def ease(value: Any) -> str:
    if not isinstance(value, str) or value not in EASES:
        raise ValueError(str(unknown("ease", value, EASES)))
    return value


def shown(value: Any) -> str:
    """A value as the author would write it."""
    text = str(value).lower() if isinstance(value, bool) else repr(value).replace("'", '"')
    return text if len(text) <= 60 else text[:57] + "..."


def is_keys(value: Any) -> bool:
    return isinstance(value, list | tuple) and (
        not value or any(isinstance(key, list | tuple) for key in value)
    )


def rows(value: Any, example: str) -> list[list[Any]]:
    """Check the shape and the order of [[beat, value, extra?], ...]."""
    if not is_keys(value) or not value:
        raise ValueError(f"{shown(value)} is not a list of {example}")
    for key in value:
        if not isinstance(key, list | tuple) or len(key) not in (2, 3):
            raise ValueError(f"{shown(key)} is not a key. Write {example}")
    keys = [[number(-_LAST_BEAT, _LAST_BEAT)(key[0]), *key[1:]] for key in value]
    for first, second in pairwise(keys):
        if second[0] < first[0]:
            raise ValueError(
                f"the key at beat {second[0]:g} comes after the one at beat {first[0]:g}. Put them in order"
            )
    return keys


def curve(value: Any, check: Callable[[Any], Any]) -> Curve:
    if not is_keys(value):
        return Curve.constant(check(value))
    keys = rows(value, 'keys such as [[0, value], [4, value, "smooth"]]')
    return Curve.of(
        [(beat, check(each), ease(rest[0]) if rest else "linear") for beat, each, *rest in keys]
    )


def keys_schema(value: dict[str, Any], extra: dict[str, Any] | None = None) -> dict[str, Any]:
    key = {
        "type": "array",
        "prefixItems": [_NUMBER, value, extra or {"enum": list(EASES)}],
        "minItems": 2,
        "maxItems": 3,
    }
    return {"type": "array", "items": key, "minItems": 1}


def _animated(
    check: Callable[[Any], Any], schema: dict[str, Any]
) -> tuple[PlainValidator, WithJsonSchema]:
    def parse(value: Any) -> Animated:
        return Parameter(value, check) if isinstance(value, str) else curve(value, check)

    return PlainValidator(parse), WithJsonSchema(
        {"anyOf": [schema, {"type": "string"}, keys_schema(schema)]}
    )


Number: TypeAlias = Annotated[Animated, *_animated(number(), _NUMBER)]
Amount: TypeAlias = Annotated[Animated, *_animated(number(0), _NUMBER)]
Share: TypeAlias = Annotated[Animated, *_animated(number(0, 1), _NUMBER)]
Size: TypeAlias = Annotated[Animated, *_animated(number(0, 100), _NUMBER)]
Point: TypeAlias = Annotated[Animated, *_animated(point, _POINT)]
Switch: TypeAlias = Annotated[Animated, *_animated(switch, {"type": "boolean"})]
Ease: TypeAlias = Annotated[str, PlainValidator(ease), WithJsonSchema({"enum": list(EASES)})]


def _tempo(value: Any) -> tuple[tuple[float, float], ...]:
    bpm = number(1, 10_000)
    if not is_keys(value):
        return ((0, bpm(value)),)
    changes = rows(value, "tempos such as [[0, 174], [128, 87]]")
    if any(len(change) > 2 for change in changes):
        raise ValueError("a tempo changes in steps, so its keys take no ease")
    return tuple((beat, bpm(each)) for beat, each in changes)


Tempos: TypeAlias = Annotated[
    tuple[tuple[float, float], ...],
    PlainValidator(_tempo),
    WithJsonSchema({"anyOf": [_NUMBER, keys_schema(_NUMBER)]}),
]


def _rising(pair: tuple[float, float]) -> tuple[float, float]:
    if not -_LAST_BEAT <= pair[0] < pair[1] <= _LAST_BEAT:
        raise ValueError(
            f"must run from a lower number to a higher one, both within {_LAST_BEAT:,.0f}, not {shown(list(pair))}"
        )
    return pair


Range: TypeAlias = Annotated[tuple[float, float], AfterValidator(_rising)]


def file(name: str) -> str:
    if any(character < " " for character in name):
        raise ValueError(f"{shown(name)} holds a control character. {BACKSLASH_HINT}")
    return name.replace("\\", "/")


File: TypeAlias = Annotated[str, AfterValidator(file)]


def listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


Names: TypeAlias = Annotated[
    list[str], BeforeValidator(listed, json_schema_input_type=str | list[str])
]
