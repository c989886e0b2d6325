"""Writing values back into a scene file, with its comments, layout and encoding kept."""

from pathlib import Path
from typing import Any

import tomlkit

from rigcompile._errors import RigError
from rigcompile._io.files import read_bytes
from rigcompile._io.saving import replacing
from rigcompile._io.text import decode_text, sniff_encoding
from rigcompile._scene.document import Keys, apply_settings, parse_toml


def save_values(path: Path, seen: bytes, values: dict[Keys, Any]) -> None:
    """`seen` is the content that the values were checked against. If the file has moved on, nothing is written."""
    encoding, text = sniff_encoding(seen), decode_text(seen)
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
    mark = "\ufeff" * seen.startswith("\ufeff".encode(encoding))
    with replacing(path) as file:
        file.write(
            (mark + edited.replace("\n", "\r\n" if "\r\n" in text else "\n")).encode(encoding)
        )
        if read_bytes(path) != seen:
            raise RigError(f"{path.name} has just been changed by another program. Save again.")
