"""Setting an animation's drawings beside its models' true look."""

import logging
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image

from rigcompile._api.inputs import Input, open_input
from rigcompile._arrays import Floats
from rigcompile._cache import Cache
from rigcompile._chart.cameras import CameraTrack
from rigcompile._chart.channels import PlayerContext
from rigcompile._chart.packages import open_chart
from rigcompile._chart.pen_loading import load_pens
from rigcompile._chart.pen_playback import PenPlayback
from rigcompile._chart.playback import Playback
from rigcompile._draw.strokes import StagePoses
from rigcompile._draw.true_look import TrueLook, compose
from rigcompile._errors import RigError, in_range
from rigcompile._io.saving import check_output, save
from rigcompile._io.seals import sealed_file
from rigcompile._pipeline.compile import Compilation, compile_scene
from rigcompile._pipeline.frames import frame_at
from rigcompile._pipeline.save import save_compilation
from rigcompile._preview.pictures import View
from rigcompile._preview.skin import TrackColours, find_track
from rigcompile._scene.scene import Scene

_INSTANTS = 6
_ASPECT = 16 / 9
_MAX_WIDTH = 4096


def compare(
    source: Input,
    output: str | PathLike[str],
    *,
    time: float | None = None,
    width: int = 1600,
    track: str = "light",
    **options: Any,
) -> Path:
    """Build a model or a scene, and write a sheet of its drawings beside its true look.

    Args:
        source: A path or a `Rig`.
        output: A .png. No chart is written.
        time: Draw only this chart millisecond. By default there are six, spread evenly.
        width: Of the whole picture, in pixels.
        track: "light" or "dark".
        **options: Those of `rigcompile build`, with `_` for `-`.
    """
    path = check_output(output, ".png")
    in_range("--width", width, 64, _MAX_WIDTH)
    track_colours = find_track(track)
    scene = open_input(source, options)
    compilation = compile_scene(scene, cache=Cache())
    for warning in compilation.report["warnings"]:
        logging.getLogger("rigcompile").warning(f"warning: {warning}")
    looks = {
        name: TrueLook(actor.figure)
        for name, actor in compilation.staged.items()
        if actor.figure.has_faces
    }
    if not looks:
        raise RigError("there is no surface to compare the drawing with. Use `rigcompile preview`.")

    def true_look(time: float, window: Floats, size: tuple[int, int]) -> Image.Image:
        pictures = [
            look.render(_pose_at(scene, compilation, name, time), window, size)
            for name, look in looks.items()
        ]
        return compose(pictures, size)

    view = _play_back(scene, compilation, width=int(width), track=track_colours)
    picture = view.comparison(_choose_times(compilation, time), true_look)
    save([sealed_file(path, lambda file: picture.save(file, "PNG"))], inputs=compilation.inputs)
    return path


def _play_back(scene: Scene, compilation: Compilation, *, width: int, track: TrackColours) -> View:
    """Write the chart aside and read it again, so that the drawings are what the files give."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "chart.aff")
        save_compilation(scene, compilation, path)
        chart = open_chart(path)
        pens = load_pens(chart)
    note_speed = scene.song.note_speed
    return View(
        playback=Playback(chart, compilation.output.base_bpm, note_speed),
        pens=PenPlayback(pens.pens, PlayerContext(note_speed, _ASPECT)),
        cameras=CameraTrack(chart),
        track=track,
        trace_colour=scene.song.trace_color,
        aspect=_ASPECT,
        width=width,
        crop=True,
    )


def _choose_times(compilation: Compilation, time: float | None) -> Floats:
    start, end = compilation.output.start, compilation.output.end
    if time is None:
        return np.unique(np.floor(start + (end - start) * (np.arange(_INSTANTS) + 0.5) / _INSTANTS))
    if not start <= time < end:
        raise RigError(f"--time: the animation runs only from {start:,} to {end:,} ms.")
    return np.array([float(time)])


def _pose_at(scene: Scene, compilation: Compilation, name: str, time: float) -> StagePoses:
    """Pose an actor as it is drawn at a chart millisecond. Outside its span, it shows nothing."""
    seconds = np.array([(time - scene.song.start) / 1000])
    frame = frame_at(compilation.frames[name], time)
    if frame and not (scene.song.uses_pens and scene.song.tween):
        seconds = frame.seconds
    return compilation.staged[name].poses_on_stage(seconds)
