"""All of a model's geometry as one skinned mesh.

However many meshes a file has, they are joined into one `Mesh`. Its `SkinnedVertices` hold all
that decides where a vertex goes. The rest of it says how the vertices are connected and coloured,
and which `Part` of the file each triangle came from.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._maths import transforms
from rigcompile._rig.material import Material, OpacityChange, UvDeltas


@dataclass(frozen=True, eq=False)
class Part:
    """The triangles and lines of one material on one node: a glTF primitive, or a Unity submesh.

    Attributes:
        node: The index in the skeleton of the node that holds it.
        mesh_name: The name of the file's mesh that it is from.
        material: What it is coloured with.
        is_optional: Whether it is left out unless a scene shows it, as a spare head is.
    """

    node: int
    mesh_name: str
    material: Material
    is_optional: bool = False


@dataclass(frozen=True, eq=False)
class MorphDeltas:
    """Morph targets (blend shapes, shape keys), as a sparse list of E entries.

    Entry i moves vertex `vertices[i]` by `offsets[i]` times the weight of target `morphs[i]`.
    """

    vertices: Ints  # (E,)
    morphs: Ints  # (E,)
    offsets: Floats  # (E, 3)

    @staticmethod
    def none() -> "MorphDeltas":
        """Make the empty list, for a mesh without morph targets."""
        return MorphDeltas(
            vertices=np.zeros(0, int),
            morphs=np.zeros(0, int),
            offsets=np.zeros((0, 3), np.float32),
        )

    @staticmethod
    def join(pieces: "list[MorphDeltas]") -> "MorphDeltas":
        """Concatenate lists whose vertices and targets are already numbered alike."""
        return MorphDeltas(
            vertices=np.concatenate([piece.vertices for piece in pieces]),
            morphs=np.concatenate([piece.morphs for piece in pieces]),
            offsets=np.concatenate([piece.offsets for piece in pieces]),
        )

    def __getitem__(self, entries: Bools | Ints) -> "MorphDeltas":
        """Select entries by mask or by index."""
        return MorphDeltas(self.vertices[entries], self.morphs[entries], self.offsets[entries])


@dataclass(frozen=True, eq=False)
class SphericalBlend:
    """N vertices that are skinned as MMD's SDEF is, by their first two influences.

    Each rotates about its centre by the slerp of both joints' rotations. The centre is skinned
    linearly, and then moved by (first matrix - second matrix) @ offset.
    """

    vertices: Ints  # (N,)
    centres: Floats  # (N, 3)
    offsets: Floats  # (N, 3)

    def renumbered(self, new_index: Ints) -> "SphericalBlend":
        """Give each vertex its new index, and drop those for which that is -1."""
        vertices = new_index[self.vertices]
        kept = vertices >= 0
        return SphericalBlend(vertices[kept], self.centres[kept], self.offsets[kept])


@dataclass(frozen=True, eq=False, kw_only=True)
class SkinnedVertices:
    """Vertices in the bind pose, with the morph targets and skin weights that move them.

    A vertex is morphed first, then skinned. With linear blend skinning, vertex v goes to

        sum over k of  weights[v, k] * palette[bindings[v, k]] @ (positions[v] + its morph offsets)

    Vertices do not name joints directly, because two skins may bind one joint in different poses.
    They name *bindings*: a binding is a joint together with an inverse bind matrix. A rigid part
    has one binding, to its own node, so it needs no code of its own.

    Attributes:
        positions: (V, 3) float32, before morphing and skinning.
        bindings: (V, K) the binding of each influence on each vertex, from 0 to B - 1.
        weights: (V, K) float32. Each row sums to 1, and an unused influence has weight 0.
        deltas: What the morph targets add to `positions`.
        bound_joints: (B,) each binding's joint in the skeleton.
        inverse_binds: (B, 4, 4) each binding's matrix from `positions` to its joint's space.
        dual_quaternions: Whether to blend dual quaternions, which keep a twisted limb's volume.
        spherical: The vertices that have a rule of their own, whichever way the others blend.
    """

    positions: Floats
    bindings: Ints
    weights: Floats
    deltas: MorphDeltas
    bound_joints: Ints
    inverse_binds: Floats
    dual_quaternions: bool = False
    spherical: SphericalBlend | None = None

    def __len__(self) -> int:
        """Count the vertices."""
        return len(self.positions)

    def palette(self, world: Floats) -> Floats:
        """Make the (..., B, 4, 4) skinning matrices from (..., J, 4, 4) joint matrices."""
        joint_matrices = world[..., self.bound_joints, :, :]
        return np.asarray(joint_matrices @ self.inverse_binds)

    @property
    def main_bindings(self) -> Ints:
        """The (V,) binding with the most weight on each vertex."""
        heaviest = self.weights.argmax(axis=1)
        return np.asarray(self.bindings[np.arange(len(self)), heaviest])

    @property
    def main_joints(self) -> Ints:
        """The (V,) joint with the most weight on each vertex."""
        return np.asarray(self.bound_joints[self.main_bindings])

    @property
    def influencing_joints(self) -> Ints:
        """The joint of every influence that has weight, once for each vertex that it moves."""
        return np.asarray(self.bound_joints[self.bindings[self.weights > 0]])

    def rigidly_posed(self, world: Floats, vertices: Ints) -> Floats:
        """Place N vertices by their main joints alone, from (J, 4, 4) joint matrices: (N, 3)."""
        matrices = self.palette(world)[self.main_bindings[vertices]]
        return transforms.apply(matrices, self.positions[vertices])

    def subset(self, vertices: Ints) -> "SkinnedVertices":
        """Keep these distinct vertices, in this order. The bindings, and so the palette, stay."""
        new_index = np.full(len(self), -1)  # -1 for a vertex that is dropped
        new_index[vertices] = np.arange(len(vertices))
        deltas = replace(self.deltas, vertices=new_index[self.deltas.vertices])
        return replace(
            self,
            positions=self.positions[vertices],
            bindings=self.bindings[vertices],
            weights=self.weights[vertices],
            deltas=deltas[deltas.vertices >= 0],
            spherical=self.spherical.renumbered(new_index) if self.spherical else None,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Mesh:
    """The triangles and lines between skinned vertices, and their colours.

    Texture coordinates and colours belong to the corners of triangles, not to vertices, so that
    the surface stays connected across UV seams.

    Attributes:
        vertices: The V vertices that `faces` and `lines` index.
        parts: The P parts that `face_parts` and `line_parts` index.
        faces: (T, 3) the vertices of each triangle.
        face_parts: (T,) the part of each triangle.
        corner_uvs: (T, 3, 2) coordinates in the texture of the part's material.
        corner_colours: (T, 3, 3) vertex colours, in linear RGB.
        lines: (L, 2) the vertices of each segment of the file's line primitives.
        line_parts: (L,) the part of each segment.
        corner_alphas: (T, 3) the vertex colours' alpha, or None if that is 1 throughout.
        opacity_changes: What the morph targets do to the materials' alpha.
        uv_deltas: What the morph targets add to `corner_uvs`.
    """

    vertices: SkinnedVertices
    parts: tuple[Part, ...]
    faces: Ints
    face_parts: Ints
    corner_uvs: Floats
    corner_colours: Floats
    lines: Ints
    line_parts: Ints
    corner_alphas: Floats | None = None
    opacity_changes: tuple[OpacityChange, ...] = ()
    uv_deltas: UvDeltas = field(default_factory=UvDeltas)

    def opacities(self, morphs: Floats) -> Floats:
        """Give the (F, P) alpha of each part's material, at (F, M) morph weights."""
        multiplied = np.tile([part.material.colour[3] for part in self.parts], (len(morphs), 1))
        multiplied = multiplied.astype(float)
        added = np.zeros_like(multiplied)
        is_active = np.asarray(morphs.any(axis=0))
        for morph, parts, adds, amount in self.opacity_changes:
            if not is_active[morph]:
                continue
            weights = morphs[:, morph, None]
            if adds:
                added[:, parts] += weights * amount
            else:
                multiplied[:, parts] *= 1 + weights * (amount - 1)
        return np.asarray((multiplied + added).clip(0, 1))

    def morphed_uvs(self, morphs: Floats) -> Floats:
        """Give the (T, 3, 2) texture coordinates at (M,) morph weights."""
        deltas = self.uv_deltas
        weights = morphs[deltas.morphs]
        if not weights.any():
            return self.corner_uvs
        uvs = self.corner_uvs.copy()
        np.add.at(uvs.reshape(-1, 2), deltas.corners, weights[:, None] * deltas.offsets)
        return uvs

    def only(self, shown: Bools) -> "Mesh":
        """Keep the parts in a (P,) mask, and only the vertices that they use.

        Vertices are renumbered. Parts are not: a hidden one stays listed, with nothing in it.
        """
        face_shown = shown[self.face_parts]
        line_shown = shown[self.line_parts]
        faces = self.faces[face_shown]
        lines = self.lines[line_shown]

        used = np.zeros(len(self.vertices), bool)
        used[faces] = True
        used[lines] = True
        new_index = np.cumsum(used) - 1
        alphas = self.corner_alphas

        return Mesh(
            vertices=self.vertices.subset(np.flatnonzero(used)),
            parts=self.parts,
            faces=new_index[faces],
            face_parts=self.face_parts[face_shown],
            corner_uvs=self.corner_uvs[face_shown],
            corner_colours=self.corner_colours[face_shown],
            lines=new_index[lines],
            line_parts=self.line_parts[line_shown],
            corner_alphas=None if alphas is None else alphas[face_shown],
            opacity_changes=self.opacity_changes,
            uv_deltas=self.uv_deltas.on_faces(face_shown),
        )

    @property
    def vertex_parts(self) -> Ints:
        """For each of the (V,) vertices, one part that uses it. All that do are on one node."""
        parts = np.zeros(len(self.vertices), int)
        parts[self.lines] = self.line_parts[:, None]
        parts[self.faces] = self.face_parts[:, None]
        return parts
