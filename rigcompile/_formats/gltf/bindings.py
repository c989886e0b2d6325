"""Binding vertices to the nodes that move them, for skinned, rigid and instanced meshes alike."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._formats.gltf import schema
from rigcompile._formats.gltf.accessors import AccessorReader
from rigcompile._formats.gltf.primitives import SIMPLIFY_HINT, PrimitiveGeometry
from rigcompile._formats.gltf.schema import damaged, lookup
from rigcompile._maths import quaternions, transforms


class BindingTable:
    """Numbers the B bindings of a model, as its meshes come to need them.

    A *binding* is a joint with an inverse bind matrix. A skin has one for each of its joints. A
    rigid mesh has one to its own node, or one for each instance, with that instance's transform.
    """

    def __init__(self, accessors: AccessorReader) -> None:
        self._accessors = accessors
        self._document = accessors.document
        self._joints: list[int] = []
        self._matrix_blocks: list[Floats] = []
        self._skin_bindings = cache(self._add_skin)
        self._rigid_bindings = cache(self._add_rigid_node)

    def joints(self) -> Ints:
        """Return each binding's joint: shape (B,)."""
        return np.array(self._joints)

    def inverse_binds(self) -> Floats:
        """Return each binding's inverse bind matrix: shape (B, 4, 4)."""
        return np.concatenate(self._matrix_blocks)

    def bind(self, node: int, geometry: PrimitiveGeometry) -> Iterator[tuple[Ints, Floats]]:
        """Yield (V, K) bindings and (V, K) weights for each copy of a primitive on a node."""
        skin = self._document.nodes[node].skin
        if skin is None or geometry.skin_weights is None:
            weights = np.ones((len(geometry.positions), 1), np.float32)
            for binding in self._rigid_bindings(node):
                yield np.full(weights.shape, binding), weights
            return

        bindings = self._skin_bindings(skin)
        joints, weights = geometry.skin_weights
        joints = np.where(weights > 0, joints, 0)  # Unused slots often hold rubbish.
        invalid = joints[(joints < 0) | (joints >= len(bindings))]
        if len(invalid):
            raise damaged(
                f"a vertex follows joint {invalid[0]} of skin {skin}, "
                f"which has {len(bindings)} joints"
            )
        yield joints + bindings.start, weights

    def _add_skin(self, index: int) -> range:
        skin = lookup(self._document.skins, index, "skin")
        joint_count = len(skin.joints)
        matrices = np.tile(np.eye(4), (joint_count, 1, 1))
        if skin.inverse_bind_matrices is not None:
            column_major = self._accessors.read_floats(skin.inverse_bind_matrices, 16)
            stored = column_major.reshape(-1, 4, 4).swapaxes(1, 2)
            if len(stored) < joint_count:
                raise damaged(
                    f"skin {index} has {joint_count} joints but {len(stored)} inverse bind matrices"
                )
            # The last row stays (0, 0, 0, 1), whatever the file holds there.
            matrices[:, :3] = stored[:joint_count, :3]
        return self._add(skin.joints, matrices)

    def _add_rigid_node(self, node: int) -> range:
        extensions = self._document.nodes[node].extensions
        if extensions and extensions.instancing:
            matrices = self._read_instances(extensions.instancing)
        else:
            matrices = np.eye(4)[None]
        return self._add([node] * len(matrices), matrices)

    def _read_instances(self, instancing: schema.Instancing) -> Floats:
        """Read the (N, 4, 4) transforms of a mesh's instances, in the space of its node."""
        attributes = instancing.attributes
        counts = {self._accessors.count(accessor) for accessor in attributes.values()}
        if len(counts) > 1:
            raise damaged("the attributes of a mesh's instances differ in length")
        count = counts.pop() if counts else 1
        _limits.check(count, _limits.NODES, "instances of one mesh", SIMPLIFY_HINT)

        def read_attribute(name: str, default: tuple[float, ...]) -> Floats:
            if name not in attributes:
                return np.tile(default, (count, 1)).astype(float)
            return self._accessors.read_floats(attributes[name], len(default)).astype(float)

        rotation = quaternions.normalize(read_attribute("ROTATION", default=(0, 0, 0, 1)))
        translation = read_attribute("TRANSLATION", default=(0, 0, 0))
        scale = read_attribute("SCALE", default=(1, 1, 1))
        return transforms.compose(translation, rotation, scale)

    def _add(self, joints: list[int], matrices: Floats) -> range:
        """Append a binding for each joint, and return their numbers."""
        start = len(self._joints)
        self._joints.extend(joints)
        self._matrix_blocks.append(matrices)
        return range(start, len(self._joints))
