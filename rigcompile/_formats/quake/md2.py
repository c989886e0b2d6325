"""Reading Quake 2 MD2 models. They have no bones: each frame becomes a morph target."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from pathlib import PurePosixPath

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._errors import RigError
from rigcompile._formats.images import decode_image
from rigcompile._formats.input_file import InputFile
from rigcompile._formats.quake.records import (
    TO_GLTF_AXES,
    check_indices,
    damaged,
    finite,
    read_header,
    read_name,
    read_table,
)
from rigcompile._formats.rigid import MODEL_NODE, rigid_mesh, rigid_skeleton
from rigcompile._rig.clip import Clip, Track
from rigcompile._rig.material import Material
from rigcompile._rig.mesh import Mesh, MorphDeltas, Part
from rigcompile._rig.model import Model
from rigcompile._rig.weld import weld

MAGIC = b"IDP2"

_VERSION = 8
_FRAMES_PER_SECOND = 10  # No rate is stored. This is the game's.
_HEADER = np.dtype(
    [
        ("magic", "S4"),
        ("version", "<i4"),
        ("skin_size", "<i4", 2),
        ("frame_bytes", "<i4"),
        ("skin_count", "<i4"),
        ("vertex_count", "<i4"),
        ("texel_count", "<i4"),
        ("triangle_count", "<i4"),
        ("command_count", "<i4"),
        ("frame_count", "<i4"),
        ("skin_offset", "<i4"),
        ("texel_offset", "<i4"),
        ("triangle_offset", "<i4"),
        ("frame_offset", "<i4"),
    ]
)
_TRIANGLE = np.dtype([("vertices", "<u2", 3), ("texels", "<u2", 3)])
_TEXEL = np.dtype(("<i2", 2))
_SKIN_NAME = "S64"
_FRAME_HEAD = [("scale", "<f4", 3), ("offset", "<f4", 3), ("name", "S16")]
_VERTEX_BYTES = 4  # x, y, z and the index of a normal

_PICTURE_SUFFIXES = (".pcx", ".png", ".tga", ".jpg", ".bmp")
_PICTURE_FORMATS = ("PCX", "PNG", "JPEG", "BMP", "TGA")

_NUMBERED_NAME = re.compile(r"(.*?)([0-9]*)", re.DOTALL)
_VARIANT_STEP = 100  # pain201 is frame 1 of the second kind of pain.
_CYCLE_NAME = re.compile("stand|stnd|idle|walk|run|swim|fly", re.IGNORECASE)


def read_md2(file: InputFile) -> Model:
    """Read an .md2 file. Its rest pose is its first frame."""
    if not file.data.startswith(MAGIC):
        raise RigError("it does not start as a Quake 2 model does. Download or export it again.")
    header = read_header(file.data, _HEADER)
    if header["version"] != _VERSION:
        raise RigError(
            f"this is MD2 version {header['version']}, and only Quake 2's version {_VERSION} is "
            "read. Convert it to glTF."
        )
    names, positions = _read_frames(file.data, header)
    return Model(
        name=file.name,
        skeleton=rigid_skeleton(morph_count=len(names)),
        mesh=_read_mesh(file, header, positions),
        clips=_make_clips(names, positions),
        morph_names=tuple(names),
        morph_nodes=(MODEL_NODE,) * len(names),
    )


def _span(header: np.void, table: str) -> tuple[int, int]:
    return int(header[f"{table}_count"]), int(header[f"{table}_offset"])


def _read_frames(data: bytes, header: np.void) -> tuple[list[str], Floats]:
    """Read each frame's name, and the (F, V, 3) positions in model space."""
    vertex_count = int(header["vertex_count"])
    frame_count = int(header["frame_count"])
    frame_bytes = int(header["frame_bytes"])
    if min(vertex_count, frame_count, header["triangle_count"]) <= 0:
        raise damaged("it has no vertices, no triangles or no frames")
    used_bytes = np.dtype(_FRAME_HEAD).itemsize + _VERTEX_BYTES * vertex_count
    if frame_bytes < used_bytes:
        raise damaged("its frames are too small for their vertices")

    vertices = ("vertices", "u1", (vertex_count, _VERTEX_BYTES))
    padding = ("padding", "u1", (frame_bytes - used_bytes,))
    frames = read_table(data, [*_FRAME_HEAD, vertices, padding], _span(header, "frame"), "frames")
    _limits.check(vertex_count, _limits.VERTICES, "vertices", "Simplify the model.")
    _limits.check(frame_count, _limits.MD2_FRAMES, "frames", "Export fewer frames.")
    offset_count = frame_count * vertex_count
    _limits.check(offset_count, _limits.MORPH_OFFSETS, "vertices in all frames", "Export fewer.")

    scale = finite(frames["scale"], "frames")[:, None]
    offset = finite(frames["offset"], "frames")[:, None]
    positions = frames["vertices"][..., :3] * scale + offset
    return [read_name(name) for name in frames["name"]], positions[..., TO_GLTF_AXES]


def _read_mesh(file: InputFile, header: np.void, positions: Floats) -> Mesh:
    triangles = read_table(file.data, _TRIANGLE, _span(header, "triangle"), "triangles")
    _limits.check(len(triangles), _limits.TRIANGLES, "triangles", "Simplify the model.")
    # Quake's front faces wind clockwise.
    faces = triangles["vertices"][:, ::-1].astype(int)
    texels = triangles["texels"][:, ::-1]
    check_indices(faces, positions.shape[1], "a vertex")

    offsets = (positions - positions[0]).astype(np.float32)
    frames, vertices = np.nonzero(offsets.any(axis=2))
    deltas = MorphDeltas(vertices=vertices, morphs=frames, offsets=offsets[frames, vertices])

    plain = rigid_mesh(positions[0], faces, lines=np.zeros((0, 2), int))
    mesh = replace(
        plain,
        vertices=replace(plain.vertices, deltas=deltas),
        parts=(Part(MODEL_NODE, "Model", _find_skin(file, header)),),
        corner_uvs=_read_uvs(file.data, header, texels),
    )
    return weld(mesh.only(np.ones(1, bool)))  # Keeping its one part drops unused vertices.


def _read_uvs(data: bytes, header: np.void, corner_texels: Ints) -> Floats:
    """Look up the (T, 3, 2) UVs of corners. A model that was never textured has none."""
    texels = read_table(data, _TEXEL, _span(header, "texel"), "texture coordinates")
    if corner_texels.max() >= len(texels):
        return np.zeros((*corner_texels.shape, 2), np.float32)
    uvs = texels[corner_texels] / np.maximum(header["skin_size"], 1)
    return np.asarray(uvs, np.float32)


def _find_skin(file: InputFile, header: np.void) -> Material:
    """Find the first skin. Its stored path starts at the game's folder, or is absent."""
    skins = read_table(file.data, _SKIN_NAME, _span(header, "skin"), "skins")
    stored = [PurePosixPath(read_name(skin).replace("\\", "/")) for skin in skins[:1]]
    stems = [*(path.stem for path in stored), file.path.stem, f"skins/{file.path.stem}", "skin"]
    names = [str(path) for path in stored] + [path.name for path in stored]
    names += [stem + suffix for stem in stems for suffix in _PICTURE_SUFFIXES]
    for name in names:
        picture = None
        with suppress(RigError):  # A skin only guides the drawing.
            picture = file.sibling(name)
        if picture:
            # The game ignores a skin's alpha.
            decode = partial(decode_image, picture, opaque=True, formats=_PICTURE_FORMATS)
            return Material(name, texture=cache(decode))
    return Material()


def _make_clips(frame_names: list[str], positions: Floats) -> tuple[Clip, ...]:
    """Make a clip of each run of frames that are named alike."""
    labels = [_split_name(name) for name in frame_names]
    starts = [0]
    for frame, (before, label) in enumerate(pairwise(labels), start=1):
        if _starts_clip(before, label):
            starts.append(frame)

    clips = []
    for start, end in pairwise([*starts, len(labels)]):
        name, number = labels[start]
        variant, first_number = divmod(number, _VARIANT_STEP)
        if variant and first_number <= 1:
            name += str(variant)
        frames = list(range(start, end))
        # The game blends a cycle's last frame into its first, which is seldom stored twice.
        if _CYCLE_NAME.search(name) and (positions[start] != positions[end - 1]).any():
            frames.append(start)
        duration = (len(frames) - 1) / _FRAMES_PER_SECOND
        clips.append(Clip(name, 0.0, duration, partial(_frame_tracks, frames)))
    return tuple(clips)


def _split_name(frame_name: str) -> tuple[str, int]:
    """Split a name such as "run_03" into "run" and 3."""
    match = _NUMBERED_NAME.fullmatch(frame_name.strip())
    assert match is not None  # It matches any text.
    return match[1].rstrip(" ._-"), int(match[2] or 0)


def _starts_clip(before: tuple[str, int], label: tuple[str, int]) -> bool:
    """Tell whether a clip starts between two frames: pain104 to pain201, but not f099 to f100."""
    name_before, number_before = before
    name, number = label
    is_other_variant = number // _VARIANT_STEP != number_before // _VARIANT_STEP
    return name != name_before or (is_other_variant and number != number_before + 1)


def _frame_tracks(frames: list[int]) -> list[Track]:
    """Key each frame's morph target at 1 in turn, so that neighbours blend linearly."""
    targets = np.unique(frames)
    weights = np.equal.outer(frames, targets).astype(np.float32)
    times = np.arange(len(frames)) / _FRAMES_PER_SECOND
    return [Track("morphs", targets, times, weights[..., None])]
