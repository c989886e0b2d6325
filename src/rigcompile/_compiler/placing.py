"""Putting an actor on the stage.

The fit looks at a fixed grid of times over the actor's whole span, so it depends on neither the frame rate
nor the part that is built. Only each joint's outermost vertices are skinned for it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

import numpy as np

from rigcompile._arrays import Floats, chunks
from rigcompile._deform.deformer import Deformer
from rigcompile._maths import transforms
from rigcompile._maths.hull import outermost
from rigcompile._rig.mesh import Points
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton

_GRID_RATE = 20  # samples a second
_GRID_LEAST = 120  # samples; short clips are often the fast ones
_GRID_MOST = 12_000


@dataclass(frozen=True, eq=False)
class Sweep:
    """All the space that an actor passes through."""

    skeleton: Skeleton
    points: Points | None  # None: the joints stand in
    pose: Callable[[Floats], Pose]
    span: tuple[float, float]  # seconds

    def hull(self, transform: Callable[[Floats], Floats]) -> Floats:
        """(N, 3) outermost points, after `transform` takes (F,) seconds to (F, 4, 4) matrices."""
        count = min(max(ceil((self.span[1] - self.span[0]) * _GRID_RATE), _GRID_LEAST), _GRID_MOST)
        # The end itself belongs to what follows, such as a loop's next cycle, so stop just short of it.
        grid = self.span[0] + (self.span[1] - self.span[0]) * np.linspace(0, 1 - 1e-7, count + 1)
        proxy = self.points and self.points.subset(outermost(self.points.positions, self.points.main_joints))
        found = []
        for block in chunks(len(grid), 256):
            pose = self.pose(grid[block])
            world = transform(grid[block])[:, None] @ self.skeleton.world(pose)
            moved = (
                Deformer.of(proxy, pose.morphs)(proxy.palette(world), pose.morphs)
                if proxy
                else world[..., :3, 3]
            )
            cloud = moved.reshape(-1, 3)
            found.append(cloud[outermost(cloud)])
        cloud = np.concatenate(found).astype(float)
        return np.asarray(cloud[outermost(cloud)])


def three_quarter_yaw(rest: Floats) -> float:
    """The default turn, in degrees, for (V, 3) vertices that face +z. A long animal shows more of its side."""
    width, height, depth = np.ptp(rest, axis=0)
    return 60.0 if depth > 1.25 * max(width, 0.8 * height) else 25.0


def pivot(hull: Floats) -> Floats:
    """The move that puts the origin under the hull's middle, level with its lowest point."""
    foot = (hull.min(0) + hull.max(0)) / 2
    foot[1] = hull[:, 1].min()
    return transforms.affine(np.eye(3), -foot)
