"""Reading a VRM's node constraints and its gaze."""

from contextlib import suppress
from dataclasses import replace
from graphlib import TopologicalSorter
from math import radians
from typing import Any

import numpy as np

from rigcompile import _limits
from rigcompile._formats.gltf import schema
from rigcompile._formats.gltf.schema import MALFORMED_JSON_ERRORS
from rigcompile._formats.gltf.vrm_values import index_in, number
from rigcompile._rig.face import Gaze, GazeRange
from rigcompile._rig.model import Model
from rigcompile._rig.node_constraints import (
    AimConstraint,
    NodeConstraint,
    RollConstraint,
    RotationConstraint,
)
from rigcompile._rig.skeleton import Skeleton

_ROLL_AXES = dict(zip("XYZ", np.eye(3), strict=True))
_AIM_AXES = {
    **{f"Positive{name}": axis for name, axis in _ROLL_AXES.items()},
    **{f"Negative{name}": -axis for name, axis in _ROLL_AXES.items()},
}

_GAZE_DIRECTIONS = ("HorizontalInner", "HorizontalOuter", "VerticalDown", "VerticalUp")
_DEFAULT_GAZE_DEGREES = 90
_DEFAULT_EYE_DEGREES = 10


def add_node_constraints(model: Model, document: schema.Document) -> Model:
    """Give a model the file's constraints. If they are malformed, it gets a warning instead."""
    tables = {
        joint: node.extensions.constraint
        for joint, node in enumerate(document.nodes)
        if node.extensions and node.extensions.constraint is not None
    }
    way_out = "Remove some, and export it again."
    _limits.check(len(tables), _limits.NODE_CONSTRAINTS, "node constraints", way_out)
    skeleton = model.skeleton
    try:
        by_joint = {
            joint: _read_constraint(joint, table["constraint"], skeleton)
            for joint, table in tables.items()
        }
        inputs = {
            joint: set(each.inputs(skeleton)) & set(tables) for joint, each in by_joint.items()
        }
        order = list(TopologicalSorter(inputs).static_order())  # A circle is a ValueError.
    except MALFORMED_JSON_ERRORS:
        warning = (
            f"{model.name}: its node constraints are damaged or follow each other in a circle, "
            "so they are left out. Export it again."
        )
        return replace(model, warnings=(*model.warnings, warning))
    return replace(model, constraints=tuple(by_joint[joint] for joint in order))


def _read_constraint(joint: int, kinds: dict[str, Any], skeleton: Skeleton) -> NodeConstraint:
    table = kinds.get("roll") or kinds.get("aim") or kinds["rotation"]
    source = index_in(skeleton, table["source"])
    weight = min(max(number(table.get("weight", 1)), 0), 1)
    if kinds.get("roll"):
        axis = _ROLL_AXES[table["rollAxis"]]
        return RollConstraint(joint=joint, source=source, weight=weight, axis=axis)
    if kinds.get("aim"):
        axis = _AIM_AXES[table["aimAxis"]]
        return AimConstraint(joint=joint, source=source, weight=weight, axis=axis)
    return RotationConstraint(joint=joint, source=source, weight=weight)


def add_gaze(model: Model, extensions: Any) -> Model:
    """Give a VRM the ranges of its eyes, or a .vrma its gaze node, unless they are malformed."""
    with suppress(*MALFORMED_JSON_ERRORS):
        if extensions.get("VRM"):
            return replace(model, gaze=_read_vrm0_gaze(extensions["VRM"].get("firstPerson", {})))
        if extensions.get("VRMC_vrm"):
            return replace(model, gaze=_read_vrm1_gaze(extensions["VRMC_vrm"].get("lookAt", {})))
        node = extensions["VRMC_vrm_animation"]["lookAt"]["node"]
        return replace(model, gaze_nodes=(index_in(model.skeleton, node),))
    return model


def _read_vrm0_gaze(table: dict[str, Any]) -> Gaze:
    maps = [table.get(f"lookAt{direction}", {}) for direction in _GAZE_DIRECTIONS]
    ranges = [(each.get("xRange"), each.get("yRange")) for each in maps]
    return _make_gaze(ranges, by_expressions=table.get("lookAtTypeName") == "BlendShape")


def _read_vrm1_gaze(table: dict[str, Any]) -> Gaze:
    maps = [table.get(f"rangeMap{direction}", {}) for direction in _GAZE_DIRECTIONS]
    ranges = [(each.get("inputMaxValue"), each.get("outputScale")) for each in maps]
    return _make_gaze(ranges, by_expressions=table.get("type") == "expression")


def _make_gaze(ranges: list[tuple[Any, Any]], *, by_expressions: bool) -> Gaze:
    """Make a gaze from each direction's input and output in the file's units, or None."""
    made = []
    for max_input, max_output in ranges:
        gaze_degrees = _DEFAULT_GAZE_DEGREES if max_input is None else number(max_input)
        if by_expressions:
            output = 1.0 if max_output is None else number(max_output)
        else:
            output = radians(_DEFAULT_EYE_DEGREES if max_output is None else number(max_output))
        made.append(GazeRange(radians(gaze_degrees), output))
    inner, outer, down, up = made
    return Gaze(by_expressions=by_expressions, inner=inner, outer=outer, down=down, up=up)
