"""The table of styles. A new style is one new module and one row.

The scene's schema reads the table, so this module must import without Numba or NumPy.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rigcompile._draw.strokes import Style

# Each style's name, and the "module:NAME" of its `Style`.
STYLES: dict[str, str] = {
    "wire": "rigcompile._draw.wire:WIRE",
    "contour": "rigcompile._draw.contour.style:CONTOUR",
    "bones": "rigcompile._draw.bones:BONES",
}

DEFAULT_BUDGET = 150  # segments in a drawing


def load_style(name: str) -> "Style[Any]":
    """Import the style that has this name in `STYLES`."""
    style: Style[Any] = resolve_name(STYLES[name])
    return style
