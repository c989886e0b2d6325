"""The node hierarchy and forward kinematics."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._errors import RigError, unknown
from rigcompile._interruption import checkpoint
from rigcompile._maths import transforms
from rigcompile._rig.pose import Pose


@dataclass(frozen=True, eq=False)
class Skeleton:
    """The hierarchy of J joints.

    Every node of a file counts as a joint, so that rigid animation needs no second path. They keep
    the file's order, in which a child may come before its parent.

    Attributes:
        names: (J,). A name may be empty, or used twice.
        parents: (J,) each joint's parent, or -1 for a root.
        rest: One frame: the transforms and morph weights stored in the file.
        in_skin: (J,) whether a skin lists the node as a joint.
    """

    names: tuple[str, ...]
    parents: Ints
    rest: Pose
    in_skin: Bools

    def __len__(self) -> int:
        """Count the joints."""
        return len(self.names)

    @cached_property
    def levels(self) -> list[Ints]:
        """The joints at each depth, roots first. Joints on a cycle are in no level."""
        levels = [np.flatnonzero(self.parents < 0)]
        while True:
            children = np.flatnonzero(np.isin(self.parents, levels[-1]))
            if len(children) == 0:
                return levels
            levels.append(children)

    def world(self, pose: Pose) -> Floats:
        """Compute every joint's matrix in model space, by forward kinematics: (F, J, 4, 4)."""
        from rigcompile._rig.kernels import forward_kinematics  # Reading a model needs no Numba.

        checkpoint()
        shape = (len(pose), len(self))
        local = [np.require(each, float, ["C", "W"]) for each in pose.channels()[:3]]
        assert all(each.shape[:2] == shape for each in local)  # The kernel checks no index.
        translation, rotation, scale = local
        order, parents = self._parents_first
        matrices = np.empty((*shape, 4, 4))
        total = forward_kinematics(translation, rotation, scale, order, parents, matrices)
        return matrices if total < _limits.COORDINATE else _limits.check_bounded(matrices)

    @cached_property
    def _parents_first(self) -> tuple[Ints, Ints]:
        """The joints level by level, and each one's parent."""
        order = np.concatenate(self.levels)
        assert len(order) == len(self)
        return order, self.parents.astype(np.int64)

    def world_of(self, pose: Pose, joint: int) -> Floats:
        """Compute one joint's matrix in model space: (F, 4, 4).

        Joint -1, the parent of the roots, has the identity.
        """
        chain = self.lineage(joint)
        local_matrices = transforms.compose(
            pose.translation[:, chain], pose.rotation[:, chain], pose.scale[:, chain]
        )
        matrix = np.tile(np.eye(4), (len(pose), 1, 1))
        for link in range(len(chain)):
            matrix = matrix @ local_matrices[:, link]
        return matrix

    @cached_property
    def rest_world(self) -> Floats:
        """Every joint's matrix in model space in the rest pose: (J, 4, 4)."""
        rest = self.rest
        # This is `world` in NumPy, so that reading a model does not wait for Numba.
        matrices = transforms.compose(rest.translation[0], rest.rotation[0], rest.scale[0])
        # An overflow is refused below, with a message that a user can act on.
        with np.errstate(over="ignore", invalid="ignore"):
            for joints in self.levels[1:]:
                matrices[joints] = matrices[self.parents[joints]] @ matrices[joints]
        return _limits.check_bounded(matrices)

    def lineage(self, joint: int) -> list[int]:
        """List the joints from the root down to this one, inclusive."""
        upwards = []
        while joint >= 0:
            upwards.append(joint)
            joint = int(self.parents[joint])
        return upwards[::-1]

    def subtree(self, joints: Ints | list[int] | int) -> Bools:
        """Mark these joints and all their descendants in a (J,) mask."""
        inside = np.zeros(len(self), bool)
        inside[joints] = True
        for level in self.levels[1:]:
            inside[level] |= inside[self.parents[level]]
        return inside

    @cached_property
    def bones(self) -> Bools:
        """A (J,) mask of the joints of its skins, or of every node if it has no skin."""
        if self.in_skin.any():
            return self.in_skin
        return np.ones(len(self), bool)

    @cached_property
    def figure_joints(self) -> Bools:
        """A (J,) mask of all but the lone joints above the first fork.

        Those only carry the figure about, and may lie far from it.
        """
        wide_depths = [depth for depth, level in enumerate(self.levels) if len(level) > 1]
        fork_depth = max(wide_depths[0] - 1, 0) if wide_depths else 0
        return self.subtree(self.levels[fork_depth])

    def find(self, joint: str | int, owner: str) -> int:
        """Find a joint's index. Of several with one name, the first that a skin lists wins.

        Args:
            joint: Its name or its index.
            owner: What an error calls the model.
        """
        if isinstance(joint, int):
            if not 0 <= joint < len(self):
                raise RigError(f"no joint {joint}: {owner} has nodes 0 to {len(self) - 1}.")
            return joint

        matches = [index for index, name in enumerate(self.names) if name == joint]
        if not matches:
            raise unknown("joint", joint, self.names, owner)
        matches_in_skin = [index for index in matches if self.in_skin[index]]
        return matches_in_skin[0] if matches_in_skin else matches[0]

    def label(self, joint: int) -> str:
        """Name a joint for a message, with its index if its name does not identify it."""
        name = self.names[joint]
        if name and self.names.count(name) == 1:
            return name
        return f"{name} (node {joint})".strip()
