"""How the weights of an actor's blends and layers change over time, for `explain`."""

from collections.abc import Callable, Iterator

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._graph.blends import Blend
from rigcompile._graph.machines import Machine, Sequence
from rigcompile._graph.motion import Motion, MotionTrack
from rigcompile._graph.nodes import Node, Span
from rigcompile._pipeline.frames import Interval
from rigcompile._pipeline.schedule import Schedule
from rigcompile._reports import WeightFacts
from rigcompile._tempo import Tempo

_SAMPLES_BETWEEN_KEYS = 48
_TOLERANCE = 0.03  # A row is left out if a straight line between its neighbours is this near.
_JUST_BEFORE = 1e-6  # seconds
_DECIMALS = 4


def explain_weights(motion: Motion, schedule: Schedule) -> list[WeightFacts]:
    """Tabulate each layer's weight, and each blend's for every stretch in which it plays."""
    window = schedule.window
    if window.start >= window.end:
        return []
    tables = []
    for track in motion.tracks:
        if track.weight:
            tables.append(_layer_table(track, window, motion.tempo))
        for blend, stretch in _blend_visits(track, schedule.spans[track.name], window):
            seconds, weights = _key_rows(blend.weights, blend.keys, stretch)
            by_member: dict[str, Floats] = {}
            for member, column in zip(blend.members, weights.T, strict=True):
                by_member[member.name] = by_member.get(member.name, 0) + column
            used = {name: column for name, column in by_member.items() if column.any()}
            tables.append(_facts(track.name, blend.name, motion.tempo.beats(seconds), used))
    return tables


def _layer_table(track: MotionTrack, window: Interval, tempo: Tempo) -> WeightFacts:
    curve = track.weight
    assert curve

    def weights_at(seconds: Floats) -> Floats:
        return curve(tempo.beats(seconds))[:, None]

    seconds, weights = _key_rows(weights_at, tempo.seconds(curve.beats), window)
    return _facts(track.name, None, tempo.beats(seconds), {track.node.name: weights[:, 0]})


def _facts(track: str, blend: str | None, beats: Floats, weights: dict[str, Floats]) -> WeightFacts:
    return WeightFacts(
        track=track,
        blend=blend,
        beats=beats.round(_DECIMALS).tolist(),
        weights={name: column.round(_DECIMALS).tolist() for name, column in weights.items()},
    )


def _blend_visits(
    track: MotionTrack, spans: list[Span], window: Interval
) -> Iterator[tuple[Blend, Interval]]:
    """Find each blend that plays, as a state or within one, and when."""
    blends = {node.name: node for node in _nodes_within(track.node) if isinstance(node, Blend)}
    for span in spans:
        stretch = Interval(max(span.start, window.start), min(span.end, window.end))
        if span.path[-1] in blends and stretch.start < stretch.end:
            for node in _nodes_within(blends[span.path[-1]], into_states=False):
                if isinstance(node, Blend):
                    yield node, stretch


def _nodes_within(top: Node, *, into_states: bool = True) -> list[Node]:
    """List a node and all that it may play, once each."""
    found = {top: None}
    pending = [top]
    while pending:
        node = pending.pop()
        children: list[Node] = []
        if isinstance(node, Blend):
            children = node.members
        elif into_states and isinstance(node, Sequence):
            children = [switch.node for switch in node.switches]
        elif into_states and isinstance(node, Machine):
            children = [node.start, *(transition.target for transition in node.transitions)]
        pending += [child for child in dict.fromkeys(children) if child not in found]
        found |= dict.fromkeys(children)
    return list(found)


def _key_rows(
    weights_at: Callable[[Floats], Floats], keys: Floats, stretch: Interval
) -> tuple[Floats, Floats]:
    """Choose the (R,) seconds between which (R, N) weights run straight. A jump has two rows."""
    inner = keys[(stretch.start < keys) & (keys < stretch.end)]
    knots = np.unique([stretch.start, *inner, stretch.end])
    seconds = np.linspace(knots[:-1], knots[1:] - _JUST_BEFORE, _SAMPLES_BETWEEN_KEYS + 1).T.ravel()
    weights = weights_at(seconds)
    seconds = np.linspace(knots[:-1], knots[1:], _SAMPLES_BETWEEN_KEYS + 1).T.ravel()

    # Douglas and Peucker's method.
    kept = {0, len(seconds) - 1}
    pending = [(0, len(seconds) - 1)]
    while pending:
        first, last = pending.pop()
        if seconds[first] == seconds[last]:
            continue
        t = (seconds[first:last] - seconds[first]) / (seconds[last] - seconds[first])
        straight = weights[first] + t[:, None] * (weights[last] - weights[first])
        errors = np.abs(weights[first:last] - straight).max(1)
        if errors.max() > _TOLERANCE:
            worst = first + int(errors.argmax())
            kept.add(worst)
            pending += [(first, worst), (worst, last)]
    rows = sorted(kept)
    return seconds[rows], weights[rows]
