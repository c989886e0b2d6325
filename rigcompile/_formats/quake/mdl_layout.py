"""The records of a GoldSrc MDL file, and how to tell it from others with its suffix.

A field of two integers that is named in the plural is a table's count, and its offset in the file.
"""

import re

import numpy as np

from rigcompile._errors import RigError
from rigcompile._formats.quake.records import read_header

MAGIC = b"IDST"
SEQUENCE_GROUP_MAGIC = b"IDSQ"
VERSION = 10

# Other programs' .mdl files, by how they start.
_OTHER_FORMATS = {
    b"IDPO": "a Quake 1 model",
    b"RAPO": "a Hexen II model",
    b"MDLX": "a Warcraft III model",
    **{b"MDL%d" % version: "a 3D GameStudio model" for version in (2, 3, 4, 5, 7)},
}
MAGICS = (MAGIC, SEQUENCE_GROUP_MAGIC, *_OTHER_FORMATS)

_WARCRAFT_TEXT = re.compile(r"^Version\s*\{\s*FormatVersion", re.MULTILINE)
_SOURCE_VERSIONS = range(25, 64)
_WEIGHTED_BONES_FLAGS = 0b11 << 30  # Xash3D's extensions, which store vertices in another space
_CONVERT = "Import it into Blender with an add-on for its format, and export glTF."


def _record(size: int, /, **fields: tuple[int, str]) -> np.dtype[np.void]:
    """Lay out a record of `size` bytes, from the offset and type of each field that is used."""
    offsets = [offset for offset, _ in fields.values()]
    formats = [kind for _, kind in fields.values()]
    return np.dtype(
        {"names": list(fields), "offsets": offsets, "formats": formats, "itemsize": size}
    )


_SPAN = "(2,)<i4"
_PREAMBLE = _record(8, version=(4, "<i4"))
HEADER = _record(
    244,
    flags=(136, "<u4"),
    bones=(140, _SPAN),
    sequences=(164, _SPAN),
    textures=(180, _SPAN),
    skin_count=(192, "<i4"),
    skin_offset=(200, "<i4"),
    body_parts=(204, _SPAN),
)
# Its six channels are a translation, then Euler angles in radians.
BONE = _record(
    112, name=(0, "S32"), parent=(32, "<i4"), defaults=(64, "(6,)<f4"), scales=(88, "(6,)<f4")
)
SEQUENCE = _record(
    176,
    name=(0, "S32"),
    fps=(32, "<f4"),
    frame_count=(56, "<i4"),
    motion_flags=(68, "<i4"),
    motion_bone=(72, "<i4"),
    blend_count=(120, "<i4"),
    offset=(124, "<i4"),
    group=(156, "<i4"),
)
TEXTURE = _record(80, name=(0, "S64"), flags=(64, "<i4"), size=(68, "(2,)<i4"), offset=(76, "<i4"))
BODY_PART = _record(76, name=(0, "S64"), model_count=(64, "<i4"), model_offset=(72, "<i4"))
SUBMODEL = _record(
    112,
    name=(0, "S64"),
    meshes=(72, _SPAN),
    vertex_count=(80, "<i4"),
    bone_offset=(84, "<i4"),
    vertex_offset=(88, "<i4"),
)
MESH = _record(20, strip_offset=(4, "<i4"), skin=(8, "<i4"))


def is_warcraft_text(head: str) -> bool:
    """Recognise Warcraft III's .mdl, which is text."""
    return bool(_WARCRAFT_TEXT.search(head))


def is_companion(start: bytes) -> bool:
    """Tell from its first bytes whether a file holds only another's textures or sequences."""
    if start.startswith(MAGIC) and len(start) >= HEADER.itemsize:
        bone_count, _ = read_header(start, HEADER)["bones"]
        return bool(bone_count == 0)
    return start.startswith(SEQUENCE_GROUP_MAGIC)


def read_model_header(data: bytes) -> np.void:
    """Read the header of a model's main file, and refuse any other file by its name."""
    magic = data[: len(MAGIC)]
    if magic in _OTHER_FORMATS:
        raise RigError(f"this is {_OTHER_FORMATS[magic]}, not a GoldSrc one. {_CONVERT}")
    if magic == SEQUENCE_GROUP_MAGIC:
        raise RigError(
            "this holds only some sequences of a GoldSrc model. "
            "Give the .mdl file whose name lacks the two digits."
        )
    if magic != MAGIC:
        raise RigError(
            "this is no GoldSrc (Half-Life) model, which is the one kind of .mdl that is read. "
            "Convert it to glTF."
        )

    version = int(read_header(data, _PREAMBLE)["version"])
    if version in _SOURCE_VERSIONS:
        raise RigError(
            f"this is a Source engine model (version {version}), not a GoldSrc one. "
            "Import it into Blender with SourceIO, and export glTF."
        )
    if version != VERSION:
        raise RigError(
            f"this is MDL version {version}, and only GoldSrc's version {VERSION} is read. "
            "Convert it to glTF."
        )

    header = read_header(data, HEADER)
    if is_companion(data):
        raise RigError(
            "this has no bones, so it holds only the textures of a GoldSrc model. "
            "Give the .mdl file whose name lacks the last T."
        )
    if header["flags"] & _WEIGHTED_BONES_FLAGS:
        raise RigError(f"this is a Xash3D model with weighted bones, not a GoldSrc one. {_CONVERT}")
    return header
