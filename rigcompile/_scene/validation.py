"""Checking plain tables against the schema, and putting what is wrong in an author's words."""

from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from rigcompile._errors import unknown
from rigcompile._scene.diagnostics import Diagnostics, Origin, raise_if_any
from rigcompile._scene.schema import VERSION, ActorSpec, SceneSpec, SongSpec
from rigcompile._scene.toml import KeyPath, Tree
from rigcompile._scene.typos import unquoting_hint
from rigcompile._scene.values import quoted

_UNION_TAGS = ("str", "int", "[key]")  # what pydantic adds to a path for each member of a union
_EXPECTED = {
    "model_type": "a table",
    "dict_type": "a table",
    "list_type": "a list",
    "tuple_type": "a list",
    "string_type": "text in quotes",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "float_type": "a number",
    "float_parsing": "a number",
    "finite_number": "a finite number",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
}


def validate(tree: Tree, origin: Origin) -> SceneSpec:
    """Check a scene's tables, or raise one error with all that is wrong in them."""
    try:
        return SceneSpec.model_validate(tree)
    except ValidationError as invalid:
        diagnostics = Diagnostics(origin)
        for path, fault in _first_fault_by_path(invalid).items():
            # A lone name was checked as a sequence of one cue, which the author never wrote.
            is_lone_name = path[-3:] == ("play", 0, "name")
            diagnostics.add(path[:-2] if is_lone_name else path, _reword(path, fault))
        raise_if_any(diagnostics.messages)
        raise


def _first_fault_by_path(invalid: ValidationError) -> dict[KeyPath, ErrorDetails]:
    faults: dict[KeyPath, ErrorDetails] = {}
    for fault in invalid.errors():
        path = fault["loc"]
        if path and path[-1] in _UNION_TAGS and fault["type"] != "extra_forbidden":
            path = path[:-1]
        faults.setdefault(path, fault)
    return faults


def _reword(path: KeyPath, fault: ErrorDetails) -> object:
    kind = fault["type"]
    value = fault["input"]
    if kind == "extra_forbidden":
        return _stray_key(path)
    if path == ("actor",) and kind in ("missing", "too_short"):
        return 'a scene needs an actor. Add a table such as [actor.fox], with model = "Fox.glb".'
    if path == ("version",):
        return _wrong_version(value)
    if kind == "missing":
        return "this is missing. Add it."
    if kind == "literal_error":
        listing = fault["ctx"]["expected"]  # such as: 'a', 'b' or 'c'
        return unknown("choice", value, listing.split("'")[1::2])
    if kind == "value_error":
        return fault["ctx"]["error"]
    if kind == "list_type" and isinstance(value, dict):
        return f"must be a list, not {quoted(value)}. Write its header in [[double brackets]]."
    if kind in _EXPECTED:
        hint = unquoting_hint(value) if kind.endswith("_parsing") else ""
        return f"must be {_EXPECTED[kind]}, not {quoted(value)}.{hint}"
    if kind == "string_pattern_mismatch":
        return f'must be a colour, as "#RRGGBB" or "#RRGGBBAA", not {quoted(value)}.'
    requirement = fault["msg"].replace("Input should", "must")
    return f"{requirement}; it is {quoted(value)}."


def _wrong_version(value: object) -> str:
    if type(value) is not int:
        return f"must be {VERSION}, not {quoted(value)}."
    return f"this rigcompile reads scenes of version {VERSION}, not {value}. Upgrade rigcompile."


def _stray_key(path: KeyPath) -> object:
    """Say where a key belongs, or else which keys its table can have."""
    table = path[:-1]
    key = path[-1]
    in_actor = len(table) == 2 and table[0] == "actor"
    if key in SongSpec.model_fields and (not table or in_actor):
        return "this key belongs under [song]. Move it there."
    if key in ActorSpec.model_fields and table in ((), ("song",)):
        return "this key belongs to an actor. Move it under [actor.NAME]."
    return unknown("key", key, _keys_of(table))


def _keys_of(path: KeyPath) -> list[str]:
    """List the valid keys of the table at a path."""
    table: type[BaseModel] = SceneSpec
    # After a list or a table of names, the next step picks an item and names no field.
    picks_item = False
    for key in path:
        if picks_item or key not in table.model_fields:
            picks_item = False
            continue
        annotation = table.model_fields[str(key)].annotation
        table = _table_in(annotation) or table
        picks_item = annotation not in (table, table | None)
    return [field.alias or name for name, field in table.model_fields.items()]


def _table_in(annotation: Any) -> type[BaseModel] | None:
    """Find the table in an annotation such as `dict[str, ClipSpec]`."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    for argument in get_args(annotation):
        if table := _table_in(argument):
            return table
    return None
