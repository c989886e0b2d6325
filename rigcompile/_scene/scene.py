"""From a file and options to a checked scene. A model on its own is a scene of one actor."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rigcompile._cache import NO_CACHE, Cache
from rigcompile._errors import located
from rigcompile._formats.arc_script import Script
from rigcompile._formats.table import holds_scene, read_input
from rigcompile._io.files import read_bytes
from rigcompile._io.text import decode_text
from rigcompile._rig.model import Model
from rigcompile._scene.auto import fill_auto_keys, split_auto_keys
from rigcompile._scene.diagnostics import Origin
from rigcompile._scene.overrides import apply_options, apply_settings, refuse_synonyms, respell
from rigcompile._scene.schema import ActorSpec, SongSpec
from rigcompile._scene.toml import Tree, parse_toml
from rigcompile._scene.validation import validate


@dataclass(frozen=True)
class ActorEntry:
    """An actor's table. Two entries are equal if they were written alike, for caches."""

    name: str
    written: str  # the plain table that `spec` was checked from
    spec: ActorSpec = field(compare=False)


@dataclass(frozen=True, eq=False, kw_only=True)
class Scene:
    """What the author asked for. Its values are checked, but its names are not yet resolved."""

    origin: Origin
    song: SongSpec
    auto_keys: tuple[str, ...]  # those of the song that were found from its chart
    actors: tuple[ActorEntry, ...]
    tree: Tree  # the same as plain tables, which the studio makes its controls from
    model: Model | None = None  # the one that was given in place of a scene file
    script_duration: float | None = None  # ms, if that was a script, which times itself

    @property
    def name(self) -> str:
        """What tells this scene's groups from another's in one chart."""
        return self.song.name or self.origin.path.stem

    def path_of(self, name: str) -> Path:
        """Find a file that the scene names."""
        return self.origin.path.parent / name

    @property
    def chart_path(self) -> Path | None:
        """The author's chart, if the animation goes into one."""
        return self.path_of(self.song.chart) if self.song.chart else None

    @property
    def audio_path(self) -> Path | None:
        """The song, if it is given."""
        return self.path_of(self.song.audio) if self.song.audio else None

    @property
    def files(self) -> set[Path]:
        """Its own file, and every file that it names."""
        names = [self.song.chart, self.song.audio]
        for actor in self.actors:
            names += [*actor.spec.motion_files, actor.spec.camera]
            if isinstance(actor.spec.model, str):
                names.append(actor.spec.model)
        return {self.origin.path} | {self.path_of(name) for name in names if name}


def open_scene(path: Path, options: Mapping[str, Any], model: Model | None = None) -> Scene:
    """Read a scene, lay options over it, and check it.

    Args:
        path: A scene file, a model or a script.
        options: The keywords of `rigcompile.build`.
        model: The model at `path`, if it has been loaded already.
    """
    is_scene_file = not model and holds_scene(path)
    script_duration = None
    if is_scene_file:
        with located(str(path)):
            tree = parse_toml(decode_text(read_bytes(path)))
            refuse_synonyms(tree)
    else:
        found = model or read_input(path, bool(options.get("allow_outside")))
        tree = _scene_of_one_actor(path, found)
        model = found.model if isinstance(found, Script) else found
        script_duration = found.duration if isinstance(found, Script) else None

    options = dict(options)
    settings = options.pop("set", None) or ()
    respell(tree)
    flags = apply_options(tree, options)
    apply_settings(tree, settings)
    respell(tree)

    origin = Origin(path, tuple(flags.items()), is_scene_file)
    return replace(_checked(tree, origin, NO_CACHE), model=model, script_duration=script_duration)


def scene_of_text(path: Path, text: str, cache: Cache) -> Scene:
    """Check a scene that is not saved yet, as if it were the file at a path."""
    with located(str(path)):
        tree = parse_toml(text)
        refuse_synonyms(tree)
    respell(tree)
    return _checked(tree, Origin(path, (), is_scene_file=True), cache)


def _checked(tree: Tree, origin: Origin, cache: Cache) -> Scene:
    given, auto_keys = split_auto_keys(tree)
    spec = validate(given, origin)
    actors = tuple(
        ActorEntry(name, repr(tree["actor"][name]), actor) for name, actor in spec.actor.items()
    )
    return Scene(
        origin=origin,
        song=fill_auto_keys(spec.song, auto_keys, origin, cache),
        auto_keys=auto_keys,
        actors=actors,
        tree=tree,
    )


def _scene_of_one_actor(path: Path, found: Model | Script) -> Tree:
    if not isinstance(found, Script):
        return {"actor": {path.stem: {"model": path.name}}}
    # A script has placed and timed its model itself.
    song = {
        "start": found.start,
        "fps": found.fps,
        "bpm": found.bpm,
        "scheme": found.scheme,
        "duration": found.duration,
    }
    actor = {
        "model": path.name,
        "place": "stage",
        "style": "wire",
        "root_motion": "keep",
        "clip": {"script": {"loop": False}},
    }
    return {"song": song, "actor": {path.stem: actor}}
