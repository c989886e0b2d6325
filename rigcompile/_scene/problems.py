"""Reporting all of a scene's mistakes at once, each with its place."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from rigcompile._errors import RigError, unknown
from rigcompile._scene import schema
from rigcompile._scene.document import Keys
from rigcompile._scene.values import shown

_MOST = 20
_UNION_TAGS = ("str", "int", "[key]")
_EXPECTED = {
    "model_type": "a table", "dict_type": "a table", "list_type": "a list", "tuple_type": "a list",
    "string_type": "text in quotes", "bool_type": "true or false", "bool_parsing": "true or false",
    "float_type": "a number", "float_parsing": "a number", "finite_number": "a finite number",
    "int_type": "a whole number", "int_parsing": "a whole number", "int_from_float": "a whole number",
}  # fmt: skip


class Problems:
    def __init__(self, place: Callable[[Keys], str]) -> None:
        self.place = place
        self._found: dict[str, None] = {}

    def __bool__(self) -> bool:
        return bool(self._found)

    def add(self, keys: Keys, message: object) -> None:
        self._found[f"{self.place(keys)}: {message}"] = None

    @contextmanager
    def at(self, *keys: str | int) -> Iterator[None]:
        """Note a mistake inside the block, and carry on after it."""
        try:
            yield
        except RigError as error:
            self.add(keys, error)

    def stop_if_any(self) -> None:
        if found := list(self._found):
            more = [f"... and {len(found) - _MOST} more"] if len(found) > _MOST else []
            raise RigError("\n".join(found[:_MOST] + more))

    def add_invalid(self, invalid: ValidationError) -> None:
        faults: dict[Keys, Any] = {}
        for fault in invalid.errors():
            keys, extra = fault["loc"], fault["type"] == "extra_forbidden"
            faults.setdefault(
                keys[:-1] if keys and keys[-1] in _UNION_TAGS and not extra else keys, fault
            )
        for keys, fault in faults.items():
            # A lone name was checked as a sequence of one cue, which the author never wrote.
            self.add(keys[:-2] if keys[-3:] == ("play", 0, "name") else keys, _reword(keys, fault))


def _reword(keys: Keys, fault: Any) -> object:
    kind, value = fault["type"], fault["input"]
    if kind == "extra_forbidden":
        if keys[-1] in schema.Song.model_fields and (
            len(keys) == 1 or (len(keys) == 3 and keys[0] == "actor")
        ):
            return "this key belongs under [song]. Move it there."
        if keys[-1] in schema.Actor.model_fields and keys[:-1] in ((), ("song",)):
            return "this key belongs to an actor. Move it under [actor.NAME]."
        return unknown("key", keys[-1], _keys_of(keys[:-1]))
    if keys == ("actor",) and kind in ("missing", "too_short"):
        return 'a scene needs an actor. Add a table such as [actor.fox], with model = "Fox.glb".'
    if keys == ("version",):
        return f"this rigcompile reads scenes of version {schema.VERSION}, not {shown(value)}. Upgrade rigcompile."
    if kind == "missing":
        return "this is missing. Add it."
    if kind == "literal_error":
        return unknown(
            "choice",
            value,
            fault["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", "),
        )
    if kind == "value_error":
        return fault["ctx"]["error"]
    if kind in _EXPECTED:
        double = (
            " Write its header in [[double brackets]]."
            if kind == "list_type" and isinstance(value, dict)
            else ""
        )
        return f"must be {_EXPECTED[kind]}, not {shown(value)}.{double}"
    return f"{fault['msg'].replace('Input should', 'must')}; it is {shown(value)}."


def _keys_of(keys: Keys) -> list[str]:
    """The valid keys of the table at a path."""
    table: type[BaseModel] = schema.Scene
    named = True  # whether the next key names a field, rather than an item of a list or a table of names
    for key in keys:
        if named and key in table.model_fields:
            annotation = table.model_fields[str(key)].annotation
            table = _table_in(annotation) or table
            named = annotation is table or {table, type(None)} <= set(get_args(annotation))
        else:
            named = True
    return [field.alias or name for name, field in table.model_fields.items()]


def _table_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_table_in, get_args(annotation))), None)
