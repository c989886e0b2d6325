"""An actor's whole animation graph: the base, its layers, the face and root motion."""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._graph.expressions import MorphOverrides
from rigcompile._graph.nodes import Node, Playing
from rigcompile._graph.root_motion import RootMotion, RootPath, apply_root_motion
from rigcompile._maths.curves import Curve
from rigcompile._rig.pose import Pose, PoseSource
from rigcompile._tempo import Tempo


@dataclass(frozen=True, eq=False)
class MotionTrack:
    """The base or one layer, entered at beat 0."""

    name: str  # "base", then "layer 0" and so on
    node: Node
    playing: Playing
    weight: Curve | None = None  # a layer's


@dataclass(frozen=True, eq=False, kw_only=True)
class Motion:
    """An actor's blended motion, before IK. It is a pure function of the seconds from beat 0."""

    tracks: tuple[MotionTrack, ...]
    layered: PoseSource  # all the tracks together
    morph_overrides: MorphOverrides
    root_motion: RootMotion | None  # None plays the travel as stored
    root_path: RootPath
    accumulates: bool  # whether the travel that the clips gave up is added to the poses again
    body: int  # the joint that carries the whole figure
    samples: Pose  # a few poses of every clip that the base plays, whatever the span
    tempo: Tempo

    @property
    def base(self) -> Node:
        """What plays beneath all layers."""
        return self.tracks[0].node

    def pose(self, seconds: Floats) -> Pose:
        """Give the blended pose at (F,) times."""
        pose = self.morph_overrides.apply(self.layered(seconds), self.tempo.beats(seconds))
        if self.root_motion and self.accumulates:
            model = self.root_motion.model
            return apply_root_motion(
                model, pose, self.root_motion.root_joint, self.root_path(seconds)
            )
        return pose

    def pinned_travel(self, seconds: Floats) -> Floats:
        """Give the (F, 2) x and z of the travel that has been left out of the poses."""
        if self.root_motion and not self.accumulates:
            return self.root_path(seconds)[:, :2]
        return np.zeros((len(seconds), 2))
