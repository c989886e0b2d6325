"""Numbering and naming the morph targets of a whole model."""

from dataclasses import dataclass, field

from rigcompile import _limits
from rigcompile._formats.gltf import schema
from rigcompile._formats.gltf.schema import lookup


@dataclass(frozen=True)
class MorphTable:
    """The M morphs of a model.

    A morph is one target of a mesh on one node. Nodes that share a mesh each have their own
    morphs, because each can be given its own weights.
    """

    ranges: dict[int, range] = field(default_factory=dict)  # node -> its morphs
    names: list[str] = field(default_factory=list)  # (M,)
    nodes: list[int] = field(default_factory=list)  # (M,)
    default_weights: list[float] = field(default_factory=list)  # (M,)

    def of_node(self, node: int) -> range:
        """Return a node's morphs, in the order of its mesh's targets. It may have none."""
        return self.ranges.get(node, range(0))


def read_morphs(document: schema.Document) -> MorphTable:
    """List the morph targets of every node. A target with no name is named by its index."""
    morphs = MorphTable()
    for index, node in enumerate(document.nodes):
        if node.mesh is None:
            continue
        mesh = lookup(document.meshes, node.mesh, "mesh")
        target_counts = [len(primitive.targets or ()) for primitive in mesh.primitives]
        target_count = max(target_counts, default=0)

        start = len(morphs.names)
        end = start + target_count
        _limits.check(end, _limits.MORPH_TARGETS, "morph targets", "Remove some.")
        morphs.ranges[index] = range(start, end)

        names = _target_names(mesh)
        weights = node.weights or mesh.weights or []
        for target in range(target_count):
            name = names[target] if target < len(names) else target
            weight = weights[target] if target < len(weights) else 0.0
            morphs.names.append(str(name))
            morphs.nodes.append(index)
            morphs.default_weights.append(weight)
    return morphs


def _target_names(mesh: schema.GltfMesh) -> list[object]:
    """Find the names of a mesh's targets.

    They are no part of glTF, but exporters agree on `targetNames` in the extras of the mesh or of
    a primitive.
    """
    primitive_extras = [primitive.extras for primitive in mesh.primitives]
    for extras in [mesh.extras, *primitive_extras]:
        if not isinstance(extras, dict):
            continue
        names = extras.get("targetNames")
        if isinstance(names, list):
            return names
    return []
