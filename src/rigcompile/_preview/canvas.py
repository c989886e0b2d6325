"""Painting one instant: the track, and traces of their true thickness."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image, ImageDraw

from rigcompile._arrays import Floats, Ints
from rigcompile._maths.kernel import kernel
from rigcompile._stage.camera import Camera
from rigcompile._stage.space import CHART_ORIGIN, CHART_UNIT, FAR, TRACE_PROFILE, TRACK_HALF_WIDTH

# ArcCreate's default trace and shadow. The sky and the track are only in the spirit of its light side.
_TRACE, _TRACE_ALPHA = (0x91, 0x78, 0xAA), 0.48
_SHADOW, _SHADOW_ALPHA = (0x5A, 0x5A, 0x5A), 0.16
_SKY, _TRACK, _LANE_LINE, _JUDGEMENT_LINE = "#eef0f8", "#ffffff", "#dcdce8", "#c9b4dc"
_SUPERSAMPLING = 2


@dataclass(frozen=True, eq=False)
class Canvas:
    camera: Camera
    size: tuple[int, int]  # pixels
    window: Floats  # the part of the screen that is shown: rows (left, bottom) and (right, top)

    def paint(self, segments: Floats) -> Image.Image:
        """Draw (n, 2, 3) stage segments over the track."""
        image = self._background.copy()
        floor = segments[segments[:, 0, 2] != segments[:, 1, 2]] * (1, 0, 1)
        self._blend(image, _swept(floor, TRACE_PROFILE[::2] * (1, 0)), _SHADOW, _SHADOW_ALPHA)
        self._blend(image, _swept(segments, TRACE_PROFILE), _TRACE, _TRACE_ALPHA)
        return image

    def _pixels(self, points: Floats) -> Floats:
        """Stage points on the supersampled image."""
        x, y = np.moveaxis((self.camera.project(points) - self.window[0]) / np.ptp(self.window, axis=0), -1, 0)
        return np.asarray(np.stack([x, 1 - y], -1) * self.size * _SUPERSAMPLING)

    def _blend(self, image: Image.Image, quads: Floats, colour: tuple[int, ...], alpha: float) -> None:
        if len(quads):
            layers = np.zeros((self.size[1] * _SUPERSAMPLING, self.size[0] * _SUPERSAMPLING), np.uint8)
            _count_layers(np.ascontiguousarray(self._pixels(quads)), layers)
            opacity = np.rint(255 * (1 - (1 - alpha) ** np.arange(256))).astype(int).tolist()
            image.paste(colour, mask=Image.fromarray(layers).point(opacity).reduce(_SUPERSAMPLING))

    @cached_property
    def _background(self) -> Image.Image:
        image = Image.new("RGB", (self.size[0] * _SUPERSAMPLING, self.size[1] * _SUPERSAMPLING), _SKY)
        pen, half = ImageDraw.Draw(image), TRACK_HALF_WIDTH

        def strip(left: float, right: float, near: float, far: float, colour: str) -> None:
            corners = np.array([(left, 0, -near), (right, 0, -near), (right, 0, -far), (left, 0, -far)])
            pen.polygon(self._pixels(corners).ravel().tolist(), colour)

        strip(-half, half, -6, FAR, _TRACK)
        for x in np.linspace(-half, half, 5):
            strip(x - 0.04, x + 0.04, -6, FAR, _LANE_LINE)
        strip(-half, half, -0.15, 0.15, _JUDGEMENT_LINE)
        sky_input = np.array([(x, CHART_ORIGIN[1] + CHART_UNIT[1], 0) for x in (-half, half)])
        pen.line(self._pixels(sky_input).ravel().tolist(), _LANE_LINE, _SUPERSAMPLING)
        return image.reduce(_SUPERSAMPLING)


def _swept(segments: Floats, profile: Floats) -> Floats:
    """The (Q, 4, 3) quads that each side of a (P, 2) profile makes along each segment."""
    section = np.pad(profile, ((0, 0), (0, 1)))
    sides = np.stack([section[:-1], section[1:], section[1:], section[:-1]], 1)
    return np.asarray((segments[:, None, [0, 0, 1, 1]] + sides).reshape(-1, 4, 3))


@kernel
def _count_layers(quads: Floats, layers: Ints) -> None:
    """Add one to each pixel whose centre lies in a convex (4, 2) quad. Players blend every layer."""
    height, width = layers.shape
    for quad in quads:
        top, bottom = (
            min(quad[0, 1], quad[1, 1], quad[2, 1], quad[3, 1]),
            max(quad[0, 1], quad[1, 1], quad[2, 1], quad[3, 1]),
        )
        for row in range(int(min(max(top, 0.0), height)), int(min(max(bottom + 1, 0.0), height))):
            left, right = float(width), 0.0
            for side in range(4):
                x0, y0, x1, y1 = quad[side - 1, 0], quad[side - 1, 1], quad[side, 0], quad[side, 1]
                if (y0 <= row + 0.5) != (y1 <= row + 0.5):
                    x = x0 + (row + 0.5 - y0) / (y1 - y0) * (x1 - x0)
                    left, right = min(left, x), max(right, x)
            for column in range(int(max(left, 0.0) + 0.5), int(min(right, width) + 0.5)):
                layers[row, column] += layers[row, column] < 255
