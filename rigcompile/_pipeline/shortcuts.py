"""What lets one frame of a long scene be drawn in a moment, at the price of exactness.

An exact frame depends on the whole song: the figure is fitted to all of its motion, and a total
budget is shared by all its drawings. A *rough* frame takes both from the last exact build.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rigcompile._bind.actors import BoundActor
from rigcompile._pipeline.frames import Frames, frame_at
from rigcompile._pipeline.key_frames import uses_key_poses
from rigcompile._scene.schema import SongSpec


@dataclass(frozen=True, eq=False, kw_only=True)
class Shortcuts:
    """What an exact build found out, by actor. Any actor may be missing."""

    extreme_times: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # as in `Hull`
    key_frames: Mapping[str, Frames] = field(default_factory=dict)
    budgets: Mapping[str, int | None] = field(default_factory=dict)

    def frames_at(
        self, song: SongSpec, frames: dict[str, Frames], instant: float
    ) -> dict[str, Frames]:
        """Put the key pose that was held at a chart millisecond in place of each even frame."""
        if not uses_key_poses(song):
            return frames
        held = {name: frame_at(each, instant) for name, each in self.key_frames.items()}
        return {name: held.get(name) or frame for name, frame in frames.items()}

    def share_budget(self, song: SongSpec, actors: dict[str, BoundActor]) -> dict[str, int | None]:
        """Give each actor the part of a total budget that it had, within its own budget."""
        budgets: dict[str, int | None] = {}
        for name, actor in actors.items():
            own = actor.spec.budget
            had = self.budgets.get(name) if song.total_budget else None
            # Key poses pay for a larger budget with fewer frames, so it counts in full.
            if own and had and not uses_key_poses(song):
                budgets[name] = min(own, had)
            else:
                budgets[name] = own or had
        return budgets
