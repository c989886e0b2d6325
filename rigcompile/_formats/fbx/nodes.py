"""The node tree, and FBX's chain of pivots and inherit types reduced to plain local transforms."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats
from rigcompile._formats.fbx.document import Document, Element
from rigcompile._formats.fbx.layers import (
    ROTATION,
    SCALING,
    Take,
    every_value,
    from_degrees,
    rotation_order,
    uses_rotation_space,
)
from rigcompile._formats.fbx.records import SIMPLIFY_HINT, damaged
from rigcompile._maths import quaternions, transforms

_NO_PARENT = -1
_ZEROS = (0.0, 0.0, 0.0)
_ONES = (1.0, 1.0, 1.0)

# InheritType. By the usual one, a node's matrix is its parent's times its own.
_SCALE_ALONG_OWN_AXES = 0
_USUAL_INHERITANCE = 1
_IGNORE_PARENT_SCALE = 2  # Maya's segment scale compensation
# A scale that a child must undo is kept this far from 0.
_MIN_SCALE = 1e-6
_UNIFORM_TOLERANCE = 1e-5

# Gives a property's (F, C) values, or (1, C) if it is still, from its owner, name and stored value.
PropertySource: TypeAlias = Callable[[Element, str, Floats], Floats]


def stored_values(_owner: Element, _name: str, stored: Floats) -> Floats:
    """Be the `PropertySource` of the pose that is stored in the file."""
    return stored[None]


@dataclass(frozen=True, eq=False)
class LocalTransform:
    """One joint's transform. Each field has F rows, or one if it is still."""

    translation: Floats
    rotation: Floats
    scale: Floats


class NodeTree:
    """The joints of a file: its nodes in order, then any helpers.

    Undoing a parent's non-uniform scale shears a child, which one transform cannot hold. Such a
    parent gets a *helper* below it that undoes the scale, and those children hang from that.

    Attributes:
        nodes: The file's nodes.
        joints: Each node's index.
        names: (J,) of the nodes and the helpers.
        parents: (J,) likewise, with -1 for a root.
    """

    def __init__(self, document: Document, takes: list[Take]) -> None:
        self._document = document
        self.nodes = document.all("Model")
        _limits.check(len(self.nodes), _limits.NODES, "nodes", SIMPLIFY_HINT)
        self.joints = {node: joint for joint, node in enumerate(self.nodes)}
        self._node_parents = [self._find_parent(node) for node in self.nodes]
        self._parents_first = _parents_first(self._node_parents)

        inherit_types = [node.number("InheritType", _USUAL_INHERITANCE) for node in self.nodes]
        # For each node that undoes its parent's scale, the node whose scale it takes, if any.
        self._scale_sources: dict[int, int] = {}
        for joint in self._parents_first:
            parent = self._node_parents[joint]
            if parent != _NO_PARENT and inherit_types[joint] == _SCALE_ALONG_OWN_AXES:
                self._scale_sources[joint] = parent
            elif parent != _NO_PARENT and inherit_types[joint] == _IGNORE_PARENT_SCALE:
                self._scale_sources[joint] = self._scale_sources.get(parent, _NO_PARENT)
        self._undone = {self._node_parents[joint] for joint in self._scale_sources}

        self.names = [node.name for node in self.nodes]
        self.parents = list(self._node_parents)
        self._helpers: dict[int, int] = {}  # by the node whose scale it undoes
        self._add_helpers(takes)

    def from_roots(self) -> Iterator[tuple[Element, Element | None]]:
        """Yield each node with its parent, after that parent."""
        for joint in self._parents_first:
            parent = self._node_parents[joint]
            yield self.nodes[joint], None if parent == _NO_PARENT else self.nodes[parent]

    def _find_parent(self, node: Element) -> int:
        owners = [owner for owner, name in node.destinations if not name and owner in self.joints]
        return self.joints[owners[0]] if owners else _NO_PARENT

    def _add_helpers(self, takes: list[Take]) -> None:
        for joint in self._parents_first:
            if joint in self._scale_sources:
                parent = self._node_parents[joint]
                self.parents[joint] = self._helpers.get(parent, parent)
            if joint not in self._undone:
                continue
            inherits_stretch = self._scale_sources.get(joint) in self._helpers
            if inherits_stretch or _ever_stretches(self.nodes[joint], takes):
                self._helpers[joint] = len(self.names)
                self.names.append(f"{self.names[joint]}_unscaled")
                self.parents.append(joint)

    def local_transforms(self, source: PropertySource) -> list[LocalTransform]:
        """Find the J joints' transforms, in metres and with the roots turned to glTF's axes."""
        found: dict[int, LocalTransform] = {}
        # Each node's scale, with whatever it takes along its own axes from an ancestor.
        scales = {_NO_PARENT: np.ones((1, 3))}
        for joint in self._parents_first:
            local = _through_pivots(self.nodes[joint], source)
            translation = local.translation * self._document.unit
            scale = local.scale * scales[self._scale_sources.get(joint, _NO_PARENT)]
            if joint in self._undone:
                scale = np.where(np.abs(scale) < _MIN_SCALE, _MIN_SCALE, scale)
            scales[joint] = _limits.check_bounded(scale)

            parent = self._node_parents[joint]
            if joint in self._scale_sources and parent in self._helpers:
                translation = translation * scales[parent]
            elif joint in self._scale_sources:
                scale = scale / scales[parent]
            local = LocalTransform(translation, local.rotation, scale)
            found[joint] = self._to_gltf_axes(local) if parent == _NO_PARENT else local

        for joint, helper in self._helpers.items():
            no_rotation = quaternions.IDENTITY[None]
            found[helper] = LocalTransform(np.zeros((1, 3)), no_rotation, 1 / scales[joint])
        return [found[joint] for joint in range(len(found))]

    def _to_gltf_axes(self, root: LocalTransform) -> LocalTransform:
        axes = self._document.axes
        # Left-handed axes are a rotation and a scale of -1.
        handedness = transforms.determinant(axes)
        rotation = quaternions.from_matrix(axes * handedness)
        return replace(
            root,
            translation=root.translation @ axes.T,
            rotation=quaternions.multiply(rotation, root.rotation),
            scale=root.scale * handedness,
        )


def geometric_matrix(node: Element, unit: float) -> Floats:
    """Build the (4, 4) transform, in metres, that moves a node's mesh but not its children."""
    translation = node.vector("GeometricTranslation") * unit
    rotation = from_degrees(node.vector("GeometricRotation"))
    return transforms.compose(translation, rotation, node.vector("GeometricScaling", _ONES))


def _parents_first(parents: list[int]) -> list[int]:
    """Order the nodes so that each comes after its parent."""
    children: dict[int, list[int]] = {}
    for node, parent in enumerate(parents):
        children.setdefault(parent, []).append(node)
    order = []
    waiting = [_NO_PARENT]
    while waiting:
        below = children.get(waiting.pop(), [])
        order.extend(below)
        waiting.extend(below)
    if len(order) < len(parents):
        raise damaged("a node is its own ancestor")
    return order


def _ever_stretches(node: Element, takes: list[Take]) -> bool:
    """Tell whether a node's scale is non-uniform, at rest or at any key."""
    scales = every_value(node, SCALING, _ONES, takes)
    return not np.allclose(scales, scales[:, :1], rtol=_UNIFORM_TOLERANCE)


def _through_pivots(node: Element, source: PropertySource) -> LocalTransform:
    """Reduce a node's chain to one translation, rotation and scale, in the file's units.

    The chain is T Roffset Rpivot PreRotation R PostRotation⁻¹ Rpivot⁻¹ Soffset Spivot S Spivot⁻¹.
    """

    def value(name: str, default: tuple[float, ...] = _ZEROS) -> Floats:
        return source(node, name, node.vector(name, default))

    rotation = from_degrees(value(ROTATION), rotation_order(node))
    if uses_rotation_space(node):
        pre_rotation = from_degrees(value("PreRotation"))
        post_rotation = from_degrees(value("PostRotation"))
        rotation = quaternions.multiply(pre_rotation, rotation)
        rotation = quaternions.multiply(rotation, quaternions.inverse(post_rotation))

    scale = value(SCALING, _ONES)
    rotation_pivot = value("RotationPivot")
    translation = value("Lcl Translation") + value("RotationOffset") + rotation_pivot
    scaled_origin = value("ScalingOffset") + value("ScalingPivot") * (1 - scale)
    from_pivot = scaled_origin - rotation_pivot
    if from_pivot.any():
        translation = translation + quaternions.rotate(rotation, from_pivot)
    return LocalTransform(translation, rotation, scale)
