"""All the actors of a scene."""

from functools import cache

from rigcompile._compiler.actor import Actor
from rigcompile._formats.models import read_model
from rigcompile._scene.source import Source


def cast(source: Source) -> dict[str, Actor]:
    load = cache(lambda name: read_model(source.path.parent / name, source.scene.song.allow_outside))
    return {name: Actor(source, name, load(spec.model)) for name, spec in source.scene.actor.items()}
