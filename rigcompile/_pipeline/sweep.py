"""Sweeping through all of an actor's blended motion, for the room that it takes and its paths.

The times are a fixed grid, so nothing here depends on the frame rate or on the part that is built.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, floor

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, chunks
from rigcompile._deform.deformer import Deformer
from rigcompile._deform.figure import Figure
from rigcompile._graph.motion import Motion
from rigcompile._maths import transforms
from rigcompile._pipeline.frames import Interval
from rigcompile._stage.following import Path
from rigcompile._stage.hull import outermost

_SAMPLES_A_SECOND = 30
_MIN_SAMPLES_A_CYCLE = 120  # Short clips are often the fast ones.
_MAX_SAMPLES = 20_000
_JUST_SHORT = 1e-7  # of a stretch, whose very end belongs to what comes next
_POSES_A_BLOCK = 256


@dataclass(frozen=True)
class Sweep:
    """A figure in one cycle of a motion that only repeats, or else in a window of time."""

    figure: Figure
    motion: Motion
    window: Interval
    period: float | None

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

    def hull(self, transform: Callable[[Floats], Floats], stride: int = 1) -> Floats:
        """Find the (N, 3) outermost points that the figure reaches, at every so many times.

        `transform` takes (F,) seconds to the (F, 4, 4) matrices that it is moved by first. Only
        each joint's outermost vertices are skinned.
        """
        skeleton = self.figure.model.skeleton
        proxy = None
        if self.figure.mesh:
            vertices = self.figure.mesh.vertices
            proxy = vertices.subset(outermost(vertices.positions, vertices.main_joints))

        times = self.times[::stride]
        hulls = []
        for block in chunks(len(times), _POSES_A_BLOCK):
            pose = self.motion.pose(times[block])
            world = transform(times[block])[:, None] @ skeleton.world(pose)
            if proxy:
                points = Deformer.of(proxy, pose.morphs)(proxy.palette(world), pose.morphs)
            else:
                points = world[:, skeleton.figure_joints, :3, 3]
            points = _limits.check_bounded(points).reshape(-1, 3)
            hulls.append(points[outermost(points)])
        points = np.concatenate(hulls).astype(float)
        return np.asarray(points[outermost(points)])

    def paths(self, *points_at_rest: tuple[int, Floats]) -> list[Path]:
        """Follow some (3,) points of model space, each given after the joint that carries it."""
        skeleton = self.figure.model.skeleton
        times = self.times
        paths = np.empty((len(points_at_rest), len(times), 3))
        for block in chunks(len(times), _POSES_A_BLOCK):
            pose = self.motion.pose(times[block])
            for path, (joint, point) in zip(paths, points_at_rest, strict=True):
                from_rest = skeleton.world_of(pose, joint) @ transforms.inverse(
                    skeleton.rest_world[joint]
                )
                path[block] = transforms.apply(from_rest, point)
        return [Path(times, path, self.period) for path in paths]
