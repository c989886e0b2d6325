"""The placement of a prop, which follows a joint of another actor."""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths import transforms
from rigcompile._rig.model import Model
from rigcompile._rig.pose import PoseSource
from rigcompile._stage.placement import Placement, WholePlacement


@dataclass(frozen=True, eq=False, kw_only=True)
class PropPlacement:
    """A prop's origin is at the joint, and it is upright while its holder is at rest.

    So where it points does not depend on how a rig's maker happened to turn or scale that joint.
    """

    grip: WholePlacement  # the prop's own size, rotation and position, in its holder's units
    holder: Model
    holder_pose: PoseSource
    holder_placement: Placement
    joint: int

    @property
    def is_cropped(self) -> bool:
        """Whether its holder is."""
        return self.holder_placement.is_cropped

    def matrices(self, seconds: Floats) -> Floats:
        """Give the (F, 4, 4) matrices from model space to stage space."""
        skeleton = self.holder.skeleton
        rest_axes = skeleton.rest_world[self.joint, :3, :3]
        upright_to_joint = transforms.affine(np.linalg.pinv(rest_axes) @ self.holder.upright.T)
        joint_model = skeleton.world_of(self.holder_pose(seconds), self.joint)
        joint_stage = self.holder_placement.matrices(seconds) @ joint_model
        return np.asarray(joint_stage @ upright_to_joint @ self.grip.matrices(seconds))

    def scales(self, seconds: Floats) -> Floats:
        """Give the (F,) stage units of a model unit."""
        return self.holder_placement.scales(seconds) * self.grip.scales(seconds)

    def plane_depths(self, seconds: Floats) -> Floats:
        """Give the (F,) depths of its holder's plane."""
        return self.holder_placement.plane_depths(seconds)

    def windows(self, seconds: Floats) -> Floats:
        """Give the (F, 4, 2) corners of its holder's window."""
        return self.holder_placement.windows(seconds)
