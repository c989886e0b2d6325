"""Playing two clips of one model as one, such as a dance and its lips."""

from dataclasses import replace

import numpy as np

from rigcompile._arrays import Bools, Floats
from rigcompile._rig.clip import Clip, Track
from rigcompile._rig.pose import Pose

_MIN_CHANGE = 1e-6  # A channel that changes by less stands still.


def overlay(under: Clip, over: Clip, rest: Pose) -> Clip:
    """Lay one clip over another, on the same time line.

    The upper one wins where both move a joint or a morph. Where it only holds one still, as a
    face's motion holds the body, it gives way.
    """
    start = min(under.start, over.start)
    end = max(under.end, over.end)
    upper = Clip(over.name, start, end, lambda: _winning_tracks(under, over))

    def solve(times: Floats) -> Pose:
        pose = under.sample(rest, times)
        upper_pose = over.sample(rest, times)
        for track in upper.tracks:
            values = getattr(upper_pose, track.channel)[:, track.targets]
            getattr(pose, track.channel)[:, track.targets] = values
        return pose

    return Clip(under.name, start, end, decode=lambda: under.tracks + upper.tracks, solve=solve)


def _winning_tracks(under: Clip, over: Clip) -> list[Track]:
    """Cut the upper clip's tracks to what they move, and what the lower clip does not."""
    taken = set()
    for track in under.tracks:
        taken |= {(track.channel, target) for target in track.targets[_moves(track)].tolist()}
    tracks = []
    for track in over.tracks:
        is_free = [(track.channel, target) not in taken for target in track.targets.tolist()]
        wins = _moves(track) | np.array(is_free, bool)
        if wins.any():
            values = track.values[..., wins, :]
            tracks.append(replace(track, targets=track.targets[wins], values=values))
    return tracks


def _moves(track: Track) -> Bools:
    """Flag the (N,) targets whose values change."""
    return np.asarray(np.ptp(track.key_values, axis=0).max(axis=-1) > _MIN_CHANGE)
