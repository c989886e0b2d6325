"""The pens' colours: a small palette, and the tints that come nearest to it in ArcCreate.

A line's colour is its texture's, times the project's trace colour, times its group's tint. A tint
can only darken, though its alpha can make a line opaque.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageColor

from rigcompile._arrays import Floats, Ints

_TEXTURE = np.array([191, 183, 218]) / 255  # the mean colour of a trace's texture
_MAX_INKS = 5  # Each needs spare pens of its own.
_MAX_SAMPLES = 50_000  # that the palette is made from
_DARKEST = 0.6  # of the brightest ink, for black. Any darker is lost on the dark track.
_GREY_FLOOR = 0.08  # is added to a colour, so that the hue of a nearly black one counts for little
_NOTICEABLE = 0.9  # of the colour that was asked for
_UNTINTED = 255.0


@dataclass(frozen=True, eq=False)
class Palette:
    """I inks, and which of them each of S segments has."""

    tints: Floats  # (I, 4) RGBA, where 255 changes nothing
    inks: Ints  # (S,)
    warnings: tuple[str, ...] = ()

    @property
    def distances(self) -> Floats:
        """(I, I) how unlike the inks are, from 0 to 1."""
        colours = self.tints[:, :3] / _UNTINTED
        return np.asarray(np.abs(colours[:, None] - colours).mean(axis=2))


def choose_palette(ink: str, colours: Floats | None, count: int, trace_colour: str) -> Palette:
    """Choose the inks of some segments.

    Args:
        ink: "model", "trace" or "#RRGGBB".
        colours: (S, 3) sRGB of the surface under each segment, or None if there is none.
        count: How many segments there are.
        trace_colour: The project's, as #RRGGBB or #RRGGBBAA.
    """
    one_ink = np.zeros(count, np.int32)
    if ink == "trace":
        return Palette(np.full((1, 4), _UNTINTED), one_ink)

    trace = np.array(ImageColor.getcolor(trace_colour, "RGBA")).clip(min=1) / 255
    brightest = _TEXTURE * trace[:3]
    opaque = _UNTINTED / trace[3]
    if ink != "model":
        wanted = np.array(ImageColor.getrgb(ink)) / 255 / brightest
        dimming = 1 / max(wanted.max(), 1)
        tints = np.array([[*(_UNTINTED * dimming * wanted), opaque]])
        return Palette(tints, one_ink, _dimming_warnings(ink, dimming))
    if colours is None:
        return Palette(np.array([[_UNTINTED, _UNTINTED, _UNTINTED, opaque]]), one_ink)

    # Each hue is made as bright as it can be, less a little for a dark surface.
    hues = (colours + _GREY_FLOOR) / brightest
    brightness = _DARKEST + (1 - _DARKEST) * colours.max(axis=1, keepdims=True).clip(0, 1)
    tints, inks = _quantise(_UNTINTED * brightness * hues / hues.max(axis=1, keepdims=True))
    return Palette(np.column_stack([tints, np.full(len(tints), opaque)]), inks)


def _quantise(colours: Floats) -> tuple[Floats, Ints]:
    """Reduce (S, 3) colours from 0 to 255 to a few, and give the number of each one's nearest."""
    pixels = np.rint(colours).astype(np.uint8)[None]
    stride = len(colours) // _MAX_SAMPLES + 1
    palette = Image.fromarray(pixels[:, ::stride]).quantize(_MAX_INKS, kmeans=1)
    indexed = Image.fromarray(pixels).quantize(palette=palette, dither=Image.Dither.NONE)
    used, inks = np.unique(np.asarray(indexed).ravel(), return_inverse=True)
    entries = np.reshape(indexed.getpalette() or [], (-1, 3))
    return entries[used].astype(float), inks.astype(np.int32)


def _dimming_warnings(ink: str, dimming: float) -> tuple[str, ...]:
    if dimming >= _NOTICEABLE:
        return ()
    return (
        f"ArcCreate can show the ink {ink} at only {dimming:.0%} of its brightness. Lines are at "
        "their brightest, #BFB7DA, if the project's trace colour is white: set that in the "
        "project, and give --trace-color #FFFFFFFF.",
    )
