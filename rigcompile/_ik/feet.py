"""Planting feet: locking them to the ground, fitting them to it, and lowering the hips to suit.

Positions here are *upright*: in model space, after the model has been stood along +y.
"""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats, in_blocks
from rigcompile._ik.chains import Chain
from rigcompile._ik.constraints import Leg
from rigcompile._ik.contacts import CONTACT_HEIGHT, Contacts, find_contacts, walks_in_place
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
_TIPTOE = (0.01, 0.04)  # leg lengths that a heel rises while the toe takes over from it


@dataclass(frozen=True, eq=False)
class _Footfalls:
    """One foot's contacts. They hold its ankle while it is flat, and its toe on tiptoe.

    What is held is the ankle's position plus the *roll*: all that the toe has so far moved against
    the ankle while on tiptoe. That sum stands still whenever the part on the ground does.
    """

    contacts: Contacts
    times: Floats  # (N,)
    rolls: Floats  # (N, 2)

    @staticmethod
    def find(times: Floats, ankle: Floats, toe: Floats) -> "_Footfalls":
        """Find them from (N, 3) tracks, as `FootPlanter._tracks` gives."""
        low, high = _TIPTOE
        heel_rise = (ankle - toe)[:, 1:2]
        t = (heel_rise - low).clip(0, high - low) / (high - low)
        on_tiptoe = EASES["smooth"](t)
        steps = np.diff((toe - ankle)[:, ::2], axis=0) * (on_tiptoe[1:] + on_tiptoe[:-1]) / 2
        rolls = np.cumsum(np.vstack([np.zeros(2), steps]), axis=0)
        heights = np.minimum(ankle[:, 1], toe[:, 1])
        return _Footfalls(find_contacts(times, ankle[:, ::2] + rolls, heights), times, rolls)

    def correction(self, seconds: Floats, ankle: Floats) -> Floats:
        """Find the (F, 2) offsets that hold the foot, from its (F, 2) animated ankle."""
        rolls = np.stack([np.interp(seconds, self.times, axis) for axis in self.rolls.T], 1)
        return self.contacts.correction(seconds, ankle + rolls)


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
        self._rest_heights = self._feet(self.skeleton.rest)[0, ..., 1]
        self._clip_ground = self._find_clip_ground()
        self._footfalls = Simulation(context.grid, self._find_footfalls)

    @staticmethod
    def is_needed(context: ModifierContext) -> bool:
        """Tell whether the actor has feet to plant."""
        return bool(context.constraints.legs)

    def pose(self, seconds: Floats) -> Pose:
        """Move the hips, then bend each leg to put its ankle where it belongs."""
        pose = self.beneath(seconds)
        tracks = self._tracks(seconds, pose)
        targets = self._ankle_targets(seconds, pose, tracks)
        self._move_hips(pose, targets)
        for index, leg in enumerate(self._legs):
            height = tracks[:, index, :, 1:2].min(1)
            self._solve_leg(pose, leg, targets[:, index], height)
        return pose

    def review(self, seconds: Floats) -> Review:
        """Warn of a walk in place, whose steps slide too fast to be locked."""
        if not walks_in_place([foot.contacts for foot in self._footfalls.covering(np.zeros(1))]):
            return Review()
        warning = (
            f"actor.{self.context.actor}.plant_feet: its feet slide along the ground, as in a walk "
            "that stays in place, so those steps are not locked. Use a clip that travels."
        )
        return Review(warnings=(warning,))

    def _position(self, pose: Pose, joint: int) -> Floats:
        return np.asarray(self.skeleton.world_of(pose, joint)[:, :3, 3] @ self._to_upright.T)

    def _feet(self, pose: Pose) -> Floats:
        """Give (F, legs, 2, 3): each ankle, and its toe."""
        feet = []
        for leg in self._legs:
            ankle = self.skeleton.world_of(pose, leg.ankle)
            feet.append(np.stack([ankle[:, :3, 3], transforms.apply(ankle, leg.toe)], 1))
        return np.asarray(np.stack(feet, 1) @ self._to_upright.T)

    def _find_clip_ground(self) -> float:
        """Find how far above the floor the clips stand. Captures often hover a little, or sink."""
        heights = self._feet(self.context.samples)[..., 1] - self._rest_heights
        ground = float(np.quantile(heights.min((1, 2)), _GROUND_QUANTILE))
        return ground if abs(ground) < _AIRBORNE * self._leg_length else 0.0

    def _tracks(self, seconds: Floats, pose: Pose) -> Floats:
        """Give the `_feet` in leg lengths: x and z on the ground, y above the standing height."""
        feet = self._feet(pose)
        feet[..., ::2] += self.context.pinned_travel(seconds)[:, None, None]
        feet[..., 1] -= self._rest_heights + self._clip_ground
        return feet / self._leg_length

    def _find_footfalls(self, times: Floats) -> list[_Footfalls]:
        tracks = in_blocks(lambda block: self._tracks(block, self.beneath(block)), times)
        return [_Footfalls.find(times, ankle, toe) for ankle, toe in np.moveaxis(tracks, 0, 2)]

    def _ankle_targets(self, seconds: Floats, pose: Pose, tracks: Floats) -> Floats:
        """Give (F, legs, 3): each ankle locked while in contact, and set on the floor."""
        targets = self._feet(pose)[:, :, 0]
        for index, footfalls in enumerate(self._footfalls.covering(seconds)):
            correction = footfalls.correction(seconds, tracks[:, index, 0, ::2])
            targets[:, index, ::2] += self._leg_length * correction

        # A foot that is nearly on the ground is drawn down to it, by its heel or by its toe.
        heights = tracks[..., 1].min(2)
        heel_rise = self._leg_length * (tracks[:, :, 0, 1] - heights)
        lifting = EASES["smooth"]((2 * heights / CONTACT_HEIGHT - 1).clip(0, 1))
        lift = self._leg_length * np.where(
            heights > CONTACT_HEIGHT, heights, CONTACT_HEIGHT * lifting
        )

        # On a slope the ankle stands off the floor along its normal, which is further straight up.
        stretch = np.hypot(1, length(self._floor.slope))
        standing = (self._rest_ankle_heights - self._floor.soles) * stretch
        targets[..., 1] = self._floor.height_under(targets) + standing + lift + heel_rise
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

    def _solve_leg(self, pose: Pose, leg: Leg, target: Floats, height: Floats) -> None:
        """Bend a leg to its (F, 3) targets. The sole keeps its orientation, tilted to the slope."""
        limits = self.context.constraints.limits
        chain = Chain(self.skeleton, pose, leg.hip, [leg.ankle], limits=limits)
        sole = transforms.orientation(chain.world()[leg.ankle])
        target_model = target @ self._to_upright
        solve_two_bone(chain, leg.knee, leg.hinge, target_model)

        normal = unit(np.insert(-self._floor.slope, 1, 1))
        tilt_model = quaternions.to_rotvec(quaternions.shortest_arc(_UP, normal)) @ self._to_upright
        # The tilt fades out as the foot rises from CONTACT_HEIGHT to five times that.
        nearness = 1 - EASES["smooth"]((height / CONTACT_HEIGHT / 4 - 0.25).clip(0, 1))
        tilt = quaternions.from_rotvec(nearness * tilt_model)
        chain.orient(leg.ankle, quaternions.multiply(tilt, sole))
        chain.blend_into(pose, np.ones(len(pose)))
