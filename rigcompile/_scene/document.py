"""A scene as plain tables: reading the TOML, and laying options over it."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeAlias

from rigcompile._errors import RigError, unknown
from rigcompile._scene import schema
from rigcompile._scene.values import BACKSLASH_HINT

Keys: TypeAlias = tuple[str | int, ...]
Tree: TypeAlias = dict[str, Any]

# An option's other spellings: name -> (key, whether it means the opposite)
_ALIASES = {"solid": ("flat", True), "no_reuse": ("reuse", True)}
_FILES = (
    "chart",
    "audio",
    "motion",
)  # As options these start from the current folder, not the scene's.
_RIVALS = {"fps": "frames_per_beat", "frames_per_beat": "fps"}
_HINTS = {
    r'"[^"]*\\': BACKSLASH_HINT,
    "[\u201c\u201d\u2018\u2019]": 'Use straight quotes (") in place of the curly ones.',
    "[\uff01-\uff5e\u3000\u3001\u3010\u3011\xa0]": "Type the full-width punctuation or spaces again as plain ones.",
    r"^[^\"'=#]*[^\x00-\x7f]|[{,]\s*[^\"'\s=]*[^\x00-\x7f][^\"'=]*=": (
        'A name with letters outside A-Z needs quotes, as in [actor."name"].'
    ),
    r"=\s*(True|False|TRUE|FALSE)\b": "Write true and false in lower case.",
    r"=\s*(?!true|false)[^\s\d\"'\[{+-]": "Text needs quotes around it.",
}


def parse_toml(text: str) -> Tree:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        if not (found := re.search(r"at line (\d+)", str(error))):
            raise RigError(f"{error}. Look for a bracket or a quote that is not closed.") from None
        line = text.split("\n")[int(found[1]) - 1].strip(" \t")
        hints = (hint for pattern, hint in _HINTS.items() if re.search(pattern, line[:500]))
        raise RigError(
            f"{error}\n  {line[:200]}\n  {next(hints, 'Check the TOML syntax there.')}"
        ) from None
    except (RecursionError, ValueError):
        raise RigError("it is nested too deeply, or holds an endless number.") from None


def respell(tree: Tree) -> None:
    """Let a scene use the command line's spellings, such as `solid = true` or `clip = "Run"`."""
    for table in (tree.get("song"), *_actors(tree).values()):
        if isinstance(table, dict):
            for alias, (key, opposite) in _ALIASES.items():
                if isinstance(table.get(alias), bool):
                    table[key] = table.pop(alias) != opposite
            if "into" in table:
                table["chart"] = table.pop("into")
            if isinstance(table.get("clip"), str | int) and "play" not in table:
                table["play"] = table.pop("clip")


def apply_options(tree: Tree, options: Mapping[str, Any]) -> dict[Keys, str]:
    """Lay options over a scene. Those about a figure apply to every actor. Returns each key's flag."""
    flags: dict[Keys, str] = {}
    if all(options.get(key) is not None for key in _RIVALS):
        raise RigError("give --fps or --frames-per-beat, not both.")
    # Tables of clips go in first, so that `beats` overrides them as it does a scene's.
    for name, given in sorted(options.items(), key=lambda option: option[0] != "clip"):
        key, opposite = _ALIASES.get(
            name, ({"clip": "play", "into": "chart"}.get(name, name), False)
        )
        if name == "clip" and isinstance(given, Mapping):
            key = "clip"
        if key not in schema.Song.model_fields and key not in schema.Actor.model_fields:
            raise unknown(
                "option",
                name,
                [*schema.Song.model_fields, *schema.Actor.model_fields, *_ALIASES, "set"],
            )
        if given is not None:
            value = not given if opposite else _plain(given)
            value = (
                str(Path(value).absolute()) if key in _FILES and isinstance(value, str) else value
            )
            paths = (
                [("song", key)]
                if key in schema.Song.model_fields
                else [("actor", each, key) for each in _actors(tree)]
            )
            for path in paths:
                _assign(tree, path, value)
                if key == "beats" and isinstance(clips := tree["actor"][path[1]].get("clip"), dict):
                    for table in (table for table in clips.values() if isinstance(table, dict)):
                        table.pop("beats", None)
                flags[path] = "--" + name.replace("_", "-")
    return flags


def apply_settings(tree: Tree, settings: str | Iterable[str] | Mapping[Any, Any]) -> None:
    """Apply KEY=VALUE settings. A number in a key picks an item of a list, from 0."""
    pairs = (
        settings.items()
        if isinstance(settings, Mapping)
        else map(_split, [settings] if isinstance(settings, str) else settings)
    )
    for key, value in pairs:
        if isinstance(key, tuple):
            _assign(tree, key, value)
            continue
        try:
            path, table = [], tomllib.loads(f"{key} = 0")
        except tomllib.TOMLDecodeError:
            raise RigError(f'--set: "{key}" is not a key such as actor.fox.size') from None
        while isinstance(table, dict):
            name, table = next(iter(table.items()))
            path.append(name)
        if len(path) > 2 and path[0] == "actor" and path[1] not in _actors(tree):
            raise RigError(f"--set {key}: {unknown('actor', path[1], _actors(tree))}")
        _assign(tree, tuple(path), _plain(value))


def _split(setting: str) -> tuple[str, Any]:
    if not (
        found := re.fullmatch(r"""((?:"[^"]*"|'[^']*'|[^="'])+)=(.*)""", str(setting), re.DOTALL)
    ):
        raise RigError(f'--set: "{setting}" is not KEY=VALUE, such as song.bpm=174')
    try:
        return found[1].strip(), tomllib.loads(f"value = {found[2]}")["value"]
    except tomllib.TOMLDecodeError:
        return found[1].strip(), found[2].strip()  # Shells eat the quotes round a name.
    except (RecursionError, ValueError):
        raise RigError(
            f"--set {found[1].strip()}: its value is nested too deeply, or is an endless number."
        ) from None


def _assign(tree: Tree, path: Keys, value: Any) -> None:
    table: Any = tree
    for depth, key in enumerate(path):
        last = depth == len(path) - 1
        if isinstance(table, list) and str(key).isdecimal() and int(key) < len(table):
            key = int(key)
        elif not isinstance(table, dict):
            kind = (
                f"a list of {len(table)}, counted from 0"
                if isinstance(table, list)
                else "not a table"
            )
            raise RigError(f"cannot set {dotted(path)}: {dotted(path[:depth])} is {kind}.")
        elif last and path[0] == "song":
            table.pop(_RIVALS.get(str(key)), None)
        elif not last:
            table.setdefault(key, {})
        if last:
            table[key] = value
        table = table[key]


def _actors(tree: Tree) -> Tree:
    return actors if isinstance(actors := tree.get("actor"), dict) else {}


def _plain(value: Any) -> Any:
    """Python values as TOML would give them."""
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    return (
        fspath(value)
        if isinstance(value, PathLike)
        else value.tolist()
        if hasattr(value, "tolist")
        else value
    )


def dotted(keys: Keys) -> str:
    return ".".join(
        str(key) if re.fullmatch(r"[\w-]+", str(key), re.ASCII) else f'"{key}"' for key in keys
    )
