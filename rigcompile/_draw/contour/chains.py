"""The buffer into which candidate strokes are traced.

A *chain* is a run of rows in that buffer: points in screen space, about POINT_SPACING pixels apart.
"""

from typing import NamedTuple

from rigcompile._arrays import Floats, Ints
from rigcompile._jit.kernel import inlined

# The buffer's columns. IS_START is 1 at a chain's first point, and 0 at the others. SOURCE is the
# point of a surface curve that it stands for, or else TRACED.
X, Y, SALIENCY, IS_START, SOURCE = range(5)
TRACED = -1

POINT_SPACING = 3
_SMOOTHING = 0.18  # the weight of each neighbour

# The kinds of point. The outline and the marks of the face are always inked, and an inner point
# only if it is selected. A crowded one never is, because it lies under the ink of a better stroke,
# behind another actor, or off the screen.
OUTLINE, MARK, INNER, CROWDED = range(4)


class Chains(NamedTuple):
    """The P points of N poses' chains."""

    points: Floats  # (P, 5): the buffer
    kinds: Ints  # (P,)
    pose_starts: Ints  # (N + 1,): where each pose's run of points starts


@inlined
def append_point(  # noqa: PLR0917
    chains: Floats, count: int, x: float, y: float, saliency: float, is_start: bool
) -> int:
    """Add a point after the first `count`, if there is room, and return the new count.

    Callers convert integers to floats, since each new set of types is compiled separately.
    """
    if count == len(chains):
        return count
    chains[count, X] = x
    chains[count, Y] = y
    chains[count, SALIENCY] = saliency
    chains[count, IS_START] = is_start
    chains[count, SOURCE] = TRACED
    return count + 1


@inlined
def smooth_chains(chains: Floats, first: int, end: int) -> None:
    """Take the steps of the pixels out of the chains in a range of points. Their ends stay."""
    before_x = before_y = 0.0
    for point in range(first, end - 1):
        x, y = chains[point, X], chains[point, Y]
        if chains[point, IS_START] == 0 and chains[point + 1, IS_START] == 0:
            chains[point, X] += _SMOOTHING * (before_x + chains[point + 1, X] - 2 * x)
            chains[point, Y] += _SMOOTHING * (before_y + chains[point + 1, Y] - 2 * y)
        before_x, before_y = x, y
