"""Writing values back into a scene file, with its comments, layout and encoding kept."""

from pathlib import Path
from typing import Any

import tomlkit

from rigcompile._errors import RigError
from rigcompile._io.files import read_bytes
from rigcompile._io.saving import replacing
from rigcompile._io.text import decode
from rigcompile._scene.document import Keys, apply_settings, parse_toml


def save_values(path: Path, seen: bytes, values: dict[Keys, Any]) -> None:
    """`seen` is the content that the values were checked against. If the file has moved on, nothing is written."""
    decoded = decode(seen)
    text = decoded.text
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    for keys, value in values.items():
        table: Any = document
        for key in keys[:-1]:
            table = table[key]
        table[keys[-1]] = value
    edited, expected = tomlkit.dumps(document), parse_toml(text)
    apply_settings(expected, values)
    if parse_toml(edited) != expected:
        raise RigError(
            f"these values cannot be saved without rearranging {path.name}. Type them into it instead."
        )
    newline = "\r\n" if "\r\n" in text else "\n"
    with replacing(path) as file:
        file.write(decoded.encode(edited.replace("\n", newline)))
        if read_bytes(path) != seen:
            raise RigError(f"{path.name} has just been changed by another program. Save again.")
