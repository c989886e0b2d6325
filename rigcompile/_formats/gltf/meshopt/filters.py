"""Meshopt's filters, which recode an attribute's values so that they compress better."""

import numpy as np

from rigcompile._arrays import Floats, Ints

_MAX_EXPONENT = 100  # The specification's range. Within it, a value always fits a float32.
_INT16_MAX = 32767


def undo_filter(elements: Ints, name: str) -> Floats:
    """Turn (count, stride) filtered bytes into an array whose bytes are the attribute's.

    OCTAHEDRAL is left as it is, because it holds normals and tangents, which are never read.
    """
    if name == "EXPONENTIAL":
        return _undo_exponential(elements)
    if name == "QUATERNION":
        return _undo_quaternion(elements)
    if name == "COLOR":
        return _undo_colour(elements)
    return elements


def _undo_exponential(elements: Ints) -> Floats:
    """Decode float32 values from a signed 8-bit exponent above a signed 24-bit mantissa."""
    words = elements.view("<i4")
    mantissa = (words << 8) >> 8  # Shifting back extends the sign.
    exponent = np.clip(words >> 24, -_MAX_EXPONENT, _MAX_EXPONENT)
    return np.asarray(np.ldexp(mantissa.astype("<f4"), exponent))


def _undo_quaternion(elements: Ints) -> Ints:
    """Decode (count, 4) normalised int16 quaternions from their smallest three components.

    The fourth word holds the scale of those three, and in its low two bits the index of the
    component that was left out.
    """
    if elements.shape[1] != 8:
        raise ValueError("a quaternion has four 16-bit components")
    words = elements.view("<i2")
    scale = words[:, 3:] | 3
    largest_index = words[:, 3:] & 3

    # No component but the largest can pass 1 / sqrt(2), so that is the range they are stored in.
    smallest_three = words[:, :3] / scale / np.sqrt(2)
    squared_length = (smallest_three**2).sum(axis=1, keepdims=True)
    largest = np.sqrt(np.maximum(1 - squared_length, 0))  # Rounding can take the sum past 1.

    largest_first = np.hstack([largest, smallest_three])
    columns = (np.arange(4) - largest_index) % 4
    xyzw = np.take_along_axis(largest_first, columns, axis=1).clip(-1, 1)
    return np.asarray(np.rint(xyzw * _INT16_MAX), "<i2")


def _undo_colour(elements: Ints) -> Ints:
    """Decode (count, 4) normalised RGBA, of 8 or 16 bits a component, from YCoCg and alpha."""
    if elements.shape[1] not in (4, 8):
        raise ValueError("a colour has four 8-bit or 16-bit components")
    component_bytes = elements.shape[1] // 4
    unsigned = elements.view(f"<u{component_bytes}").astype(np.int64)
    signed = elements.view(f"<i{component_bytes}").astype(np.int64)
    luma, _, _, marked_alpha = unsigned.T
    _, chroma_orange, chroma_green, _ = signed.T

    # The highest set bit of alpha marks the precision. A bad stream may have none.
    _, precision_bits = np.frexp(np.maximum(marked_alpha, 1))
    full_scale = (1 << precision_bits) - 1
    # Without its marker alpha is one bit short, so its lowest bit is repeated.
    alpha = marked_alpha & (full_scale >> 1)
    alpha = (alpha << 1) | (marked_alpha & 1)

    red = luma + chroma_orange - chroma_green
    green = luma + chroma_green
    blue = luma - chroma_orange - chroma_green
    rgba = np.stack([red, green, blue, alpha], axis=1) / full_scale[:, None]
    component_max = 256**component_bytes - 1
    return np.asarray(np.rint(rgba.clip(0, 1) * component_max), f"<u{component_bytes}")
