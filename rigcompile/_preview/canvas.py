"""Painting one instant: the track, the notes, and traces of their true thickness.

Everything is a profile, which is a line of (x, y) points, swept along segments in stage space.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from PIL import Image

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._chart.notes import TRACE
from rigcompile._chart.playback import VisibleNotes
from rigcompile._jit.kernel import kernel
from rigcompile._stage.camera import Camera
from rigcompile._stage.space import CHART_ORIGIN, CHART_UNIT, FAR, TRACE_PROFILE, TRACK_HALF_WIDTH


class _Brush(NamedTuple):
    """How one kind of thing is painted."""

    profile: Floats  # (P, 2) stage x and y, relative to the segment
    rgb: tuple[int, int, int]
    alpha: float = 1.0


def _flat_profile(half_width: float) -> Floats:
    return np.array([[-half_width, 0], [half_width, 0]])


# These two are ArcCreate's default trace and shadow.
_TRACE = _Brush(TRACE_PROFILE, (0x91, 0x78, 0xAA), alpha=0.48)
_TRACE_SHADOW = _Brush(_flat_profile(TRACE_PROFILE[-1, 0]), (0x5A, 0x5A, 0x5A), alpha=0.16)

# The sky, the track and the notes are only in the spirit of its light side.
_SKY_RGB = (238, 240, 248)
_TRACK = _Brush(_flat_profile(TRACK_HALF_WIDTH), (255, 255, 255))
_LANE_LINE = _Brush(_flat_profile(0.04), (220, 220, 232))
_JUDGEMENT_LINE = _Brush(_TRACK.profile, (201, 180, 220))
_SKY_LINE = _Brush(_TRACK.profile, _LANE_LINE.rgb)
_TAP = _Brush(_flat_profile(1.9), (90, 170, 215), alpha=0.9)
_HOLD = _Brush(_TAP.profile, (140, 200, 230), alpha=0.7)
_ARCTAP = _Brush(_TAP.profile / 1.6, (120, 140, 200), alpha=0.9)
_ARC_RGBS = ((12, 200, 212), (255, 130, 210), (60, 220, 110), (150, 150, 150))
_ARCS = [_Brush(3 * TRACE_PROFILE, rgb, alpha=0.55) for rgb in _ARC_RGBS]
_ARC_SHADOW = _TRACE_SHADOW._replace(profile=3 * _TRACE_SHADOW.profile)

# What has no length of its own is swept along one of these segments, relative to its position.
_TAP_EXTENT = np.array([[0, 0, 0], [0, 0, -1]])
_ARCTAP_EXTENT = np.array([[0, 0.3, 0], [0, -0.3, 0]])
_JUDGEMENT_LINE_EXTENT = np.array([[0, 0, 0.15], [0, 0, -0.15]])
_SKY_LINE_EXTENT = np.array([[0, -0.01, 0], [0, 0.01, 0]])

_LANES = 4
_ENWIDENED_SKY_RISE = 2.745  # stage units by which `enwidencamera` lifts the sky input's line
_TRACK_NEAR_DEPTH = -6  # The track runs on past the judgement line, towards the viewer.
_NEAR_PLANE = 0.2  # stage units ahead of the eye
_SUPERSAMPLING = 2
_MAX_LAYERS = 255  # what one byte can count


@dataclass(frozen=True, eq=False)
class Canvas:
    """A camera's view, on which any number of instants can be painted.

    Attributes:
        camera: Where the stage is seen from.
        size: The picture's width and height in pixels.
        window: (2, 2) the part of the screen that is shown, as rows (left, bottom) and
            (right, top). The whole screen runs from -1 to 1.
        enwidening: How far `enwidencamera` has gone, from 0 to 1. The camera has it already.
    """

    camera: Camera
    size: tuple[int, int]
    window: Floats
    enwidening: float

    def paint(self, notes: VisibleNotes) -> Image.Image:
        """Paint one instant's notes over the track, from the floor upwards."""
        image = self._background.copy()

        is_tap = _has_no_depth(notes.floor)
        self._paint_segments(image, notes.floor[~is_tap], _HOLD)
        self._paint_segments(image, notes.floor[is_tap] + _TAP_EXTENT, _TAP)

        # An arc at one depth would cast a shadow with no area.
        casts_shadow = ~_has_no_depth(notes.arcs)
        is_trace = notes.colours == TRACE
        shadows = notes.arcs * (1, 0, 1)
        self._paint_segments(image, shadows[casts_shadow & is_trace], _TRACE_SHADOW)
        self._paint_segments(image, shadows[casts_shadow & ~is_trace], _ARC_SHADOW)

        self._paint_segments(image, notes.arcs[is_trace], _TRACE)

        # ArcCreate rounds a colour, half to even. One that cannot be read is the first.
        brush_of_arc = np.rint(np.nan_to_num(notes.colours)) % len(_ARCS)
        for index, brush in enumerate(_ARCS):
            uses_brush = ~is_trace & (brush_of_arc == index)
            self._paint_segments(image, notes.arcs[uses_brush], brush)

        self._paint_segments(image, notes.sky[:, None] + _ARCTAP_EXTENT, _ARCTAP)
        return image

    @cached_property
    def _background(self) -> Image.Image:
        """The sky and the empty track."""
        centre_line = np.array([[[0, 0, -_TRACK_NEAR_DEPTH], [0, 0, -FAR]]])

        lane_edges = np.linspace(-TRACK_HALF_WIDTH, TRACK_HALF_WIDTH, _LANES + 1)
        lane_lines = np.concatenate([centre_line + np.array([x, 0, 0]) for x in lane_edges])

        sky_height = CHART_ORIGIN[1] + CHART_UNIT[1] + self.enwidening * _ENWIDENED_SKY_RISE
        sky_line = np.array([0, sky_height, 0]) + _SKY_LINE_EXTENT

        image = Image.new("RGB", self.size, _SKY_RGB)
        self._paint_segments(image, centre_line, _TRACK)
        self._paint_segments(image, lane_lines, _LANE_LINE)
        self._paint_segments(image, _JUDGEMENT_LINE_EXTENT[None], _JUDGEMENT_LINE)
        self._paint_segments(image, sky_line[None], _SKY_LINE)
        return image

    def _paint_segments(self, image: Image.Image, segments_stage: Floats, brush: _Brush) -> None:
        """Blend (S, 2, 3) segments into the image. Overlaps are darker, as in the players."""
        quads_stage = _sweep(segments_stage, brush.profile)
        forward = self.camera.axes[2]
        clearances = (quads_stage - self.camera.eye) @ forward - _NEAR_PLANE
        is_ahead = clearances > 0
        if not is_ahead.any():
            return

        is_whole = is_ahead.all(axis=1)
        is_cut = is_ahead.any(axis=1) & ~is_whole
        clipped_stage = _clip_to_near_plane(quads_stage[is_cut], clearances[is_cut])

        width, height = self.size
        layers = np.zeros((height * _SUPERSAMPLING, width * _SUPERSAMPLING), np.uint8)
        for polygons_stage in (quads_stage[is_whole], clipped_stage):
            polygons_image = np.ascontiguousarray(self._to_image(polygons_stage))
            _count_layers(polygons_image, layers)

        # Each layer lets the same fraction through, so a table turns a count into an opacity.
        transmittances = (1 - brush.alpha) ** np.arange(_MAX_LAYERS + 1)
        opacities = np.rint(255 * (1 - transmittances)).astype(int)
        mask = Image.fromarray(layers).point(opacities.tolist())
        image.paste(brush.rgb, mask=mask.reduce(_SUPERSAMPLING))

    def _to_image(self, points_stage: Floats) -> Floats:
        """Project (..., 3) points to (..., 2) columns and rows of the supersampled image."""
        points_screen = self.camera.project(points_stage)
        bottom_left, top_right = self.window
        fractions = (points_screen - bottom_left) / (top_right - bottom_left)
        fractions[..., 1] = 1 - fractions[..., 1]  # Rows count downwards.
        return np.asarray(fractions * self.size * _SUPERSAMPLING)


def _has_no_depth(segments_stage: Floats) -> Bools:
    """Tell for each of (S, 2, 3) segments whether both its ends are equally deep."""
    return np.asarray(segments_stage[:, 0, 2] == segments_stage[:, 1, 2])


def _sweep(segments: Floats, profile: Floats) -> Floats:
    """Sweep a (P, 2) profile along (S, 2, 3) segments, into (S * (P - 1), 4, 3) quads."""
    profile_xyz = np.pad(profile, ((0, 0), (0, 1)))
    lefts = profile_xyz[:-1]
    rights = profile_xyz[1:]

    # A quad crosses one side of the profile at the segment's start, and crosses back at its end.
    corner_offsets = np.stack([lefts, rights, rights, lefts], axis=1)
    corner_centres = segments[:, None, [0, 0, 1, 1]]
    return np.asarray(corner_centres + corner_offsets).reshape(-1, 4, 3)


def _clip_to_near_plane(quads: Floats, clearances: Floats) -> Floats:
    """Cut off what is behind the near plane, from quads that cross it.

    Args:
        quads: (Q, 4, 3) the corners of flat, convex quads.
        clearances: (Q, 4) how far each corner is ahead of the plane.

    Returns:
        (Q, 8, 3) convex polygons, in which some corners are repeated.
    """
    next_corners = np.roll(quads, -1, axis=1)
    next_clearances = np.roll(clearances, -1, axis=1)
    is_ahead = clearances > 0
    crosses = is_ahead != (next_clearances > 0)

    # A side that does not cross may be parallel to the plane. It keeps t = 0, which is its start.
    drops = clearances - next_clearances
    t = np.divide(clearances, drops, out=np.zeros_like(drops), where=crosses)
    crossings = quads + t[..., None] * (next_corners - quads)

    # Each side gives its start and its crossing. Those that are cut off move to where the outline
    # leaves the view, so that every polygon has as many corners.
    corners = np.stack([quads, crossings], axis=2)
    is_kept = np.stack([is_ahead, is_ahead | crosses], axis=2)
    leaving_side = np.argmax(is_ahead & crosses, axis=1)
    exits = crossings[np.arange(len(quads)), leaving_side]
    return np.where(is_kept[..., None], corners, exits[:, None, None]).reshape(-1, 8, 3)


@kernel
def _count_layers(polygons: Floats, layers: Ints) -> None:
    """Add one to each pixel for each polygon that covers its centre, by scanlines.

    Args:
        polygons: (P, C, 2) the corners of convex polygons, as column and row.
        layers: (H, W) counts, which stop at `_MAX_LAYERS`.
    """
    height, width = layers.shape
    for polygon in polygons:
        top = polygon[:, 1].min()
        bottom = polygon[:, 1].max()
        # Clamp first: a corner far off screen may not fit an integer.
        first_row = int(min(max(top, 0.0), height))
        end_row = int(min(max(bottom + 1, 0.0), height))

        for row in range(first_row, end_row):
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

            first_column = int(max(left, 0.0) + 0.5)
            end_column = int(min(right, width) + 0.5)
            for column in range(first_column, end_column):
                layers[row, column] = min(layers[row, column] + 1, _MAX_LAYERS)
