"""Reading the body parts of a GoldSrc model, and their textures."""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints, offsets
from rigcompile._errors import located
from rigcompile._formats.input_file import InputFile
from rigcompile._formats.quake import mdl_layout
from rigcompile._formats.quake.records import (
    TO_GLTF_AXES,
    check_indices,
    damaged,
    finite,
    read_header,
    read_name,
    read_table,
)
from rigcompile._maths import transforms
from rigcompile._rig.material import Material
from rigcompile._rig.mesh import Mesh, MorphDeltas, Part, SkinnedVertices
from rigcompile._rig.weld import weld

_CORNER = np.dtype([("vertex", "<u2"), ("normal", "<u2"), ("texel", "<i2", 2)])
_STRIP_LENGTH = np.dtype("<i2")  # negative for a fan, and 0 after the last
_POSITION = np.dtype(("<f4", 3))

_PALETTE_COLOURS = 256
_COLOUR = np.dtype(("u1", 3))
_CHROME_FLAG = 0x2
_MASKED_FLAG = 0x40  # The palette's last colour is transparent.
_OPAQUE = 255


@dataclass(frozen=True, eq=False)
class MdlSkin:
    """A material, and the (2,) size in texels that its texture coordinates are divided by."""

    material: Material
    size: Ints


_PLAIN_SKIN = MdlSkin(Material(), np.ones(2, int))


def read_skins(file: InputFile, header: np.void) -> list[MdlSkin]:
    """Read the first family of skins, from the model or its T file. Without either, it is empty."""
    texture_count, _ = header["textures"]
    if texture_count:
        return _skins_in(file.data)
    name = f"{file.path.stem}T.mdl"
    data = file.sibling(name)
    if not (data and data.startswith(mdl_layout.MAGIC)):
        return []
    with located(name):
        return _skins_in(data)


def _skins_in(data: bytes) -> list[MdlSkin]:
    header = read_header(data, mdl_layout.HEADER)
    textures = read_table(data, mdl_layout.TEXTURE, header["textures"], "textures")
    family = read_table(data, "<i2", (header["skin_count"], header["skin_offset"]), "skins")
    _limits.check(len(family), _limits.MDL_MESHES, "skins", "Compile it with fewer.")
    check_indices(family, len(textures), "a texture")
    skins = {index: _read_skin(data, textures[index]) for index in set(family.tolist())}
    return [skins[index] for index in family.tolist()]


def _read_skin(data: bytes, texture: np.void) -> MdlSkin:
    width, height = texture["size"].tolist()
    if min(width, height) <= 0:
        raise damaged("a texture has no size")
    offset = int(texture["offset"])
    pixels = read_table(data, "u1", (width * height, offset), "textures")
    palette = read_table(data, _COLOUR, (_PALETTE_COLOURS, offset + len(pixels)), "textures")
    decode = partial(_decode_texture, pixels.reshape(height, width), palette, int(texture["flags"]))
    return MdlSkin(Material(read_name(texture["name"]), texture=cache(decode)), texture["size"])


def _decode_texture(pixels: Ints, palette: Ints, flags: int) -> Ints | None:
    """Look up (H, W) pixels in their palette, as (H, W, 4) sRGB bytes."""
    if pixels.size > _limits.TEXTURE_PIXELS:
        return None
    colours = np.full((_PALETTE_COLOURS, 4), _OPAQUE, np.uint8)
    colours[:, :3] = palette
    if flags & _MASKED_FLAG:
        colours[-1] = 0
    image: Ints = colours[pixels]
    if flags & _CHROME_FLAG:  # A reflection slides with the view, so only its mean colour stays.
        return np.asarray(image.mean(axis=(0, 1), keepdims=True), np.uint8)
    return image


class BodyReader:
    """Gathers the submodels of a file into one mesh."""

    def __init__(self, data: bytes, skins: list[MdlSkin], bone_to_model: Floats) -> None:
        """Start with no submodels. `bone_to_model` is the bones' (B, 4, 4) rest pose."""
        self._data = data
        self._skins = skins
        self._bone_to_model = bone_to_model
        self._parts: list[Part] = []
        self._positions_bone: list[Floats] = []
        self._bones: list[Ints] = []
        self._faces: list[Ints] = []
        self._uvs: list[Floats] = []
        self._mesh_count = 0
        self._vertex_count = 0
        self._corner_count = 0

    def add(self, submodel: np.void, node: int, *, is_optional: bool) -> None:
        """Read a submodel, with a part on this node for each of its meshes."""
        meshes = read_table(self._data, mdl_layout.MESH, submodel["meshes"], "meshes")
        self._mesh_count += len(meshes)
        _limits.check(self._mesh_count, _limits.MDL_MESHES, "meshes", "Compile it with fewer.")
        first_vertex = self._vertex_count
        self._add_vertices(submodel)

        for mesh in meshes:
            corners = self._read_triangles(int(mesh["strip_offset"]))
            if len(corners) == 0:
                continue
            vertices = corners["vertex"].astype(int)
            check_indices(vertices, int(submodel["vertex_count"]), "a vertex")
            has_skin = 0 <= mesh["skin"] < len(self._skins)
            skin = self._skins[mesh["skin"]] if has_skin else _PLAIN_SKIN
            name = read_name(submodel["name"])
            self._parts.append(Part(node, name, skin.material, is_optional))
            self._faces.append(first_vertex + vertices)
            self._uvs.append(corners["texel"] / skin.size)

    def _add_vertices(self, submodel: np.void) -> None:
        count = int(submodel["vertex_count"])
        positions = read_table(
            self._data, _POSITION, (count, submodel["vertex_offset"]), "vertices"
        )
        bones = read_table(self._data, "u1", (count, submodel["bone_offset"]), "vertices")
        self._vertex_count += count
        _limits.check(self._vertex_count, _limits.VERTICES, "vertices", "Simplify the model.")
        check_indices(bones.astype(int), len(self._bone_to_model), "a bone")
        self._positions_bone.append(finite(positions, "vertices")[:, TO_GLTF_AXES])
        self._bones.append(bones.astype(int))

    def _read_triangles(self, offset: int) -> Ints:
        """Read a mesh's strips and fans, as (T, 3) records of corners, counter-clockwise."""
        runs = []
        lengths = []
        while True:
            (length,) = read_table(self._data, _STRIP_LENGTH, (1, offset), "triangles").tolist()
            if length == 0:
                break
            offset += _STRIP_LENGTH.itemsize
            run = read_table(self._data, _CORNER, (abs(length), offset), "triangles")
            offset += run.nbytes
            runs.append(run.tobytes())
            lengths.append(length)

            self._corner_count += len(run)
            _limits.check(self._corner_count, _limits.MDL_CORNERS, "corners", "Simplify the model.")
        corners = np.frombuffer(b"".join(runs), _CORNER)
        return corners[_triangulate(np.array(lengths, int))]

    def mesh(self) -> Mesh | None:
        """Join all that was added, or give None if it has no triangles."""
        if not self._parts:
            return None
        bones = np.concatenate(self._bones)
        positions = transforms.apply(self._bone_to_model[bones], np.vstack(self._positions_bone))
        vertices = SkinnedVertices(
            positions=positions.astype(np.float32),
            bindings=bones[:, None],
            weights=np.ones((len(bones), 1), np.float32),
            deltas=MorphDeltas.none(),
            bound_joints=np.arange(len(self._bone_to_model)),
            inverse_binds=transforms.inverse(self._bone_to_model),
        )
        faces = np.concatenate(self._faces)
        face_counts = [len(each) for each in self._faces]
        mesh = Mesh(
            vertices=vertices,
            parts=_with_one_shown(self._parts),
            faces=faces,
            face_parts=np.repeat(np.arange(len(self._parts)), face_counts),
            corner_uvs=np.concatenate(self._uvs).astype(np.float32),
            corner_colours=np.ones((len(faces), 3, 3), np.float32),
            lines=np.zeros((0, 2), int),
            line_parts=np.zeros(0, int),
        )
        every_part = np.ones(len(self._parts), bool)
        return weld(mesh.only(every_part))  # Keeping them all drops the vertices that are unused.


def _with_one_shown(parts: list[Part]) -> tuple[Part, ...]:
    """Show the first submodel that has faces, if every body part's own first is blank."""
    if not all(part.is_optional for part in parts):
        return tuple(parts)
    return tuple(replace(part, is_optional=part.node != parts[0].node) for part in parts)


def _triangulate(lengths: Ints) -> Ints:
    """Find the (T, 3) corners of strips and fans that follow each other. A fan's length is < 0."""
    sizes = np.abs(lengths)
    run_starts = np.repeat(offsets(sizes)[:-1], sizes)
    in_fan = np.repeat(lengths < 0, sizes)
    corners = np.arange(sizes.sum())
    steps = corners - run_starts

    # Each corner from a run's third on closes a triangle. The stored ones wind clockwise.
    oldest = np.where(in_fan, run_starts, corners - 2)
    triangles = np.column_stack([corners, corners - 1, oldest])
    is_flipped = ~in_fan & (steps % 2 == 1)
    triangles[is_flipped] = triangles[is_flipped, ::-1]
    return np.asarray(triangles[steps >= 2])
