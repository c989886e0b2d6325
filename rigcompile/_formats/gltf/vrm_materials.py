"""VRM expressions that slide a texture or fade a material, as faces that are only painted do.

Each such expression gets one more morph target, which moves no vertex.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats
from rigcompile._formats.gltf import schema
from rigcompile._formats.gltf.materials import MappedMaterial, MaterialReader
from rigcompile._formats.gltf.schema import MALFORMED_JSON_ERRORS
from rigcompile._formats.gltf.vrm import vrm0_expressions, vrm1_expressions
from rigcompile._rig.material import OpacityChange, UvDeltas
from rigcompile._rig.mesh import Mesh
from rigcompile._rig.model import NO_NODE, Model

_MAX_NUMBER = 1e6
# The texture's axes that each of Unity's properties sets.
_VRM0_AXES = {"_MainTex_ST": (1, 1), "_MainTex_ST_S": (1, 0), "_MainTex_ST_T": (0, 1)}


class _Bind(NamedTuple):
    """What an expression makes of one material, at full weight."""

    material: int
    alpha: float | None = None
    scale_and_offset: Floats | None = None  # (2, 2) of its texture
    axes: tuple[int, int] = (1, 1)  # whether those apply to u, and to v


def add_material_binds(model: Model, document: schema.Document, reader: MaterialReader) -> Model:
    """Add the material binds of a VRM's expressions. Malformed ones are left out."""
    with suppress(*MALFORMED_JSON_ERRORS):
        binds = {name: each for name, each in _read_binds(document) if each}
        if binds and model.mesh:
            return _with_morphs(model, binds, reader)
    return model


def _read_binds(document: schema.Document) -> Iterator[tuple[str, list[_Bind]]]:
    if vrm0 := document.extensions.get("VRM"):
        names = [material.get("name") for material in document.materials]
        for name, group in vrm0_expressions(vrm0).items():
            yield name, list(_vrm0_binds(group, names))
    else:
        for name, expression in vrm1_expressions(document.extensions["VRMC_vrm"]).items():
            yield name, list(_vrm1_binds(expression))


def _vrm0_binds(group: dict[str, Any], material_names: list[str]) -> Iterator[_Bind]:
    for value in group.get("materialValues", ()):
        if value["materialName"] not in material_names:
            continue
        material = material_names.index(value["materialName"])
        if value["propertyName"] == "_Color":
            yield _Bind(material, alpha=float(_numbers(value["targetValue"])[3]))
        elif axes := _VRM0_AXES.get(value["propertyName"]):
            scale, offset = _numbers(value["targetValue"]).reshape(2, 2)
            offset[1] = 1 - offset[1] - scale[1]  # Unity's v runs upwards.
            yield _Bind(material, scale_and_offset=np.array([scale, offset]), axes=axes)


def _vrm1_binds(expression: dict[str, Any]) -> Iterator[_Bind]:
    for bind in expression.get("materialColorBinds", ()):
        if bind["type"] == "color":
            yield _Bind(int(bind["material"]), alpha=float(_numbers(bind["targetValue"])[3]))
    for bind in expression.get("textureTransformBinds", ()):
        rows = [bind.get("scale", (1, 1)), bind.get("offset", (0, 0))]
        yield _Bind(int(bind["material"]), scale_and_offset=_numbers(rows).reshape(2, 2))


def _numbers(values: Any) -> Floats:
    return np.asarray(np.nan_to_num(np.array(values, float)).clip(-_MAX_NUMBER, _MAX_NUMBER))


def _with_morphs(model: Model, binds: dict[str, list[_Bind]], reader: MaterialReader) -> Model:
    """Give each of these expressions a morph target that makes its changes."""
    mesh = model.mesh
    assert mesh
    expressions = dict(model.expressions)
    fades = []
    slides = []
    offset_count = 0
    for morph, name in enumerate(binds, len(model.morph_names)):
        expressions[name] = {**expressions.get(name, {}), morph: 1.0}
        for bind in binds[name]:
            mapped = reader.read(bind.material)
            parts = [i for i, part in enumerate(mesh.parts) if part.material is mapped.material]
            if bind.alpha is None:
                slides.append(_slide(mesh, parts, mapped, bind, morph=morph))
                offset_count += len(slides[-1].corners)
                way_out = "Export it with fewer expressions."
                _limits.check(offset_count, _limits.MORPH_OFFSETS, "texture offsets", way_out)
            elif not mapped.is_opaque:
                change = bind.alpha - mapped.material.colour[3]
                fades.append(OpacityChange(morph, parts, adds=True, amount=change))

    rest = model.skeleton.rest
    rest = replace(rest, morphs=np.pad(rest.morphs, ((0, 0), (0, len(binds)))))
    return replace(
        model,
        skeleton=replace(model.skeleton, rest=rest),
        mesh=replace(mesh, opacity_changes=tuple(fades), uv_deltas=UvDeltas.join(slides)),
        morph_names=(*model.morph_names, *(f"{name} (materials)" for name in binds)),
        morph_nodes=(*model.morph_nodes, *[NO_NODE] * len(binds)),
        expressions=expressions,
    )


def _slide(
    mesh: Mesh, parts: list[int], mapped: MappedMaterial, bind: _Bind, *, morph: int
) -> UvDeltas:
    """Find how far a bind moves some parts' corners. It replaces their material's own transform."""
    assert bind.scale_and_offset is not None
    corners = np.flatnonzero(np.repeat(np.isin(mesh.face_parts, parts), 3))
    uvs = mesh.corner_uvs.reshape(-1, 2)[corners]
    stored_uvs = (uvs - mapped.uv_transform[2]) @ np.linalg.pinv(mapped.uv_transform[:2])
    scale, offset = bind.scale_and_offset
    offsets = (stored_uvs * scale + offset - uvs) * bind.axes
    return UvDeltas(corners, np.full(len(corners), morph), offsets.astype(np.float32))
