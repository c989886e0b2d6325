"""Writing values back into a scene file, with its comments, layout and encoding kept."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import tomlkit

from rigcompile._errors import RigError
from rigcompile._io.saving import plain_file, save
from rigcompile._io.text import decode
from rigcompile._scene.overrides import apply_settings
from rigcompile._scene.toml import KeyPath, parse_toml
from rigcompile._studio.messages import Value


def save_values(path: Path, seen: bytes, values: dict[KeyPath, Value]) -> None:
    """Set some values in a scene file.

    `seen` is the content that they were checked against. If the file has changed since, nothing
    is written.
    """
    decoded = decode(seen)
    edited = _edit(decoded.text.replace("\r\n", "\n"), values)

    # tomlkit can put a new key under the wrong header, so its result is read back and compared.
    expected = parse_toml(decoded.text)
    apply_settings(expected, values)
    if parse_toml(edited) != expected:
        raise RigError(
            f"these values cannot be saved without rearranging {path.name}. "
            "Type them into it instead."
        )

    newline = "\r\n" if "\r\n" in decoded.text else "\n"
    content = decoded.encode(edited.replace("\n", newline))
    # All that the old version held is in the new one, but for the values that were to change.
    file = replace(plain_file(path, content, edits=seen), is_disposable=lambda old: True)
    save([file])


def _edit(text: str, values: dict[KeyPath, Value]) -> str:
    document = tomlkit.parse(text)
    for (*parents, key), value in values.items():
        table: Any = document
        for parent in parents:
            table = table[parent]
        table[key] = value
    return tomlkit.dumps(document)
