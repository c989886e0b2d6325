"""Mia's textures. Each is painted in coordinates that suit its part of her, given as (u, v).

She is the same on both sides, so u runs from her front to her back, and a texture has no seam.
"""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

SKIN = "#FFE4D4"
HAIR = "#BC9CE8"
_HAIR_SHADE = "#7450B0"
_BLUE = "#58A8DC"
_NAVY = "#24366E"
_WHITE = "#F8F8FF"
_RED = "#E03858"
_GOLD = "#F4B428"

_SIDE = 256  # pixels
_SUPERSAMPLING = 4


class Sheet(NamedTuple):
    """The coordinates at a texture's left and right, and at its top and bottom."""

    u_range: tuple[float, float]
    v_range: tuple[float, float]

    def uvs(self, u, v):
        """Give (V, 2) texture coordinates, each from 0 to 1."""
        (left, right), (top, bottom) = self
        u, v = np.broadcast_arrays(u, v)
        return np.stack([(u - left) / (right - left), (v - top) / (bottom - top)], axis=-1)


AROUND = (0, 180)  # degrees from the front
SHEETS = {
    "Face": Sheet(AROUND, (1.44, 0.94)),  # v is the height, here and wherever it is not said
    "Hair": Sheet(AROUND, (1.48, 0.98)),
    "Ears": Sheet(AROUND, (1, -0.3)),  # from the tip to the base
    "Eyes": Sheet((-1, 1), (1, -1)),  # across and up the eye
    "Dress": Sheet(AROUND, (0.93, 0.44)),
    "Sleeves": Sheet(AROUND, (0.05, 0.59)),  # from the shoulder to the hand
    "Stockings": Sheet(AROUND, (0.6, 0.03)),
}


class _Canvas:
    """One texture, while it is being painted."""

    def __init__(self, name, ground):
        self._sheet = SHEETS[name]
        self._image = Image.new("RGB", (_SIDE * _SUPERSAMPLING,) * 2, ground)
        self._draw = ImageDraw.Draw(self._image)

    def polygon(self, corners, colour):
        """Fill between (u, v) corners."""
        pixels = self._sheet.uvs(*np.transpose(corners)) * self._image.width
        self._draw.polygon(pixels.ravel().tolist(), colour)

    def band(self, first, last, colour):
        """Fill all the way round, between two values of v."""
        left, right = self._sheet.u_range
        self.polygon([(left, first), (right, first), (right, last), (left, last)], colour)

    def ellipse(self, centre, radii, colour):
        """Fill an ellipse."""
        angles = np.linspace(0, 2 * np.pi, 48)
        self.polygon(centre + radii * np.column_stack([np.cos(angles), np.sin(angles)]), colour)

    def finish(self):
        """Give the texture."""
        return self._image.reduce(_SUPERSAMPLING)


def _face():
    face = _Canvas("Face", SKIN)
    brow = [(13, 1.262), (23, 1.272), (34, 1.26), (23, 1.264)]
    face.polygon(brow, _HAIR_SHADE)
    face.ellipse((40, 1.088), (10, 0.016), "#FFCCC4")
    for u in (35, 43):
        face.polygon([(u - 2, 1.078), (u - 0.6, 1.078), (u + 2, 1.098), (u + 0.6, 1.098)], _RED)
    return face


def _hair():
    hair = _Canvas("Hair", HAIR)
    for u, top in [(15, 1.44), (37, 1.43), (80, 1.33), (105, 1.28), (135, 1.3), (165, 1.26)]:
        hair.polygon([(u, top), (u + 1.6, 0.98), (u - 1.6, 0.98)], _HAIR_SHADE)
    hair.polygon([(47, 1.335), (57, 1.365), (67, 1.335), (57, 1.305)], _GOLD)  # a clip
    return hair


def _ears():
    ears = _Canvas("Ears", HAIR)
    ears.polygon([(0, 0.8), (48, 0.55), (48, 0.12), (0, 0.12)], "#FFD0DC")
    return ears


def _eyes():
    eye = _Canvas("Eyes", _WHITE)
    eye.ellipse((0, 0), (0.76, 1), "#0C6858")
    eye.ellipse((0, -0.06), (0.66, 0.86), "#20B890")
    eye.ellipse((0, 0.06), (0.3, 0.46), "#083038")
    eye.ellipse((0.3, 0.42), (0.2, 0.17), _WHITE)
    return eye


def _dress():
    dress = _Canvas("Dress", _WHITE)
    collar = [(0, 0.8), (55, 0.85), (120, 0.85), (135, 0.78), (180, 0.78), (180, 0.93), (30, 0.93)]
    dress.polygon([*collar, (0, 0.86)], _NAVY)
    dress.polygon([(0, 0.79), (30, 0.815), (30, 0.75), (0, 0.775)], _RED)  # a bow
    dress.band(0.69, 0.44, _BLUE)
    dress.band(0.69, 0.655, _NAVY)
    for u in range(18, 180, 36):  # pleats
        dress.polygon([(u, 0.64), (u + 2, 0.5), (u - 2, 0.5)], _NAVY)
    dress.band(0.495, 0.44, _WHITE)
    return dress


def _sleeves():
    sleeves = _Canvas("Sleeves", SKIN)
    sleeves.band(0.05, 0.24, _WHITE)
    sleeves.band(0.21, 0.24, _NAVY)
    sleeves.band(0.455, 0.475, _RED)
    return sleeves


def _stockings():
    stockings = _Canvas("Stockings", SKIN)
    stockings.band(0.3, 0.03, _NAVY)
    stockings.band(0.26, 0.225, _WHITE)
    return stockings


def paint_textures():
    """Paint every texture, by the name of its material."""
    painters = [_face, _hair, _ears, _eyes, _dress, _sleeves, _stockings]
    return {name: paint().finish() for name, paint in zip(SHEETS, painters, strict=True)}
