"""What is on screen, from arcfutil's reading of a chart and none of the project's code."""

import numpy as np
from arcfutil import aff


class Group:
    def __init__(self, notes):
        self.timings = [
            (note.time, note.bpm, note.bar) for note in notes if isinstance(note, aff.Timing)
        ]
        self.hidden_from = min(
            (note.time for note in notes if isinstance(note, aff.SceneControl)), default=np.inf
        )
        arcs = [note for note in notes if isinstance(note, aff.Arc)]
        self.arcs = np.array([[(a.time, a.fromx, a.fromy), (a.totime, a.tox, a.toy)] for a in arcs])

    def scrolled(self, times):
        """The integral of the bpm."""
        starts, bpms, _ = np.array(self.timings).T
        lasted = np.clip(
            np.asarray(times, float)[..., None],
            np.append(-np.inf, starts[1:]),
            np.append(starts[1:], np.inf),
        )
        return (lasted - starts) @ bpms


class Player:
    def __init__(self, path, speed=4.5, hidegroup=True):
        chart = aff.load(path.read_text(encoding="utf-8-sig"))
        self.groups = [Group(note) for note in chart if isinstance(note, aff.TimingGroup)]
        self.groups = [group for group in self.groups if len(group.arcs)]
        self.rate = (
            30 * speed / 1000 / next(note.bpm for note in chart if isinstance(note, aff.Timing))
        )
        self.hidegroup = hidegroup

    def shown(self, times):
        """(G, T): whether any of a group is on the track at each time."""
        times, rows = np.asarray(times), []
        for group in self.groups:
            places, now = (
                group.scrolled(group.arcs[..., 0]) * self.rate,
                group.scrolled(times) * self.rate,
            )
            hidden = self.hidegroup & (times >= group.hidden_from)
            rows.append(
                (places.min() - now <= 100)
                & (places.max() >= now)
                & (times < group.arcs[..., 0].max())
                & ~hidden
            )
        return np.array(rows)

    def segments(self, time):
        """(n, 2, 3) in stage space."""
        pieces = [np.zeros((0, 2, 3))]
        for index in np.flatnonzero(self.shown([time])):
            group = self.groups[index]
            when, x, y = np.moveaxis(group.arcs, -1, 0)
            depth = (group.scrolled(when) - group.scrolled(time)) * self.rate
            pieces.append(np.stack([8.5 * (x - 0.5), 1 + 4.5 * y, -depth], -1))
        return np.concatenate(pieces)


def on_screen(points, tablet=False):
    """(..., 2) right and up, from -1 to 1, through the 16:9 or the 4:3 camera."""
    eye, pitch, fov, aspect = (
        ((0, 9, 8), 27.378, 65, 4 / 3) if tablet else ((0, 9, 9), 26.565, 50, 16 / 9)
    )
    x, y, z = np.moveaxis(points - np.array(eye), -1, 0)
    sin, cos = np.sin(np.radians(pitch)), np.cos(np.radians(pitch))
    half = (-z * cos - y * sin) * np.tan(np.radians(fov / 2))
    return np.stack([x / (half * aspect), (y * cos - z * sin) / half], -1)


def ink(segments, samples=20):
    """Points along the segments, on a 16:9 screen whose height is 2."""
    return (np.linspace(*on_screen(segments).swapaxes(0, 1), samples) * (16 / 9, 1)).reshape(-1, 2)
