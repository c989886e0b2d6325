"""Spring bones: hair, ears and tails that lag behind the body and swing back.

The far end of each bone is a mass on a damped spring, which pulls it to where the bone would
point. Bones are simulated from the root down, each over the whole grid at once. There are no
collisions.
"""

import numpy as np

from rigcompile._arrays import Floats, in_blocks
from rigcompile._ik.constraints import Spring
from rigcompile._ik.fixed_step import Simulation
from rigcompile._ik.modifiers import Modifier, ModifierContext
from rigcompile._jit.allocation import zeros
from rigcompile._jit.kernel import kernel
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.vectors import length
from rigcompile._rig.pose import Pose, PoseSource

_SUBSTEP = 0.002  # seconds; well within what the stiffest spring allows


class SpringSimulator(Modifier):
    """Swings an actor's spring bones."""

    def __init__(self, beneath: PoseSource, context: ModifierContext) -> None:
        super().__init__(beneath, context)
        self._springs = context.constraints.springs
        self._swings = Simulation(context.grid, self._simulate)

    @staticmethod
    def is_needed(context: ModifierContext) -> bool:
        """Tell whether the actor has springs."""
        return bool(context.constraints.springs)

    def pose(self, seconds: Floats) -> Pose:
        """Add each bone's swing, interpolated from the grid."""
        pose = self.beneath(seconds)
        times, swings = self._swings.covering(seconds)
        for spring, swing in zip(self._springs, swings, strict=True):
            rotvec = np.stack([np.interp(seconds, times, axis) for axis in swing.T], 1)
            rotation = pose.rotation[:, spring.joint]
            rotation = quaternions.multiply(quaternions.from_rotvec(rotvec), rotation)
            limit = self.context.constraints.limits.get(spring.joint)
            pose.rotation[:, spring.joint] = limit.clamp(rotation) if limit else rotation
        return pose

    def _simulate(self, times: Floats) -> tuple[Floats, list[Floats]]:
        """Give the (N,) times, and each spring's (N, 3) rotation vectors in its parent's axes."""
        local, world = self._animated_matrices(times)
        swings = []
        for spring in self._springs:
            parent = world[int(self.skeleton.parents[spring.joint])]
            matrices = local[spring.joint]
            swing = self._swing(spring, times, parent, matrices)
            swings.append(swing)
            # The bones below this one hang from where it has swung to.
            rotation = quaternions.to_matrix(quaternions.from_rotvec(swing))
            matrices[:, :3, :3] = rotation @ matrices[:, :3, :3]
            world[spring.joint] = parent @ matrices
        return times, swings

    def _animated_matrices(self, times: Floats) -> tuple[dict[int, Floats], dict[int, Floats]]:
        """Give (N, 4, 4) by joint: the springs' local matrices, and their anchors' world ones."""
        sprung = [spring.joint for spring in self._springs]
        anchors = sorted(set(self.skeleton.parents[sprung].tolist()) - set(sprung))

        def sample(block: Floats) -> Floats:
            pose = self.beneath(block)
            local = transforms.compose(
                pose.translation[:, sprung], pose.rotation[:, sprung], pose.scale[:, sprung]
            )
            world = np.stack([self.skeleton.world_of(pose, joint) for joint in anchors], 1)
            return np.concatenate([local, world], 1)

        by_joint = in_blocks(sample, times).swapaxes(0, 1)
        local = dict(zip(sprung, by_joint[: len(sprung)], strict=True))
        world = dict(zip(anchors, by_joint[len(sprung) :], strict=True))
        return local, world

    def _swing(self, spring: Spring, times: Floats, parent: Floats, local: Floats) -> Floats:
        """Give one bone's (N, 3) rotation vectors, from its own and its parent's matrices."""
        end_model = transforms.apply(parent @ local, spring.end)
        gravity_model = -spring.gravity * self.context.model.to_y_up[1]
        angular_frequency = 2 * np.pi * spring.frequency
        lag_model = _lag(times, end_model, angular_frequency, spring.damping, gravity_model)

        # Only the sideways part of the lag rotates a bone.
        lag_parent = transforms.apply_linear(transforms.inverse3(parent[:, :3, :3]), lag_model)
        bone_parent = transforms.apply_linear(local[:, :3, :3], spring.end)
        squared_length = np.maximum(length(bone_parent) ** 2, 1e-300)  # It may be scaled away.
        rotvec = np.cross(bone_parent, lag_parent) / squared_length[:, None]

        # Easing into the largest angle keeps the swing smooth.
        angle = np.maximum(length(rotvec), 1e-12)
        eased = spring.max_angle * np.tanh(angle / spring.max_angle)
        return np.asarray(rotvec * (eased / angle)[:, None])


@kernel
def _lag(  # noqa: PLR0917
    times: Floats, anchor: Floats, angular_frequency: float, damping: float, gravity: Floats
) -> Floats:
    """Give (N, 3): how far a mass is from the moving anchor that it is tied to.

    It starts at rest beside the anchor, and is integrated by semi-implicit Euler steps.
    """
    lags = zeros(anchor.shape, np.float64)
    stiffness = angular_frequency**2
    drag = 2 * damping * angular_frequency
    for axis in range(3):
        lag = gravity[axis] / stiffness
        lags[0, axis] = lag
        velocity = (anchor[1, axis] - anchor[0, axis]) / (times[1] - times[0])
        for index in range(1, len(times)):
            interval = times[index] - times[index - 1]
            substeps = int(interval / _SUBSTEP + 0.999)
            dt = interval / max(substeps, 1)
            anchor_velocity = (anchor[index, axis] - anchor[index - 1, axis]) / interval
            for _ in range(substeps):
                relative_velocity = velocity - anchor_velocity
                velocity += dt * (gravity[axis] - stiffness * lag - drag * relative_velocity)
                lag += dt * (velocity - anchor_velocity)
            lags[index, axis] = lag
    return lags
