"""The node hierarchy and forward kinematics."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._errors import RigError, unknown
from rigcompile._maths import transforms
from rigcompile._rig.pose import Pose


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Every node of a file, in the file's order, so that rigid animation needs no second path."""

    names: tuple[str, ...]
    parents: Ints  # (J,), -1 for a root
    rest: Pose  # one frame: the transforms and morph weights stored in the file
    in_skin: Bools  # (J,), whether a skin lists the node as a joint

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def levels(self) -> list[Ints]:
        """The joints by depth, roots first. Joints on a cycle are in no level."""
        levels = [np.flatnonzero(self.parents < 0)]
        while len(below := np.flatnonzero(np.isin(self.parents, levels[-1]))):
            levels.append(below)
        return levels

    def world(self, pose: Pose) -> Floats:
        """Every joint's matrix in model space: (F, J, 4, 4)."""
        matrices = transforms.compose(pose.translation, pose.rotation, pose.scale)
        with np.errstate(over="ignore", invalid="ignore"):
            for level in self.levels[1:]:
                matrices[:, level] = matrices[:, self.parents[level]] @ matrices[:, level]
        return _limits.check_bounded(matrices)

    def world_of(self, pose: Pose, joint: int) -> Floats:
        """One joint's matrix in model space: (F, 4, 4). Joint -1, the parent of roots, is the identity."""
        path = self.lineage(joint)
        local = transforms.compose(
            pose.translation[:, path], pose.rotation[:, path], pose.scale[:, path]
        )
        return np.asarray(
            reduce(np.matmul, local.swapaxes(0, 1), np.tile(np.eye(4), (len(pose), 1, 1)))
        )

    @cached_property
    def rest_world(self) -> Floats:
        """(J, 4, 4)."""
        return np.asarray(self.world(self.rest)[0])

    def lineage(self, joint: int) -> list[int]:
        """The joints from the root down to this one, inclusive."""
        path = []
        while joint >= 0:
            path.append(joint)
            joint = int(self.parents[joint])
        return path[::-1]

    def subtree(self, joints: Ints | list[int] | int) -> Bools:
        """(J,): these joints and all their descendants."""
        inside = np.zeros(len(self), bool)
        inside[joints] = True
        for level in self.levels[1:]:
            inside[level] |= inside[self.parents[level]]
        return inside

    @cached_property
    def bones(self) -> Bools:
        """(J,): the joints of its skins, or every node if it has no skin."""
        return self.in_skin if self.in_skin.any() else np.ones(len(self), bool)

    @cached_property
    def figure_joints(self) -> Bools:
        """(J,): all but the lone joints above the first fork, which only carry the figure about."""
        fork = next((depth for depth, level in enumerate(self.levels) if len(level) > 1), 0)
        return self.subtree(self.levels[max(fork - 1, 0)])

    def find(self, joint: str | int, owner: str) -> int:
        """A joint's index, from its name or index. A skin's joint wins a tie between names."""
        if isinstance(joint, int):
            if not 0 <= joint < len(self):
                raise RigError(f"no joint {joint}: {owner} has nodes 0 to {len(self) - 1}.")
            return joint
        matches = [index for index, name in enumerate(self.names) if name == joint]
        if not matches:
            raise unknown("joint", joint, self.names, owner)
        return max(matches, key=lambda index: bool(self.in_skin[index]))

    def label(self, joint: int) -> str:
        """How messages refer to a joint."""
        name = self.names[joint]
        return name if name and Counter(self.names)[name] == 1 else f"{name} (node {joint})".strip()
