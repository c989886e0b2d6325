"""What VRM adds to glTF: which node is which bone, named expressions, and the way the avatar faces.

The extensions are unchecked JSON. Both versions are read into the names of VRM 1.0.
"""

from contextlib import suppress
from dataclasses import replace
from math import isfinite, pi
from typing import Any, NamedTuple, TypeAlias

from rigcompile._formats.gltf import schema
from rigcompile._formats.gltf.morph_targets import MorphTable
from rigcompile._formats.gltf.schema import MALFORMED_JSON_ERRORS
from rigcompile._rig.face import EXPRESSION_GROUPS, ExpressionRules
from rigcompile._rig.model import Model

# The presets of VRM 0.x that 1.0 renamed.
_RENAMED_PRESETS = {
    "a": "aa",
    "i": "ih",
    "u": "ou",
    "e": "ee",
    "o": "oh",
    "joy": "happy",
    "sorrow": "sad",
    "fun": "relaxed",
    "blink_l": "blinkLeft",
    "blink_r": "blinkRight",
    "lookup": "lookUp",
    "lookdown": "lookDown",
    "lookleft": "lookLeft",
    "lookright": "lookRight",
}
_VRM0_FULL_WEIGHT = 100


class _MorphBind(NamedTuple):
    """One morph target's part in an expression."""

    node: int
    target: int  # an index into the targets of the node's mesh
    weight: float


_BindsByExpression: TypeAlias = dict[str, list[_MorphBind]]


def apply_vrm(model: Model, document: schema.Document, morphs: MorphTable) -> Model:
    """Add the file's VRM tables to a model. If they are absent or malformed, none is added."""
    with suppress(*MALFORMED_JSON_ERRORS):
        extensions = document.extensions
        vrm0 = extensions.get("VRM")
        if vrm0:
            # A VRM 0.x avatar faces -z, even if its tables turn out to be malformed.
            model = replace(model, facing=pi)
            bones = _read_vrm0_bones(vrm0)
            binds = _read_vrm0_binds(vrm0, document)
            rules = _read_rules(vrm0_expressions(vrm0))
        else:
            vrm1 = extensions.get("VRMC_vrm") or extensions["VRMC_vrm_animation"]
            bones = _read_vrm1_bones(vrm1)
            binds = _read_vrm1_binds(vrm1)
            rules = _read_rules(vrm1_expressions(vrm1))

        node_count = len(document.nodes)
        return replace(
            model,
            humanoid={bone: node for bone, node in bones.items() if 0 <= node < node_count},
            expressions=_resolve_expressions(binds, morphs),
            expression_rules=rules,
            expression_nodes=_read_expression_nodes(extensions.get("VRMC_vrm_animation", {})),
        )
    return model


def _resolve_expressions(
    binds_by_expression: _BindsByExpression, morphs: MorphTable
) -> dict[str, dict[int, float]]:
    """Find each expression's weight for each morph. One with no valid bind is left out."""
    expressions = {}
    for name, binds in binds_by_expression.items():
        weights = {}
        for bind in binds:
            node_morphs = morphs.of_node(bind.node)
            if 0 <= bind.target < len(node_morphs) and isfinite(bind.weight):
                weights[node_morphs[bind.target]] = bind.weight
        if weights:
            expressions[name] = weights
    return expressions


def _read_vrm0_bones(vrm: dict[str, Any]) -> dict[str, int]:
    bones = {}
    for bone in vrm.get("humanoid", {}).get("humanBones", ()):
        # VRM 1.0 moved the thumb's names along by one joint, so the order here matters.
        name = bone["bone"].replace("ThumbProximal", "ThumbMetacarpal")
        name = name.replace("ThumbIntermediate", "ThumbProximal")
        bones[name] = int(bone["node"])
    return bones


def _read_rules(expressions: dict[str, Any]) -> ExpressionRules:
    def overriding(mode: str) -> dict[str, tuple[str, ...]]:
        found: dict[str, tuple[str, ...]] = {}
        for group, members in EXPRESSION_GROUPS.items():
            # An expression never overrides its own group.
            others = [name for name in expressions if name not in members]
            names = [name for name in others if expressions[name].get(f"override{group}") == mode]
            if names:
                found |= dict.fromkeys(members, tuple(names))
        return found

    binary = frozenset(name for name, table in expressions.items() if table.get("isBinary"))
    return ExpressionRules(
        binary=binary, blocked_by=overriding("block"), faded_by=overriding("blend")
    )


def vrm0_expressions(vrm: dict[str, Any]) -> dict[str, Any]:
    """Give each blend shape group by its name in VRM 1.0."""
    groups = {}
    for group in vrm.get("blendShapeMaster", {}).get("blendShapeGroups", ()):
        preset = group.get("presetName", "unknown")
        is_custom = preset == "unknown"
        name = group.get("name", "") if is_custom else _RENAMED_PRESETS.get(preset, preset)
        groups[str(name)] = group
    return groups


def _read_vrm0_binds(vrm: dict[str, Any], document: schema.Document) -> _BindsByExpression:
    binds: _BindsByExpression = {}
    for name, group in vrm0_expressions(vrm).items():
        # A bind names a mesh, and so applies to every node that draws it.
        binds[name] = [
            _MorphBind(index, int(bind["index"]), bind["weight"] / _VRM0_FULL_WEIGHT)
            for bind in group.get("binds", ())
            for index, node in enumerate(document.nodes)
            if node.mesh == bind["mesh"]
        ]
    return binds


def _read_vrm1_bones(vrm: dict[str, Any]) -> dict[str, int]:
    bones = vrm.get("humanoid", {}).get("humanBones", {})
    return {name: int(bone["node"]) for name, bone in bones.items()}


def _read_vrm1_binds(vrm: dict[str, Any]) -> _BindsByExpression:
    binds: _BindsByExpression = {}
    for name, expression in vrm1_expressions(vrm).items():
        binds[name] = [
            _MorphBind(int(bind["node"]), int(bind["index"]), float(bind["weight"]))
            for bind in expression.get("morphTargetBinds", ())
        ]
    return binds


def _read_expression_nodes(vrm_animation: dict[str, Any]) -> dict[str, int]:
    """Find the node that animates each expression in a .vrma file."""
    expressions = vrm1_expressions(vrm_animation)
    return {name: int(expression["node"]) for name, expression in expressions.items()}


def vrm1_expressions(vrm: dict[str, Any]) -> Any:
    """Merge the custom and preset expressions. A preset wins where both have a name."""
    expressions = vrm.get("expressions", {})
    return expressions.get("custom", {}) | expressions.get("preset", {})
