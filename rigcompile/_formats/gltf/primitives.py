"""Reading one mesh primitive as arrays, before it is placed on a node."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._formats.gltf import schema
from rigcompile._formats.gltf.accessors import AccessorReader
from rigcompile._formats.gltf.materials import MappedMaterial, MaterialReader
from rigcompile._formats.gltf.schema import damaged
from rigcompile._rig.material import Material
from rigcompile._rig.mesh import MorphDeltas
from rigcompile._rig.weights import normalized

# The values of a primitive's `mode`.
POINTS, LINES, LINE_LOOP, LINE_STRIP, TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN = range(7)

# The way out that is given when a mesh is past a limit.
SIMPLIFY_HINT = "Simplify the model: a chart shows only a few hundred of its lines."


class SkinWeights(NamedTuple):
    """The K influences on each of V vertices."""

    joints: Ints  # (V, K) indices into a skin's list of joints
    weights: Floats  # (V, K), rows sum to 1


@dataclass(frozen=True, kw_only=True)
class PrimitiveGeometry:
    """The vertices of one primitive, with either triangles or lines."""

    positions: Floats  # (V, 3)
    faces: Ints  # (T, 3)
    lines: Ints  # (L, 2)
    skin_weights: SkinWeights | None
    deltas: MorphDeltas  # Its morphs are indices into the primitive's own targets.
    uvs: Floats  # (V, 2), with the material's UV transform applied
    colours: Floats  # (V, 4) linear RGBA
    material: Material


def read_primitive(
    accessors: AccessorReader, materials: MaterialReader, primitive: schema.Primitive
) -> PrimitiveGeometry | None:
    """Read a primitive, or return None if it has nothing to draw.

    Only the vertices in use are kept, because the primitives of a VRM mesh share one long list.
    """
    position_accessor = primitive.attributes.get("POSITION")
    if position_accessor is None or primitive.mode == POINTS:
        return None
    _limits.check(accessors.count(position_accessor), _limits.VERTICES, "vertices", SIMPLIFY_HINT)
    if primitive.indices is not None:
        triangle_count = accessors.count(primitive.indices) // 3
        _limits.check(triangle_count, _limits.TRIANGLES, "triangles", SIMPLIFY_HINT)

    draco_faces = accessors.decode_draco(primitive)
    positions = accessors.read_floats(position_accessor, 3)
    if draco_faces is None:
        indices = _read_indices(accessors, primitive, len(positions))
        mode = primitive.mode
    else:
        indices = draco_faces.ravel()
        mode = TRIANGLES
    _check_indices(indices, len(positions))
    elements = _assemble(indices, mode)
    if len(elements) == 0:
        return None

    used_vertices, renumbered = np.unique(elements, return_inverse=True)
    elements = renumbered.reshape(elements.shape)
    has_triangles = len(elements[0]) == 3

    attributes = _AttributeReader(accessors, primitive, len(positions), used_vertices)
    mapped_material = materials.read(primitive.material)
    return PrimitiveGeometry(
        positions=positions[used_vertices],
        faces=elements if has_triangles else np.zeros((0, 3), int),
        lines=np.zeros((0, 2), int) if has_triangles else elements,
        skin_weights=attributes.read_skin_weights(),
        deltas=attributes.read_morph_deltas(),
        uvs=attributes.read_uvs(mapped_material),
        colours=attributes.read_colours(mapped_material),
        material=mapped_material.material,
    )


@dataclass(frozen=True, eq=False)
class _AttributeReader:
    """Reads a primitive's vertex attributes, for just the V vertices in use."""

    accessors: AccessorReader
    primitive: schema.Primitive
    stored_count: int  # the number of vertices that each attribute must have in the file
    used_vertices: Ints  # (V,)

    def read_skin_weights(self) -> SkinWeights | None:
        """Read every JOINTS_n and WEIGHTS_n pair, each of which holds four influences."""
        joint_sets = []
        weight_sets = []
        for number in itertools.count():
            joint_accessor = self.primitive.attributes.get(f"JOINTS_{number}")
            weight_accessor = self.primitive.attributes.get(f"WEIGHTS_{number}")
            if joint_accessor is None or weight_accessor is None:
                break
            weights = self.accessors.read_floats(weight_accessor, 4)
            weight_sets.append(self._keep_used(weights))
            joints = self.accessors.read_integers(joint_accessor, 4)
            joint_sets.append(self._keep_used(joints))

        if not joint_sets:
            return None
        weights = np.hstack(weight_sets).clip(min=0)
        return SkinWeights(np.hstack(joint_sets), normalized(weights))

    def read_morph_deltas(self) -> MorphDeltas:
        """Read the position offsets of each morph target, leaving out those that are zero."""
        deltas = [MorphDeltas.none()]
        offset_count = 0
        for index, target in enumerate(self.primitive.targets or ()):
            if target.position is None:
                continue
            offsets = self._keep_used(self.accessors.read_floats(target.position, 3))
            moved = np.flatnonzero(offsets.any(axis=1))
            offset_count += len(moved)
            _limits.check(offset_count, _limits.MORPH_OFFSETS, "morph offsets", SIMPLIFY_HINT)
            morphs = np.full(len(moved), index)
            deltas.append(MorphDeltas(moved, morphs, offsets[moved]))
        return MorphDeltas.join(deltas)

    def read_uvs(self, material: MappedMaterial) -> Floats:
        """Read the (V, 2) coordinates into a material's texture, or zeros if there are none."""
        accessor = self.primitive.attributes.get(f"TEXCOORD_{material.uv_set}")
        if accessor is None:
            return np.zeros((len(self.used_vertices), 2), np.float32)
        # UVs only guide the search for details, so the NaNs that exporters leave are not fatal.
        uvs = self.accessors.read_floats(accessor, 2, zero_invalid=True)
        linear = material.uv_transform[:2]
        offset = material.uv_transform[2]
        return np.asarray(self._keep_used(uvs) @ linear + offset)

    def read_colours(self, material: MappedMaterial) -> Floats:
        """Read the (V, 4) vertex colours, or white if there are none."""
        colours = np.ones((len(self.used_vertices), 4), np.float32)
        accessor = self.primitive.attributes.get("COLOR_0")
        if accessor is not None:
            stored = self._keep_used(self.accessors.read_floats(accessor, 3, 4, zero_invalid=True))
            channels = 3 if material.is_opaque else stored.shape[1]
            colours[:, :channels] = stored[:, :channels]
        return colours

    def _keep_used(self, values: Floats) -> Floats:
        if len(values) != self.stored_count:
            raise damaged(
                f"a mesh has {self.stored_count:,} positions "
                f"but {len(values):,} of another attribute"
            )
        return np.asarray(values[self.used_vertices])


def _read_indices(
    accessors: AccessorReader, primitive: schema.Primitive, vertex_count: int
) -> Ints:
    """Read the order in which a primitive uses its vertices: as stored, if it has no indices."""
    if primitive.indices is None:
        return np.arange(vertex_count)
    return accessors.read_integers(primitive.indices, 1)[:, 0]


def _check_indices(indices: Ints, vertex_count: int) -> None:
    invalid = indices[(indices < 0) | (indices >= vertex_count)]
    if len(invalid):
        raise damaged(f"a mesh uses vertex {invalid[0]:,}, but has only {vertex_count:,}")


def _assemble(indices: Ints, mode: int) -> Ints:
    """Group a run of vertex indices into (T, 3) triangles or (L, 2) lines."""
    if mode in (LINES, TRIANGLES):
        corner_count = 2 if mode == LINES else 3
        complete = len(indices) - len(indices) % corner_count
        return indices[:complete].reshape(-1, corner_count)

    if mode in (LINE_LOOP, LINE_STRIP):
        loop = np.stack([indices, np.roll(indices, -1)], axis=1)
        return loop if mode == LINE_LOOP else loop[:-1]

    triangle = np.arange(len(indices) - 2)
    if mode == TRIANGLE_FAN:
        hub = np.zeros_like(triangle)
        corners = np.stack([triangle + 1, triangle + 2, hub], axis=1)
        return np.asarray(indices[corners])

    # Every other triangle of a strip swaps two corners, so that all wind the same way.
    parity = triangle % 2
    corners = np.stack([triangle, triangle + 1 + parity, triangle + 2 - parity], axis=1)
    faces = indices[corners]
    # A strip restarts by repeating a vertex, which makes triangles with no area.
    is_degenerate = (faces == np.roll(faces, 1, axis=1)).any(axis=1)
    return np.asarray(faces[~is_degenerate])
