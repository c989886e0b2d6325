"""Taking the song's start and tempo from its chart, where a scene gives them as "auto"."""

from pathlib import Path

from rigcompile._cache import Cache
from rigcompile._chart.beat import ChartBeat, find_chart_beat
from rigcompile._chart.reader import read_chart
from rigcompile._errors import RigError, located
from rigcompile._io.files import stamp
from rigcompile._scene.diagnostics import Origin
from rigcompile._scene.schema import SongSpec
from rigcompile._scene.toml import Tree
from rigcompile._scene.values import AUTO


def split_auto_keys(tree: Tree) -> tuple[Tree, tuple[str, ...]]:
    """Give a scene's tables without the song's keys that are "auto", and the names of those."""
    song = tree.get("song")
    if not isinstance(song, dict):
        return tree, ()
    keys = tuple(key for key in ("start", "bpm") if song.get(key) == AUTO)
    if "bpm" in keys and "start" not in song:  # The chart's tempo is no use without its phase.
        keys += ("start",)
    return {**tree, "song": {key: song[key] for key in song if key not in keys}}, keys


def fill_auto_keys(song: SongSpec, keys: tuple[str, ...], origin: Origin, cache: Cache) -> SongSpec:
    """Set those keys from the beat of the song's chart."""
    if not keys:
        return song
    key = origin.describe(("song", keys[0]))
    if not song.chart:
        raise RigError(
            f"{key}: auto needs a chart to find the beat in. "
            "Give one with --into CHART.aff or `song.chart`, or give a number."
        )
    path = origin.path.parent / song.chart
    with located(origin.describe(("song", "chart"))):
        beat = cache(_read_beat)(path, stamp(path))
    if not beat:
        raise RigError(
            f"{key}: {path.name} has too few notes on a steady beat to find it from. "
            "Give a number in place of auto."
        )
    start = float(beat.first_downbeat) if "start" in keys else song.start
    bpm = beat.tempo_from(start) if "bpm" in keys else song.bpm
    return song.model_copy(update={"start": start, "bpm": bpm})


def _read_beat(path: Path, version: object) -> ChartBeat | None:
    """Find a chart's beat. `version` is there for the cache, to tell that the file has changed."""
    return find_chart_beat(read_chart(path))
