"""Sweeping through all of an actor's blended motion, for the room that it takes and its paths.

The times are a fixed grid, so nothing here depends on the frame rate or on the part that is built.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, floor
from typing import NamedTuple

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, pose_blocks
from rigcompile._deform.deformer import Deformer
from rigcompile._deform.figure import Figure
from rigcompile._graph.motion import Motion
from rigcompile._jit.threads import ordered_map, posing_threads
from rigcompile._maths import transforms
from rigcompile._pipeline.frames import Interval
from rigcompile._rig.pose import Pose
from rigcompile._stage.following import Path
from rigcompile._stage.hull import outermost

_SAMPLES_A_SECOND = 30
_MIN_SAMPLES_A_CYCLE = 120  # Short clips are often the fast ones.
_MAX_SAMPLES = 20_000
_JUST_SHORT = 1e-7  # of a stretch, whose very end belongs to what comes next

# A rough sweep looks at so many times, spread evenly, and closely at the seconds round its instant.
_ROUGH_HULL_SAMPLES = 64
_ROUGH_PATH_SAMPLES = 100
_ROUGH_PATH_REACH = 1.0


class Hull(NamedTuple):
    """The room that a moving figure takes."""

    points: Floats  # (N, 3) the outermost that it reaches
    extreme_times: tuple[float, ...]  # the seconds at which it does


class Glance(NamedTuple):
    """What makes a sweep rough, for a draft of one instant."""

    second: float
    extreme_times: tuple[float, ...]  # those of an earlier hull, which gives the same hull again


@dataclass(frozen=True)
class Sweep:
    """A figure in one cycle of a motion that only repeats, or else in a window of time."""

    figure: Figure
    motion: Motion
    window: Interval
    period: float | None
    glance: Glance | None = None

    @property
    def times(self) -> Floats:
        """The (F,) seconds that are looked at."""
        if self.period:
            count = max(ceil(self.period * _SAMPLES_A_SECOND), _MIN_SAMPLES_A_CYCLE)
            return self.period * np.linspace(0, 1 - _JUST_SHORT, min(count, _MAX_SAMPLES) + 1)
        start, end = self.window
        steps = np.arange(floor(start * _SAMPLES_A_SECOND), ceil(end * _SAMPLES_A_SECOND) + 1)
        stride = ceil(len(steps) / _MAX_SAMPLES)
        times = steps[::stride] / _SAMPLES_A_SECOND
        return np.asarray(times.clip(start, end - _JUST_SHORT * (end - start)))

    def hull(self, transform: Callable[[Floats], Floats], stride: int = 1) -> Hull:
        """Find the outermost points that the figure reaches, at every so many times.

        `transform` takes (F,) seconds to the (F, 4, 4) matrices that it is moved by first. Only
        each joint's outermost vertices are skinned.
        """
        skeleton = self.figure.model.skeleton
        proxy = None
        if self.figure.mesh:
            vertices = self.figure.mesh.vertices
            proxy = vertices.subset(outermost(vertices.positions, vertices.main_joints))

        times = self.times[::stride]
        if self.glance:
            times = np.array(self.glance.extreme_times or _thinned(times, _ROUGH_HULL_SAMPLES))
            times = np.union1d(times, [self.glance.second]).clip(*self.times[[0, -1]])

        def posed(block: slice) -> tuple[Floats, Pose, Floats]:
            return times[block], self.motion.pose(times[block]), transform(times[block])

        def enclose(block: tuple[Floats, Pose, Floats]) -> tuple[Floats, Floats]:
            block_times, pose, matrices = block
            world = matrices[:, None] @ skeleton.world(pose)
            if proxy:
                points = Deformer.of(proxy, pose.morphs)(proxy.palette(world), pose.morphs)
            else:
                points = world[:, skeleton.figure_joints, :3, 3]
            points_a_pose = points.shape[1]
            points = _limits.check_bounded(points).reshape(-1, 3)
            kept = outermost(points)
            return points[kept], block_times[kept // points_a_pose]

        # A motion works itself out as it is asked, which other threads would only repeat.
        blocks = map(posed, pose_blocks(len(times), len(skeleton)))
        hulls, hull_times = zip(*ordered_map(enclose, blocks, posing_threads()), strict=True)
        points = np.concatenate(hulls).astype(float)
        kept = outermost(points)
        extreme_times = np.unique(np.concatenate(hull_times)[kept])
        return Hull(points[kept], tuple(extreme_times.tolist()))

    def paths(self, *points_at_rest: tuple[int, Floats]) -> list[Path]:
        """Follow some (3,) points of model space, each given after the joint that carries it."""
        skeleton = self.figure.model.skeleton
        times = self._path_times()
        paths = np.empty((len(points_at_rest), len(times), 3))
        for block in pose_blocks(len(times), len(skeleton)):
            pose = self.motion.pose(times[block])
            for path, (joint, point) in zip(paths, points_at_rest, strict=True):
                to_joint = transforms.inverse(skeleton.rest_world[joint])
                from_rest = skeleton.world_of(pose, joint) @ to_joint
                path[block] = transforms.apply(from_rest, point)
        found = [Path(times, path, self.period) for path in paths]
        if self.glance:  # Smoothing needs even steps.
            return [Path(self.times, path(self.times), self.period) for path in found]
        return found

    def _path_times(self) -> Floats:
        times = self.times
        if not self.glance:
            return times
        second = self.glance.second % self.period if self.period else self.glance.second
        nearby = times[np.abs(times - second) < _ROUGH_PATH_REACH]
        return np.union1d(_thinned(times, _ROUGH_PATH_SAMPLES), nearby[::2])


def _thinned(times: Floats, count: int) -> Floats:
    """Keep about so many times, with the first and the last."""
    return np.asarray(times[np.linspace(0, len(times) - 1, count).astype(int)])
