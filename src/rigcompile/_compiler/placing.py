"""Putting an actor on the stage.

The fit looks at a fixed grid of times over all that the actor does, so it depends on neither the frame rate
nor the part that is built. Only each joint's outermost vertices are skinned for it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import ceil, floor

import numpy as np

from rigcompile._arrays import Floats, chunks
from rigcompile._deform.deformer import Deformer
from rigcompile._graph.curves import Curve
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.hull import outermost
from rigcompile._rig.mesh import Points
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton
from rigcompile._scene.context import Context
from rigcompile._stage.fitting import Fit, fit

_GRID_RATE = 30  # samples a second
_CYCLE_SAMPLES = 120  # at least; short clips are often the fast ones
_GRID_MOST = 20_000


def fitting_grid(start: float, end: float, cycle: float | None) -> Floats:
    """The seconds to fit over: one cycle of a motion that only repeats, or else the whole stretch."""
    if cycle:
        # The end itself belongs to the next cycle, so stop just short of it.
        return cycle * np.linspace(0, 1 - 1e-7, min(max(ceil(cycle * _GRID_RATE), _CYCLE_SAMPLES), _GRID_MOST) + 1)
    steps = np.arange(floor(start * _GRID_RATE), ceil(end * _GRID_RATE) + 1)
    return np.asarray((steps[:: ceil(len(steps) / _GRID_MOST)] / _GRID_RATE).clip(start, end - 1e-7 * (end - start)))


@dataclass(frozen=True, eq=False)
class Sweep:
    """All the space that an actor passes through."""

    skeleton: Skeleton
    points: Points | None  # None: the joints stand in
    pose: Callable[[Floats], Pose]
    grid: Floats  # seconds

    def hull(self, transform: Callable[[Floats], Floats]) -> Floats:
        """(N, 3) outermost points, after `transform` takes (F,) seconds to (F, 4, 4) matrices."""
        proxy = self.points and self.points.subset(outermost(self.points.positions, self.points.main_joints))
        found = []
        for block in chunks(len(self.grid), 256):
            pose = self.pose(self.grid[block])
            world = transform(self.grid[block])[:, None] @ self.skeleton.world(pose)
            moved = Deformer.of(proxy, pose.morphs)(proxy.palette(world), pose.morphs) if proxy else world[..., :3, 3]
            cloud = moved.reshape(-1, 3)
            found.append(cloud[outermost(cloud)])
        cloud = np.concatenate(found).astype(float)
        return np.asarray(cloud[outermost(cloud)])


class Staging:
    """Where the author wants an actor."""

    def __init__(self, context: Context) -> None:
        self._spec = spec = context.spec
        self._tempo, self._upright = context.tempo, context.model.upright
        self._size = context.curve(spec.size, ("size",), 1.0)
        self._yaw = spec.yaw and context.curve(spec.yaw, ("yaw",))
        self._rotation = spec.rotation and context.curve(spec.rotation, ("rotation",), [0.0, 0.0, 0.0])
        self._position = spec.position and context.curve(spec.position, ("position",), [0.0, 0.0, 0.0])

    def fit(self, sweep: Sweep, rest: Floats) -> "Placement":
        """`rest` is the (V, 3) figure at rest, in model space."""
        spec, tempo = self._spec, self._tempo
        # Side figures look towards the track.
        inward = -1 if spec.place == ("left" if spec.mirror else "right") else 1
        yaw = self._yaw or Curve.constant(
            0 if spec.place == "stage" else inward * _three_quarter_yaw(rest @ self._upright.T)
        )
        mirror = np.diag([-1.0 if spec.mirror else 1.0, 1, 1])

        middle = (rest.min(0) + rest.max(0)) / 2

        def turn(seconds: Floats) -> Floats:
            return transforms.affine(mirror @ transforms.turn(np.radians(yaw(tempo.beats(seconds)))))

        def tumble(seconds: Floats) -> Floats:
            degrees = self._rotation(tempo.beats(seconds)) if self._rotation else np.zeros((1, 3))
            linear = quaternions.to_matrix(quaternions.from_euler(np.radians(degrees))) @ self._upright
            return transforms.affine(linear, middle - linear @ middle)

        size = float(self._size.values.max()) or 1.0
        centred: Floats = np.eye(4)
        footing = centred
        if spec.place == "stage":
            found = Fit(np.array([0, 0, -(spec.depth or 0)]), size, np.eye(3))
        else:
            # A figure that turns does so about the middle of its own footprint.
            centred = _footing(replace(sweep, grid=sweep.grid[::6]).hull(tumble)) if yaw.varies else centred
            hull = sweep.hull(lambda seconds: turn(seconds) @ centred @ tumble(seconds))
            footing = _footing(hull)
            found = fit(transforms.apply(footing, hull), spec.place, spec.depth, size)
        position = self._position or Curve.constant(found.position)

        def matrices(seconds: Floats) -> Floats:
            beats = tempo.beats(seconds)
            linear = found.tilt * (found.scale / size * self._size(beats))[:, None, None]
            return np.asarray(
                transforms.affine(linear, position(beats)) @ footing @ turn(seconds) @ centred @ tumble(seconds)
            )

        def planes(seconds: Floats) -> Floats:
            fitted = spec.place != "stage"
            return np.asarray(
                -(position(tempo.beats(seconds)) if fitted else transforms.apply(matrices(seconds), middle))[:, 2]
            )

        return Placement(matrices, planes, found.scale)


@dataclass(frozen=True)
class Placement:
    matrices: Callable[[Floats], Floats]  # (F,) seconds -> (F, 4, 4), from model space to stage space
    planes: Callable[[Floats], Floats]  # (F,) seconds -> (F,) depths for a flat drawing
    scale: float  # the largest


def _three_quarter_yaw(rest: Floats) -> float:
    """The default turn, in degrees. A long animal shows more of its side."""
    width, height, depth = np.ptp(rest, axis=0)
    return 60.0 if depth > 1.25 * max(width, 0.8 * height) else 25.0


def _footing(hull: Floats) -> Floats:
    """The move that puts the origin under the hull's middle, level with its lowest point."""
    foot = (hull.min(0) + hull.max(0)) / 2
    foot[1] = hull[:, 1].min()
    return transforms.affine(np.eye(3), -foot)
