"""Finding the nodes that a file marks as hidden."""

import numpy as np

from rigcompile._arrays import Bools
from rigcompile._formats.fbx.document import Element
from rigcompile._formats.fbx.layers import Take, every_value
from rigcompile._formats.fbx.nodes import NodeTree


def hidden_nodes(tree: NodeTree, takes: list[Take]) -> set[Element]:
    """Find the nodes that are hidden at rest, and that no take shows."""
    invisible = set()  # Unlike `Show`, a node's visibility is handed down to its children.
    for node, parent in tree.from_roots():
        inherits = parent in invisible and node.number("Visibility Inheritance", 1)
        if inherits or not _visibilities(node, takes).any():
            invisible.add(node)
    return invisible | {node for node in tree.nodes if not _is_shown(node)}


def blinks(node: Element, takes: list[Take]) -> bool:
    """Tell whether a node's visibility is keyed both on and off."""
    visible = _visibilities(node, takes)
    return bool(visible.any() and not visible.all())


def _visibilities(node: Element, takes: list[Take]) -> Bools:
    """Tell whether a node is visible at rest, and at each key of every take."""
    return np.asarray(every_value(node, "Visibility", (1.0,), takes) != 0)


def _is_shown(node: Element) -> bool:
    layers = [owner for owner, _ in node.destinations if owner.subtype == "DisplayLayer"]
    return all(each.number("Show", 1) for each in (node, *layers))
