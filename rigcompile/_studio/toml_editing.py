"""Changing one value in a scene's text, with its comments and its layout kept."""

from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from rigcompile._errors import RigError
from rigcompile._scene.toml import KeyPath, dotted, parse_toml
from rigcompile._studio.operations import Edit, edited, value_at

_DEEPEST_HEADER = 3  # as in [actor.mia.clip]. What lies deeper is written in braces.


def edit_text(text: str, edit: Edit) -> str:
    """Apply a located edit to a scene's text, whose lines end in LF."""
    tree = parse_toml(text)
    expected = _without_empty_tables(edited(tree, edit))
    was = None if edit.inserts else value_at(tree, edit.path)
    if not edit.inserts and was == edit.value:
        return text

    # tomlkit can put a new key under the wrong header, so each result is read back and compared.
    for deepest_header in (_DEEPEST_HEADER, 0):
        with suppress(TOMLKitError, RigError, ValueError, TypeError):
            result = _rewrite(text, edit, was, deepest_header)
            if _without_empty_tables(parse_toml(result)) == expected:
                return result
    raise RigError(
        f"{dotted(edit.path)} cannot be changed without rearranging the scene file. "
        "Type it into the file instead."
    )


def _rewrite(text: str, edit: Edit, was: Any, deepest_header: int) -> str:
    document = tomlkit.parse(text if text.endswith("\n") or not text else f"{text}\n")
    *parents, key = edit.path
    container: Any = document
    for parent in parents:
        container = container[parent]
    if edit.inserts:
        container.insert(key, _item(edit.value, edit.path, deepest_header))
    else:
        _update(container, edit, was, deepest_header)
    return tomlkit.dumps(document)


def _update(container: Any, edit: Edit, was: Any, deepest_header: int) -> None:
    """Replace only the parts of a value that differ, so that the others keep their spelling."""
    key = edit.path[-1]
    value = edit.value
    parts: list[tuple[Any, Any, Any]]
    if isinstance(was, dict) and isinstance(value, dict):
        parts = [(name, was.get(name), value.get(name)) for name in value | was]
    elif isinstance(was, list) and isinstance(value, list) and len(was) == len(value):
        parts = list(zip(range(len(was)), was, value, strict=True))
    elif value is None:
        del container[key]
        return
    else:
        container[key] = _item(value, edit.path, deepest_header)
        return
    for part, old, new in parts:
        if old != new:
            _update(container[key], Edit((*edit.path, part), new), old, deepest_header)


def _item(value: Any, path: KeyPath, deepest_header: int) -> Any:
    """Make a value's TOML: under a header near the top of the scene, and else on one line."""
    depth = sum(isinstance(key, str) for key in path)
    has_header = depth <= deepest_header and "play" not in path[2:]
    if isinstance(value, dict):
        table = tomlkit.table() if has_header else tomlkit.inline_table()
        for key, inner in value.items():
            table[key] = _item(inner, (*path, key), deepest_header if has_header else 0)
        return table
    if isinstance(value, list):
        are_tables = has_header and value and all(isinstance(inner, dict) for inner in value)
        items: Any = tomlkit.aot() if are_tables else tomlkit.array()
        for index, inner in enumerate(value):
            items.append(_item(inner, (*path, index), deepest_header if are_tables else 0))
        return items
    return tomlkit.item(value)


def _without_empty_tables(value: Any) -> Any:
    """Leave out tables with nothing in them, which a file has only if they have a header."""
    if not isinstance(value, dict):
        return value
    pruned = {key: _without_empty_tables(inner) for key, inner in value.items()}
    return {key: inner for key, inner in pruned.items() if inner != {}}
