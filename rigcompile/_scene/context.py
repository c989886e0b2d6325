"""One actor's part of a scene, with the means to resolve its names."""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from rigcompile._arrays import Bools
from rigcompile._errors import RigError, unknown
from rigcompile._maths.curves import Curve, Trigger
from rigcompile._rig.model import Model
from rigcompile._scene import schema
from rigcompile._scene.document import Keys
from rigcompile._scene.source import Source
from rigcompile._scene.values import Animated


class Context:
    """A name that cannot be resolved is noted, and something harmless stands in, so that all are found."""

    def __init__(self, source: Source, name: str, model: Model) -> None:
        self.source, self.name, self.model, self.tempo = source, name, model, source.tempo
        self.spec: schema.Actor = source.scene.actor[name]
        self.repertoire = model  # whose clips its names refer to
        self.matches: dict[str, dict[str, str]] = {}  # by motion file: our joints and theirs
        self.last_beat = 0.0  # of all the keys resolved so far
        self.keyed = False  # whether any of them makes a change

    def aside(self) -> "Context":
        """A context for parts that are checked but never played, whose keys must not lengthen the scene."""
        other = Context(self.source, self.name, self.model)
        other.repertoire = self.repertoire
        return other

    def at(self, *keys: str | int) -> AbstractContextManager[None]:
        return self.source.problems.at("actor", self.name, *keys)

    def place(self, *keys: str | int) -> str:
        return self.source.problems.place(("actor", self.name, *keys))

    def note(self, beat: float) -> None:
        """Something happens at this beat."""
        self.last_beat, self.keyed = max(self.last_beat, beat), True

    def curve(self, value: Animated, keys: Keys, stand_in: Any = 0.0) -> Curve:
        """A constant, keys, or the parameter of that name."""
        with self.at(*keys):
            curve = value if isinstance(value, Curve) else self.parameter(value.name, value.check)
            if curve.varies:
                self.note(curve.beats[-1])
            return curve
        return Curve.constant(stand_in)

    def parameter(self, name: str, check: Any) -> Curve:
        if name not in self.spec.param:
            raise unknown("parameter", name, self.spec.param, f"actor {self.name}")
        if isinstance(parameter := self.spec.param[name], Trigger):
            raise RigError(f"{name} is a trigger, which only a transition's `when` can use.")
        try:
            # A boolean can stand for a number, to switch a layer on and off.
            if parameter.values.dtype.kind == "b" and _accepts(check, 1.0):
                return Curve(
                    parameter.beats,
                    parameter.values.astype(float),
                    ("step",) * len(parameter.beats),
                )
            for value in parameter.values.tolist():
                check(value)
        except ValueError as error:
            raise RigError(f"the parameter {name} cannot be used here: {error}.") from None
        assert isinstance(parameter, Curve)
        return parameter

    def joint(self, joint: str | int) -> int:
        names = self.model.skeleton.names
        index = (
            isinstance(joint, str) and joint.isdecimal() and joint not in names
        )  # A table's keys are always text.
        return self.model.skeleton.find(int(str(joint)[:9]) if index else joint, self.model.name)

    def parts(self, globs: list[str], *keys: str) -> Bools:
        found = np.zeros(len(self.model.mesh.parts) if self.model.mesh else 0, bool)
        for glob in globs:
            with self.at(*keys):
                found |= self.model.find_parts(glob)
        return found


def _accepts(check: Any, value: Any) -> bool:
    try:
        check(value)
    except ValueError:
        return False
    return True
