"""What a scene does, and when."""

from rigcompile._bind.actors import BoundActor
from rigcompile._graph.nodes import Span
from rigcompile._ik.modifiers import Review
from rigcompile._ik.stack import ConstraintStack
from rigcompile._pipeline.rehearse import read_cast, rehearse
from rigcompile._pipeline.schedule import Schedule
from rigcompile._pipeline.timing_warnings import timing_warnings
from rigcompile._pipeline.weights import explain_weights
from rigcompile._reports import ActorExplanation, Explanation, StateFacts
from rigcompile._scene.scene import Scene
from rigcompile._tempo import Tempo


def explain_scene(scene: Scene) -> Explanation:
    """Tell each actor's states and weights over time, its joints' matches and its IK's misses."""
    cast = read_cast(scene)
    rehearsal = rehearse(scene, cast, list(cast))
    actors = {
        name: _explain_actor(
            actor, rehearsal.schedules[name], rehearsal.stacks[name], scene.song.start
        )
        for name, actor in cast.items()
    }
    for entry in scene.actors:
        for match in cast[entry.name].matches.values():
            actors[entry.name]["warnings"] += match.warnings
        actors[entry.name]["warnings"] += timing_warnings(scene, entry)
    return Explanation(actors=actors)


def _explain_actor(
    actor: BoundActor, schedule: Schedule, stack: ConstraintStack, beat_zero: float
) -> ActorExplanation:
    tempo = actor.motion.tempo
    review = stack.review(schedule.frames.seconds) if schedule.frames else Review()
    return ActorExplanation(
        model=actor.figure.model.name,
        span=[_beat(tempo, second) for second in schedule.window],
        states=[
            _describe_span(track, span, tempo, beat_zero)
            for track, spans in schedule.spans.items()
            for span in spans
        ],
        weights=explain_weights(actor.motion, schedule),
        matches={file: dict(match.pairs) for file, match in actor.matches.items()},
        match_summaries={
            file: match.summary for file, match in actor.matches.items() if match.summary
        },
        misses=list(review.misses),
        warnings=list(review.warnings),
    )


def _describe_span(track: str, span: Span, tempo: Tempo, beat_zero: float) -> StateFacts:
    start = _beat(tempo, span.start)
    return StateFacts(
        track=track,
        state=span.path[-1],
        path=list(span.path),
        start=start,
        end=_beat(tempo, span.end),
        start_ms=round(beat_zero + 1000 * span.start, 6),
        fade=round(_beat(tempo, span.fade_end) - start, 9),
        mode=span.mode,
        cause=span.cause,
    )


def _beat(tempo: Tempo, second: float) -> float:
    return round(float(tempo.beats(second)), 9)
