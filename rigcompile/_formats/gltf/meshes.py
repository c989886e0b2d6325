"""Gathering every drawn primitive into one skinned mesh."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints, offsets
from rigcompile._formats.gltf.accessors import AccessorReader
from rigcompile._formats.gltf.bindings import BindingTable
from rigcompile._formats.gltf.materials import MaterialReader
from rigcompile._formats.gltf.morph_targets import MorphTable
from rigcompile._formats.gltf.primitives import SIMPLIFY_HINT, PrimitiveGeometry, read_primitive
from rigcompile._rig.mesh import Mesh, MorphDeltas, Part, SkinnedVertices
from rigcompile._rig.weights import stack_padded, used_bindings
from rigcompile._rig.weld import weld


@dataclass(frozen=True, eq=False, kw_only=True)
class _PrimitiveInstance:
    """One copy of a primitive on a node. It becomes one part of the mesh."""

    part: Part
    geometry: PrimitiveGeometry
    deltas: MorphDeltas  # the geometry's, with its morphs numbered through the whole model
    bindings: Ints  # (V, K) indices into the binding table
    weights: Floats  # (V, K)


def read_mesh(
    accessors: AccessorReader, materials: MaterialReader, nodes: Ints, morphs: MorphTable
) -> Mesh | None:
    """Join and weld the meshes of these nodes, or return None if they have nothing to draw."""
    binding_table = BindingTable(accessors)
    instances = []
    vertex_count = 0
    triangle_count = 0
    line_count = 0
    offset_count = 0
    # The totals are checked as they grow, since a small file can repeat a mesh many times.
    for instance in _instantiate(accessors, materials, nodes, morphs, binding_table=binding_table):
        vertex_count += len(instance.geometry.positions)
        triangle_count += len(instance.geometry.faces)
        line_count += len(instance.geometry.lines)
        offset_count += len(instance.deltas.morphs)
        _limits.check(vertex_count, _limits.VERTICES, "vertices", SIMPLIFY_HINT)
        _limits.check(triangle_count, _limits.TRIANGLES, "triangles", SIMPLIFY_HINT)
        _limits.check(line_count, _limits.LINES, "lines", SIMPLIFY_HINT)
        _limits.check(offset_count, _limits.MORPH_OFFSETS, "morph offsets", SIMPLIFY_HINT)
        instances.append(instance)

    if not instances:
        return None
    return weld(_join(instances, binding_table))


def _instantiate(
    accessors: AccessorReader,
    materials: MaterialReader,
    nodes: Ints,
    morphs: MorphTable,
    *,
    binding_table: BindingTable,
) -> Iterator[_PrimitiveInstance]:
    """Yield each copy of each primitive that these nodes draw, and add its bindings."""
    document = accessors.document

    @cache  # Several nodes may draw one mesh.
    def read_geometries(mesh: int) -> list[PrimitiveGeometry]:
        primitives = document.meshes[mesh].primitives
        geometries = [read_primitive(accessors, materials, primitive) for primitive in primitives]
        return [geometry for geometry in geometries if geometry is not None]

    for node in nodes.tolist():
        mesh = document.nodes[node].mesh
        if mesh is None:
            continue
        first_morph = morphs.of_node(node).start
        for geometry in read_geometries(mesh):
            deltas = replace(geometry.deltas, morphs=geometry.deltas.morphs + first_morph)
            for bindings, weights in binding_table.bind(node, geometry):
                yield _PrimitiveInstance(
                    part=Part(node, document.meshes[mesh].name, geometry.material),
                    geometry=geometry,
                    deltas=deltas,
                    bindings=bindings,
                    weights=weights,
                )


def _join(instances: list[_PrimitiveInstance], binding_table: BindingTable) -> Mesh:
    """Concatenate the instances into one mesh, with a part for each."""
    geometries = [instance.geometry for instance in instances]
    vertex_counts = np.array([len(geometry.positions) for geometry in geometries])
    first_vertices = offsets(vertex_counts)[:-1]

    faces = []
    lines = []
    corner_uvs = []
    corner_colours = []
    for geometry, first_vertex in zip(geometries, first_vertices, strict=True):
        faces.append(geometry.faces + first_vertex)
        lines.append(geometry.lines + first_vertex)
        corner_uvs.append(geometry.uvs[geometry.faces])
        corner_colours.append(geometry.colours[geometry.faces])
    colours = np.concatenate(corner_colours)
    alphas = colours[..., 3]

    return Mesh(
        vertices=_join_vertices(instances, first_vertices, binding_table),
        parts=tuple(instance.part for instance in instances),
        faces=np.concatenate(faces),
        face_parts=_part_of_each_row(faces),
        corner_uvs=np.concatenate(corner_uvs).astype(np.float32),
        corner_colours=colours[..., :3],
        corner_alphas=alphas if (alphas < 1).any() else None,
        lines=np.concatenate(lines),
        line_parts=_part_of_each_row(lines),
    )


def _join_vertices(
    instances: list[_PrimitiveInstance], first_vertices: Ints, binding_table: BindingTable
) -> SkinnedVertices:
    """Concatenate the instances' vertices, and keep only the bindings that they use."""
    weights = stack_padded([instance.weights for instance in instances])
    bindings = stack_padded([instance.bindings for instance in instances])
    used, renumbered = used_bindings(bindings, weights)

    deltas = [
        replace(instance.deltas, vertices=instance.deltas.vertices + first_vertex)
        for instance, first_vertex in zip(instances, first_vertices, strict=True)
    ]
    return SkinnedVertices(
        positions=np.concatenate([instance.geometry.positions for instance in instances]),
        bindings=renumbered,
        weights=weights,
        deltas=MorphDeltas.join(deltas),
        bound_joints=binding_table.joints()[used],
        inverse_binds=binding_table.inverse_binds()[used],
    )


def _part_of_each_row(arrays: list[Ints]) -> Ints:
    """Tell, for each row of the parts' arrays once concatenated, which part it came from."""
    row_counts = [len(array) for array in arrays]
    return np.repeat(np.arange(len(arrays)), row_counts)
