"""Laying options and `--set` values over a scene's plain tables, before those are checked."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeAlias

from rigcompile._errors import RigError, unknown
from rigcompile._scene.options import COMMAND_OPTIONS, as_flag
from rigcompile._scene.schema import ActorSpec, SongSpec
from rigcompile._scene.toml import KeyPath, Tree, dotted

Settings: TypeAlias = str | Iterable[str] | Mapping[Any, Any]

_RENAMED = {each.flag.name: each.option.key for each in COMMAND_OPTIONS if each.flag.name}
_OPPOSITES = {each.flag.opposite: each.option.key for each in COMMAND_OPTIONS if each.flag.opposite}
_PATHS = {each.option.key for each in COMMAND_OPTIONS if each.flag.kind in (Path, list[Path])}
_RIVALS = {"fps": "frames_per_beat", "frames_per_beat": "fps"}  # Setting one unsets the other.
_STRETCHES = ("beats", "clip_bpm")
_SETTING = re.compile(r"""((?:"[^"]*"|'[^']*'|[^="'])+)=(.*)""", re.DOTALL)


def respell(tree: Tree) -> None:
    """Let a scene use the command line's spellings, such as `solid = true` or `clip = "Run"`."""
    for table in (tree.get("song"), *_actors(tree).values()):
        if not isinstance(table, dict):
            continue
        for opposite, key in _OPPOSITES.items():
            if isinstance(table.get(opposite), bool):
                table[key] = not table.pop(opposite)
        if "into" in table:
            table["chart"] = table.pop("into")
        if isinstance(table.get("clip"), str | int) and "play" not in table:
            table["play"] = table.pop("clip")


def refuse_synonyms(tree: Tree) -> None:
    """Refuse a key that is given twice, under its two spellings, with values that disagree."""
    tables: dict[KeyPath, object] = {("song",): tree.get("song")}
    tables |= {("actor", name): actor for name, actor in _actors(tree).items()}
    for path, table in tables.items():
        if not isinstance(table, dict):
            continue
        for synonym, key in (_OPPOSITES | _RENAMED).items():
            if synonym not in table or key not in table or isinstance(table[synonym], dict):
                continue
            meant = not table[synonym] if synonym in _OPPOSITES else table[synonym]
            if meant != table[key]:
                raise RigError(
                    f"{dotted(path)}: `{key}` and `{synonym}` set the same thing, and they "
                    "disagree. Delete one."
                )


def apply_options(tree: Tree, options: Mapping[str, object]) -> dict[KeyPath, str]:
    """Lay options over a scene. Those about a figure apply to every actor.

    Returns:
        The flag that set each key, for messages.
    """
    if all(options.get(key) is not None for key in _RIVALS):
        raise RigError("give --fps or --frames-per-beat, not both.")
    if all(options.get(key) is not None for key in _STRETCHES):
        raise RigError("give --beats or --clip-bpm, not both.")
    flags: dict[KeyPath, str] = {}
    # Tables of clips go in first, so that `beats` overrides them as it does a scene's.
    for name in sorted(options, key=lambda name: name != "clip"):
        given = options[name]
        key = _key_of(name, given)
        if given is None:
            continue
        value = not given if name in _OPPOSITES else _plain(given)
        if key in _PATHS:
            value = _absolute(value)
        for path in _paths_of(key, tree):
            _assign(tree, path, value)
            flags[path] = as_flag(name)
        if key in _STRETCHES:
            _unset_other_stretches(tree, key)
    return flags


def _absolute(value: object) -> object:
    """Start an option's path, or each of several, from the current folder and not the scene's."""
    if isinstance(value, list):
        return [_absolute(item) for item in value]
    return str(Path(value).absolute()) if isinstance(value, str) else value


def _key_of(name: str, given: object) -> str:
    """Find the scene's key that an option sets."""
    if name == "clip" and isinstance(given, Mapping):
        return name  # These are the actor's tables of clips, not the clip to play.
    key = _RENAMED.get(name) or _OPPOSITES.get(name, name)
    keys = [*SongSpec.model_fields, *ActorSpec.model_fields]
    if key not in keys:
        raise unknown("option", name, [*keys, *_OPPOSITES, "set"])
    return key


def _paths_of(key: str, tree: Tree) -> list[KeyPath]:
    if key in SongSpec.model_fields:
        return [("song", key)]
    return [("actor", actor, key) for actor in _actors(tree)]


def _unset_other_stretches(tree: Tree, key: str) -> None:
    """Let `beats` or `clip_bpm` override the other, and what the tables of clips say."""
    for actor in _actors(tree).values():
        actor.pop("clip_bpm" if key == "beats" else "beats", None)
        clips = actor.get("clip")
        if isinstance(clips, dict):
            for clip in clips.values():
                if isinstance(clip, dict):
                    clip.pop("beats", None)
                    clip.pop("bpm", None)
                    if key == "beats":
                        clip.pop("first_beat", None)


def apply_settings(tree: Tree, settings: Settings) -> None:
    """Apply KEY=VALUE settings. A number in a key picks an item of a list, from 0."""
    if isinstance(settings, str):
        settings = [settings]
    pairs = settings.items() if isinstance(settings, Mapping) else map(_parse_setting, settings)
    for key, value in pairs:
        path = key if isinstance(key, tuple) else _parse_key(key, tree)
        _assign(tree, path, _plain(value))


def _parse_setting(setting: str) -> tuple[str, object]:
    found = _SETTING.fullmatch(str(setting))
    if not found:
        raise RigError(f'--set: "{setting}" is not KEY=VALUE, such as song.bpm=174')
    key = found[1].strip()
    try:
        return key, tomllib.loads(f"value = {found[2]}")["value"]
    except tomllib.TOMLDecodeError:
        return key, found[2].strip()  # Shells eat the quotes round a name.
    except (RecursionError, ValueError):
        raise RigError(
            f"--set {key}: its value is nested too deeply, or is an endless number."
        ) from None


def _parse_key(key: str, tree: Tree) -> KeyPath:
    table: Any = {}
    with suppress(tomllib.TOMLDecodeError):
        table = tomllib.loads(f"{key} = 0")
    if not table:  # After a #, it is all a comment.
        raise RigError(f'--set: "{key}" is not a key such as actor.fox.size')
    path = []
    while isinstance(table, dict):
        name, table = next(iter(table.items()))
        path.append(name)
    if len(path) > 2 and path[0] == "actor" and path[1] not in _actors(tree):
        raise RigError(f"--set {key}: {unknown('actor', path[1], _actors(tree))}")
    return tuple(path)


def _assign(tree: Tree, path: KeyPath, value: object) -> None:
    """Set one value, and make the tables that lead to it."""
    container: Any = tree
    for depth in range(len(path) - 1):
        key = _index_into(container, path, depth)
        if isinstance(container, dict):
            container.setdefault(key, {})
        container = container[key]
    key = _index_into(container, path, len(path) - 1)
    if path[0] == "song" and key in _RIVALS:
        container.pop(_RIVALS[str(key)], None)
    container[key] = value


def _index_into(container: object, path: KeyPath, depth: int) -> str | int:
    """Give one step of a path as the table or the list at that depth takes it."""
    key = path[depth]
    if isinstance(container, dict):
        return key
    kind = "not a table"
    if isinstance(container, list):
        if str(key).isdecimal() and int(key) < len(container):
            return int(key)
        kind = f"a list of {len(container)}, counted from 0"
    raise RigError(f"cannot set {dotted(path)}: {dotted(path[:depth])} is {kind}.")


def _actors(tree: Tree) -> Tree:
    actors = tree.get("actor")
    return actors if isinstance(actors, dict) else {}


def _plain(value: Any) -> Any:
    """Turn a Python value into what TOML would give."""
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, PathLike):
        return fspath(value)
    if hasattr(value, "tolist"):  # NumPy's arrays and scalars
        return value.tolist()
    return value
