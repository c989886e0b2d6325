"""Every joint's local transform, and every morph target's weight, over a batch of frames."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints

Channel: TypeAlias = Literal["translation", "rotation", "scale", "morphs"]


@dataclass(frozen=True, eq=False)
class Pose:
    """F frames of local transforms, each relative to the joint's parent.

    Indexing selects frames, as with an array. The fields are fixed, but their arrays are writable.
    """

    translation: Floats  # (F, J, 3)
    rotation: Floats  # (F, J, 4) quaternions
    scale: Floats  # (F, J, 3)
    morphs: Floats  # (F, M) weights

    def __len__(self) -> int:
        """Count the frames."""
        return len(self.rotation)

    def __getitem__(self, frames: Ints | Bools | slice) -> "Pose":
        """Select frames. A slice shares its arrays with this pose."""
        return Pose(
            translation=self.translation[frames],
            rotation=self.rotation[frames],
            scale=self.scale[frames],
            morphs=self.morphs[frames],
        )

    def __setitem__(self, frames: Ints | Bools | slice, other: "Pose") -> None:
        """Overwrite some frames with those of another pose."""
        for channel, values in zip(self.channels(), other.channels(), strict=True):
            channel[frames] = values

    def channels(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the four arrays, in the order of the fields."""
        return self.translation, self.rotation, self.scale, self.morphs

    def repeated(self, frames: int) -> "Pose":
        """Make a fresh copy with each frame `frames` times over."""
        copies = [np.repeat(channel, frames, axis=0) for channel in self.channels()]
        return Pose(*copies)


# A motion as a pure function of time: (F,) seconds from beat 0, in any order, to a fresh pose.
PoseSource: TypeAlias = Callable[[Floats], Pose]
