"""The pens' inks: a few colours and widths, and the tints that come nearest in ArcCreate.

A line's colour is its texture's, times the project's trace colour, times its group's tint. A tint
can only darken, though its alpha can make a line opaque.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageColor

from rigcompile._arrays import Floats, Ints
from rigcompile._draw.strokes import Anchors
from rigcompile._rig.material import GAMMA
from rigcompile._stage.space import TRACE_TEXTURE

_WIDTHS = np.array([0.75, 1, 1.5, 2.3])  # in line widths: a small eye, plain, outline, a large lash
_WIDTH_DISTANCE = 0.25  # how unlike two inks are, for each doubling of the width
_MAX_COLOURS = 6  # Each needs spare pens of its own.
_SAMPLES = 20_000  # that the colours are chosen from
_MAX_SAMPLE_WEIGHT = 4.0  # An iris is small, but must get a colour.

_GREY_FLOOR = 0.08  # is added to a colour, so that the hue of a nearly black one counts for little
_SATURATION = 1.8  # an exponent. A thin line looks paler than a patch of its colour.
_LUMINANCE_WEIGHTS = np.array([0.2126, 0.7152, 0.0722])
# The luminance of the ink of a black surface and of a white one. Any darker is lost on the dark
# track, and any lighter on the light one.
_LUMINANCES = (0.06, 0.24)
_NOTICEABLE = 0.9  # of the colour that was asked for
UNTINTED = 255.0


@dataclass(frozen=True, eq=False, kw_only=True)
class Palette:
    """I inks, and which of them each of S segments has."""

    tints: Floats  # (I, 4) RGBA, where 255 changes nothing
    widths: Floats  # (I,) in line widths
    inks: Ints  # (S,)
    warnings: tuple[str, ...]

    @property
    def distances(self) -> Floats:
        """(I, I) how unlike the inks are, from 0 to about 1."""
        colours = self.tints[:, :3] / UNTINTED
        doublings = np.abs(np.log2(self.widths[:, None] / self.widths))
        colour_distances = np.abs(colours[:, None] - colours).mean(axis=2)
        return np.asarray(colour_distances + _WIDTH_DISTANCE * doublings)


def choose_palette(ink: str, anchors: Anchors, trace_colour: str) -> Palette:
    """Choose the inks of some segments.

    Args:
        ink: "model", "trace" or "#RRGGBB".
        anchors: The segments' own colours and widths, where they have any.
        trace_colour: The project's, as #RRGGBB or #RRGGBBAA.
    """
    count = len(anchors.corners)
    trace = np.array(ImageColor.getcolor(trace_colour, "RGBA")).clip(min=1) / 255
    brightest = TRACE_TEXTURE * trace[:3]
    tints = np.ones((1, 3))
    colours = np.zeros(count, np.int32)
    warnings: tuple[str, ...] = ()
    if ink.startswith("#"):
        wanted = np.array([ImageColor.getrgb(ink)]) / 255 / brightest
        dimming = 1 / max(wanted.max(), 1)
        tints = dimming * wanted
        warnings = _dimming_warnings(ink, dimming)
    elif ink == "model" and anchors.colours is not None:
        palette, colours = _quantise(_as_ink(anchors.colours), anchors.importance)
        tints = _within_reach(palette, brightest) / brightest

    wanted_widths = np.ones(count) if anchors.widths is None else anchors.widths
    widths = np.searchsorted(np.sqrt(_WIDTHS[:-1] * _WIDTHS[1:]), wanted_widths)
    used, inks = np.unique(colours * len(_WIDTHS) + widths, return_inverse=True)
    ink_colours, ink_widths = np.divmod(used, len(_WIDTHS))
    alphas = np.full(len(used), 1 if ink == "trace" else 1 / trace[3])
    return Palette(
        tints=UNTINTED * np.column_stack([tints[ink_colours], alphas]),
        widths=_WIDTHS[ink_widths],
        inks=inks.astype(np.int32),
        warnings=warnings,
    )


def _as_ink(surfaces: Floats) -> Floats:
    """Give (S, 3) sRGB surfaces a deeper hue, and a luminance that shows on both tracks."""
    surfaces = surfaces.clip(0, 1)
    hues = (surfaces + _GREY_FLOOR) / (surfaces.max(axis=1, keepdims=True) + _GREY_FLOOR)
    linear = hues ** (_SATURATION * GAMMA)
    wanted = np.interp(surfaces**GAMMA @ _LUMINANCE_WEIGHTS, (0, 1), _LUMINANCES)
    brightness = np.minimum(wanted / (linear @ _LUMINANCE_WEIGHTS), 1)
    return np.asarray((brightness[:, None] * linear) ** (1 / GAMMA))


def _within_reach(inks: Floats, brightest: Floats) -> Floats:
    """Dim (I, 3) sRGB inks to what a tint can give, and pale those that are then too dark."""
    limit = brightest**GAMMA
    linear = inks**GAMMA
    linear /= np.maximum(linear / limit, 1).max(axis=1, keepdims=True)
    palest = np.maximum(linear, limit.min())
    luminances = linear @ _LUMINANCE_WEIGHTS
    room = np.maximum(palest @ _LUMINANCE_WEIGHTS - luminances, np.finfo(float).eps)
    paling = ((_LUMINANCES[0] - luminances) / room).clip(0, 1)
    return np.asarray((linear + paling[:, None] * (palest - linear)) ** (1 / GAMMA))


def _quantise(colours: Floats, importance: Floats | None) -> tuple[Floats, Ints]:
    """Reduce (S, 3) colours to a few, and give the number of each one's nearest."""
    pixels = np.rint(255 * colours).astype(np.uint8)[None]
    weights = np.ones(len(colours)) if importance is None else importance
    totals = np.cumsum(weights.clip(max=_MAX_SAMPLE_WEIGHT), dtype=float)
    samples = np.searchsorted(totals, np.linspace(0, totals[-1], _SAMPLES))
    palette = Image.fromarray(pixels[:, samples]).quantize(
        _MAX_COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=1
    )
    indexed = Image.fromarray(pixels).quantize(palette=palette, dither=Image.Dither.NONE)
    used, numbers = np.unique(np.asarray(indexed).ravel(), return_inverse=True)
    entries = np.reshape(indexed.getpalette() or [], (-1, 3))
    return entries[used] / 255, numbers.astype(np.int32)


def _dimming_warnings(ink: str, dimming: float) -> tuple[str, ...]:
    if dimming >= _NOTICEABLE:
        return ()
    return (
        f"ArcCreate can show the ink {ink} at only {dimming:.0%} of its brightness. Lines are at "
        "their brightest, #BFB7DA, if the project's trace colour is white: set that in the "
        "project, and give --trace-color #FFFFFFFF.",
    )
