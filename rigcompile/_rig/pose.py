"""Every joint's local transform, and every morph's weight, over a batch of frames."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints

Channel: TypeAlias = Literal["translation", "rotation", "scale", "morphs"]


@dataclass(frozen=True, eq=False)
class Pose:
    translation: Floats  # (F, J, 3)
    rotation: Floats  # (F, J, 4)
    scale: Floats  # (F, J, 3)
    morphs: Floats  # (F, M)

    def __len__(self) -> int:
        return len(self.rotation)

    def __getitem__(self, frames: Ints | Bools | slice) -> "Pose":
        return Pose(*(channel[frames] for channel in self.channels()))

    def __setitem__(self, frames: Ints | Bools | slice, other: "Pose") -> None:
        for channel, values in zip(self.channels(), other.channels(), strict=True):
            channel[frames] = values

    def channels(self) -> tuple[Floats, Floats, Floats, Floats]:
        return self.translation, self.rotation, self.scale, self.morphs

    def repeated(self, frames: int) -> "Pose":
        """A fresh copy with each frame `frames` times over."""
        return Pose(*(np.repeat(channel, frames, axis=0) for channel in self.channels()))


# A motion as a pure function of time: (F,) seconds from beat 0, in any order, to a fresh pose.
PoseSource: TypeAlias = Callable[[Floats], Pose]
