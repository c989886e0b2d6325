"""A geometry's polygons as triangles and lines, with the data that is laid over them."""

from dataclasses import dataclass

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints, offsets
from rigcompile._formats.fbx.records import SIMPLIFY_HINT, Record, damaged
from rigcompile._formats.polygons import triangulate

_MAX_UV = 1e6


@dataclass(frozen=True, eq=False, kw_only=True)
class Surface:
    """The V vertices, T triangles and L lines of one geometry.

    Attributes:
        positions: (V, 3) in metres.
        faces: (T, 3) vertices.
        face_slots: (T,) each triangle's index among its node's materials.
        corner_uvs: (T, 3, 2), with v upwards, as it is stored.
        corner_colours: (T, 3, 3).
        lines: (L, 2) the vertices of the polygons that have only two.
    """

    positions: Floats
    faces: Ints
    face_slots: Ints
    corner_uvs: Floats
    corner_colours: Floats
    lines: Ints


def read_surface(geometry: Record, unit: float) -> Surface:
    """Triangulate a mesh geometry. `unit` is the metres in one of the file's units."""
    positions = _limits.check_bounded(geometry.child("Vertices").floats(3) * unit)
    _limits.check(len(positions), _limits.VERTICES, "vertices", SIMPLIFY_HINT)
    stored = geometry.child("PolygonVertexIndex").integers()
    # A negative index closes a polygon, and stands for its complement.
    closes = stored < 0
    corner_vertices = np.where(closes, ~stored, stored)
    closes[-1:] = True  # Some exporters leave the last one open.
    highest = corner_vertices.max(initial=-1)
    if highest >= len(positions):
        raise damaged(f"a polygon names vertex {highest:,}, of {len(positions):,}")

    sizes = np.diff(np.flatnonzero(closes), prepend=-1)
    corners = triangulate(positions[corner_vertices], sizes)
    polygons = np.repeat(np.arange(len(sizes)), sizes)
    faces = corner_vertices[corners]
    line_starts = offsets(sizes)[:-1][sizes == 2]

    # For each way of mapping a layer, the row that each corner of each triangle takes.
    rows = {
        "ByPolygonVertex": corners,
        "ByPolygon": polygons[corners],
        "ByVertice": faces,
        "ByVertex": faces,
        "ByControlPoint": faces,
        "AllSame": np.zeros_like(faces),
    }
    uvs = _read_layer(geometry.child("LayerElementUV"), ("UV", "UVIndex"), rows, (0, 0))
    colour_layer = geometry.child("LayerElementColor")
    colours = _read_layer(colour_layer, ("Colors", "ColorIndex"), rows, (1, 1, 1, 1))
    slots = _read_layer(geometry.child("LayerElementMaterial"), ("Materials", ""), rows, (0,))
    return Surface(
        positions=positions,
        faces=faces,
        face_slots=slots[:, 0, 0].astype(int),
        corner_uvs=uvs,
        corner_colours=colours[..., :3].clip(0, 1),
        lines=corner_vertices[line_starts[:, None] + (0, 1)],
    )


def _read_layer(
    layer: Record, names: tuple[str, str], rows: dict[str, Ints], default: tuple[float, ...]
) -> Floats:
    """Read a layer's (T, 3, C) values. They only guide the drawing, so a gap takes the default.

    Args:
        layer: The LayerElement record, which may be empty.
        names: Those of its array of values, and of its array of indices into that.
        rows: For each way of mapping, the (T, 3) row that each corner takes.
        default: (C,).
    """
    values_name, indices_name = names
    mapping = layer.child("MappingInformationType").text()
    wanted = rows.get(mapping, rows["AllSame"])
    if layer.has(indices_name) and layer.child("ReferenceInformationType").text() != "Direct":
        indices = np.append(layer.child(indices_name).integers(), -1)
        wanted = indices[np.minimum(wanted, len(indices) - 1)]

    numbers = np.nan_to_num(layer.child(values_name).array()).astype(float)
    row_count = len(numbers) // len(default)
    stored = numbers[: row_count * len(default)].reshape(row_count, len(default))
    table = np.vstack([stored.clip(-_MAX_UV, _MAX_UV), default]).astype(np.float32)
    return np.asarray(table[np.where((wanted >= 0) & (wanted < row_count), wanted, -1)])
