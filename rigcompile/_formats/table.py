"""Telling what kind of model a file is. The content decides where it can, not the suffix."""

import re
from dataclasses import replace
from pathlib import Path

from rigcompile._errors import RigError, located
from rigcompile._formats import arc_script as script
from rigcompile._formats import rigid
from rigcompile._formats.bvh import read_bvh
from rigcompile._formats.gltf.reader import read_gltf
from rigcompile._io.files import read_bytes
from rigcompile._io.text import decode_text
from rigcompile._rig.model import Model

_THROUGH_BLENDER = "Open it in Blender and choose File > Export > glTF 2.0."
_OTHER_FORMATS = {
    ("Kaydara FBX", "; FBX"): f"an FBX file. {_THROUGH_BLENDER}",
    (
        "PMX ",
        "Pmd",
        "Vocaloid Motion",
    ): "a MikuMikuDance file. Import it into Blender with MMD Tools, and export glTF.",
    ("BLENDER",): f"a .blend file. {_THROUGH_BLENDER}",
    ("PK\x03\x04", "Rar!", "7z\xbc\xaf"): "an archive. Unpack it, and give the model inside.",
}


def read_model(path: Path, allow_outside: bool = False) -> Model:
    """Load a model. `allow_outside` lets it refer to files outside its own folder."""
    found = read_input(path, allow_outside)
    return found.model if isinstance(found, script.Script) else found


def read_input(path: Path, allow_outside: bool) -> Model | script.Script:
    with located(str(path)):
        data = read_bytes(path)
        if not data:
            raise RigError("the file is empty. Export or download it again.")
        if data.startswith(b"glTF"):
            return read_gltf(path, data, allow_outside)
        for signatures, kind in _OTHER_FORMATS.items():
            if data[:32].decode("latin-1").startswith(signatures):
                raise RigError(f"this is {kind}")
        suffix = path.suffix.lower()
        if suffix in (".stl", ".ply"):
            return rigid.read_static(path.name, data, suffix)
        text = decode_text(data)
        start = text[:65536].lstrip()
        if start.startswith("{"):
            return read_gltf(path, data, allow_outside)
        if start[:9].upper() == "HIERARCHY":
            return read_bvh(path.name, text)
        if suffix in rigid.SUFFIXES:
            return rigid.read_static(path.name, data, suffix)
        if script.SCRIPT.match(start):
            return script.read_script(path.name, text)
        if path.suffix.lower() == ".toml":
            raise RigError(
                "this is a scene file, not a model. `rigcompile explain` shows what is in a scene."
            )
        if script.ARCS.search(start):
            whole = f"{path.name} is a chart, and its arcs are drawn as a model. To add to a chart, give --into."
            warnings = (
                (whole,)
                if start.startswith("AudioOffset") and re.search(r"hold\(|\n\s*\(", start)
                else ()
            )
            return replace(script.arc_model(path.name, text), warnings=warnings)
        raise RigError(
            f"this is no model that can be read (.glb, .gltf, .vrm, .bvh, .obj, .stl, .ply). {_THROUGH_BLENDER}"
        )
