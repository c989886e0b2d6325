"""Changes to a scene that are known by what they change, so that they outlast other changes.

The page sends an `Edit`, whose path counts the items of lists. That holds only for the scene that
the page saw. An `Operation` describes each item instead, and can be applied to a later version of
the file, in which an editor has put other items before it.
"""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from rigcompile._scene.toml import KeyPath, Tree, dotted
from rigcompile._scene.values import is_number

# What tells one transition, layer, goal or spring from the others, when its numbers change.
_NAMING_KEYS = ("from", "to", "when", "play", "mask", "tip", "solver", "joint")


class MisfitError(Exception):
    """What an operation changes is not in the scene, or has been given another value."""


@dataclass(frozen=True)
class Edit:
    """Sets the value at a path, or with None removes it. `inserts` adds an item to a list."""

    path: KeyPath
    value: Any = None
    inserts: bool = False


@dataclass(frozen=True)
class Item:
    """An item of a list, as it was when it was changed."""

    content: Any
    index: int  # It only chooses between equal items, or tells where a new one goes.
    is_named: bool  # whether no other item had the same name


@dataclass(frozen=True)
class Operation:
    """Changes one value. None stands for a value that is not there, since TOML has no null."""

    path: tuple[str | Item, ...]
    was: Any
    value: Any

    @property
    def label(self) -> str:
        """Its path, for the user."""
        return dotted(tuple(key.index if isinstance(key, Item) else key for key in self.path))


def describe(edit: Edit, tree: Tree) -> Operation:
    """Say what an edit changes in a scene. It makes any tables that lead to its value."""
    path: list[str | Item] = []
    found: Any = tree
    for depth, key in enumerate(edit.path):
        rest = edit.path[depth + 1 :]
        if isinstance(found, list) and isinstance(key, int):
            if edit.inserts and not rest:
                return Operation((*path, Item(edit.value, key, False)), None, edit.value)
            if not 0 <= key < len(found):
                raise MisfitError
            if edit.value is None and not rest and len(found) == 1:  # No empty list is left.
                return Operation(tuple(path), deepcopy(found), None)
            path.append(_describe_item(found, key))
        elif isinstance(found, dict) and isinstance(key, str):
            path.append(key)
            if key not in found:
                return Operation(tuple(path), None, _nested(rest, edit.value))
        else:
            raise MisfitError
        found = found[key]
    return Operation(tuple(path), deepcopy(found), edit.value)


def locate(operation: Operation, tree: Tree) -> Edit:
    """Find what an operation changes in some version of the scene, whatever value it has there."""
    path: list[str | int] = []
    found: Any = tree
    for depth, step in enumerate(operation.path):
        is_last = depth == len(operation.path) - 1
        key: str | int
        if isinstance(step, Item) and isinstance(found, list):
            if is_last and operation.was is None:
                return Edit((*path, _place_for(step, found)), operation.value, inserts=True)
            key = _find_item(step, found)
        elif isinstance(step, str) and isinstance(found, dict) and (is_last or step in found):
            key = step
        else:
            raise MisfitError
        path.append(key)
        if not is_last:
            found = found[key]
    return Edit(tuple(path), operation.value)


def fit(operation: Operation, tree: Tree) -> Edit:
    """Locate an operation, unless that would overwrite a value that has changed since."""
    edit = locate(operation, tree)
    if not edit.inserts and value_at(tree, edit.path) not in (operation.was, operation.value):
        raise MisfitError
    return edit


def inverse(edit: Edit, tree: Tree) -> Edit:
    """Make the edit that takes one back, from a located edit and the scene before it."""
    if edit.inserts:
        return Edit(edit.path)
    removes_item = edit.value is None and isinstance(edit.path[-1], int)
    return Edit(edit.path, deepcopy(value_at(tree, edit.path)), inserts=removes_item)


def edited(tree: Tree, edit: Edit) -> Tree:
    """Apply a located edit to a copy of a scene's tables."""
    copy = deepcopy(tree)
    *parents, key = edit.path
    container = value_at(copy, tuple(parents))
    if edit.inserts:
        container.insert(key, edit.value)
    elif edit.value is not None:
        container[key] = edit.value
    elif value_at(copy, edit.path) is not None:
        del container[key]
    return copy


def value_at(tree: Tree, path: KeyPath) -> Any:
    """Find the value at a located path, or None if its last key is missing."""
    found: Any = tree
    for key in path:
        found = found.get(key) if isinstance(found, dict) else found[key]
    return found


def _nested(path: KeyPath, value: Any) -> Any:
    if value is None:
        return None
    for key in reversed(path):
        value = [value] if isinstance(key, int) else {key: value}
    return value


def _beat_of(item: Any) -> float | None:
    """Find the beat of a key or a cue."""
    return item[0] if isinstance(item, list) and item and is_number(item[0]) else None


def _name_of(item: Any) -> object:
    if isinstance(item, dict):
        return [item.get(key) for key in _NAMING_KEYS]
    return item if _beat_of(item) is None else _beat_of(item)


def _describe_item(items: list[Any], index: int) -> Item:
    names = [_name_of(item) for item in items]
    return Item(deepcopy(items[index]), index, is_named=names.count(names[index]) == 1)


def _find_item(wanted: Item, items: list[Any]) -> int:
    equal = [index for index, item in enumerate(items) if item == wanted.content]
    if equal:
        return wanted.index if wanted.index in equal else equal[0]
    name = _name_of(wanted.content)
    alike = [index for index, item in enumerate(items) if _name_of(item) == name]
    if len(alike) != 1 or not wanted.is_named:
        raise MisfitError
    return alike[0]


def _place_for(new: Item, items: list[Any]) -> int:
    """Find where a new item goes. Keys and cues stay in the order of their beats."""
    beat = _beat_of(new.content)
    if beat is None:
        return min(max(new.index, 0), len(items))
    beats = [_beat_of(item) or 0 for item in items]
    earliest = sum(other < beat for other in beats)
    latest = sum(other <= beat for other in beats)
    return min(max(new.index, earliest), latest)
