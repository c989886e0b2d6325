"""Keyed morph targets and expressions, on top of what the clips do."""

from dataclasses import dataclass, replace

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._maths.curves import Curve
from rigcompile._rig.face import ExpressionRules
from rigcompile._rig.model import ControlRig
from rigcompile._rig.pose import Pose


@dataclass(frozen=True, eq=False)
class MorphOverrides:
    """The morph weights that a scene keys."""

    # The indices of some morph targets, and the weight that replaces the clips' for them.
    morphs: list[tuple[Ints, Curve]]
    # The strength at which each expression is added.
    expressions: dict[str, Curve]
    # Every expression's (M,) weights at full strength, whether it is keyed or not.
    mixes: dict[str, Floats]
    rules: ExpressionRules
    # The rig whose morphs may move joints too.
    controls: ControlRig | None = None

    def apply(self, pose: Pose, beats: Floats) -> Pose:
        """Return the pose with the morph weights that are keyed at its (F,) beats."""
        asked = {name: strength(beats) for name, strength in self.expressions.items()}
        weights = pose.morphs * self._left_to_clips(asked, pose.morphs.shape)
        for targets, weight in self.morphs:
            weights[:, targets] = weight(beats)[:, None]
        strengths = self.rules.apply(asked)
        added = sum(strength[:, None] * self.mixes[name] for name, strength in strengths.items())
        # Two expressions that both raise a brow do not raise it twice as far.
        lowest = np.minimum(weights, 0)
        highest = np.maximum(weights, 1)
        morphs = (weights + added).clip(lowest, highest)
        if self.controls and (self.morphs or self.expressions):
            pose = self.controls.add_morphs(pose, morphs - pose.morphs)
        return replace(pose, morphs=morphs)

    def _left_to_clips(self, asked: dict[str, Floats], shape: tuple[int, ...]) -> Floats:
        """Find the (F, M) fraction of a clip's blinks, lips and gaze that is not overridden."""
        fractions = np.ones(shape)
        overridable = self.rules.blocked_by.keys() | self.rules.faded_by.keys()
        for name in overridable & self.mixes.keys():
            morphs = np.flatnonzero(self.mixes[name])
            allowed = self.rules.allowed(name, asked)[..., None]
            fractions[:, morphs] = np.minimum(fractions[:, morphs], allowed)
        return fractions
