"""What a VRM says of its face: how its expressions affect each other, and how far its eyes move."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from rigcompile._arrays import Floats

# The expressions that another may override, by VRM's name for each group.
EXPRESSION_GROUPS = {
    "Mouth": ("aa", "ih", "ou", "ee", "oh"),
    "Blink": ("blink", "blinkLeft", "blinkRight"),
    "LookAt": ("lookUp", "lookDown", "lookLeft", "lookRight"),
}


@dataclass(frozen=True, kw_only=True)
class ExpressionRules:
    """Which expressions are all or nothing, and which hold others back."""

    binary: frozenset[str] = frozenset()
    # For an expression, those that switch it off while they show at all.
    blocked_by: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # For an expression, those that weaken it by their own weight.
    faded_by: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def apply(self, weights: Mapping[str, Floats]) -> dict[str, Floats]:
        """Give the (F,) weight that each expression shows at, from those that are asked for."""
        return {name: self._own(name, weights) * self.allowed(name, weights) for name in weights}

    def allowed(self, name: str, weights: Mapping[str, Floats]) -> Floats:
        """Find the fraction of an expression that these others leave: (F,), or () if all."""
        overridden = np.zeros(())
        for other in self.faded_by.get(name, ()):
            if other in weights:
                overridden = overridden + self._own(other, weights).clip(0, 1)
        for other in self.blocked_by.get(name, ()):
            if other in weights:
                overridden = np.where(self._own(other, weights) > 0, 1.0, overridden)
        if name in self.binary:
            return np.where(overridden > 0, 0.0, 1.0)
        return np.asarray(1 - np.minimum(overridden, 1))

    def _own(self, name: str, weights: Mapping[str, Floats]) -> Floats:
        if name in self.binary:
            return np.where(weights[name] > 0.5, 1.0, 0.0)
        return weights[name]


@dataclass(frozen=True)
class GazeRange:
    """How far an eye follows the gaze in one direction."""

    max_input: float  # radians of gaze
    max_output: float  # the eye's radians at that gaze, or an expression's weight

    def follow(self, angles: Floats) -> Floats:
        """Map (F,) angles. Negative ones are in another direction, and give 0."""
        # A range of no width is all or nothing.
        fractions = angles / max(self.max_input, 1e-5)
        return np.asarray(self.max_output * fractions.clip(0, 1))


@dataclass(frozen=True, kw_only=True)
class Gaze:
    """How a model looks in a direction: by its eye joints, or by its `look` expressions."""

    by_expressions: bool
    inner: GazeRange  # towards the nose
    outer: GazeRange
    down: GazeRange
    up: GazeRange
