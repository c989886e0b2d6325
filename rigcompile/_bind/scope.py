"""Resolving the names in one actor's tables: joints, parts and parameters.

A name that cannot be resolved is noted, and something harmless stands in for it, so that one run
finds every mistake.
"""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field

import numpy as np

from rigcompile._arrays import Bools
from rigcompile._bind.joints import find_joint
from rigcompile._bind.models import Models
from rigcompile._cache import Cache
from rigcompile._chart.notes import PlayedNote
from rigcompile._errors import RigError, unknown
from rigcompile._maths.curves import Curve, Trigger
from rigcompile._reports import DanceFacts
from rigcompile._rig.model import Model
from rigcompile._scene.diagnostics import Diagnostics, Origin
from rigcompile._scene.schema import ActorSpec
from rigcompile._scene.toml import KeyPath
from rigcompile._scene.typos import unquoting_hint
from rigcompile._scene.values import Animated, Check, Parameter, quoted
from rigcompile._tempo import Tempo

ORIGIN_POINT = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class ChartNotes:
    """The notes that goals may touch. It compares by value, so a chart read again is no change."""

    notes: tuple[PlayedNote, ...]
    beat_zero: float  # in chart milliseconds
    frame_seconds: float  # how long a frame lasts, where the scene sets that; else 0


@dataclass(frozen=True, eq=False, kw_only=True)
class Scope:
    """One actor's part of a scene, while it is being bound. Key paths start at its table."""

    name: str
    spec: ActorSpec
    model: Model
    models: Models
    tempo: Tempo
    origin: Origin
    diagnostics: Diagnostics
    cache: Cache  # for the slow steps, which most changes to an actor leave as they are
    notes: ChartNotes | None = None  # None without a chart, or if no goal asks for notes
    # Every beat at which something changes. They tell how long a scene without a span runs.
    key_beats: list[float] = field(default_factory=list)
    # By name, the clips that have been put on the song's beat.
    dances: dict[str, DanceFacts] = field(default_factory=dict)

    def at(self, *path: str | int) -> AbstractContextManager[None]:
        """Note a mistake inside the block as one at this key, and carry on after the block."""
        return self.diagnostics.at("actor", self.name, *path)

    def describe(self, *path: str | int) -> str:
        """Name a key for a message that is raised later."""
        return self.origin.describe(("actor", self.name, *path))

    def joint(self, name: str | int) -> int:
        """Find a joint by its name, its index or its humanoid name."""
        return find_joint(self.model, name)

    def parts(self, globs: list[str], *path: str) -> Bools:
        """Tell for each part of the mesh whether one of these globs matches it."""
        matched = np.zeros(len(self.model.mesh.parts) if self.model.mesh else 0, bool)
        for glob in globs:
            with self.at(*path):
                matched |= self.model.find_parts(glob)
        return matched

    def curve(self, value: Animated, path: KeyPath, stand_in: object = 0.0) -> Curve:
        """Resolve a constant, keys, or the name of a parameter."""
        with self.at(*path):
            curve = self._parameter(value) if isinstance(value, Parameter) else value
            if curve.varies:
                self.key_beats.append(curve.beats[-1])
            return curve
        return Curve.constant(stand_in)

    def _parameter(self, wanted: Parameter) -> Curve:
        if wanted.name not in self.spec.param:
            if hint := unquoting_hint(wanted.name):
                raise RigError(
                    f"{quoted(wanted.name)} is text, which names a parameter here.{hint}"
                )
            raise unknown("parameter", wanted.name, self.spec.param, f"actor {self.name}")
        curve: Curve | Trigger = self.spec.param[wanted.name]
        if isinstance(curve, Trigger):
            raise RigError(f"{wanted.name} is a trigger, which only a transition's `when` can use.")
        # A boolean can stand for a number, to switch a layer on and off.
        if curve.values.dtype.kind == "b" and _accepts(wanted.check, 1.0):
            return Curve(curve.beats, curve.values.astype(float), ("step",) * len(curve.beats))
        try:
            for value in curve.values.tolist():
                wanted.check(value)
        except ValueError as error:
            reason = str(error).removesuffix(".")
            raise RigError(f"the parameter {wanted.name} cannot be used here: {reason}.") from None
        return curve


def _accepts(check: Check, value: object) -> bool:
    try:
        check(value)
    except ValueError:
        return False
    return True
