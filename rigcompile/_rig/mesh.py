"""All of a model's geometry as one skinned mesh."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Material:
    name: str = ""
    colour: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)  # linear RGBA
    texture: Callable[[], Ints | None] = lambda: (
        None
    )  # decodes (H, W, 4) sRGB bytes, if they can be had
    clamped: tuple[bool, bool] = (
        False,
        False,
    )  # whether u and v stop at the texture's edge or repeat


@dataclass(frozen=True, eq=False)
class Part:
    """The faces of one material on one node."""

    node: int
    mesh_name: str
    material: Material


@dataclass(frozen=True, eq=False)
class MorphDeltas:
    """Entry i moves `vertices[i]` by `offsets[i]` times the weight of morph `morphs[i]`."""

    vertices: Ints  # (E,)
    morphs: Ints  # (E,)
    offsets: Floats  # (E, 3)

    @staticmethod
    def none() -> "MorphDeltas":
        return MorphDeltas(np.zeros(0, int), np.zeros(0, int), np.zeros((0, 3), np.float32))

    @staticmethod
    def join(pieces: "list[MorphDeltas]") -> "MorphDeltas":
        columns = zip(
            *((piece.vertices, piece.morphs, piece.offsets) for piece in pieces), strict=True
        )
        return MorphDeltas(*map(np.concatenate, columns))

    def __getitem__(self, entries: Bools | Ints) -> "MorphDeltas":
        return MorphDeltas(self.vertices[entries], self.morphs[entries], self.offsets[entries])


@dataclass(frozen=True, eq=False)
class SkinnedVertices:
    """Vertices and all that moves them.

    A *binding* is a joint with an inverse bind matrix. A rigid part has one, to its own node.
    """

    positions: Floats  # (V, 3) float32
    bindings: Ints  # (V, K)
    weights: Floats  # (V, K) float32, rows sum to 1
    deltas: MorphDeltas
    bound_joints: Ints  # (B,)
    inverse_binds: Floats  # (B, 4, 4)
    dual: bool = (
        False  # whether they blend as dual quaternions, which keeps a twisted limb's volume
    )

    def __len__(self) -> int:
        return len(self.positions)

    def palette(self, world: Floats) -> Floats:
        """(..., J, 4, 4) joint matrices -> (..., B, 4, 4) skinning matrices."""
        return np.asarray(world[..., self.bound_joints, :, :] @ self.inverse_binds)

    @property
    def main_joints(self) -> Ints:
        """(V,): the joint with the most weight on each vertex."""
        return np.asarray(
            self.bound_joints[self.bindings[np.arange(len(self)), self.weights.argmax(1)]]
        )

    def subset(self, vertices: Ints) -> "SkinnedVertices":
        """These distinct vertices, in this order, with the same bindings."""
        numbers = np.full(len(self), -1)
        numbers[vertices] = np.arange(len(vertices))
        deltas = replace(self.deltas, vertices=numbers[self.deltas.vertices])
        return replace(
            self,
            positions=self.positions[vertices],
            bindings=self.bindings[vertices],
            weights=self.weights[vertices],
            deltas=deltas[deltas.vertices >= 0],
        )


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: SkinnedVertices
    parts: tuple[Part, ...]
    faces: Ints  # (T, 3)
    face_parts: Ints  # (T,)
    corner_uvs: Floats  # (T, 3, 2) into the material's texture
    corner_colours: Floats  # (T, 3, 3) linear RGB
    lines: Ints  # (L, 2), from line primitives
    line_parts: Ints  # (L,)

    def only(self, shown: Bools) -> "Mesh":
        """The mesh with just these parts, and just the vertices that they use."""
        faces, lines = shown[self.face_parts], shown[self.line_parts]
        used = np.zeros(len(self.vertices), bool)
        used[self.faces[faces]] = used[self.lines[lines]] = True
        numbers = np.cumsum(used) - 1
        return Mesh(
            self.vertices.subset(np.flatnonzero(used)),
            self.parts,
            numbers[self.faces[faces]],
            self.face_parts[faces],
            self.corner_uvs[faces],
            self.corner_colours[faces],
            numbers[self.lines[lines]],
            self.line_parts[lines],
        )

    @property
    def vertex_parts(self) -> Ints:
        """(V,): a part that uses each vertex. Vertices are never shared between nodes."""
        parts = np.zeros(len(self.vertices), int)
        parts[self.lines] = self.line_parts[:, None]
        parts[self.faces] = self.face_parts[:, None]
        return parts
