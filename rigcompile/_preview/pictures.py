"""The three pictures of a chart: one instant, a contact sheet and an animation."""

from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rigcompile import _limits
from rigcompile._arrays import Floats
from rigcompile._chart.cameras import CameraTrack
from rigcompile._chart.playback import Playback, VisibleNotes
from rigcompile._preview.canvas import Canvas
from rigcompile._stage.camera import Camera

_WHOLE_SCREEN = np.array([[-1.0, -1.0], [1.0, 1.0]])
_SHEET_CELLS = 12
_GIF_TICK = 10  # milliseconds; viewers slow down frames shorter than two ticks
_SCROLLING_STEP = 40  # milliseconds between pictures of a chart without frames


@dataclass(frozen=True)
class View:
    playback: Playback
    cameras: CameraTrack
    aspect: float
    width: int
    crop: bool  # show only the part of the screen that has ink

    def instant(self, time: float) -> Image.Image:
        return self._paint(np.array([time]), self.width)[0]

    def sheet(self, start: float, end: float) -> Image.Image:
        """Up to twelve pictures, spread over the distinct drawings, so that a loop is shown once."""
        times = self._changes(start, end, first_showings=True)
        times = times[np.unique(np.arange(_SHEET_CELLS) * len(times) // _SHEET_CELLS)]
        columns = min(len(times), 6 if self._shape(self._window(*self._look(times))) < 1 else 4)
        cells = self._paint(times, self.width // max(columns, 3))
        width, height = cells[0].size
        sheet = Image.new("RGB", (columns * width, -(-len(cells) // columns) * height), "white")
        for index, (time, cell) in enumerate(zip(times, cells, strict=True)):
            pen = ImageDraw.Draw(cell)
            pen.rectangle((0, 0, width, height), outline="#c8c8d4")
            pen.text((6, 4), f"{time:.0f} ms", "#55506a", ImageFont.load_default(13))
            sheet.paste(cell, (index % columns * width, index // columns * height))
        return sheet

    def animation(self, file: BinaryIO, start: float, end: float) -> None:
        """Write a looping GIF that keeps the chart's timing to within a tick."""
        times = self._changes(start, end)
        times = times[np.unique((times - start) // (2 * _GIF_TICK), return_index=True)[1]]
        ticks = np.diff(np.append(times - start, end - start) // _GIF_TICK).clip(2)
        frames = self._paint(times, self.width)
        # One palette for all keeps the file small.
        samples = [np.asarray(frame) for frame in frames[:: -(-len(frames) // 4)]]
        palette = Image.fromarray(np.concatenate(samples)).quantize(64)
        first, *rest = (
            frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames
        )
        durations = (ticks * _GIF_TICK).astype(int).tolist()
        first.save(
            file,
            "GIF",
            save_all=True,
            append_images=rest,
            duration=durations if rest else durations[0],
            loop=0,
        )

    def _changes(self, start: float, end: float, first_showings: bool = False) -> Floats:
        """The times from `start` until `end` at which the picture changes."""
        stills = self.playback.stills()
        stills = stills[(stills[:, 1] > start) & (stills[:, 0] < end)]
        if not len(stills):
            return np.arange(
                start, max(end, start + 1), max(_SCROLLING_STEP, (end - start) // _limits.FRAMES)
            )
        if first_showings:
            return np.unique(stills[np.unique(stills[:, 2], return_index=True)[1], 0].clip(start))
        scrolls = not all(reel.is_frame for reel in self.playback.groups)
        times = np.unique(np.append(stills[:, :2], start))
        if scrolls:  # The author's notes move on while a frame stands still.
            steps = np.arange(start, end, max(_SCROLLING_STEP, (end - start) // _limits.FRAMES))
            times = np.union1d(
                times,
                steps[
                    steps - times[np.searchsorted(times, steps, side="right") - 1]
                    > 2 * _SCROLLING_STEP
                ],
            )
        return np.asarray(times[(times >= start) & (times < end)])

    def _paint(self, times: Floats, width: int) -> list[Image.Image]:
        way_out = "Give a shorter --duration or a smaller --width."
        _limits.check(
            len(times) * width * width / self.aspect, _limits.PREVIEW_PIXELS, "pixels", way_out
        )
        cameras, sights = self._look(times)
        window = self._window(cameras, sights)
        size = (width, max(round(width / self._shape(window)), 1))
        canvases = {camera: Canvas(camera, size, window) for camera in cameras}
        return [
            canvases[camera].paint(sight) for camera, sight in zip(cameras, sights, strict=True)
        ]

    def _look(self, times: Floats) -> tuple[list[Camera], list[VisibleNotes]]:
        changes, which = np.unique(self.cameras.at(times), axis=0, return_inverse=True)
        cameras = [Camera.default(self.aspect).moved(change) for change in changes]
        return [cameras[index] for index in which.ravel()], self.playback.visible_notes(times)

    def _shape(self, window: Floats) -> float:
        width, height = np.ptp(window, axis=0)
        return float(self.aspect * width / height)

    def _window(self, cameras: list[Camera], sights: list[VisibleNotes]) -> Floats:
        ink = [
            camera.project(np.concatenate([each.arcs, each.floor]))
            for camera, each in zip(cameras, sights, strict=True)
        ]
        if not self.crop or not len(on_screen := np.concatenate(ink).reshape(-1, 2).clip(-1, 1)):
            return _WHOLE_SCREEN
        low, high = on_screen.min(0), on_screen.max(0)
        half = (high - low) * (self.aspect, 1) / 2 + 0.06
        half = np.maximum(half, half.max() / 2) / (self.aspect, 1)
        return np.array([(low + high) / 2 - half, (low + high) / 2 + half]).clip(-1, 1)
