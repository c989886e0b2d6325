"""Layers, which override or add to the pose beneath them on some joints."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._graph import mixing
from rigcompile._graph.clock import last_at_or_before
from rigcompile._graph.nodes import Playing
from rigcompile._maths import quaternions
from rigcompile._maths.curves import Curve
from rigcompile._rig.pose import Pose, PoseSource
from rigcompile._rig.skeleton import Skeleton
from rigcompile._tempo import Tempo


def joint_mask(skeleton: Skeleton, tops: dict[int, float], feather: int) -> Floats:
    """Make a layer's (J,) weights from those of some subtrees.

    Args:
        skeleton: The joints to weigh. Those in no subtree get 0.
        tops: The weight of each subtree, by its top joint.
        feather: Over how many joints a subtree's weight ramps from that of its top's parent.
    """
    size = len(skeleton) + 1  # The extra entry is what a root's parent, -1, reads.
    mask = np.zeros(size)
    ramp_start = np.zeros(size)
    ramp_end = np.zeros(size)
    depth = np.zeros(size)  # in the joint's subtree, whose top has 1
    for joint in np.concatenate(skeleton.levels).tolist():
        parent = skeleton.parents[joint]
        if joint in tops:
            ramp_start[joint] = mask[parent]
            ramp_end[joint] = tops[joint]
            depth[joint] = 1
        else:
            ramp_start[joint] = ramp_start[parent]
            ramp_end[joint] = ramp_end[parent]
            depth[joint] = depth[parent] + 1
        t = depth[joint] / (feather + 1)
        if t >= 1:
            mask[joint] = ramp_end[joint]
        else:
            mask[joint] = ramp_start[joint] + t * (ramp_end[joint] - ramp_start[joint])
    return mask[:-1]


@dataclass(frozen=True, eq=False, kw_only=True)
class Layer:
    """A motion that is played over another, through a mask."""

    beneath: PoseSource
    playing: Playing
    weight: Curve
    mask: Floats  # (J,)
    morph_mask: Floats  # (M,)
    additive: bool
    in_model_space: bool  # Its joints point where they do in its own clip, however the base sways.
    skeleton: Skeleton
    tempo: Tempo

    def pose(self, seconds: Floats) -> Pose:
        """Evaluate the motion beneath at (F,) times, and apply the layer to it."""
        pose = self.beneath(seconds)
        beats = self.tempo.beats(seconds)
        weights = self.weight(beats)
        frames = np.flatnonzero(weights)
        if len(frames) == 0:
            return pose

        base = pose[frames]
        layer = self.playing.pose(seconds[frames])
        joint_weights = weights[frames, None] * self.mask
        morph_weights = weights[frames, None] * self.morph_mask
        if self.additive:
            pose[frames] = mixing.add(base, layer, joint_weights, morph_weights)
            return pose

        overlap_beats, overlap_signs = self._overlaps
        overlap = last_at_or_before(overlap_beats, beats[frames])
        layer = self._relative_to_base(layer, base)
        layer = mixing.signed(layer, overlap_signs[overlap])
        pose[frames] = mixing.crossfade(base, layer, joint_weights, morph_weights)
        return pose

    @cached_property
    def _overlaps(self) -> tuple[Floats, Floats]:
        """The (K,) beats at which a blend with the base can begin, and (K, J, 1) signs for each.

        The shortest arc is chosen anew only at keys where no joint is a mixture of the two, since
        it would jump anywhere else.
        """
        weights = self.weight.values
        unmixed = weights == 0
        if np.isin(self.mask, (0, 1)).all():
            unmixed |= weights == 1
        unmixed[0] = True  # The first choice has to be made somewhere.
        beats = self.weight.beats[unmixed]
        seconds = self.tempo.seconds(beats)
        base = self.beneath(seconds)
        layer = self._relative_to_base(self.playing.pose(seconds), base)
        return beats, mixing.signs_towards(layer, base)

    def _relative_to_base(self, layer: Pose, base: Pose) -> Pose:
        """Rotate a model-space layer's top joints so that they point the same way on the base."""
        if not self.in_model_space:
            return layer
        parents = self.skeleton.parents
        is_top = (self.mask > 0) & (parents >= 0) & (self.mask[parents] == 0)
        rotation = layer.rotation.copy()
        for top in np.flatnonzero(is_top):
            # The parent's model-space rotation in the base, undone, times that in the layer.
            correction = quaternions.IDENTITY
            for joint in self.skeleton.lineage(int(parents[top])):
                correction = quaternions.multiply(correction, layer.rotation[:, joint])
                undo_base = quaternions.inverse(base.rotation[:, joint])
                correction = quaternions.multiply(undo_base, correction)
            rotation[:, top] = quaternions.multiply(correction, layer.rotation[:, top])
        return replace(layer, rotation=rotation)
