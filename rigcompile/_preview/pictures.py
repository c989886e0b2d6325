"""The three pictures of a chart: one instant, a contact sheet and an animation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from math import ceil
from operator import attrgetter
from typing import BinaryIO, NamedTuple, TypeAlias

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rigcompile import _limits
from rigcompile._arrays import Floats, chunks
from rigcompile._chart.cameras import CameraTrack
from rigcompile._chart.pen_playback import PenPlayback, VisiblePens
from rigcompile._chart.playback import Playback, VisibleNotes
from rigcompile._preview.canvas import Canvas
from rigcompile._preview.gif import choose_palette, write_gif
from rigcompile._preview.skin import Rgb, TrackColours
from rigcompile._stage.camera import Camera

# From a chart millisecond, a (2, 2) window of the screen, and a width and height in pixels.
TrueLookAt: TypeAlias = Callable[[float, Floats, tuple[int, int]], Image.Image]

_WHOLE_SCREEN = np.array([[-1.0, -1.0], [1.0, 1.0]])
_CROP_MARGIN = 0.06  # in half screen heights
_MAX_CROP_RATIO = 2  # a cropped picture's longer side over its shorter

_SCROLLING_STEP = 40  # milliseconds between pictures of notes that scroll, or of pens

_SHOTS_A_BLOCK = 200
_SHEET_CELLS = 12
_PORTRAIT_COLUMNS = 6
_LANDSCAPE_COLUMNS = 4
_MIN_CELLS_PER_WIDTH = 3  # A sheet of one or two cells is narrower, and its cells are no larger.
_BORDER_COLOUR = "#c8c8d4"
_CAPTION_POSITION = (6, 4)  # pixels
_CAPTION_SIZE = 13  # pixels

_GIF_TICK = 10  # milliseconds; a GIF counts time in these
_MIN_GIF_TICKS = 2  # Viewers slow down frames that are shorter.
_GIF_COLOURS = 64
_GIF_COLOURS_WITH_PENS = 255  # Each pen has its own, and thin lines are mostly edge.
_PALETTE_SAMPLES = 4  # frames


class _Shot(NamedTuple):
    """What there is to paint at one instant."""

    camera: Camera
    enwidening: float
    notes: VisibleNotes
    pens: VisiblePens


@dataclass(frozen=True, kw_only=True)
class View:
    """A chart as a player shows it, from which pictures are made. Times are chart milliseconds.

    Attributes:
        playback: The chart's notes.
        pens: The chart's pens.
        cameras: The chart's camera events.
        track: The colours of the sky and the track.
        trace_colour: The project's, which tints pens.
        aspect: The screen's width over its height.
        width: The width of a picture, or of a whole sheet, in pixels.
        crop: Whether to show only the part of the screen that has notes.
    """

    playback: Playback
    pens: PenPlayback
    cameras: CameraTrack
    track: TrackColours
    trace_colour: str
    aspect: float
    width: int
    crop: bool

    def span(self) -> tuple[float, float]:
        """Find when there is something to see: the animations if there are any, or the notes."""
        spans = [self.pens.whole_span] if self.pens.whole_span else []
        if not spans or len(self.playback.stills()):
            spans.append(self.playback.span())
        starts, ends = zip(*spans, strict=True)
        return min(starts), max(ends)

    def instant(self, time: float) -> Image.Image:
        """Paint the screen at one time."""
        times = np.array([time])
        (picture,) = self._paint(times, self.width, self._choose_window(times))
        return picture

    def sheet(self, start: float, end: float) -> Image.Image:
        """Paint a contact sheet of up to twelve instants.

        They are spread over the distinct drawings, so that a loop is shown once.
        """
        candidates = self._first_showing_times(start, end)
        evenly_spread = np.arange(_SHEET_CELLS) * len(candidates) // _SHEET_CELLS
        times = candidates[np.unique(evenly_spread)]

        window = self._choose_window(times)
        is_portrait = self._window_aspect(window) < 1
        max_columns = _PORTRAIT_COLUMNS if is_portrait else _LANDSCAPE_COLUMNS
        columns = min(len(times), max_columns)

        cells = list(self._paint(times, self.width // max(columns, _MIN_CELLS_PER_WIDTH), window))
        for time, cell in zip(times, cells, strict=True):
            _add_caption(cell, f"{time:.0f} ms", self.track.caption)
        return _tile(cells, columns)

    def comparison(self, times: Floats, true_look: TrueLookAt) -> Image.Image:
        """Paint some instants, each beside what `true_look` renders of it."""
        window = self._choose_window(times)
        is_portrait = self._window_aspect(window) < 1
        columns = min(2 * len(times), _PORTRAIT_COLUMNS if is_portrait else _LANDSCAPE_COLUMNS)
        cells = []
        drawings = self._paint(times, self.width // columns, window)
        for time, drawing in zip(times, drawings, strict=True):
            _add_caption(drawing, f"{time:.0f} ms", self.track.caption)
            cells += [true_look(float(time), window, drawing.size), drawing]
        return _tile(cells, columns)

    def animation(self, file: BinaryIO, start: float, end: float) -> None:
        """Write a looping GIF that keeps the chart's timing to within a tick."""
        times = self._change_times(start, end)

        # Of changes that come faster than a GIF can show, keep the first in each interval.
        intervals = (times - start) // (_MIN_GIF_TICKS * _GIF_TICK)
        _, first_in_interval = np.unique(intervals, return_index=True)
        times = times[first_in_interval]

        # Rounding the times, and not the durations, keeps errors from adding up.
        edges_in_ticks = np.append(times - start, end - start) // _GIF_TICK
        ticks = np.diff(edges_in_ticks).clip(_MIN_GIF_TICKS)
        durations = (ticks * _GIF_TICK).astype(int).tolist()

        colour_count = _GIF_COLOURS_WITH_PENS if self.pens.pens else _GIF_COLOURS
        window = self._choose_window(times)
        frames = self._paint(times, self.width, window)
        samples = self._paint(times[:: ceil(len(times) / _PALETTE_SAMPLES)], self.width, window)
        write_gif(file, frames, durations, choose_palette(samples, colour_count))

    def _stills_between(self, start: float, end: float) -> Floats:
        """Select the (S, 3) rows of `Playback.stills` that overlap a stretch of time."""
        stills = self.playback.stills()
        starts, ends, _ = stills.T
        return np.asarray(stills[(ends > start) & (starts < end)])

    def _pen_times(self, start: float, end: float) -> Floats:
        """Give evenly spaced times at which pens are shown, from `start` until `end`."""
        first, last = self.pens.whole_span or (end, end)
        if max(first, start) >= min(last, end):
            return np.zeros(0)
        return _scrolling_times(max(first, start), min(last, end))

    def _first_showing_times(self, start: float, end: float) -> Floats:
        """Find when each distinct drawing is first on screen, from `start` until `end`."""
        stills = self._stills_between(start, end)
        pen_times = self._pen_times(start, end)
        if len(pen_times):
            pen_times = pen_times[pen_times < pen_times[0] + self.pens.longest_loop()]
        elif not len(stills):
            return _scrolling_times(start, end)

        starts, _, groups = stills.T
        _, first_of_group = np.unique(groups, return_index=True)
        return np.union1d(starts[first_of_group].clip(start), pen_times)

    def _change_times(self, start: float, end: float) -> Floats:
        """Find the times, from `start` until `end`, at which the picture changes."""
        stills = self._stills_between(start, end)
        if not len(stills):
            return _scrolling_times(start, end)

        starts, ends, _ = stills.T
        pen_times = self._pen_times(start, end)
        pen_edges = self.pens.whole_span or ()
        times = np.unique(np.concatenate([starts, ends, [start], pen_times, pen_edges]))

        # The author's notes and the camera move on while a drawing stands still, so long waits get
        # more pictures.
        extra_times = _scrolling_times(start, end)
        if all(group.is_frame for group in self.playback.groups):
            states = self._camera_states(extra_times)
            has_moved = np.diff(states, axis=0).any(axis=1)
            extra_times = extra_times[1:][has_moved]
        previous_change = np.searchsorted(times, extra_times, side="right") - 1
        waits = extra_times - times[previous_change]
        times = np.union1d(times, extra_times[waits > 2 * _SCROLLING_STEP])

        return np.asarray(times[(times >= start) & (times < end)])

    def _paint(self, times: Floats, width: int, window: Floats) -> Iterator[Image.Image]:
        """Paint a picture of part of the screen at each time, as they are asked for."""
        height = max(round(width / self._window_aspect(window)), 1)
        pixels = len(times) * width * height
        way_out = "Give a shorter --duration or a smaller --width."
        _limits.check(pixels, _limits.PREVIEW_PIXELS, "pixels", way_out)
        return self._paint_shots(self._shots(times), (width, height), window)

    def _paint_shots(
        self, shots: Iterator[_Shot], size: tuple[int, int], window: Floats
    ) -> Iterator[Image.Image]:
        # Successive shots with one camera share a canvas, which paints its background only once.
        for (camera, enwidening), run in groupby(shots, attrgetter("camera", "enwidening")):
            canvas = Canvas(
                camera=camera,
                size=size,
                window=window,
                enwidening=enwidening,
                track=self.track,
                trace_colour=self.trace_colour,
            )
            yield from (canvas.paint(shot.notes, shot.pens) for shot in run)

    def _camera_states(self, times: Floats) -> Floats:
        """Find (F, 7) rows: the six numbers of the camera's move, and then its enwidening."""
        return np.column_stack([self.cameras.at(times), self.cameras.enwidening_at(times)])

    def _shots(self, times: Floats) -> Iterator[_Shot]:
        """Find what there is to paint at each time, with only a few in memory."""
        for block in chunks(len(times), _SHOTS_A_BLOCK):
            yield from self._block_of_shots(times[block])

    def _block_of_shots(self, times: Floats) -> list[_Shot]:
        """Find the camera and the visible notes at each time. Equal cameras are one object."""
        states, state_of_time = np.unique(self._camera_states(times), axis=0, return_inverse=True)
        moves = states[:, :-1]
        enwidenings = states[:, -1]

        at_rest = Camera.default(self.aspect)
        cameras = [
            at_rest.enwidened(enwidening).moved(move)
            for move, enwidening in zip(moves, enwidenings, strict=True)
        ]
        all_notes = self.playback.visible_notes(times)
        all_pens = self.pens.visible_pens(np.floor(times))
        return [
            _Shot(cameras[state], enwidenings[state], notes, pens)
            for state, notes, pens in zip(state_of_time.ravel(), all_notes, all_pens, strict=True)
        ]

    def _choose_window(self, times: Floats) -> Floats:
        """Choose the part of the screen to show, as rows (left, bottom) and (right, top)."""
        if not self.crop:
            return _WHOLE_SCREEN

        extremes = [np.zeros((0, 2))]
        for camera, _, notes, pens in self._shots(times):
            segments_stage = np.concatenate([notes.arcs, notes.floor, pens.corners.mean(axis=2)])
            ends_screen = camera.project(segments_stage).reshape(-1, 2)
            if len(ends_screen):
                extremes.append(np.stack([ends_screen.min(axis=0), ends_screen.max(axis=0)]))
        points_screen = np.concatenate(extremes).clip(-1, 1)
        if not len(points_screen):
            return _WHOLE_SCREEN

        low = points_screen.min(axis=0)
        high = points_screen.max(axis=0)
        centre = (low + high) / 2

        # The margin and the ratio need a unit that is as long in x as in y.
        to_square_units = (self.aspect, 1)
        half_size = (high - low) * to_square_units / 2 + _CROP_MARGIN
        half_size = np.maximum(half_size, half_size.max() / _MAX_CROP_RATIO)
        half_size_screen = half_size / to_square_units
        return np.array([centre - half_size_screen, centre + half_size_screen]).clip(-1, 1)

    def _window_aspect(self, window: Floats) -> float:
        """Find the width over the height of a picture of part of the screen."""
        width, height = np.ptp(window, axis=0)
        return float(self.aspect * width / height)


def _scrolling_times(start: float, end: float) -> Floats:
    """Give evenly spaced times from `start` until `end`, and at least one."""
    step = max(_SCROLLING_STEP, (end - start) // _limits.FRAMES)
    return np.arange(start, max(end, start + 1), step)


def _add_caption(cell: Image.Image, text: str, colour: Rgb) -> None:
    """Draw a border and a caption on one cell of a sheet."""
    pen = ImageDraw.Draw(cell)
    pen.rectangle((0, 0, cell.width, cell.height), outline=_BORDER_COLOUR)
    font = ImageFont.load_default(_CAPTION_SIZE)
    pen.text(_CAPTION_POSITION, text, fill=colour, font=font)


def _tile(cells: list[Image.Image], columns: int) -> Image.Image:
    """Lay pictures of one size out in rows."""
    width, height = cells[0].size
    rows = ceil(len(cells) / columns)
    sheet = Image.new("RGB", (columns * width, rows * height), "white")
    for index, cell in enumerate(cells):
        row, column = divmod(index, columns)
        sheet.paste(cell, (column * width, row * height))
    return sheet
