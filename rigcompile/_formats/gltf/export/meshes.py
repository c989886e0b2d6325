"""Writing a model's one welded mesh as glTF meshes: one for each node, with a primitive a part."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pygltflib

from rigcompile._arrays import Floats, Ints, distinct_rows
from rigcompile._formats.gltf.export import skins
from rigcompile._formats.gltf.export.builder import GlbBuilder, append
from rigcompile._formats.gltf.export.materials import MaterialWriter
from rigcompile._rig.mesh import Mesh, MorphDeltas, SkinnedVertices
from rigcompile._rig.model import Model

_UP = (0.0, 1.0, 0.0)


class _Piece(NamedTuple):
    """The triangles or the lines of one part, with a vertex for each distinct corner."""

    part: int
    mode: int
    vertices: Ints  # (N,) into the model's mesh; one at a seam comes several times
    indices: Ints  # into `vertices`
    uvs: Floats | None = None  # (N, 2)
    colours: Floats | None = None  # (N, 3)


class MeshWriter:
    """Adds a mesh to a document that has the model's nodes.

    Attributes:
        node_morphs: For each node that got a mesh, the model's morph for each of its targets.
        skinned_nodes: The new nodes that hold skinned meshes. They use skin 0.
    """

    def __init__(self, builder: GlbBuilder, model: Model, mesh: Mesh) -> None:
        self._builder = builder
        self._model = model
        self._mesh = mesh
        self._materials = MaterialWriter(builder)
        self.vertices = _with_distinct_bindings(mesh.vertices)
        self.node_morphs: dict[int, Ints] = {}
        self.skinned_nodes: list[int] = []

    def add_meshes(self) -> None:
        """Add every part that has something in it."""
        node_pieces: dict[int, list[_Piece]] = {}
        for index, part in enumerate(self._mesh.parts):
            for piece in _split_part(self._mesh, index):
                node_pieces.setdefault(part.node, []).append(piece)
        for node, pieces in node_pieces.items():
            self._add_mesh(node, pieces)

    def _add_mesh(self, node: int, pieces: list[_Piece]) -> None:
        gltf = self._builder.gltf
        used = np.unique(np.concatenate([piece.vertices for piece in pieces]))
        vertices = self.vertices.subset(used)
        morphs = np.unique(vertices.deltas.morphs)
        is_skinned = not _is_rigid(vertices, node)

        mesh = pygltflib.Mesh(
            name=self._mesh.parts[pieces[0].part].mesh_name,
            primitives=[self._primitive(piece, morphs, is_skinned) for piece in pieces],
            weights=self._model.skeleton.rest.morphs[0, morphs].tolist(),
        )
        if len(morphs):
            mesh.extras = {"targetNames": [self._model.morph_names[morph] for morph in morphs]}
        if is_skinned:
            # glTF ignores the transforms of a skinned mesh's node, and wants it to be a root.
            node = append(gltf.nodes, pygltflib.Node(name=gltf.nodes[node].name, skin=0))
            self.skinned_nodes.append(node)
        gltf.nodes[node].mesh = append(gltf.meshes, mesh)
        self.node_morphs[node] = morphs

    def _primitive(self, piece: _Piece, morphs: Ints, is_skinned: bool) -> pygltflib.Primitive:
        builder = self._builder
        material = self._materials.add(self._mesh.parts[piece.part].material)
        texture = builder.gltf.materials[material].pbrMetallicRoughness.baseColorTexture

        attributes = {"POSITION": builder.add_attribute(self.vertices.positions[piece.vertices])}
        if texture:
            uvs = np.zeros((len(piece.vertices), 2)) if piece.uvs is None else piece.uvs
            attributes["TEXCOORD_0"] = builder.add_attribute(np.nan_to_num(uvs))
        if piece.colours is not None and (piece.colours != 1).any():
            attributes["COLOR_0"] = builder.add_attribute(np.nan_to_num(piece.colours).clip(0, 1))
        if is_skinned:
            attributes |= self._add_influences(piece.vertices)
        # Without normals a viewer shades flat, which suits a prop but not a character.
        if is_skinned and piece.mode == pygltflib.TRIANGLES:
            attributes["NORMAL"] = builder.add_attribute(self._normals[piece.vertices])

        indices = piece.indices.reshape(-1, 1)
        return pygltflib.Primitive(
            attributes=pygltflib.Attributes(**attributes),
            indices=builder.add_accessor(indices, "<u4", pygltflib.ELEMENT_ARRAY_BUFFER),
            mode=piece.mode,
            material=material,
            targets=self._add_targets(piece.vertices, morphs),
        )

    def _add_influences(self, vertices: Ints) -> dict[str, int]:
        bindings, weights = skins.tidy_influences(
            self.vertices.bindings[vertices], self.vertices.weights[vertices]
        )
        attributes = {}
        for number, start in enumerate(range(0, weights.shape[1], skins.INFLUENCES_A_SET)):
            slots = slice(start, start + skins.INFLUENCES_A_SET)
            attributes[f"JOINTS_{number}"] = self._builder.add_attribute(bindings[:, slots], "<u2")
            attributes[f"WEIGHTS_{number}"] = self._builder.add_attribute(weights[:, slots])
        return attributes

    def _add_targets(self, vertices: Ints, morphs: Ints) -> list[dict[str, int]]:
        """Store a target for each morph. Every primitive of a mesh must have them all."""
        distinct, copies = np.unique(vertices, return_inverse=True)
        deltas = self.vertices.subset(distinct).deltas
        unmoved = None  # the accessor that all the morphs which miss these vertices share
        targets = []
        for morph in morphs:
            rows, offsets = _moved_rows(deltas[deltas.morphs == morph], copies)
            if len(rows):
                accessor = self._builder.add_offsets(len(vertices), rows, offsets)
            elif unmoved is None:
                accessor = unmoved = self._builder.add_offsets(len(vertices), rows, offsets)
            else:
                accessor = unmoved
            targets.append({"POSITION": accessor})
        return targets

    @cached_property
    def _normals(self) -> Floats:
        """The (V, 3) unit normals, as the mean of each vertex's faces, weighted by their areas."""
        faces = self._mesh.faces
        first, second, third = self.vertices.positions[faces.T].astype(float)
        face_normals = np.cross(second - first, third - first)
        normals = np.zeros((len(self.vertices), 3))
        np.add.at(normals, faces, face_normals[:, None])
        # Two faces back to back cancel out.
        normals[np.linalg.norm(normals, axis=1) == 0] = _UP
        return np.asarray(normals / np.linalg.norm(normals, axis=1, keepdims=True))


def _with_distinct_bindings(vertices: SkinnedVertices) -> SkinnedVertices:
    """Merge the bindings that are alike, as those of two meshes on one skeleton often are."""
    kept, new_index = skins.merge_bindings(vertices)
    return replace(
        vertices,
        bindings=new_index[vertices.bindings],
        bound_joints=vertices.bound_joints[kept],
        inverse_binds=vertices.inverse_binds[kept],
    )


def _is_rigid(vertices: SkinnedVertices, node: int) -> bool:
    """Tell whether these vertices are in a node's own space, and follow nothing else."""
    bindings = np.unique(vertices.bindings[vertices.weights != 0])
    on_node = (vertices.bound_joints[bindings] == node).all()
    return bool(on_node and (vertices.inverse_binds[bindings] == np.eye(4)).all())


def _split_part(mesh: Mesh, part: int) -> list[_Piece]:
    """Make a piece of a part's triangles, and another of its lines, where it has any."""
    pieces = []
    in_part = mesh.face_parts == part
    if in_part.any():
        corners = mesh.faces[in_part].ravel()
        # Numbering corners in the order of their vertices keeps that order in the file.
        order = np.argsort(corners, kind="stable")
        corners = corners[order]
        uvs = mesh.corner_uvs[in_part].reshape(-1, 2)[order]
        colours = mesh.corner_colours[in_part].reshape(-1, 3)[order]
        kept, numbers = distinct_rows(np.column_stack([corners, uvs, colours]))
        piece = _Piece(
            part=part,
            mode=pygltflib.TRIANGLES,
            vertices=corners[kept],
            indices=numbers[np.argsort(order)],
            uvs=uvs[kept],
            colours=colours[kept],
        )
        pieces.append(piece)

    lines = mesh.lines[mesh.line_parts == part]
    if len(lines):
        vertices, indices = np.unique(lines, return_inverse=True)
        pieces.append(_Piece(part, pygltflib.LINES, vertices, indices))
    return pieces


def _moved_rows(deltas: MorphDeltas, copies: Ints) -> tuple[Ints, Floats]:
    """Find which of N rows one morph moves, and by what. Row n is a copy of vertex `copies[n]`."""
    offsets = np.zeros((len(copies), 3))
    np.add.at(offsets, deltas.vertices, deltas.offsets)  # A morph may list a vertex twice.
    offsets = offsets[copies]
    rows = np.flatnonzero(offsets.any(axis=1))
    return rows, offsets[rows]
