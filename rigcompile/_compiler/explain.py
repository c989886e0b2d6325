"""What a scene does, and when."""

from typing import Any

from rigcompile._compiler.actor import Actor
from rigcompile._compiler.cast import cast
from rigcompile._graph.nodes import Span
from rigcompile._scene.source import Source


def explain_scene(source: Source) -> dict[str, Any]:
    actors = cast(source)
    return {"actors": {name: explain_actor(actor) for name, actor in actors.items()}}


def explain_actor(actor: Actor) -> dict[str, Any]:
    start, end = actor.window

    def beat(seconds: float) -> float:
        return round(float(actor.tempo.beats(seconds)), 9)

    states = []
    for track, (node, playing) in actor.motion.tracks.items():
        whole = Span((node.name,), 0, end, 0, "smooth", "start")
        spans = (
            playing.spans(end)
            if node.has_states
            else [whole, *(span.within(node.name) for span in playing.spans(end))]
        )
        states += [
            {
                "track": track,
                "state": span.path[-1],
                "path": list(span.path),
                "start": beat(span.start),
                "end": beat(span.end),
                "start_ms": round(actor.song.start + 1000 * span.start, 6),
                "fade": round(beat(span.fade_end) - beat(span.start), 9),
                "mode": span.mode,
                "cause": span.cause,
            }
            for span in spans
            if span.end > start
        ]
    misses, warnings = actor.corrected.review(actor.frames.seconds)
    span = [beat(start), beat(end)]
    return {
        "model": actor.model.name,
        "span": span,
        "states": states,
        "matches": actor.matches,
        "misses": misses,
        "warnings": warnings,
    }
