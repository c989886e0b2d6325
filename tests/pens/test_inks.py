"""The colours and widths of pens."""

import numpy as np
import pytest

from rigcompile._backends.pens.inks import choose_palette
from rigcompile._draw.strokes import Anchors

TEXTURE = np.array([191, 183, 218]) / 255
SURFACES = np.array([[0, 0, 0], [1, 1, 1], [1, 0, 0], [0, 0, 1], [1, 1, 0], [0, 0.8, 0.8]], float)
DARK_TRACK = np.array([38, 34, 52]) / 255


def palette_of(colours, trace_colour="#FFFFFFFF", **more):
    corners = np.zeros((len(colours), 2, 3), int)
    anchors = Anchors(
        vertices=None, corners=corners, weights=corners, nodes=None, colours=colours, **more
    )
    return choose_palette("model", anchors, trace_colour)


def shown(palette, trace_rgb=(255, 255, 255)):
    return (palette.tints[:, :3] / 255 * TEXTURE * trace_rgb / 255)[palette.inks]


def luminance(srgb):
    """As WCAG defines it."""
    linear = np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    return linear @ (0.2126, 0.7152, 0.0722)


@pytest.mark.parametrize("trace_rgb", [(255, 255, 255), (0x91, 0x78, 0xAA)])
def test_every_ink_can_be_tinted_and_shows_on_both_tracks(trace_rgb):
    palette = palette_of(SURFACES, f"#{bytes(trace_rgb).hex()}")
    assert palette.tints[:, :3].max() <= 255.001
    inks = luminance(shown(palette, trace_rgb))
    assert ((inks + 0.05) / (luminance(DARK_TRACK) + 0.05)).min() > 1.6
    assert (1.05 / (inks + 0.05)).min() > 3


def test_inks_keep_their_hues_and_black_is_darker_than_white():
    black, white, red, blue, yellow, teal = shown(palette_of(SURFACES))
    assert black.max() < white.min()
    assert red[0] > 2 * red[1:].max()
    assert blue[2] > 2 * blue[:2].max()
    assert yellow[:2].min() > 2 * yellow[2]
    assert teal[1:].min() > 2 * teal[0]


def test_a_small_iris_gets_a_colour_of_its_own():
    skin_and_hair = np.random.default_rng(0).random((2000, 1)) * (0.6, 0.5, 0.4) + 0.3
    colours = np.vstack([skin_and_hair, [[0.1, 0.7, 0.2]] * 10])
    red, green, blue = shown(palette_of(colours, importance=np.repeat([1, 10], [2000, 10])))[-1]
    assert green > 2 * max(red, blue)


def test_the_outline_is_heavier_than_the_lines_within(cube, pens):
    options = {"clip": "rest", "yaw": 40, "style": "contour", "detail": 1, "line_width": 0.04}
    (visible,) = pens(cube, **options).pens(10)
    widths = np.linalg.norm(visible.corners[:, 0, 0] - visible.corners[:, 0, 2], axis=1)
    middles = visible.corners.mean(axis=(1, 2))
    distances = np.linalg.norm(middles - middles.mean(axis=0), axis=1)
    assert widths[distances.argmax()] / widths[distances.argmin()] == pytest.approx(1.5, abs=0.01)
