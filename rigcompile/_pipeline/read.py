"""The read stage: every file that a scene names."""

from pathlib import Path

from rigcompile._backends.target_chart import TargetChart
from rigcompile._bind.models import Models, Unreadable
from rigcompile._cache import NO_CACHE, Cache
from rigcompile._chart.companions import Companions, read_companions
from rigcompile._chart.reader import Chart, read_chart
from rigcompile._chart.statements import read_number
from rigcompile._errors import RigError, located
from rigcompile._formats.rigid import box
from rigcompile._formats.table import read_model
from rigcompile._io.audio import audio_length
from rigcompile._io.files import stamp
from rigcompile._rig.camera import CameraMotion
from rigcompile._rig.model import Model
from rigcompile._scene.scene import Scene
from rigcompile._scene.schema import BoxSpec


def read_models(scene: Scene, cache: Cache) -> Models:
    """Read each model and motion once. A file that cannot be read is reported by binding."""
    by_source: dict[tuple[Path, bool], Model | Unreadable] = {}
    if scene.model:
        by_source[scene.origin.path, False] = scene.model

    def read(name: str | BoxSpec, is_motion: bool = False) -> Model | Unreadable:
        if isinstance(name, BoxSpec):
            return cache(_make_box)(name)
        path = scene.path_of(name)
        source = (path, _means_motion(path, is_motion))
        if source not in by_source:
            try:
                by_source[source] = read_file(
                    path, cache, scene.song.allow_outside, is_motion=is_motion
                )
            except RigError as error:
                by_source[source] = Unreadable(str(error))
        return by_source[source]

    motion_files = [name for actor in scene.actors for name in actor.spec.motion_files]
    camera_files = {actor.spec.camera for actor in scene.actors if actor.spec.camera}
    cameras = {name: scene.path_of(name) for name in sorted(camera_files)}
    return Models(
        cameras=tuple(
            (name, cache(_read_camera)(path, stamp(path))) for name, path in cameras.items()
        ),
        by_actor=tuple((actor.name, read(actor.spec.model)) for actor in scene.actors),
        by_motion_file=tuple((name, read(name, is_motion=True)) for name in motion_files),
    )


def read_file(path: Path, cache: Cache, allow_outside: bool, *, is_motion: bool) -> Model:
    """Read one model or motion, unless it has not changed since the cache saw it."""
    return cache(_read_version)(path, stamp(path), allow_outside, _means_motion(path, is_motion))


def _means_motion(path: Path, is_motion: bool) -> bool:
    """Only a zip can stand for one file as a model, and for another as a motion."""
    return is_motion and path.suffix.lower() == ".zip"


def read_target_chart(scene: Scene, cache: Cache = NO_CACHE) -> TargetChart:
    """Read the author's chart and the length of their song, where the scene gives them."""
    chart = read_authors_chart(scene, cache)
    audio_end = None
    if scene.audio_path:
        with located(scene.origin.describe(("song", "audio"))), located(str(scene.audio_path)):
            audio_end = 1000 * audio_length(scene.audio_path) - audio_offset(chart)
    companions = read_companions(scene.chart_path) if scene.chart_path else Companions()
    path = scene.chart_path.absolute() if scene.chart_path else None
    return TargetChart(chart, path, audio_end, companions)


def read_authors_chart(scene: Scene, cache: Cache = NO_CACHE) -> Chart | None:
    """Read the chart that the animation goes into, if there is one."""
    if not scene.chart_path:
        return None
    with located(scene.origin.describe(("song", "chart"))):
        return read_chart(scene.chart_path, cache)


def _read_version(path: Path, version: object, allow_outside: bool, as_motion: bool) -> Model:
    """Read a model. `version` is there for the cache, to tell that the file has changed."""
    return read_model(path, allow_outside, as_motion=as_motion)


def _read_camera(path: Path, version: object) -> CameraMotion | Unreadable:
    from rigcompile._formats.mmd.camera import read_camera  # Few scenes need MMD's modules.

    try:
        return read_camera(path)
    except RigError as error:
        return Unreadable(str(error))


def _make_box(spec: BoxSpec) -> Model:
    return box("the box", list(spec.box))


def audio_offset(chart: Chart | None) -> int:
    """Find the song's millisecond at which a chart's time is 0."""
    if not chart or "AudioOffset" not in chart.header:
        return 0
    text, line = chart.header["AudioOffset"]
    offset = read_number(text)
    if not offset.is_integer():
        raise RigError(f"the chart's AudioOffset, at line {line}, is not a whole number.")
    return int(offset)
