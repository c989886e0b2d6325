"""Sharing a total budget of arcs between actors."""

import numpy as np

from rigcompile._compiler.actor import Actor
from rigcompile._errors import RigError

_FEWEST = 8  # arcs a frame; fewer show nothing that anyone could recognise


def share_out(actors: list[Actor], drawings: list[int]) -> list[int | None]:
    """Each actor's arcs a frame, given how many drawings it writes. None where nothing limits it.

    All get the same, except that none gets more than its own budget; what that saves goes to the others.
    """
    total = actors[0].song.total_budget
    if total is None:
        return [actor.spec.budget for actor in actors]
    caps, counts = np.array([actor.spec.budget or total for actor in actors]), np.array(drawings)
    if (least := int(np.minimum(caps, _FEWEST) @ counts)) > total:
        raise RigError(
            f"a total budget of {total:,} arcs is too small for {sum(drawings):,} drawings, which need at least "
            f"{least:,}. Raise it, lower --fps or shorten the animation."
        )
    low, high = _FEWEST, total
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (
            (middle, high) if np.minimum(caps, middle) @ counts <= total else (low, middle - 1)
        )
    return [int(budget) for budget in np.minimum(caps, low)]
