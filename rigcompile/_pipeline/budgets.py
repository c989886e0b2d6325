"""How many arcs each actor may have in one frame. None is where the author set no limit."""

from bisect import bisect_right
from collections.abc import Callable

import numpy as np

from rigcompile._bind.actors import BoundActor
from rigcompile._cache import Cache
from rigcompile._draw.drawings import SampledPoses
from rigcompile._errors import RigError
from rigcompile._pipeline.key_frames import full_size, uses_key_poses
from rigcompile._scene.schema import SongSpec

_MIN_BUDGET = 8  # arcs a frame; fewer show nothing that anyone could recognise


def choose_budgets(
    song: SongSpec,
    actors: dict[str, BoundActor],
    sample_all_frames: Callable[[], dict[str, SampledPoses]],
    cache: Cache,
) -> dict[str, int | None]:
    """Give each actor its own budget, or its part of the song's total.

    A total is shared by all the drawings of a whole build, even if only a draft is being made. All
    get the same, except that no actor gets more than its own budget. What that saves goes to the
    others.
    """
    own = {name: actor.spec.budget for name, actor in actors.items()}
    total = song.total_budget
    if total is None:
        return own
    poses = sample_all_frames()
    caps = np.array([own[name] or total for name in poses])
    if uses_key_poses(song):  # Its frames were chosen knowing that a box needs only 12 arcs.
        caps = np.array([full_size(actors[name], poses[name], total, cache) for name in poses])
    written = [each.poses if song.reuse else each.sequence for each in poses.values()]
    counts = np.array(list(map(len, written)))

    def cost(budget: int) -> int:
        return int(np.minimum(caps, budget) @ counts)

    if cost(_MIN_BUDGET) > total:
        raise RigError(
            f"a total budget of {total:,} arcs is too small for {counts.sum():,} drawings, which "
            f"need at least {cost(_MIN_BUDGET):,}. Raise it, lower --fps or shorten the animation."
        )
    candidates = range(_MIN_BUDGET, max(total, _MIN_BUDGET) + 1)
    largest = candidates[bisect_right(candidates, total, key=cost) - 1]
    return dict(zip(poses, np.minimum(caps, largest).tolist(), strict=True))
