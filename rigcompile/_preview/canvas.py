"""Painting one instant: the track, the notes, and traces and pens of their true thickness.

All but a pen is a profile, which is a line of (x, y) points, swept along segments in stage space.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from PIL import Image

from rigcompile._arrays import Bools, Floats
from rigcompile._chart.notes import TRACE
from rigcompile._chart.pen_playback import VisiblePens
from rigcompile._chart.playback import VisibleNotes
from rigcompile._preview.scanlines import MAX_LAYERS, blend_polygons, count_layers
from rigcompile._preview.skin import TrackColours, pen_colours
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

_TRACK_PROFILE = _flat_profile(TRACK_HALF_WIDTH)
_LANE_LINE_PROFILE = _flat_profile(0.04)

# The notes are only in the spirit of ArcCreate's.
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
_THIN_LINE_SUPERSAMPLING = 4
_MAX_THIN_LINE_WIDTH = 1920  # In a picture of more pixels than this, no pen is thinner than one.


@dataclass(frozen=True, eq=False, kw_only=True)
class Canvas:
    """A camera's view, on which any number of instants can be painted.

    Attributes:
        camera: Where the stage is seen from.
        size: The picture's width and height in pixels.
        window: (2, 2) the part of the screen that is shown, as rows (left, bottom) and
            (right, top). The whole screen runs from -1 to 1.
        enwidening: How far `enwidencamera` has gone, from 0 to 1. The camera has it already.
        track: The colours of the sky and the track.
        trace_colour: The project's, as #RRGGBB or #RRGGBBAA, which tints pens.
    """

    camera: Camera
    size: tuple[int, int]
    window: Floats
    enwidening: float
    track: TrackColours
    trace_colour: str

    def paint(self, notes: VisibleNotes, pens: VisiblePens) -> Image.Image:
        """Paint one instant's notes and pens over the track, from the floor upwards."""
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

        self._paint_pens(image, pens)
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

        image = Image.new("RGB", self.size, self.track.sky)
        judgement_brush = _Brush(_TRACK_PROFILE, self.track.judgement_line)
        self._paint_segments(image, centre_line, _Brush(_TRACK_PROFILE, self.track.floor))
        self._paint_segments(image, lane_lines, _Brush(_LANE_LINE_PROFILE, self.track.lane_line))
        self._paint_segments(image, _JUDGEMENT_LINE_EXTENT[None], judgement_brush)
        self._paint_segments(image, sky_line[None], _Brush(_TRACK_PROFILE, self.track.lane_line))
        return image

    def _paint_pens(self, image: Image.Image, pens: VisiblePens) -> None:
        """Blend pens into the image in their order, each in its own colour."""
        # A face crosses one side of the profile at the pen's start, and crosses back at its end.
        faces = pens.corners[:, [0, 0, 1, 1], [[0, 1, 1, 0], [1, 2, 2, 1]]]
        quads_stage = faces.reshape(-1, 4, 3)
        colours = pen_colours(pens.tints, self.trace_colour).repeat(2, axis=0)

        clearances = self._clearances(quads_stage)
        is_seen = (clearances > 0).any(axis=1)
        if not is_seen.any():
            return
        polygons = self._to_image(_clip_to_near_plane(quads_stage[is_seen], clearances[is_seen]))

        # Only the box round the pens is supersampled.
        corners = polygons.reshape(-1, 2).clip(0, self.size)
        top_left = np.floor(corners.min(0)).astype(int)
        bottom_right = np.ceil(corners.max(0)).astype(int)
        if (top_left == bottom_right).any():
            return
        is_coarse = self.size[0] <= _MAX_THIN_LINE_WIDTH
        samples = _THIN_LINE_SUPERSAMPLING if is_coarse else _SUPERSAMPLING
        box = (*top_left.tolist(), *bottom_right.tolist())
        fine_size = (samples * (bottom_right - top_left)).tolist()
        pixels = np.array(image.crop(box).resize(fine_size, Image.Resampling.NEAREST))
        fine_polygons = np.ascontiguousarray(samples * (polygons - top_left))
        blend_polygons(fine_polygons, colours[is_seen], pixels)
        image.paste(Image.fromarray(pixels).reduce(samples), box)

    def _paint_segments(self, image: Image.Image, segments_stage: Floats, brush: _Brush) -> None:
        """Blend (S, 2, 3) segments into the image. Overlaps are darker, as in the players."""
        quads_stage = _sweep(segments_stage, brush.profile)
        clearances = self._clearances(quads_stage)
        is_ahead = clearances > 0
        if not is_ahead.any():
            return

        is_whole = is_ahead.all(axis=1)
        is_cut = is_ahead.any(axis=1) & ~is_whole
        clipped_stage = _clip_to_near_plane(quads_stage[is_cut], clearances[is_cut])

        width, height = self.size
        layers = np.zeros((height * _SUPERSAMPLING, width * _SUPERSAMPLING), np.uint8)
        for polygons_stage in (quads_stage[is_whole], clipped_stage):
            polygons_image = np.ascontiguousarray(_SUPERSAMPLING * self._to_image(polygons_stage))
            count_layers(polygons_image, layers)

        # Each layer lets the same fraction through, so a table turns a count into an opacity.
        transmittances = (1 - brush.alpha) ** np.arange(MAX_LAYERS + 1)
        opacities = np.rint(255 * (1 - transmittances)).astype(int)
        mask = Image.fromarray(layers).point(opacities.tolist())
        image.paste(brush.rgb, mask=mask.reduce(_SUPERSAMPLING))

    def _clearances(self, points_stage: Floats) -> Floats:
        """Find how far (..., 3) points are ahead of the near plane."""
        forward = self.camera.axes[2]
        return np.asarray((points_stage - self.camera.eye) @ forward - _NEAR_PLANE)

    def _to_image(self, points_stage: Floats) -> Floats:
        """Project (..., 3) points to (..., 2) columns and rows of the image."""
        points_screen = self.camera.project(points_stage)
        bottom_left, top_right = self.window
        fractions = (points_screen - bottom_left) / (top_right - bottom_left)
        fractions[..., 1] = 1 - fractions[..., 1]  # Rows count downwards.
        return np.asarray(fractions * self.size)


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
    """Cut off what is behind the near plane, from quads that are partly or wholly ahead of it.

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
