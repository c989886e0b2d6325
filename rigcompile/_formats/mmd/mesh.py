"""Making a model's mesh, with a part for each material."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._formats.images import decode_image
from rigcompile._formats.mmd.cursor import check_indices, damaged
from rigcompile._formats.mmd.document import ModelFile, Morph, Surface
from rigcompile._maths import transforms
from rigcompile._rig.material import GAMMA, Material, OpacityChange, UvDeltas
from rigcompile._rig.mesh import Mesh, MorphDeltas, Part, SkinnedVertices
from rigcompile._rig.weights import normalized, used_bindings
from rigcompile._rig.weld import weld

_LIGHT = 0.6  # MMD shows a material as its ambient colour plus this much of its diffuse colour.
_MAX_UV = 1e6
_VERTICES_AN_OFFSET = 10  # Searching the mesh for a UV morph's corners counts against the limit.
_PICTURE_FORMATS = ("PNG", "JPEG", "BMP", "DDS", "GIF", "WEBP", "TGA")


def make_mesh(file: ModelFile, morphs: list[Morph], pictures: dict[str, bytes]) -> Mesh | None:
    """Join and weld the faces, or give None if there are none.

    Args:
        file: The model. The mesh's node comes after its bones.
        morphs: Its morphs, checked.
        pictures: The content of each texture that was found, by its path.
    """
    vertex_count = len(file.vertices.positions)
    corner_counts = np.array([surface.index_count for surface in file.surfaces], np.int64)
    if (corner_counts % 3).any() or corner_counts.sum() > len(file.corners):
        raise damaged("its materials cover faces that it does not have")
    if not corner_counts.any():
        return None
    corners = file.corners[: corner_counts.sum()]
    corners = check_indices(corners, vertex_count, "a face names a missing vertex")
    faces = corners.reshape(-1, 3)[:, ::-1]  # Mirroring z reverses the winding.

    decode = partial(decode_image, opaque=False, formats=_PICTURE_FORMATS)
    textures = {path: cache(partial(decode, data)) for path, data in pictures.items()}
    parts = [
        Part(len(file.bones), surface.name, _material(surface, textures.get(surface.texture)))
        for surface in file.surfaces
    ]
    mesh = Mesh(
        vertices=_skinned_vertices(file, morphs),
        parts=tuple(parts),
        faces=faces,
        face_parts=np.repeat(np.arange(len(parts)), corner_counts // 3),
        corner_uvs=file.vertices.uvs[faces].astype(np.float32),
        corner_colours=np.ones((len(faces), 3, 3), np.float32),
        lines=np.zeros((0, 2), int),
        line_parts=np.zeros(0, int),
        opacity_changes=_opacity_changes(morphs),
        uv_deltas=_uv_deltas(morphs, faces, vertex_count),
    )
    return weld(mesh.only(np.ones(len(parts), bool)))


def _skinned_vertices(file: ModelFile, morphs: list[Morph]) -> SkinnedVertices:
    table = file.vertices
    mesh_node = len(file.bones)
    has_bone = table.bones >= 0
    weights = np.where(has_bone, table.weights, 0)
    check_indices(table.bones[weights > 0], mesh_node, "a vertex follows a missing bone")
    joints = np.where(has_bone & (table.bones < mesh_node), table.bones, mesh_node)
    weights = normalized(weights)
    bound_joints, bindings = used_bindings(joints, weights)

    origins: Floats = np.array([*(bone.position for bone in file.bones), np.zeros(3)])
    return SkinnedVertices(
        positions=table.positions.astype(np.float32),
        bindings=bindings,
        weights=weights,
        deltas=_deltas(morphs, len(joints)),
        bound_joints=bound_joints,
        inverse_binds=transforms.affine(np.eye(3), -origins[bound_joints]),
        spherical=table.spherical,
    )


def _deltas(morphs: list[Morph], vertex_count: int) -> MorphDeltas:
    """List the vertex morphs' offsets. A group gets its members', so a scene can key it too."""
    pieces = [MorphDeltas.none()]
    total = 0
    for index, morph in enumerate(morphs):
        for member, ratio in [(index, 1.0), *morph.members]:
            vertices = morphs[member].vertices
            total += len(vertices)
            _limits.check(total, _limits.MORPH_OFFSETS, "morph offsets", "Delete some morphs.")
            check_indices(vertices, vertex_count, "a morph names a missing vertex")
            offsets = (ratio * morphs[member].offsets).astype(np.float32)
            pieces.append(MorphDeltas(vertices, np.full(len(vertices), index), offsets))
    return MorphDeltas.join(pieces)


def _opacity_changes(morphs: list[Morph]) -> tuple[OpacityChange, ...]:
    """List what the material morphs do to alpha. A group gets its members' changes."""
    changes = []
    for index, morph in enumerate(morphs):
        for member, ratio in [(index, 1.0), *morph.members]:
            for material, adds, amount in morphs[member].alphas:
                parts = slice(None) if material < 0 else slice(material, material + 1)
                scaled = ratio * amount if adds else 1 + ratio * (amount - 1)
                changes.append(OpacityChange(index, parts, adds, scaled))
            _limits.check(len(changes), _limits.MMD_LIST_ENTRIES, "morph entries", "Delete some.")
    return tuple(changes)


def _uv_deltas(morphs: list[Morph], faces: Ints, vertex_count: int) -> UvDeltas:
    """List the UV morphs' offsets, corner by corner. A group gets its members'."""
    corner_vertices = faces.ravel()
    pieces = []
    total = 0
    for index, morph in enumerate(morphs):
        for member, ratio in [(index, 1.0), *morph.members]:
            vertices = morphs[member].uv_vertices
            if not len(vertices):
                continue
            check_indices(vertices, vertex_count, "a morph names a missing vertex")
            vertex_offsets = np.zeros((vertex_count, 2))
            np.add.at(vertex_offsets, vertices, ratio * morphs[member].uv_offsets)
            corners = np.flatnonzero(vertex_offsets[corner_vertices].any(axis=1))
            total += len(corners) + vertex_count // _VERTICES_AN_OFFSET
            _limits.check(total, _limits.MORPH_OFFSETS, "UV offsets", "Delete some morphs.")
            offsets = vertex_offsets[corner_vertices[corners]].clip(-_MAX_UV, _MAX_UV)
            owners = np.full(len(corners), index)
            pieces.append(UvDeltas(corners, owners, offsets.astype(np.float32)))
    return UvDeltas.join(pieces)


def _material(surface: Surface, texture: Callable[[], Ints | None] | None) -> Material:
    shown = (surface.ambient + _LIGHT * surface.diffuse[:3]).clip(0, 1)
    colour = np.append(shown**GAMMA, surface.diffuse[3].clip(0, 1))
    material = Material(surface.name, tuple(colour.tolist()), double_sided=surface.double_sided)
    return replace(material, texture=texture) if texture else material
