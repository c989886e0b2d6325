"""Planting feet: locking them to the ground, fitting them to it, and lowering the hips to suit.

Positions here are *upright*: in model space, after the model has been stood along +y.
"""

import numpy as np

from rigcompile._arrays import Floats, in_blocks
from rigcompile._ik.chains import Chain
from rigcompile._ik.constraints import Leg
from rigcompile._ik.contacts import CONTACT_HEIGHT, Contacts, find_contacts
from rigcompile._ik.fixed_step import Simulation
from rigcompile._ik.modifiers import Modifier, ModifierContext, Review
from rigcompile._ik.two_bone import solve_two_bone
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.easing import EASES
from rigcompile._maths.vectors import length, unit
from rigcompile._rig.pose import Pose, PoseSource

_MAX_CROUCH = 0.3  # leg lengths
_AIRBORNE = 0.2  # leg lengths; clips whose feet stay further than this off the ground are flying
_MAX_EXTENSION = 0.995  # of a leg's length: a knee that straightens fully pops
_GROUND_QUANTILE = 0.25  # The lower foot is taken to be on the ground at least this often.
_UP = np.array([0.0, 1.0, 0.0])


class FootPlanter(Modifier):
    """Holds each foot still while it is on the ground."""

    def __init__(self, beneath: PoseSource, context: ModifierContext) -> None:
        super().__init__(beneath, context)
        self._legs = context.constraints.legs
        self._floor = context.constraints.floor
        self._to_upright = context.model.to_y_up

        rest = self.skeleton.rest_world[:, :3, 3] @ self._to_upright.T
        leg_joints = [[leg.hip, leg.knee, leg.ankle] for leg in self._legs]
        bone_lengths = length(np.diff(rest[leg_joints], axis=1))
        self._leg_length = float(bone_lengths.sum(1).mean())
        self._rest_ankle_heights = rest[[leg.ankle for leg in self._legs], 1]
        self._clip_ground = self._find_clip_ground()
        self._contacts = Simulation(context.grid, self._find_contacts)

    @staticmethod
    def is_needed(context: ModifierContext) -> bool:
        """Tell whether the actor has feet to plant."""
        return bool(context.constraints.legs)

    def pose(self, seconds: Floats) -> Pose:
        """Move the hips, then bend each leg to put its ankle where it belongs."""
        pose = self.beneath(seconds)
        tracks = self._ankle_tracks(seconds, pose)
        targets = self._ankle_targets(seconds, pose, tracks)
        self._move_hips(pose, targets)
        for index, leg in enumerate(self._legs):
            self._solve_leg(pose, leg, targets[:, index], ankle_height=tracks[:, index, 1:2])
        return pose

    def review(self, seconds: Floats) -> Review:
        """Warn of steps that slide too fast to be locked."""
        skids = sum(contacts.skids for contacts in self._contacts.covering(np.zeros(1)))
        if skids <= 1:
            return Review()
        warning = (
            f"actor.{self.context.actor}.plant_feet: its feet slide along the ground, as in a walk "
            "that stays in place, so those steps are not locked. Use a clip that travels."
        )
        return Review(warnings=(warning,))

    def _position(self, pose: Pose, joint: int) -> Floats:
        return np.asarray(self.skeleton.world_of(pose, joint)[:, :3, 3] @ self._to_upright.T)

    def _ankles(self, pose: Pose) -> Floats:
        return np.stack([self._position(pose, leg.ankle) for leg in self._legs], 1)

    def _find_clip_ground(self) -> float:
        """Find how far above the floor the clips stand. Captures often hover a little, or sink."""
        heights = self._ankles(self.context.samples)[..., 1] - self._rest_ankle_heights
        ground = float(np.quantile(heights.min(1), _GROUND_QUANTILE))
        return ground if abs(ground) < _AIRBORNE * self._leg_length else 0.0

    def _ankle_tracks(self, seconds: Floats, pose: Pose) -> Floats:
        """Give (F, legs, 3) in leg lengths: x and z on the ground, y above the standing height."""
        ankles = self._ankles(pose)
        ankles[..., ::2] += self.context.pinned_travel(seconds)[:, None]
        ankles[..., 1] -= self._rest_ankle_heights + self._clip_ground
        return ankles / self._leg_length

    def _find_contacts(self, times: Floats) -> list[Contacts]:
        tracks = in_blocks(lambda block: self._ankle_tracks(block, self.beneath(block)), times)
        return [find_contacts(times, track[:, ::2], track[:, 1]) for track in tracks.swapaxes(0, 1)]

    def _ankle_targets(self, seconds: Floats, pose: Pose, tracks: Floats) -> Floats:
        """Give (F, legs, 3): each ankle locked while in contact, and set on the floor."""
        targets = self._ankles(pose)
        for index, contacts in enumerate(self._contacts.covering(seconds)):
            correction = contacts.correction(seconds, tracks[:, index, ::2])
            targets[:, index, ::2] += self._leg_length * correction

        # A foot that is nearly on the ground is drawn down to it.
        heights = tracks[..., 1]
        lifting = EASES["smooth"]((2 * heights / CONTACT_HEIGHT - 1).clip(0, 1))
        lift = self._leg_length * np.where(
            heights > CONTACT_HEIGHT, heights, CONTACT_HEIGHT * lifting
        )

        # On a slope the ankle stands off the floor along its normal, which is further straight up.
        stretch = np.hypot(1, length(self._floor.slope))
        standing = (self._rest_ankle_heights - self._floor.soles) * stretch
        targets[..., 1] = self._floor.height_under(targets) + standing + lift
        return targets

    def _move_hips(self, pose: Pose, targets: Floats) -> None:
        """Raise the body with the floor, and lower it until both legs can reach."""
        body = self.context.body
        floor_height = self._floor.height_under(self._position(pose, body))
        rise = floor_height - self._floor.soles - self._clip_ground
        crouches = [
            self._crouch(pose, leg, targets[:, index], rise) for index, leg in enumerate(self._legs)
        ]
        rise -= np.max(crouches, 0)

        parent = self.skeleton.world_of(pose, int(self.skeleton.parents[body]))
        up_parent = transforms.inverse3(parent[:, :3, :3]) @ self._to_upright[1]
        pose.translation[:, body] += up_parent * rise[:, None]

    def _crouch(self, pose: Pose, leg: Leg, target: Floats, rise: Floats) -> Floats:
        """Give (F,): how far the hips must come down for one leg to reach its target."""
        hip = self._position(pose, leg.hip)
        knee = self._position(pose, leg.knee)
        ankle = self._position(pose, leg.ankle)
        # Stop just short of a straight knee, unless the clip itself goes further.
        straight = length(knee - hip) + length(ankle - knee)
        max_span = np.maximum(_MAX_EXTENSION * straight, length(ankle - hip))
        sideways = length((target - hip)[:, ::2])
        max_height = np.sqrt(np.maximum(max_span**2 - sideways**2, 0))
        too_high = hip[:, 1] + rise - target[:, 1] - max_height
        return np.asarray(too_high.clip(0, _MAX_CROUCH * self._leg_length))

    def _solve_leg(self, pose: Pose, leg: Leg, target: Floats, ankle_height: Floats) -> None:
        """Bend a leg to its (F, 3) targets. The sole keeps its orientation, tilted to the slope."""
        limits = self.context.constraints.limits
        chain = Chain(self.skeleton, pose, leg.hip, [leg.ankle], limits=limits)
        sole = transforms.orientation(chain.world()[leg.ankle])
        target_model = target @ self._to_upright
        solve_two_bone(chain, leg.knee, leg.hinge, target_model)

        normal = unit(np.insert(-self._floor.slope, 1, 1))
        tilt_model = quaternions.to_rotvec(quaternions.shortest_arc(_UP, normal)) @ self._to_upright
        # The tilt fades out as the ankle rises from CONTACT_HEIGHT to five times that.
        nearness = 1 - EASES["smooth"]((ankle_height / CONTACT_HEIGHT / 4 - 0.25).clip(0, 1))
        tilt = quaternions.from_rotvec(nearness * tilt_model)
        chain.orient(leg.ankle, quaternions.multiply(tilt, sole))
        chain.blend_into(pose, np.ones(len(pose)))
