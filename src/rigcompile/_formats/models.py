"""Telling what kind of model a file is. The content decides, not the suffix."""

from pathlib import Path

from rigcompile._errors import RigError, located
from rigcompile._files import read_bytes
from rigcompile._formats.gltf.reader import read_gltf
from rigcompile._rig.model import Model

_THROUGH_BLENDER = "Open it in Blender and choose File > Export > glTF 2.0."
_OTHER_FORMATS = {
    (b"Kaydara FBX", b"; FBX"): f"an FBX file. {_THROUGH_BLENDER}",
    (
        b"PMX ",
        b"Pmd",
        b"Vocaloid Motion",
    ): "a MikuMikuDance file. Import it into Blender with MMD Tools, and export glTF 2.0.",
    (b"BLENDER",): f"a .blend file. {_THROUGH_BLENDER}",
    (b"PK\x03\x04", b"Rar!", b"7z\xbc\xaf"): "an archive. Unpack it, and give the model inside.",
    (b"AudioOffset",): "a chart, not a model. Give a .glb, .gltf or .vrm file.",
}


def read_model(path: Path, allow_outside: bool = False) -> Model:
    """Load a model. `allow_outside` lets it refer to files outside its own folder."""
    with located(str(path)):
        data = read_bytes(path)
        # Leaving out NULs and byte order marks makes UTF-16 look like ASCII.
        text = data[:4096].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")
        if text.startswith((b"glTF", b"{")):
            return read_gltf(path, data, allow_outside)
        for signatures, kind in _OTHER_FORMATS.items():
            if text.startswith(signatures):
                raise RigError(f"this is {kind}")
        if not data:
            raise RigError("the file is empty. Export or download it again.")
        raise RigError(f"this is not a glTF model (.glb, .gltf or .vrm). {_THROUGH_BLENDER}")
