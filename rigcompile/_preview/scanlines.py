"""Filling convex polygons, row by row. A polygon covers the pixels whose centres are inside it."""

from rigcompile._arrays import Floats, Ints
from rigcompile._jit.kernel import inlined, kernel

MAX_LAYERS = 255  # what one byte can count


@inlined
def _covered_rows(polygon: Floats, height: int) -> tuple[int, int]:
    """Find the first row that a polygon may cover, and the one after its last."""
    top = bottom = polygon[0, 1]
    for corner in range(1, len(polygon)):
        top = min(top, polygon[corner, 1])
        bottom = max(bottom, polygon[corner, 1])
    # Clamp first: a corner far off screen may not fit an integer.
    first_row = int(min(max(top, 0.0), height))
    end_row = int(min(max(bottom + 1, 0.0), height))
    return first_row, end_row


@inlined
def _covered_columns(polygon: Floats, row: int, width: int) -> tuple[int, int]:
    """Find the first column that a polygon covers in a row, and the one after its last."""
    centre_y = row + 0.5
    left = float(width)
    right = 0.0
    for side in range(len(polygon)):
        x0, y0 = polygon[side - 1, 0], polygon[side - 1, 1]
        x1, y1 = polygon[side, 0], polygon[side, 1]
        # A level side never crosses, so the division is safe.
        crosses_row = (y0 <= centre_y) != (y1 <= centre_y)
        if crosses_row:
            x = x0 + (centre_y - y0) / (y1 - y0) * (x1 - x0)
            left = min(left, x)
            right = max(right, x)
    return int(max(left, 0.0) + 0.5), int(min(right, width) + 0.5)


@kernel
def count_layers(polygons: Floats, layers: Ints) -> None:
    """Add one to each pixel for each polygon that covers it.

    Args:
        polygons: (P, C, 2) corners, as column and row.
        layers: (H, W) counts, which stop at `MAX_LAYERS`.
    """
    height, width = layers.shape
    for polygon in polygons:
        first_row, end_row = _covered_rows(polygon, height)
        for row in range(first_row, end_row):
            first_column, end_column = _covered_columns(polygon, row, width)
            for column in range(first_column, end_column):
                layers[row, column] = min(layers[row, column] + 1, MAX_LAYERS)


@kernel
def blend_polygons(polygons: Floats, colours: Floats, pixels: Ints) -> None:
    """Paint polygons in order, each over those before it.

    Args:
        polygons: (P, C, 2) corners, as column and row.
        colours: (P, 4) RGBA from 0 to 1.
        pixels: (H, W, 3) bytes.
    """
    height, width, _ = pixels.shape
    for index in range(len(polygons)):
        alpha = colours[index, 3]
        first_row, end_row = _covered_rows(polygons[index], height)
        for row in range(first_row, end_row):
            first_column, end_column = _covered_columns(polygons[index], row, width)
            for column in range(first_column, end_column):
                for part in range(3):
                    beneath = (1 - alpha) * pixels[row, column, part]
                    pixels[row, column, part] = int(
                        beneath + alpha * 255 * colours[index, part] + 0.5
                    )
