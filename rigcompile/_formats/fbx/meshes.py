"""Gathering the geometry of every node into one skinned mesh."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Ints, offsets
from rigcompile._formats.fbx.blend_shapes import BlendShapeTable
from rigcompile._formats.fbx.document import Element
from rigcompile._formats.fbx.materials import MaterialLibrary, PlacedMaterial
from rigcompile._formats.fbx.nodes import NodeTree
from rigcompile._formats.fbx.records import SIMPLIFY_HINT
from rigcompile._formats.fbx.skins import bind, check_influences
from rigcompile._formats.fbx.surfaces import Surface, read_surface
from rigcompile._rig.material import Material
from rigcompile._rig.mesh import Mesh, MorphDeltas, Part, SkinnedVertices
from rigcompile._rig.weights import stack_padded, used_bindings
from rigcompile._rig.weld import weld


@dataclass(frozen=True, eq=False, kw_only=True)
class MeshGatherer:
    """Reads the meshes of one file, and adds their blend shapes to the table."""

    tree: NodeTree
    materials: MaterialLibrary
    blend_shapes: BlendShapeTable
    unit: float
    hidden: set[Element]  # the nodes whose meshes are optional

    def gather(self) -> Mesh | None:
        """Join and weld every node's mesh, or return None if there is nothing to draw."""
        read_once = cache(read_surface)  # Several nodes may draw one geometry.
        meshes = []
        vertex_count = 0
        triangle_count = 0
        influence_width = 0
        for node in self.tree.nodes:
            for geometry in node.attached("Geometry", "Mesh")[:1]:
                surface = read_once(geometry.record, self.unit)
                if len(surface.faces) + len(surface.lines) == 0:
                    continue
                # The totals are checked as they grow, since a small file can repeat a mesh.
                vertex_count += len(surface.positions)
                triangle_count += len(surface.faces) + len(surface.lines)
                _limits.check(vertex_count, _limits.VERTICES, "vertices", SIMPLIFY_HINT)
                _limits.check(triangle_count, _limits.TRIANGLES, "triangles", SIMPLIFY_HINT)
                meshes.append(self._instance(node, geometry, surface))
                influence_width = max(influence_width, meshes[-1].vertices.weights.shape[1])
                check_influences(vertex_count * influence_width)

        if not meshes:
            return None
        joined = _join(meshes)
        if all(part.is_optional for part in joined.parts):  # There would be nothing to draw.
            parts = tuple(replace(part, is_optional=False) for part in joined.parts)
            joined = replace(joined, parts=parts)
        # Showing every part drops the vertices that no face names.
        every_part = np.ones(len(joined.parts), bool)
        return weld(joined.only(every_part))

    def _instance(self, node: Element, geometry: Element, surface: Surface) -> Mesh:
        """Make the mesh of a geometry on a node, with a part for each material that it uses."""
        joint = self.tree.joints[node]
        vertices = bind(node, geometry, surface.positions, tree=self.tree, unit=self.unit)
        deltas = self.blend_shapes.add(geometry, joint, len(vertices))

        # One material may fill several slots.
        slots = [source for source, _ in node.sources if source.kind == "Material"]
        known = (surface.face_slots >= 0) & (surface.face_slots < len(slots))
        used, face_parts = np.unique(np.where(known, surface.face_slots, 0), return_inverse=True)
        placed = [PlacedMaterial(Material())]
        if slots and len(used):
            placed = [self.materials.read(slots[slot]) for slot in used]

        corner_uvs = surface.corner_uvs.copy()
        for part, material in enumerate(placed):
            faces = face_parts == part
            corner_uvs[faces] = material.image_uvs(corner_uvs[faces])

        # Beside a material, vertex colours are mostly masks for a game's shader.
        colours = np.ones_like(surface.corner_colours) if slots else surface.corner_colours
        mesh_name = geometry.name or node.name
        is_hidden = node in self.hidden
        return Mesh(
            vertices=replace(vertices, deltas=deltas),
            parts=tuple(Part(joint, mesh_name, each.material, is_hidden) for each in placed),
            faces=surface.faces,
            face_parts=face_parts,
            corner_uvs=corner_uvs,
            corner_colours=colours,
            lines=surface.lines,
            line_parts=np.zeros(len(surface.lines), int),
        )


def _join(meshes: list[Mesh]) -> Mesh:
    first_vertices = offsets(np.array([len(mesh.vertices) for mesh in meshes]))[:-1]
    first_parts = offsets(np.array([len(mesh.parts) for mesh in meshes]))[:-1]
    return Mesh(
        vertices=_join_vertices([mesh.vertices for mesh in meshes], first_vertices),
        parts=tuple(part for mesh in meshes for part in mesh.parts),
        faces=_renumbered([mesh.faces for mesh in meshes], first_vertices),
        face_parts=_renumbered([mesh.face_parts for mesh in meshes], first_parts),
        corner_uvs=np.concatenate([mesh.corner_uvs for mesh in meshes]),
        corner_colours=np.concatenate([mesh.corner_colours for mesh in meshes]),
        lines=_renumbered([mesh.lines for mesh in meshes], first_vertices),
        line_parts=_renumbered([mesh.line_parts for mesh in meshes], first_parts),
    )


def _join_vertices(pieces: list[SkinnedVertices], first_vertices: Ints) -> SkinnedVertices:
    """Concatenate vertices, and keep only the bindings that they use."""
    first_bindings = offsets(np.array([len(piece.bound_joints) for piece in pieces]))[:-1]
    shifted = [piece.bindings + first for piece, first in zip(pieces, first_bindings, strict=True)]
    weights = stack_padded([piece.weights for piece in pieces])
    used, bindings = used_bindings(stack_padded(shifted), weights)

    deltas = MorphDeltas.join([piece.deltas for piece in pieces])
    moved = _renumbered([piece.deltas.vertices for piece in pieces], first_vertices)
    return SkinnedVertices(
        positions=np.concatenate([piece.positions for piece in pieces]),
        bindings=bindings,
        weights=weights,
        deltas=replace(deltas, vertices=moved),
        bound_joints=np.concatenate([piece.bound_joints for piece in pieces])[used],
        inverse_binds=np.concatenate([piece.inverse_binds for piece in pieces])[used],
    )


def _renumbered(indices: list[Ints], firsts: Ints) -> Ints:
    """Concatenate arrays of indices, each counted from its own first number."""
    return np.concatenate([array + first for array, first in zip(indices, firsts, strict=True)])
