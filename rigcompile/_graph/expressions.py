"""Keyed morph targets and expressions, on top of what the clips do."""

from dataclasses import dataclass, replace

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._maths.curves import Curve
from rigcompile._rig.pose import Pose


@dataclass(frozen=True, eq=False)
class MorphOverrides:
    """The morph weights that a scene keys."""

    # The indices of some morph targets, and the weight that replaces the clips' for them.
    morphs: list[tuple[Ints, Curve]]
    # An expression's (M,) weights at full strength, and the strength at which they are added.
    expressions: list[tuple[Floats, Curve]]

    def apply(self, pose: Pose, beats: Floats) -> Pose:
        """Return the pose with the morph weights that are keyed at its (F,) beats."""
        weights = pose.morphs.copy()
        for targets, weight in self.morphs:
            weights[:, targets] = weight(beats)[:, None]
        added = sum(strength(beats)[:, None] * full for full, strength in self.expressions)
        # Two expressions that both raise a brow do not raise it twice as far.
        lowest = np.minimum(weights, 0)
        highest = np.maximum(weights, 1)
        return replace(pose, morphs=(weights + added).clip(lowest, highest))
