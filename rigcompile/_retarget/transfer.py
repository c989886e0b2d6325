"""Carrying a clip from one skeleton to another.

Between identical skeletons, keys are copied. Otherwise the clip is sampled, our joints are rotated
as theirs are, the hips are moved, the hands are joined if asked, and the result is made into keys.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import ceil

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, in_blocks
from rigcompile._errors import RigError
from rigcompile._maths import quaternions, transforms
from rigcompile._retarget.alignment import align_limbs
from rigcompile._retarget.gaze import gaze_tracks
from rigcompile._retarget.hands import join_hands
from rigcompile._retarget.hierarchy import to_own_hierarchy
from rigcompile._retarget.matching import Match
from rigcompile._retarget.morphs import morph_tracks
from rigcompile._retarget.reference import ReferencePose, reference_pose
from rigcompile._retarget.rotations import apply_rotations, measure_rotations
from rigcompile._retarget.translations import apply_translations, find_carrier
from rigcompile._rig.clip import Clip, Track
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Channel, Pose

# Keys a second. Two joints that each rotate steadily do not rotate steadily against each other, so
# a source's sparse keys are not enough.
_MIN_KEY_RATE = 30
_MAX_KEY_GAP = 1.05 / _MIN_KEY_RATE  # seconds, with slack for a source that is at about that rate

_VALUES_PER_MATRIX = 16
_MAX_MATRIX_VALUES = 4 * _limits.ACCESSOR_VALUES  # over all the joints and keys of a clip


@dataclass(frozen=True, eq=False, kw_only=True)
class Retargeter:
    """Makes clips for one model out of another's.

    Attributes:
        ours: The model that will play the clips.
        theirs: The model that they were made for.
        match: How the two skeletons correspond.
        gain: A factor on morphs and expressions.
        hands: Whether hands that meet in the source are made to meet.
    """

    ours: Model
    theirs: Model
    match: Match
    gain: float = 1.0
    hands: bool = False

    def clip(self, source: Clip) -> Clip:
        """Retarget a clip, keeping its name and its time line. The work is done on first use."""
        return Clip(source.name, source.start, source.end, partial(self._tracks, source))

    def _tracks(self, source: Clip) -> list[Track]:
        times = _key_times(source)
        if self.match.identical:
            tracks = self._copy_tracks(source)
        else:
            pose = self._retarget_pose(source, times)
            tracks = _pose_to_tracks(pose, self.ours.skeleton.rest, times)
        tracks += gaze_tracks(self.ours, self.theirs, source, times)
        return tracks + morph_tracks(self.ours, self.theirs, source, times=times, gain=self.gain)

    def _copy_tracks(self, source: Clip) -> list[Track]:
        """Renumber the tracks of their joints for ours, and drop the joints that we lack."""
        theirs_to_ours = np.full(len(self.theirs.skeleton), -1)
        for our_joint, their_joint in self.match.pairs.items():
            theirs_to_ours[their_joint] = our_joint

        tracks = []
        for track in source.tracks:
            if track.channel == "morphs":
                continue
            our_joints = theirs_to_ours[track.targets]
            matched = our_joints >= 0
            if matched.any():
                values = track.values[..., matched, :]
                tracks.append(replace(track, targets=our_joints[matched], values=values))
        return tracks

    def _retarget_pose(self, source: Clip, times: Floats) -> Pose:
        """Pose our skeleton as theirs is posed at (F,) seconds of a clip."""
        their_matrices = self._sample_upright(source, times)
        their_positions = their_matrices[..., :3, 3]
        ours = self._our_reference
        theirs = self.their_reference

        pose = ours.skeleton.rest.repeated(len(times))
        deltas = measure_rotations(theirs, self.match, their_matrices)
        apply_rotations(pose, ours, deltas, self._alignments)
        apply_translations(pose, ours, theirs, match=self.match, their_positions=their_positions)
        if self.hands:
            standing = replace(self.ours, skeleton=ours.skeleton)
            join_hands(standing, pose, self.match, their_positions @ self.ours.upright)
        to_own_hierarchy(pose, ours, find_carrier(ours))
        if self.ours.controls:
            self.ours.controls.follow(pose)
        return pose

    def _sample_upright(self, source: Clip, times: Floats) -> Floats:
        """Compute the (F, J, 4, 4) matrices of their joints, in upright space."""
        joint_count = max(len(self.theirs.skeleton), len(self.ours.skeleton))
        value_count = len(times) * _VALUES_PER_MATRIX * joint_count
        _limits.check(value_count, _MAX_MATRIX_VALUES, "values", "Trim the motion.")
        model_to_upright = transforms.affine(self.theirs.upright)

        def sample(block: Floats) -> Floats:
            pose = self.theirs.evaluate(source, block)
            return np.asarray(model_to_upright @ self.theirs.skeleton.world(pose))

        return in_blocks(sample, times)

    @cached_property
    def _our_reference(self) -> ReferencePose:
        match = self.match
        return reference_pose(self.ours, match.skeletons[0], match.our_roles, match.hips[0])

    @cached_property
    def their_reference(self) -> ReferencePose:
        """The pose that their motion is measured from."""
        match = self.match
        return reference_pose(self.theirs, match.skeletons[1], match.their_roles, match.hips[1])

    @cached_property
    def _alignments(self) -> Floats:
        return align_limbs(self._our_reference, self.their_reference, self.match.pairs)


def face_clip(ours: Model, theirs: Model, source: Clip, gain: float) -> Clip:
    """Retarget a clip that moves no body, and so needs no match between the skeletons.

    Raises:
        RigError: It would move nothing of ours.
    """
    times = _key_times(source)
    tracks = gaze_tracks(ours, theirs, source, times)
    tracks += morph_tracks(ours, theirs, source, times=times, gain=gain)
    if not tracks:
        raise RigError(
            f"{theirs.name} moves no limb, and no morph or expression that {ours.name} has. "
            "Leave it out, or give the file of the dance itself."
        )
    return Clip(source.name, source.start, source.end, lambda: tracks)


def _key_times(source: Clip) -> Floats:
    """Choose the seconds to put keys at: all the source's, and more if those are sparse."""
    track_times = [track.times for track in source.tracks]
    times = np.unique(np.concatenate([[source.start, source.end], *track_times]))
    _limits.check(source.duration, _limits.SECONDS, "seconds of motion", "Trim it.")

    if len(times) > 1 and np.diff(times).max() > _MAX_KEY_GAP:
        count = ceil(source.duration * _MIN_KEY_RATE) + 1
        times = np.union1d(times, np.linspace(source.start, source.end, count))
    return times


def _pose_to_tracks(pose: Pose, rest: Pose, times: Floats) -> list[Track]:
    """Make a key of each frame, for the translations and rotations that ever leave their rest."""
    channels: list[tuple[Channel, Floats, Floats]] = [
        ("translation", pose.translation, rest.translation),
        ("rotation", quaternions.unwound(pose.rotation), rest.rotation),
    ]
    tracks = []
    for channel, values, rest_values in channels:
        joints = np.flatnonzero((values != rest_values).any(axis=(0, 2)))
        if len(joints):
            tracks.append(Track(channel, joints, times, values[:, joints]))
    return tracks
