"""Keyed morphs and expressions, on top of what the clips do."""

from dataclasses import dataclass, replace

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._maths.curves import Curve
from rigcompile._rig.pose import Pose


@dataclass(frozen=True, eq=False)
class MorphOverrides:
    morphs: list[tuple[Ints, Curve]]  # A keyed morph replaces the clips' weight.
    expressions: list[tuple[Floats, Curve]]  # (M,) weights at full strength, which are added

    def apply(self, pose: Pose, beats: Floats) -> Pose:
        weights = pose.morphs.copy()
        for morphs, curve in self.morphs:
            weights[:, morphs] = curve(beats)[:, None]
        added = sum(curve(beats)[:, None] * recipe for recipe, curve in self.expressions)
        # Two expressions that both raise a brow do not raise it twice as far.
        return replace(
            pose, morphs=(weights + added).clip(np.minimum(weights, 0), np.maximum(weights, 1))
        )
