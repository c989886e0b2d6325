"""Painting one instant: the track, the notes, and traces of their true thickness."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from rigcompile._arrays import Floats, Ints
from rigcompile._chart.notes import TRACE
from rigcompile._chart.playback import VisibleNotes
from rigcompile._jit.kernel import kernel
from rigcompile._stage.camera import Camera
from rigcompile._stage.space import CHART_ORIGIN, CHART_UNIT, FAR, TRACE_PROFILE, TRACK_HALF_WIDTH

# ArcCreate's default trace and shadow. The sky, the track and the notes are only in the spirit of its light side.
_TRACE, _TRACE_ALPHA = (0x91, 0x78, 0xAA), 0.48
_SHADOW, _SHADOW_ALPHA = (0x5A, 0x5A, 0x5A), 0.16
_SKY, _TRACK, _LANE_LINE, _JUDGEMENT_LINE = (
    (238, 240, 248),
    (255, 255, 255),
    (220, 220, 232),
    (201, 180, 220),
)
_TAP, _HOLD, _ARCTAP = (90, 170, 215), (140, 200, 230), (120, 140, 200)
_ARCS = ((12, 200, 212), (255, 130, 210), (60, 220, 110), (150, 150, 150))
_FLOOR_PROFILE = np.array([[-1.9, 0], [1.9, 0]])
_NEAR = 0.2
_SUPERSAMPLING = 2


@dataclass(frozen=True, eq=False)
class Canvas:
    camera: Camera
    size: tuple[int, int]  # pixels
    window: Floats  # the part of the screen that is shown: rows (left, bottom) and (right, top)

    def paint(self, sight: VisibleNotes) -> Image.Image:
        image, traces = self._background.copy(), sight.colours == TRACE
        taps = sight.floor[:, 0, 2] == sight.floor[:, 1, 2]
        self._blend(image, _swept(sight.floor[~taps], _FLOOR_PROFILE), _HOLD, 0.7)
        self._blend(
            image, _swept(sight.floor[taps] - [[0, 0, 0], [0, 0, 1]], _FLOOR_PROFILE), _TAP, 0.9
        )
        shadows = sight.arcs[sight.arcs[:, 0, 2] != sight.arcs[:, 1, 2]] * (1, 0, 1)
        self._blend(image, _swept(shadows, TRACE_PROFILE[::2] * (1, 0)), _SHADOW, _SHADOW_ALPHA)
        self._blend(image, _swept(sight.arcs[traces], TRACE_PROFILE), _TRACE, _TRACE_ALPHA)
        for index, colour in enumerate(_ARCS):
            own = ~traces & (np.nan_to_num(sight.colours) % len(_ARCS) == index)
            self._blend(image, _swept(sight.arcs[own], 3 * TRACE_PROFILE), colour, 0.55)
        self._blend(
            image,
            _swept(sight.sky[:, None] + [[0, 0.3, 0], [0, -0.3, 0]], _FLOOR_PROFILE / 1.6),
            _ARCTAP,
            0.9,
        )
        return image

    def _pixels(self, points: Floats) -> Floats:
        """Stage points on the supersampled image."""
        x, y = np.moveaxis(
            (self.camera.project(points) - self.window[0]) / np.ptp(self.window, axis=0), -1, 0
        )
        return np.asarray(np.stack([x, 1 - y], -1) * self.size * _SUPERSAMPLING)

    def _blend(
        self, image: Image.Image, quads: Floats, colour: tuple[int, ...], alpha: float
    ) -> None:
        quads = quads[((quads - self.camera.eye) @ self.camera.axes[2] > _NEAR).all(1)]
        if len(quads):
            layers = np.zeros(
                (self.size[1] * _SUPERSAMPLING, self.size[0] * _SUPERSAMPLING), np.uint8
            )
            _count_layers(np.ascontiguousarray(self._pixels(quads)), layers)
            opacity = np.rint(255 * (1 - (1 - alpha) ** np.arange(256))).astype(int).tolist()
            image.paste(colour, mask=Image.fromarray(layers).point(opacity).reduce(_SUPERSAMPLING))

    @cached_property
    def _background(self) -> Image.Image:
        image, half = Image.new("RGB", self.size, _SKY), TRACK_HALF_WIDTH
        # In short pieces, so that a moved camera loses only those behind it.
        depths = np.stack([np.arange(-6, FAR), np.arange(-5, FAR + 1)], 1)[..., None] * (0, 0, -1)
        lanes = np.concatenate([depths + np.array([x, 0, 0]) for x in np.linspace(-half, half, 5)])
        sky = CHART_ORIGIN[1] + CHART_UNIT[1]
        for lines, width, colour in (
            (depths, half, _TRACK),
            (lanes, 0.04, _LANE_LINE),
            (np.array([[[0, 0, 0.15], [0, 0, -0.15]]]), half, _JUDGEMENT_LINE),
            (np.array([[[0, sky - 0.01, 0], [0, sky + 0.01, 0]]]), half, _LANE_LINE),
        ):
            self._blend(image, _swept(lines, np.array([[-width, 0], [width, 0]])), colour, 1.0)
        return image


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
