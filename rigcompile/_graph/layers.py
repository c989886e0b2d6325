"""Layers, which override or add to the pose beneath them on some joints."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._graph import mixing
from rigcompile._graph.nodes import Playing
from rigcompile._maths import quaternions
from rigcompile._maths.curves import Curve
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton
from rigcompile._tempo import Tempo


def joint_mask(skeleton: Skeleton, tops: dict[int, float], feather: int) -> Floats:
    """(J,) weights: each top's holds for all below it, and is reached over `feather` joints from its parent's."""
    mask, goal, start, depth = (
        np.zeros(len(skeleton) + 1) for _ in range(4)
    )  # The last stands for "no parent".
    for joint in np.concatenate(skeleton.levels).tolist():
        parent = skeleton.parents[joint]
        if joint in tops:
            goal[joint], start[joint], depth[joint] = tops[joint], mask[parent], 1
        else:
            goal[joint], start[joint], depth[joint] = goal[parent], start[parent], depth[parent] + 1
        share = depth[joint] / (feather + 1)
        mask[joint] = (
            goal[joint] if share >= 1 else start[joint] + share * (goal[joint] - start[joint])
        )
    return mask[:-1]


@dataclass(frozen=True, eq=False)
class Layer:
    beneath: Callable[[Floats], Pose]
    playing: Playing
    weight: Curve
    mask: Floats  # (J,)
    morph_mask: Floats  # (M,)
    additive: bool
    in_model_space: bool  # Its joints point where they do in its own clip, however the base sways.
    skeleton: Skeleton
    tempo: Tempo

    def pose(self, seconds: Floats) -> Pose:
        pose, beats = self.beneath(seconds), self.tempo.beats(seconds)
        weight = self.weight(beats)
        if len(rows := np.flatnonzero(weight)):
            base, own = pose[rows], self.playing.pose(seconds[rows])
            shares, morph_shares = (
                weight[rows, None] * self.mask,
                weight[rows, None] * self.morph_mask,
            )
            if self.additive:
                pose[rows] = mixing.add(base, own, shares, morph_shares)
            else:
                starts, signs = self._overlaps
                own = mixing.signed(
                    self._aimed(own, base),
                    signs[np.maximum(np.searchsorted(starts, beats[rows], side="right") - 1, 0)],
                )
                pose[rows] = mixing.crossfade(base, own, shares, morph_shares)
        return pose

    @cached_property
    def _overlaps(self) -> tuple[Floats, Floats]:
        """The beats at which an overlap with the base can begin, and the way round that is short at each."""
        values = self.weight.values
        whole = (values == 1) & np.isin(self.mask, (0, 1)).all()
        starts = self.weight.beats[(values == 0) | whole | (np.arange(len(values)) == 0)]
        base = self.beneath(seconds := self.tempo.seconds(starts))
        return starts, mixing.signs_towards(self._aimed(self.playing.pose(seconds), base), base)

    def _aimed(self, own: Pose, base: Pose) -> Pose:
        if not self.in_model_space:
            return own
        rotation, parents = own.rotation.copy(), self.skeleton.parents
        for top in np.flatnonzero((self.mask > 0) & (parents >= 0) & (self.mask[parents] == 0)):
            turn = quaternions.IDENTITY
            for joint in self.skeleton.lineage(
                int(parents[top])
            ):  # the base's parent, undone; then the layer's
                turn = quaternions.multiply(
                    quaternions.inverse(base.rotation[:, joint]),
                    quaternions.multiply(turn, own.rotation[:, joint]),
                )
            rotation[:, top] = quaternions.multiply(turn, own.rotation[:, top])
        return replace(own, rotation=rotation)
