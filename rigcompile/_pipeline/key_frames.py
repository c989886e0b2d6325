"""The key stage: when a total budget is too small for every frame, choosing the poses to draw.

It gives each actor fewer frames, of uneven lengths, whose poses are sampled like any others.
`budgets.py` then shares the total among those, and it alone answers for keeping to it.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, floor, sqrt

import numpy as np

from rigcompile._arrays import Bools, Ints
from rigcompile._bind.actors import BoundActor, carrier_of
from rigcompile._cache import Cache
from rigcompile._draw.choice import max_segments
from rigcompile._draw.drawings import SampledPoses
from rigcompile._draw.styles import DEFAULT_BUDGET
from rigcompile._errors import RigError
from rigcompile._pipeline.frames import Frames
from rigcompile._reports import KeyPoseFacts
from rigcompile._sample.features import pose_features
from rigcompile._sample.key_poses import (
    MAX_HOLD,
    Holds,
    add_in_betweens,
    choose_keys,
    merge_near_repeats,
    rate_holds,
)
from rigcompile._scene.schema import SongSpec

_READABLE_BUDGET = 50  # A contour uses about 45 of these. With fewer, limbs start to go missing.
_ENOUGH_TO_MOVE = 8  # drawings: as many as a walk cycle is given
_PRICES_AN_ARC = np.geomspace(1e-9, 1e6, 1 << 14)  # from keeping every pose, to the fewest holds
_MIN_FRAMES_A_BEAT = 2  # With fewer, every frame would be on a beat.


@dataclass(frozen=True, eq=False)
class KeyFrames:
    """An actor's frames after thinning, and what was chosen."""

    frames: Frames
    facts: KeyPoseFacts


@dataclass(frozen=True, eq=False, kw_only=True)
class _Candidates:
    """One actor's F even frames, from which its keys are chosen."""

    frames: Frames
    sequence: Ints  # (F,): the pose that each shows
    edges: Ints  # (F + 1,) chart milliseconds, with the one nearest to each beat moved on to it
    on_beat: Bools  # (F,): whether each starts on a beat
    holds: Holds


def uses_key_poses(song: SongSpec) -> bool:
    """Tell whether a total budget may cost frames. Pens cost no more arcs for having more."""
    has_rate = song.fps or song.frames_per_beat
    return song.total_budget is not None and not has_rate and not song.uses_pens


def choose_key_frames(
    song: SongSpec,
    actors: dict[str, BoundActor],
    frames: dict[str, Frames],
    sample: Callable[[dict[str, Frames]], dict[str, SampledPoses]],
    *,
    cache: Cache,
) -> dict[str, KeyFrames]:
    """Thin out all the actors' frames to fit the song's total. Gives nothing if there is no need.

    Args:
        song: For its total budget.
        actors: For their figures and their own budgets.
        frames: All the frames of a whole build, even if only a draft is being made.
        sample: Finds the distinct poses of frames.
        cache: For rating the holds, and for the choice.
    """
    total = song.total_budget
    if total is None or not uses_key_poses(song):
        return {}
    poses = sample(frames)
    full_sizes = np.array(
        [full_size(actors[name], poses[name], DEFAULT_BUDGET, cache) for name in frames]
    )
    counts = [len(each.poses if song.reuse else each.sequence) for each in poses.values()]
    full_cost = int(full_sizes @ counts)
    if full_cost <= total:
        return {}

    pacers = [_pacer_of(actors[name], actors, frames) for name in frames]
    keyed = list(dict.fromkeys(pacers))
    candidates = tuple(
        cache(_find_candidates)(actors[name], frames[name], poses[name], song.start)
        for name in keyed
    )
    # Detail and frame rate each give up the same factor, until the drawings are barely readable.
    budget = max(_READABLE_BUDGET, floor(full_sizes.max() * sqrt(total / full_cost)))
    own_sizes = np.minimum(full_sizes, budget)
    sizes = tuple(int(own_sizes[np.array(pacers) == name].sum()) for name in keyed)
    chosen = cache(_fit_total)(candidates, sizes, total, reuse=song.reuse)
    return {name: chosen[keyed.index(pacer)] for name, pacer in zip(frames, pacers, strict=True)}


def _pacer_of(actor: BoundActor, actors: dict[str, BoundActor], frames: dict[str, Frames]) -> str:
    """Name the actor whose keys this one holds. With its own, a prop would leave the hand."""
    carrier = carrier_of(actor, actors)
    return carrier.name if carrier.name in frames and not actor.spec.span else actor.name


def full_size(actor: BoundActor, poses: SampledPoses, default_budget: int, cache: Cache) -> int:
    """Find the most arcs that a drawing would have, were there no total."""
    return cache(max_segments)(
        actor.figure,
        actor.spec.style,
        actor.spec.budget or default_budget,
        hidden_lines=actor.spec.hidden_lines,
        has_occluders=bool(poses.poses.occluders),
    )


def _find_candidates(
    actor: BoundActor, frames: Frames, poses: SampledPoses, beat_zero: float
) -> _Candidates:
    tempo = actor.motion.tempo
    first_beat, last_beat = tempo.beats((frames.edges[[0, -1]] - beat_zero) / 1000)
    edges = frames.edges.copy()
    on_beat = np.zeros(len(edges), bool)
    if _MIN_FRAMES_A_BEAT * (last_beat - first_beat) <= len(frames):
        beats = np.arange(ceil(first_beat), floor(last_beat) + 1)
        beat_times = np.rint(beat_zero + 1000 * tempo.seconds(beats))
        nearest_edges = np.searchsorted((edges[:-1] + edges[1:]) / 2, beat_times)
        on_beat[nearest_edges] = True
        is_inner = (nearest_edges > 0) & (nearest_edges < len(frames))
        edges[nearest_edges[is_inner]] = beat_times[is_inner]

    features = pose_features(actor.figure, poses.poses)
    kept, merged = merge_near_repeats(features)
    sequence = merged[poses.sequence]
    return _Candidates(
        frames=frames,
        sequence=sequence,
        edges=edges,
        on_beat=on_beat[:-1],
        holds=rate_holds(features[kept], sequence, on_beat[:-1]),
    )


def _fit_total(
    actors: tuple[_Candidates, ...], sizes: tuple[int, ...], total: int, *, reuse: bool
) -> list[KeyFrames]:
    """Find the lowest price of an arc at which the keys of all actors fit the total.

    One price for all sends the drawings to whoever moves the most. `sizes` has the arcs in one
    drawing of each actor.
    """

    def keys_at(price: float) -> list[Ints]:
        return [
            choose_keys(actor.holds, price * size, share=reuse)
            for actor, size in zip(actors, sizes, strict=True)
        ]

    def cost_at(price: float) -> int:
        shown = zip(actors, keys_at(price), strict=True)
        counts = [_count_drawings(keys[actor.sequence], reuse=reuse) for actor, keys in shown]
        return int(np.dot(counts, sizes))

    # Long holds could all land on one phase of a quick step, and share a single drawing.
    fewest_holds = [ceil(len(actor.holds.features) / MAX_HOLD) for actor in actors]
    cost_of_moving = int(np.minimum(fewest_holds, _ENOUGH_TO_MOVE) @ sizes)
    least = max(cost_at(_PRICES_AN_ARC[-1]), cost_of_moving)
    if least > total:
        if max(sizes) <= _READABLE_BUDGET:
            raise _too_small(total, least)
        readable_sizes = tuple(min(size, _READABLE_BUDGET) for size in sizes)
        return _fit_total(actors, readable_sizes, total, reuse=reuse)

    # The cost does not always fall as the price rises, but bisection ends on a price that fits.
    fitting = bisect_left(_PRICES_AN_ARC[:-1], True, key=lambda price: cost_at(price) <= total)
    chosen = []
    for actor, keys in zip(actors, keys_at(_PRICES_AN_ARC[fitting]), strict=True):
        shown_keys = add_in_betweens(actor.holds, keys) if reuse else keys
        chosen.append(_hold_keys(actor, shown_keys[actor.sequence], reuse=reuse))
    return chosen


def _count_drawings(key_of_frame: Ints, *, reuse: bool) -> int:
    if reuse:
        return int(np.count_nonzero(np.bincount(key_of_frame)))
    return len(_run_starts(key_of_frame))


def _run_starts(key_of_frame: Ints) -> Ints:
    return np.flatnonzero(np.diff(key_of_frame, prepend=-1))


def _hold_keys(actor: _Candidates, key_of_frame: Ints, *, reuse: bool) -> KeyFrames:
    """Make one frame of each run of even frames that show the same key."""
    starts = _run_starts(key_of_frame)
    keys = key_of_frame[starts]
    _, first_frame_of_pose = np.unique(actor.sequence, return_index=True)
    frames = Frames(
        seconds=actor.frames.seconds[first_frame_of_pose[keys]],
        edges=np.append(actor.edges[starts], actor.edges[-1]),
        rate=actor.frames.rate * len(starts) / len(actor.frames),
        closes_loop=actor.frames.closes_loop,
    )
    facts = KeyPoseFacts(
        even_frames=len(actor.frames),
        drawings=_count_drawings(key_of_frame, reuse=reuse),
        beats=int(actor.on_beat.sum()),
        beats_hit=int(actor.on_beat[starts].sum()),
    )
    return KeyFrames(frames, facts)


def _too_small(total: int, least: int) -> RigError:
    return RigError(
        f"a total budget of {total:,} arcs is too small: two readable drawings a second need at "
        f"least {least:,}. Use --scheme pens, which needs a few hundred however long it plays "
        "(ArcCreate only). Or raise --total-budget, shorten the animation with --duration, or "
        "accept rougher drawings with a small --budget."
    )
