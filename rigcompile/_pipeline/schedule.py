"""The schedule stage: when each actor is shown, which states it plays, and its frames.

Conditions read parameters and never poses, so all of this is known before anything is posed.
"""

from dataclasses import dataclass
from math import ceil, inf

from rigcompile._bind.actors import BoundActor, carrier_of
from rigcompile._cache import Cache
from rigcompile._errors import RigError
from rigcompile._graph.clips import ClipNode
from rigcompile._graph.clock import time_of
from rigcompile._graph.motion import MotionTrack
from rigcompile._graph.nodes import Span
from rigcompile._pipeline.bind import with_followed
from rigcompile._pipeline.frames import Frames, Interval, frames_between, frames_over
from rigcompile._scene.schema import SongSpec
from rigcompile._tempo import Tempo

_DEFAULT_FPS = 24.0
_DEFAULT_TWEENED_FPS = 30.0  # Pens keep only the keys that they need, so more drawings cost little.
_BEATS_A_BAR = 4
_ONE_BEAT_A_SECOND = Tempo([(0, 60)])
_SAME_LENGTH = 1e-6  # seconds


class NothingShownError(RigError):
    """No actor has a frame to draw."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Schedule:
    """One actor's times, in seconds from beat 0."""

    window: Interval  # the stretch that is compiled
    frames: Frames | None  # None if its span lies outside the song's
    spans: dict[str, list[Span]]  # by track: the states that play in the window
    fit_window: Interval  # all that it does, whatever part of that is compiled
    period: float | None  # the length of its cycle, if all that it does is repeat one


def schedule_actors(
    actors: dict[str, BoundActor], song: SongSpec, tempo: Tempo, cache: Cache
) -> dict[str, Schedule]:
    """Schedule every actor. A song without a span lasts until all have shown all that they have."""
    last_end = max(_own_end(actor, tempo) for actor in actors.values())
    if song.span:
        start, end = tempo.seconds(song.span).tolist()
    else:
        first_beats = [actor.spec.span[0] for actor in actors.values() if actor.spec.span]
        start = float(tempo.seconds(min([0.0, *first_beats])))
        end = last_end
    song_window = Interval(start, start + song.duration / 1000 if song.duration else end)
    return {
        name: cache(schedule_actor)(
            actor, song, song_window, max(end, last_end), carrier=carrier_of(actor, actors)
        )
        for name, actor in actors.items()
    }


def schedule_actor(
    actor: BoundActor,
    song: SongSpec,
    song_window: Interval,
    song_end: float,
    *,
    carrier: BoundActor,
) -> Schedule:
    """Schedule one actor.

    Args:
        actor: The actor.
        song: For its frame rate and its start.
        song_window: The stretch of the song that is compiled.
        song_end: When the whole scene ends, which may be later than that.
        carrier: The actor itself, or whoever carries it. A prop must move at the same instants.
    """
    if span := actor.spec.span or carrier.spec.span:
        fit_window = Interval(*actor.motion.tempo.seconds(span).tolist())
        start = max(fit_window.start, song_window.start)
        window = Interval(start, min(fit_window.end, song_window.end))
    else:
        window = song_window
        fit_window = Interval(min(0, window.start), max(song_end, window.end))

    return Schedule(
        window=window,
        frames=_frames(carrier, song, window) if window.start < window.end else None,
        spans={track.name: _spans(track, window) for track in actor.motion.tracks},
        fit_window=fit_window,
        period=_period(actor),
    )


def shown_actors(
    cast: dict[str, BoundActor], schedules: dict[str, Schedule]
) -> dict[str, BoundActor]:
    """Pick the actors that have frames, and those that they follow."""
    return with_followed(cast, [name for name in cast if schedules[name].frames])


def choose_frames(
    schedules: dict[str, Schedule], excerpt: tuple[float, float] | None, cache: Cache
) -> dict[str, Frames]:
    """Choose the frames to draw: all of them, or those shown between two chart milliseconds."""
    chosen = {}
    for name, schedule in schedules.items():
        frames = schedule.frames
        if frames and excerpt:
            frames = cache(frames_between)(frames, *excerpt)
        if frames:
            chosen[name] = frames
    if not chosen:
        raise NothingShownError(
            "no actor's span lies within the song's. Lengthen that, or move an actor's span."
        )
    return chosen


def _lone_cycle(actor: BoundActor) -> float | None:
    """Give the seconds of an actor's cycle, if all that it plays is one looping clip."""
    base = actor.motion.base
    if isinstance(base, ClipNode) and base.timing.loop and len(actor.motion.tracks) == 1:
        return base.cycle
    return None


def _period(actor: BoundActor) -> float | None:
    """Give the seconds after which all about an actor repeats, if it does."""
    repeats = actor.last_key is None and not actor.motion.accumulates and not actor.staging.camera
    return _lone_cycle(actor) if repeats else None


def _own_end(actor: BoundActor, tempo: Tempo) -> float:
    """Find when an actor has shown all it has: after one cycle, or the bar after its last key."""
    if actor.spec.span:
        return float(tempo.seconds(actor.spec.span[1]))
    if actor.last_key is None:
        if actor.parent and not any(track.node.cyclic for track in actor.motion.tracks):
            return 0.0
        once = _lone_cycle(actor) or max(map(_end_of_first_cycle, actor.motion.tracks))
        if once < inf:
            return once
    bars = ceil((actor.last_key or 0) / _BEATS_A_BAR + 1)
    return float(tempo.seconds(_BEATS_A_BAR * bars))


def _end_of_first_cycle(track: MotionTrack) -> float:
    return time_of(track.node.phase_from(0), 1, 0) if track.node.cyclic else inf


def _frames(actor: BoundActor, song: SongSpec, window: Interval) -> Frames:
    if song.frames_per_beat:
        clock = actor.motion.tempo
        rate = song.frames_per_beat
    else:
        clock = _ONE_BEAT_A_SECOND
        rate = song.fps or _default_fps(song)
        cycle = _lone_cycle(actor)
        if song.reuse and cycle:  # A whole number of frames in a cycle makes every cycle the same.
            rate = max(1, round(cycle * rate)) / cycle
    period = _period(actor)
    is_one_cycle = period is not None and abs(window.end - window.start - period) < _SAME_LENGTH
    closes_loop = is_one_cycle and song.reuse
    return frames_over(window, clock, rate, beat_zero=song.start, closes_loop=closes_loop)


def _default_fps(song: SongSpec) -> float:
    return _DEFAULT_TWEENED_FPS if song.uses_pens and song.tween else _DEFAULT_FPS


def _spans(track: MotionTrack, window: Interval) -> list[Span]:
    spans = track.playing.spans(window.end)
    if not track.node.has_states:  # A clip or a blend is one state that lasts throughout.
        name = track.node.name
        whole = Span(
            path=(name,), start=0, end=window.end, fade_end=0, mode="smooth", cause="start"
        )
        spans = [whole, *(span.within(name) for span in spans)]
    return [span for span in spans if span.end > window.start]
