"""What VRM adds to glTF: which node is which bone, named expressions, and the way the avatar faces."""

from contextlib import suppress
from dataclasses import replace
from math import isfinite, pi
from typing import Any

from rigcompile._formats.gltf import schema
from rigcompile._formats.gltf.materials import MALFORMED
from rigcompile._formats.gltf.nodes import Morphs
from rigcompile._rig.model import Model

# VRM 0.x names that 1.0 changed.
_EXPRESSIONS = {
    "a": "aa", "i": "ih", "u": "ou", "e": "ee", "o": "oh", "joy": "happy", "sorrow": "sad", "fun": "relaxed",
    "blink_l": "blinkLeft", "blink_r": "blinkRight",
    "lookup": "lookUp", "lookdown": "lookDown", "lookleft": "lookLeft", "lookright": "lookRight",
}  # fmt: skip
_Binds = dict[str, list[tuple[int, int, float]]]  # expression -> (node, target, weight)


def with_vrm(model: Model, document: schema.Document, morphs: Morphs) -> Model:
    """Add the file's VRM tables, in the names of VRM 1.0. Tables that make no sense are left out."""
    with suppress(*MALFORMED):
        if old := document.extensions.get("VRM"):
            model = replace(model, facing=pi)
            bones, binds = _version_0(old, document)
        else:
            bones, binds = _version_1(
                document.extensions.get("VRMC_vrm") or document.extensions["VRMC_vrm_animation"]
            )
        expressions = {
            name: {
                morphs.of_node[node][target]: weight
                for node, target, weight in members
                if 0 <= target < len(morphs.of_node.get(node, ())) and isfinite(weight)
            }
            for name, members in binds.items()
        }
        tables = document.extensions.get("VRMC_vrm_animation", {}).get("expressions", {})
        nodes = {
            name: int(each["node"])
            for name, each in (tables.get("custom", {}) | tables.get("preset", {})).items()
        }
        return replace(
            model,
            expression_nodes=nodes,
            humanoid={
                bone: node for bone, node in bones.items() if 0 <= node < len(document.nodes)
            },
            expressions={name: members for name, members in expressions.items() if members},
        )
    return model


def _version_0(vrm: dict[str, Any], document: schema.Document) -> tuple[dict[str, int], _Binds]:
    bones = {}
    for bone in vrm.get("humanoid", {}).get("humanBones", ()):
        name = bone["bone"].replace("ThumbProximal", "ThumbMetacarpal")
        bones[name.replace("ThumbIntermediate", "ThumbProximal")] = int(bone["node"])
    binds: _Binds = {}
    for group in vrm.get("blendShapeMaster", {}).get("blendShapeGroups", ()):
        preset = group.get("presetName", "unknown")
        name = group.get("name", "") if preset == "unknown" else _EXPRESSIONS.get(preset, preset)
        binds[str(name)] = [
            (index, int(bind["index"]), bind["weight"] / 100)
            for bind in group.get("binds", ())
            for index, node in enumerate(document.nodes)
            if node.mesh == bind["mesh"]
        ]
    return bones, binds


def _version_1(vrm: dict[str, Any]) -> tuple[dict[str, int], _Binds]:
    bones = {
        name: int(bone["node"])
        for name, bone in vrm.get("humanoid", {}).get("humanBones", {}).items()
    }
    tables = vrm.get("expressions", {})
    binds = {
        name: [
            (int(bind["node"]), int(bind["index"]), float(bind["weight"]))
            for bind in expression.get("morphTargetBinds", ())
        ]
        for name, expression in (tables.get("custom", {}) | tables.get("preset", {})).items()
    }
    return bones, binds
