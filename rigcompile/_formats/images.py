"""Decoding a texture's image. It only guides the drawing, so a bad one is no error."""

import io
import warnings
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Ints

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageFile import ImageFile

_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "BMP", "DDS", "TIFF", "TGA")
_TEXTURE_SIDE = 1024  # A texture shrinks by a whole factor, to no less than this many pixels.


def decode_image(
    content: bytes, *, opaque: bool, formats: tuple[str, ...] = _FORMATS
) -> Ints | None:
    """Decode an image to (H, W, 4) sRGB bytes, or to None if it is bad or huge."""
    from PIL import Image

    errors = (OSError, SyntaxError, ValueError, RuntimeError, Image.DecompressionBombError)
    with suppress(*errors), warnings.catch_warnings(action="ignore"):
        file = Image.open(io.BytesIO(content), formats=formats)
        if file.width * file.height > _limits.TEXTURE_PIXELS:
            return None
        image = _with_bmp_alpha(file, content) if file.format == "BMP" else file
        if image.mode.startswith("I;16"):  # Pillow would clip its values, and not scale them.
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        # An opaque material ignores alpha, which must not weigh on the shrinking either.
        pixels = image.convert("RGB" if opaque else "RGBA")
        shrink_factor = max(max(image.size) // _TEXTURE_SIDE, 1)
        return np.asarray(pixels.reduce(shrink_factor).convert("RGBA"))
    return None


def _with_bmp_alpha(file: "ImageFile", content: bytes) -> "Image":
    """Take a 32-bit BMP's fourth byte as its alpha, as MMD does. Pillow takes it as padding."""
    from PIL import Image

    _, _, offset, layout = file.tile[0]
    if not isinstance(layout, tuple) or layout[0] != "BGRX":
        return file
    _, stride, direction = layout
    image = Image.frombytes("RGBA", file.size, content[offset:], "raw", "BGRA", stride, direction)
    is_padding = image.getbbox() is None  # It is zero all over.
    return file if is_padding else image
