"""Reference poses: the standing poses that retargeting measures each skeleton's motion from.

They are in upright space, where +y is up and the figure faces +z.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._humanoid.evidence import sample_matrices
from rigcompile._humanoid.shape import SIDES, mean_leg_length
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.vectors import dot, unit
from rigcompile._retarget.bind_pose import bind_skeleton, with_orientations
from rigcompile._retarget.neutral import neutral_orientations
from rigcompile._retarget.stance import STANCE_ROLES, Stance
from rigcompile._rig.model import Model
from rigcompile._rig.skeleton import Skeleton

_MIN_UPRIGHT_COSINE = 0.5  # between a figure and its model's up axis, for that axis to be trusted
_AWKWARDNESS_MARGIN = 0.1  # Two stances this alike are equally good.
_MAX_ANIMAL_COSINE = 0.7  # between the trunk and the limbs of a creature on all fours
_MOTION_SAMPLES = 240  # in all, over the clips that a neutral pose is worked out from
_MAX_SAMPLED_CLIPS = 8


@dataclass(frozen=True, eq=False, kw_only=True)
class ReferencePose:
    """One model, standing in upright space.

    Attributes:
        skeleton: Its joints, with loose parts attached, resting in this pose in model space.
        roles: Its joint for each role that is known.
        hips: The joint that is matched as its hips.
        model_to_upright: (3, 3) the rotation that stands that skeleton up.
        stands_on_floor: Whether this pose has the place and the floor that its clips have.
    """

    model: Model
    skeleton: Skeleton
    roles: dict[str, int]
    hips: int
    model_to_upright: Floats
    stands_on_floor: bool

    @cached_property
    def matrices(self) -> Floats:
        """The (J, 4, 4) matrices of its joints."""
        return np.asarray(transforms.affine(self.model_to_upright) @ self.skeleton.rest_world)

    @property
    def positions(self) -> Floats:
        """The (J, 3) positions of its joints."""
        return self.matrices[:, :3, 3]

    @cached_property
    def orientations(self) -> Floats:
        """The (J, 4) orientations of its joints."""
        return transforms.orientation(self.matrices)

    @cached_property
    def leg_length(self) -> float:
        """From hip joint to ankle along the bones, as the mean of both legs, which it must have."""
        return mean_leg_length(self.roles, self.positions)


def reference_pose(
    model: Model, skeleton: Skeleton, roles: dict[str, int], hips: int
) -> ReferencePose:
    """Find a pose in which a model stands evenly.

    It is the first of these that will do: the bind pose, the stored pose, a first frame that is a
    T pose, and a T pose worked out from the motion. Any of them may lie along any axis.

    Args:
        model: The model.
        skeleton: Its skeleton, with loose parts attached.
        roles: Its joint for each role that is known.
        hips: The joint that is matched as its hips.
    """
    stored = ReferencePose(
        model=model,
        skeleton=skeleton,
        roles=roles,
        hips=hips,
        model_to_upright=model.upright,
        stands_on_floor=model.clips_start_at_rest,
    )
    if not roles.keys() >= STANCE_ROLES:
        return stored

    stance = _stance(skeleton, roles)
    if model.mesh:
        return _stood_up(replace(stored, skeleton=_bind_or_stored(stored)))
    is_usable = stance.is_symmetric if model.rest_is_pose else stance.is_neutral
    if is_usable or not model.clips:
        return _stood_up(stored)
    return _from_motion(stored)


def _stance(skeleton: Skeleton, roles: dict[str, int]) -> Stance:
    return Stance(skeleton, roles, skeleton.rest_world[:, :3, 3])


def _stood_up(reference: ReferencePose) -> ReferencePose:
    """Turn a pose upright, where its model's own axes do not."""
    model = reference.model
    stance = _stance(reference.skeleton, reference.roles)
    is_upright = model.rest_is_pose and stance.up @ model.upright[1] > _MIN_UPRIGHT_COSINE
    if is_upright or not stance.is_standing:
        return reference
    return replace(reference, model_to_upright=stance.to_upright)


def _bind_or_stored(stored: ReferencePose) -> Skeleton:
    """Choose the bind pose, unless the stored pose is clearly the better stance.

    A file with a table of its humanoid's bones promises a T pose, so there the doubt is reversed.
    """
    bound = bind_skeleton(stored.model, stored.skeleton, stored.roles, stored.hips)
    if bound is None:
        return stored.skeleton
    gain = (
        _stance(stored.skeleton, stored.roles).awkwardness
        - _stance(bound, stored.roles).awkwardness
    )
    needed = _AWKWARDNESS_MARGIN if stored.model.humanoid else -_AWKWARDNESS_MARGIN
    return bound if gain > needed else stored.skeleton


def _from_motion(stored: ReferencePose) -> ReferencePose:
    """Find a neutral pose in a model's clips, or work one out from them."""
    model = stored.model
    clips = [model.clips[index] for index in model.keyed_clips[:_MAX_SAMPLED_CLIPS]]
    count = _MOTION_SAMPLES // len(clips)
    matrices = np.concatenate([sample_matrices(model, clip, count) for clip in clips])
    if _goes_on_all_fours(stored, matrices):
        return _stood_up(stored)

    # Position channels can give the bones other lengths than the stored ones.
    rest = stored.skeleton.rest.repeated(1)
    first_frame = model.evaluate(clips[0], np.array([clips[0].start]))
    is_attached = stored.skeleton.parents == model.skeleton.parents
    rest.translation[:, is_attached] = first_frame.translation[:, is_attached]
    skeleton = replace(stored.skeleton, rest=rest)

    first_stance = Stance(skeleton, stored.roles, matrices[0, :, :3, 3])
    if first_stance.is_calibration:
        first_upright = transforms.affine(first_stance.to_upright) @ matrices[0]
        upright = dict(enumerate(transforms.orientation(first_upright)))
    else:
        matrices_upright = transforms.affine(model.upright) @ matrices
        upright = neutral_orientations(skeleton, stored.roles, stored.hips, matrices_upright)
    to_model = quaternions.from_matrix(model.upright.T)
    orientations = {joint: quaternions.multiply(to_model, each) for joint, each in upright.items()}
    return replace(
        stored, skeleton=with_orientations(skeleton, orientations), stands_on_floor=False
    )


def _goes_on_all_fours(stored: ReferencePose, matrices: Floats) -> bool:
    """Tell an animal, whose hands are on the ground at rest and through (F, J, 4, 4) frames."""
    pairs = [
        [stored.roles[side + bone] for side in SIDES]
        for bone in ("UpperArm", "Hand", "UpperLeg", "Foot")
    ]
    frames = np.concatenate([stored.skeleton.rest_world[None], matrices])
    shoulders, hands, thighs, feet = frames[..., :3, 3][:, pairs].mean(axis=2).swapaxes(0, 1)
    trunk = unit(shoulders - thighs)
    limbs = unit(np.stack([hands - shoulders, feet - thighs]))
    is_square = np.abs(dot(trunk, limbs)).max(axis=0) < _MAX_ANIMAL_COSINE
    return bool(is_square[0] and np.median(is_square))
