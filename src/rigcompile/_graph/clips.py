"""Playing one clip."""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._rig.clip import Clip
from rigcompile._rig.pose import Pose


@dataclass(frozen=True)
class Loop:
    clip: Clip
    rest: Pose
    cycle: float

    def pose(self, seconds: Floats) -> Pose:
        phase = np.round(seconds / self.cycle, 10) % 1
        return self.clip.sample(self.rest, self.clip.start + phase * self.clip.duration)
