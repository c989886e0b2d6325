"""One mesh primitive as arrays, before it is placed on a node."""

from dataclasses import dataclass

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._formats.gltf import schema
from rigcompile._formats.gltf.accessors import Accessors
from rigcompile._formats.gltf.materials import Materials
from rigcompile._formats.gltf.schema import damaged
from rigcompile._rig.mesh import Material, MorphDeltas
from rigcompile._rig.weights import normalized

POINTS, LINES, LINE_LOOP, LINE_STRIP, TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN = range(7)
SIMPLIFY = "Simplify the model: a chart shows only a few hundred of its lines."


@dataclass(frozen=True)
class Geometry:
    positions: Floats  # (V, 3)
    faces: Ints  # (T, 3)
    lines: Ints  # (L, 2)
    influences: tuple[Ints, Floats] | None  # (V, K) indices into a skin, and weights
    deltas: MorphDeltas  # with the mesh's own morph numbers
    uvs: Floats  # (V, 2)
    colours: Floats  # (V, 3)
    material: Material


def read_primitive(
    accessors: Accessors, materials: Materials, primitive: schema.Primitive
) -> Geometry | None:
    """None if it has nothing to draw. Only the vertices in use are kept: VRM primitives share one list."""
    attributes = {name: index for name, index in primitive.attributes.items() if index is not None}
    if "POSITION" not in attributes or primitive.mode == POINTS:
        return None
    _limits.check(accessors.count(attributes["POSITION"]), _limits.VERTICES, "vertices", SIMPLIFY)
    if primitive.indices is not None:
        _limits.check(
            accessors.count(primitive.indices) // 3, _limits.TRIANGLES, "triangles", SIMPLIFY
        )
    draco_faces = accessors.unpack_draco(primitive)
    positions = accessors.floats(attributes["POSITION"], 3)
    if draco_faces is not None:
        indices = draco_faces.ravel()
    elif primitive.indices is not None:
        indices = accessors.integers(primitive.indices, 1)[:, 0]
    else:
        indices = np.arange(len(positions))
    if len(stray := indices[(indices < 0) | (indices >= len(positions))]):
        raise damaged(f"a mesh uses vertex {stray[0]:,}, but has only {len(positions):,}")
    elements = _assemble(indices, primitive.mode if draco_faces is None else TRIANGLES)
    if not len(elements):
        return None
    used, numbers = np.unique(elements, return_inverse=True)
    elements = numbers.reshape(elements.shape)

    def rows(values: Floats) -> Floats:
        if len(values) != len(positions):
            raise damaged(
                f"a mesh has {len(positions):,} positions but {len(values):,} of another attribute"
            )
        return np.asarray(values[used])

    joints: list[Ints] = []
    weights: list[Floats] = []
    while (
        name := f"JOINTS_{len(joints)}"
    ) in attributes and f"WEIGHTS_{len(joints)}" in attributes:
        weights.append(rows(accessors.floats(attributes[f"WEIGHTS_{len(joints)}"], 4)))
        joints.append(rows(accessors.integers(attributes[name], 4)))

    deltas, entries = [MorphDeltas.none()], 0
    for morph, target in enumerate(primitive.targets or ()):
        if target.position is not None:
            offsets = rows(accessors.floats(target.position, 3))
            moved = np.flatnonzero(offsets.any(1))
            _limits.check(
                entries := entries + len(moved), _limits.MORPH_OFFSETS, "morph offsets", SIMPLIFY
            )
            deltas.append(MorphDeltas(moved, np.full(len(moved), morph), offsets[moved]))

    material, uv_set, uv_transform = materials.read(primitive.material)
    uvs, colours = np.zeros((len(used), 2), np.float32), np.ones((len(used), 3), np.float32)
    if (name := f"TEXCOORD_{uv_set}") in attributes:
        # UVs only guide the search for details, so the NaNs that exporters leave in them are not fatal.
        uvs = (
            rows(accessors.floats(attributes[name], 2, forgiving=True)) @ uv_transform[:2]
            + uv_transform[2]
        )
    if "COLOR_0" in attributes:
        colours = rows(accessors.floats(attributes["COLOR_0"], 3, 4, forgiving=True))[:, :3]
    return Geometry(
        positions[used],
        elements if len(elements[0]) == 3 else np.zeros((0, 3), int),
        elements if len(elements[0]) == 2 else np.zeros((0, 2), int),
        (np.hstack(joints), normalized(np.hstack(weights).clip(0))) if joints else None,
        MorphDeltas.join(deltas),
        uvs,
        colours,
        material,
    )


def _assemble(indices: Ints, mode: int) -> Ints:
    """(T, 3) triangles or (L, 2) lines."""
    if mode in (LINES, TRIANGLES):
        size = 2 if mode == LINES else 3
        return indices[: len(indices) // size * size].reshape(-1, size)
    if mode in (LINE_LOOP, LINE_STRIP):
        return np.stack([indices, np.roll(indices, -1)], 1)[: None if mode == LINE_LOOP else -1]
    step = np.arange(len(indices) - 2)
    if mode == TRIANGLE_FAN:
        return np.asarray(indices[np.stack([step + 1, step + 2, 0 * step], 1)])
    faces = indices[np.stack([step, step + 1 + step % 2, step + 2 - step % 2], 1)]
    return np.asarray(
        faces[(faces != np.roll(faces, 1, axis=1)).all(1)]
    )  # Strips restart by repeating.
