"""Putting an actor on the stage.

The fit looks at a fixed grid of times over all that the actor does, so it depends on neither the frame rate
nor the part that is built. Only each joint's outermost vertices are skinned for it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import ceil, floor

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, chunks
from rigcompile._deform.deformer import Deformer
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.curves import Curve
from rigcompile._rig.mesh import SkinnedVertices
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton
from rigcompile._scene.context import Context
from rigcompile._stage.fitting import Fit, fit
from rigcompile._stage.hull import outermost

_GRID_RATE = 30  # samples a second
_CYCLE_SAMPLES = 120  # at least; short clips are often the fast ones
_GRID_MOST = 20_000


def fitting_grid(start: float, end: float, cycle: float | None) -> Floats:
    """The seconds to fit over: one cycle of a motion that only repeats, or else the whole stretch."""
    if cycle:
        # The end itself belongs to the next cycle, so stop just short of it.
        return cycle * np.linspace(
            0, 1 - 1e-7, min(max(ceil(cycle * _GRID_RATE), _CYCLE_SAMPLES), _GRID_MOST) + 1
        )
    steps = np.arange(floor(start * _GRID_RATE), ceil(end * _GRID_RATE) + 1)
    return np.asarray(
        (steps[:: ceil(len(steps) / _GRID_MOST)] / _GRID_RATE).clip(
            start, end - 1e-7 * (end - start)
        )
    )


@dataclass(frozen=True, eq=False)
class Sweep:
    """All the space that an actor passes through."""

    skeleton: Skeleton
    points: SkinnedVertices | None  # None: the joints stand in
    pose: Callable[[Floats], Pose]
    grid: Floats  # seconds

    def hull(self, transform: Callable[[Floats], Floats]) -> Floats:
        """(N, 3) outermost points, after `transform` takes (F,) seconds to (F, 4, 4) matrices."""
        proxy = self.points and self.points.subset(
            outermost(self.points.positions, self.points.main_joints)
        )
        found = []
        for block in chunks(len(self.grid), 256):
            pose = self.pose(self.grid[block])
            world = transform(self.grid[block])[:, None] @ self.skeleton.world(pose)
            moved = (
                Deformer.of(proxy, pose.morphs)(proxy.palette(world), pose.morphs)
                if proxy
                else world[:, self.skeleton.figure_joints, :3, 3]
            )
            cloud = _limits.check_bounded(moved).reshape(-1, 3)
            found.append(cloud[outermost(cloud)])
        cloud = np.concatenate(found).astype(float)
        return np.asarray(cloud[outermost(cloud)])


class Staging:
    """Where the author wants an actor."""

    def __init__(self, context: Context) -> None:
        self.spec = spec = context.spec
        self.tempo, self.upright = context.tempo, context.model.upright
        self.size = context.curve(spec.size, ("size",), 1.0)
        self.yaw = spec.yaw and context.curve(spec.yaw, ("yaw",))
        self.rotation = spec.rotation and context.curve(
            spec.rotation, ("rotation",), [0.0, 0.0, 0.0]
        )
        self.position = spec.position and context.curve(
            spec.position, ("position",), [0.0, 0.0, 0.0]
        )


class Placement:
    """An actor fitted to its place. `rest` is the (V, 3) figure at rest, in model space."""

    def __init__(self, staging: Staging, sweep: Sweep, rest: Floats) -> None:
        self._staging, self._beats, spec = staging, staging.tempo.beats, staging.spec
        self._middle = (rest.min(0) + rest.max(0)) / 2
        # Side figures look towards the track.
        inward = -1 if spec.place == ("left" if spec.mirror else "right") else 1
        natural = (
            0.0 if spec.place == "stage" else inward * _three_quarter_yaw(rest @ staging.upright.T)
        )
        self._yaw = staging.yaw or Curve.constant(natural)
        self._largest = float(staging.size.values.max()) or 1.0
        self._centring: Floats = np.eye(4)
        self._footing: Floats = np.eye(4)
        if spec.place != "stage":
            if self._yaw.varies:  # It turns about the middle of its own footprint.
                self._centring = _footing(replace(sweep, grid=sweep.grid[::6]).hull(self._tumbled))
            hull = sweep.hull(self._turned)
            self._footing = _footing(hull)
            found = fit(
                transforms.apply(self._footing, hull), spec.place, spec.depth, self._largest
            )
        else:
            found = Fit(np.array([0, 0, -(spec.depth or 0)]), self._largest, np.eye(3))
        self._position, self._tilt = staging.position or Curve.constant(found.position), found.tilt
        self.scale = found.scale  # the largest

    def matrices(self, seconds: Floats) -> Floats:
        """(F, 4, 4), from model space to stage space."""
        beats = self._beats(seconds)
        linear = (
            self._tilt * (self.scale / self._largest * self._staging.size(beats))[:, None, None]
        )
        return np.asarray(
            transforms.affine(linear, self._position(beats)) @ self._footing @ self._turned(seconds)
        )

    def planes(self, seconds: Floats) -> Floats:
        """(F,) depths for a flat drawing."""
        if self._staging.spec.place != "stage":
            return -self._position(self._beats(seconds))[:, 2]
        return -transforms.apply(self.matrices(seconds), self._middle)[:, 2]

    def _turned(self, seconds: Floats) -> Floats:
        mirror = np.diag([-1.0 if self._staging.spec.mirror else 1.0, 1, 1])
        turn = transforms.affine(
            mirror @ transforms.rotation_y(np.radians(self._yaw(self._beats(seconds))))
        )
        return np.asarray(turn @ self._centring @ self._tumbled(seconds))

    def _tumbled(self, seconds: Floats) -> Floats:
        rotation = self._staging.rotation
        degrees = rotation(self._beats(seconds)) if rotation else np.zeros((1, 3))
        linear = (
            quaternions.to_matrix(quaternions.from_euler(np.radians(degrees)))
            @ self._staging.upright
        )
        return transforms.affine(linear, self._middle - linear @ self._middle)


def _three_quarter_yaw(rest: Floats) -> float:
    """The default turn, in degrees. A long animal shows more of its side."""
    width, height, depth = np.ptp(rest, axis=0)
    return 60.0 if depth > 1.25 * max(width, 0.8 * height) else 25.0


def _footing(hull: Floats) -> Floats:
    """The move that puts the origin under the hull's middle, level with its lowest point."""
    foot = (hull.min(0) + hull.max(0)) / 2
    foot[1] = hull[:, 1].min()
    return transforms.affine(np.eye(3), -foot)
