"""Gathering every drawn primitive into one skinned mesh."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints, offsets
from rigcompile._formats.gltf import schema
from rigcompile._formats.gltf.accessors import Accessors
from rigcompile._formats.gltf.materials import Materials
from rigcompile._formats.gltf.nodes import Morphs
from rigcompile._formats.gltf.primitives import SIMPLIFY, Geometry, read_primitive
from rigcompile._formats.gltf.schema import damaged, item
from rigcompile._maths import quaternions, transforms
from rigcompile._rig.mesh import Mesh, MorphDeltas, Part, SkinnedVertices
from rigcompile._rig.weld import weld


def read_mesh(accessors: Accessors, nodes: Ints, morphs: Morphs) -> Mesh | None:
    """The welded mesh of these nodes, or None if they have nothing to draw."""
    document, materials, bindings = accessors.document, Materials(accessors), _Bindings(accessors)

    @cache
    def geometry_of(mesh: int) -> list[Geometry]:
        primitives = document.meshes[mesh].primitives
        return [
            found for each in primitives if (found := read_primitive(accessors, materials, each))
        ]

    parts, pieces = [], []
    vertices = triangles = moves = 0
    for index in nodes.tolist():
        if (mesh := document.nodes[index].mesh) is None:
            continue
        for geometry in geometry_of(mesh):
            deltas = replace(
                geometry.deltas, morphs=geometry.deltas.morphs + morphs.of_node[index].start
            )
            for influences in bindings.copies(index, geometry):
                _limits.check(
                    vertices := vertices + len(geometry.positions),
                    _limits.VERTICES,
                    "vertices",
                    SIMPLIFY,
                )
                _limits.check(
                    triangles := triangles + len(geometry.faces),
                    _limits.TRIANGLES,
                    "triangles",
                    SIMPLIFY,
                )
                _limits.check(
                    moves := moves + len(deltas.morphs),
                    _limits.MORPH_OFFSETS,
                    "morph offsets",
                    SIMPLIFY,
                )
                parts.append(Part(index, document.meshes[mesh].name, geometry.material))
                pieces.append((replace(geometry, deltas=deltas), *influences))
    return weld(_join(parts, pieces, bindings)) if parts else None


class _Bindings:
    """Numbers the (joint, inverse bind matrix) pairs that vertices follow."""

    def __init__(self, accessors: Accessors) -> None:
        self._accessors = accessors
        self.joints: list[int] = []
        self.matrices: list[Floats] = []
        self._skin = cache(self._add_skin)
        self._rigid = cache(self._add_rigid)

    def copies(self, node: int, geometry: Geometry) -> Iterator[tuple[Ints, Floats]]:
        """(V, K) bindings and weights for each copy of the geometry that the node draws."""
        skin = self._accessors.document.nodes[node].skin
        if skin is None or geometry.influences is None:
            ones = np.ones((len(geometry.positions), 1), np.float32)
            yield from ((np.full(ones.shape, binding), ones) for binding in self._rigid(node))
            return
        bound, (joints, weights) = self._skin(skin), geometry.influences
        joints = np.where(weights > 0, joints, 0)  # Unused slots often hold rubbish.
        if len(stray := joints[(joints < 0) | (joints >= len(bound))]):
            raise damaged(
                f"a vertex follows joint {stray[0]} of skin {skin}, which has {len(bound)} joints"
            )
        yield joints + bound.start, weights

    def _add_skin(self, index: int) -> range:
        skin = item(self._accessors.document.skins, index, "skin")
        matrices = np.tile(np.eye(4), (len(skin.joints), 1, 1))
        if skin.inverse_bind_matrices is not None:
            stored = (
                self._accessors.floats(skin.inverse_bind_matrices, 16)
                .reshape(-1, 4, 4)
                .swapaxes(1, 2)
            )
            if len(stored) < len(matrices):
                raise damaged(
                    f"skin {index} has {len(matrices)} joints but {len(stored)} inverse bind matrices"
                )
            matrices[:, :3] = stored[: len(matrices), :3]
        return self._add(skin.joints, matrices)

    def _add_rigid(self, node: int) -> range:
        extensions = self._accessors.document.nodes[node].extensions
        matrices = (
            self._instances(extensions.instancing)
            if extensions and extensions.instancing
            else np.eye(4)[None]
        )
        return self._add([node] * len(matrices), matrices)

    def _instances(self, instancing: schema.Instancing) -> Floats:
        counts = {self._accessors.count(index) for index in instancing.attributes.values()} or {1}
        if len(counts) > 1:
            raise damaged("the attributes of a mesh's instances differ in length")
        _limits.check(count := counts.pop(), _limits.NODES, "instances of one mesh", SIMPLIFY)

        def attribute(name: str, *default: float) -> Floats:
            if name not in instancing.attributes:
                return np.tile(default, (count, 1)).astype(float)
            return self._accessors.floats(instancing.attributes[name], len(default)).astype(float)

        rotation = quaternions.normalize(attribute("ROTATION", 0, 0, 0, 1))
        return transforms.compose(
            attribute("TRANSLATION", 0, 0, 0), rotation, attribute("SCALE", 1, 1, 1)
        )

    def _add(self, joints: list[int], matrices: Floats) -> range:
        self.joints += joints
        self.matrices.append(matrices)
        return range(len(self.joints) - len(joints), len(self.joints))


def _join(
    parts: list[Part], pieces: list[tuple[Geometry, Ints, Floats]], bindings: _Bindings
) -> Mesh:
    shapes, piece_bindings, piece_weights = zip(*pieces, strict=True)
    starts = offsets(np.array([len(shape.positions) for shape in shapes]))[:-1]
    placed = list(zip(shapes, starts, strict=True))
    width = max(weights.shape[1] for weights in piece_weights)

    def stacked(arrays: tuple[Floats, ...]) -> Floats:
        return np.concatenate(
            [np.pad(array, ((0, 0), (0, width - array.shape[1]))) for array in arrays]
        )

    weights, bound = stacked(piece_weights), stacked(piece_bindings)
    bound = np.where(weights > 0, bound, np.take_along_axis(bound, weights.argmax(1)[:, None], 1))
    used, numbers = np.unique(bound, return_inverse=True)
    points = SkinnedVertices(
        np.concatenate([shape.positions for shape in shapes]),
        numbers.reshape(bound.shape),
        weights,
        MorphDeltas.join(
            [replace(shape.deltas, vertices=shape.deltas.vertices + at) for shape, at in placed]
        ),
        np.array(bindings.joints)[used],
        np.concatenate(bindings.matrices)[used],
    )
    return Mesh(
        points,
        tuple(parts),
        np.concatenate([shape.faces + at for shape, at in placed]),
        np.repeat(np.arange(len(parts)), [len(shape.faces) for shape in shapes]),
        np.concatenate([shape.uvs[shape.faces] for shape in shapes]).astype(np.float32),
        np.concatenate([shape.colours[shape.faces] for shape in shapes]),
        np.concatenate([shape.lines + at for shape, at in placed]),
        np.repeat(np.arange(len(parts)), [len(shape.lines) for shape in shapes]),
    )
