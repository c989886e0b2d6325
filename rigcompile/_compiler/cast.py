"""All the actors of a scene."""

from graphlib import CycleError, TopologicalSorter

from rigcompile._compiler.actor import Actor
from rigcompile._scene.context import Context
from rigcompile._scene.source import Source


def cast(source: Source) -> dict[str, Actor]:
    """Load and resolve every actor, or report all that is wrong with them."""
    actors: dict[str, Actor] = {}
    for name, spec in source.scene.actor.items():
        model = None
        with source.problems.at("actor", name, "model"):
            model = source.model(spec.model)
        if model:
            actors[name] = Actor(Context(source, name, model), actors)
    try:
        TopologicalSorter({name: actor.rules.follows for name, actor in actors.items()}).prepare()
    except CycleError as error:
        names = error.args[1][::-1]
        message = f"these actors' targets follow each other in a circle: {' -> '.join(names)}. Give one a fixed target."
        source.problems.add(
            ("actor", names[0], "ik", actors[names[0]].rules.follows[names[1]]), message
        )
    source.problems.stop_if_any()

    song, tempo = source.scene.song, source.tempo
    ends = [
        float(tempo.seconds(actor.spec.span[1])) if actor.spec.span else actor.natural_end
        for actor in actors.values()
    ]
    earliest = min([0.0, *(actor.spec.span[0] for actor in actors.values() if actor.spec.span)])
    start, end = (
        tempo.seconds(song.span).tolist()
        if song.span
        else (float(tempo.seconds(earliest)), max(ends))
    )
    for actor in actors.values():
        actor.song_span = (start, start + song.duration / 1000 if song.duration else end)
        actor.song_end = max(end, *ends)
    return actors
