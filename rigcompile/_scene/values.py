"""The kinds of value in a scene that plain types cannot describe: keys, points, tempos, paths.

A check takes a value as TOML gives it, and returns it cleaned or raises ValueError.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, time
from itertools import pairwise
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import AfterValidator, BeforeValidator, PlainValidator, WithJsonSchema
from pydantic.json_schema import JsonSchemaValue

from rigcompile import _limits
from rigcompile._errors import unknown
from rigcompile._maths.curves import Curve
from rigcompile._maths.easing import EASES
from rigcompile._scene.typos import BACKSLASH_HINT, unquoting_hint

Check: TypeAlias = Callable[[Any], Any]

AUTO = "auto"  # in place of a value that can be found
SHOTS = ("full", "waist", "face")  # each closer than the last
LAST_BEAT = 1e5
_HUGE = 1e9
_LONGEST_QUOTE = 60  # characters of a value that a message repeats


@dataclass(frozen=True)
class Parameter:
    """A parameter's name, given in place of a value. Its values must pass the same check."""

    name: str
    check: Check


Animated: TypeAlias = Curve | Parameter


def quoted(value: Any) -> str:
    """Spell a value for a message, as the author would write it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, date | time):
        return value.isoformat()
    text = repr(value).replace("'", '"')
    if len(text) > _LONGEST_QUOTE:
        return text[: _LONGEST_QUOTE - 3] + "..."
    return text


def is_number(value: object) -> bool:
    """Tell a number from anything else. To Python, true and false are numbers too."""
    return isinstance(value, int | float) and not isinstance(value, bool)


def number(low: float = -_HUGE, high: float = _HUGE) -> Callable[[Any], float]:
    """Make the check of a number within bounds."""

    def check(value: Any) -> float:
        if not is_number(value):
            raise ValueError(f"{quoted(value)} is not a number.{unquoting_hint(value)}")
        if value < low and high == _HUGE:
            raise ValueError(f"must be {low:g} or more, not {value}")
        if not low <= value <= high:
            raise ValueError(f"must be from {low:g} to {high:g}, not {value}")
        return float(value)

    return check


check_beat = number(-LAST_BEAT, LAST_BEAT)


def check_point(value: Any) -> list[float]:
    """Check [x, y, z]."""
    if not isinstance(value, list | tuple) or len(value) != 3:
        raise ValueError(f"{quoted(value)} is not a point such as [0, 1.2, 0.5]")
    return [number()(coordinate) for coordinate in value]


def check_switch(value: Any) -> bool:
    """Check true or false."""
    if not isinstance(value, bool):
        raise ValueError(f"{quoted(value)} is not true or false.{unquoting_hint(value)}")
    return value


def check_ease(value: Any) -> str:
    """Check the name of an easing curve."""
    if not isinstance(value, str) or value not in EASES:
        raise ValueError(str(unknown("ease", value, EASES)))
    return value


def check_file(name: str) -> str:
    """Check a path, and give it forward slashes."""
    if any(character < " " for character in name):
        raise ValueError(f"{quoted(name)} holds a control character. {BACKSLASH_HINT}")
    return name.replace("\\", "/")


def is_keys(value: Any) -> bool:
    """Tell a list of keys, such as [[0, 1], [4, 2]], from a constant, which may be a list too."""
    if not isinstance(value, list | tuple):
        return False
    return not value or any(isinstance(key, list | tuple) for key in value)


def check_keys(value: Any, example: str) -> list[list[Any]]:
    """Check the shape and the order of [[beat, value, extra?], ...], but not the values."""
    if not is_keys(value) or not value:
        raise ValueError(f"{quoted(value)} is not a list of {example}")
    for key in value:
        if not isinstance(key, list | tuple) or len(key) not in (2, 3):
            raise ValueError(f"{quoted(key)} is not a key. Write {example}")
    keys = [[check_beat(beat), *rest] for beat, *rest in value]
    for first, second in pairwise(keys):
        if second[0] < first[0]:
            raise ValueError(
                f"the key at beat {second[0]:g} comes after the one at beat {first[0]:g}. "
                "Put them in order"
            )
    return keys


def check_curve(value: Any, check: Check) -> Curve:
    """Check a constant or a list of keys, whose values must pass `check`."""
    if not is_keys(value):
        return Curve.constant(check(value))
    keys = []
    for beat, keyed, *extra in check_keys(value, 'keys such as [[0, value], [4, value, "smooth"]]'):
        checked = check(keyed)
        ease = check_ease(extra[0]) if extra else "linear"
        keys.append((beat, checked, ease))
    return Curve.of(keys)


def check_animated(value: Any, check: Check) -> Animated:
    """Check a constant, a list of keys, or the name of a parameter."""
    return Parameter(value, check) if isinstance(value, str) else check_curve(value, check)


def _check_shot_name(value: Any) -> str:
    if value not in SHOTS:
        raise ValueError(str(unknown("shot", value, SHOTS)))
    return str(value)


def _check_shots(value: Any) -> Animated:
    """Check a shot, keys of shots, or a parameter's name. A key without an ease is a cut."""
    if isinstance(value, str) and value not in SHOTS:
        return Parameter(value, _check_shot_name)
    if is_keys(value):
        keys = check_keys(value, 'keys such as [[0, "full"], [16, "face"]]')
        value = [key if len(key) > 2 else [*key, "step"] for key in keys]
    return check_curve(value, _check_shot_name)


def _check_tempo(value: Any) -> tuple[tuple[float, float], ...]:
    check_bpm = number(_limits.SLOWEST_BPM, _limits.FASTEST_BPM)
    if not is_keys(value):
        return ((0, check_bpm(value)),)
    changes = check_keys(value, "tempos such as [[0, 174], [128, 87]]")
    if any(len(change) > 2 for change in changes):
        raise ValueError("a tempo changes in steps, so its keys take no ease")
    return tuple((beat, check_bpm(bpm)) for beat, bpm in changes)


def _check_own_tempo(value: Any) -> float | str:
    if value == AUTO:
        return AUTO
    if isinstance(value, str):
        raise ValueError(f'{quoted(value)} is not a number or "auto".{unquoting_hint(value)}')
    return number(_limits.SLOWEST_BPM, _limits.FASTEST_BPM)(value)


def _check_rising(pair: tuple[float, float]) -> tuple[float, float]:
    if not -LAST_BEAT <= pair[0] < pair[1] <= LAST_BEAT:
        raise ValueError(
            f"must run from a lower number to a higher one, both within {LAST_BEAT:,.0f}, "
            f"not {quoted(list(pair))}"
        )
    return pair


def listed(value: Any) -> Any:
    """Let one name stand for a list of one."""
    return [value] if isinstance(value, str) or is_number(value) else value


_NUMBER_SCHEMA = {"type": "number"}
_POINT_SCHEMA = {"type": "array", "items": _NUMBER_SCHEMA, "minItems": 3, "maxItems": 3}
_AUTO_SCHEMA = {"const": AUTO}
_EASE_SCHEMA = {"enum": list(EASES)}


def keys_schema(value: JsonSchemaValue, extra: JsonSchemaValue = _EASE_SCHEMA) -> JsonSchemaValue:
    """Describe [[beat, value, extra?], ...] in JSON Schema."""
    columns = [_NUMBER_SCHEMA, value, extra]
    key = {"type": "array", "prefixItems": columns, "minItems": 2, "maxItems": 3}
    return {"type": "array", "items": key, "minItems": 1}


def _animated(check: Check, schema: JsonSchemaValue) -> tuple[PlainValidator, WithJsonSchema]:
    forms = [schema, {"type": "string"}, keys_schema(schema)]
    validator = PlainValidator(lambda value: check_animated(value, check))
    return validator, WithJsonSchema({"anyOf": forms})


Number: TypeAlias = Annotated[Animated, *_animated(number(), _NUMBER_SCHEMA)]
Amount: TypeAlias = Annotated[Animated, *_animated(number(0), _NUMBER_SCHEMA)]
Weight: TypeAlias = Annotated[Animated, *_animated(number(0, 1), _NUMBER_SCHEMA)]
Size: TypeAlias = Annotated[Animated, *_animated(number(0, 100), _NUMBER_SCHEMA)]
Point: TypeAlias = Annotated[Animated, *_animated(check_point, _POINT_SCHEMA)]
Toggle: TypeAlias = Annotated[Animated, *_animated(check_switch, {"type": "boolean"})]
_SHOT_FORMS = [{"type": "string", "examples": list(SHOTS)}, keys_schema({"enum": list(SHOTS)})]
Shots: TypeAlias = Annotated[
    Animated, PlainValidator(_check_shots), WithJsonSchema({"anyOf": _SHOT_FORMS})
]

Ease: TypeAlias = Annotated[str, PlainValidator(check_ease), WithJsonSchema(_EASE_SCHEMA)]
Range: TypeAlias = Annotated[tuple[float, float], AfterValidator(_check_rising)]
File: TypeAlias = Annotated[str, AfterValidator(check_file)]
Files: TypeAlias = Annotated[
    list[File], BeforeValidator(listed, json_schema_input_type=str | list[str])
]
Names: TypeAlias = Annotated[
    list[str], BeforeValidator(listed, json_schema_input_type=str | list[str])
]
Tempos: TypeAlias = Annotated[
    tuple[tuple[float, float], ...],
    PlainValidator(_check_tempo),
    WithJsonSchema({"anyOf": [_NUMBER_SCHEMA, keys_schema(_NUMBER_SCHEMA), _AUTO_SCHEMA]}),
]
NUMBER_OR_AUTO_SCHEMA = WithJsonSchema({"anyOf": [_NUMBER_SCHEMA, _AUTO_SCHEMA]})
OwnTempo: TypeAlias = Annotated[
    float | Literal["auto"], PlainValidator(_check_own_tempo), NUMBER_OR_AUTO_SCHEMA
]
