"""The buffer into which one pose's candidate strokes are traced.

A *chain* is a run of rows in that buffer: points in screen space, about POINT_SPACING pixels apart.
"""

from rigcompile._arrays import Floats
from rigcompile._jit.kernel import inlined

# The buffer's columns. The last is 1 at a chain's first point, and 0 at the others.
X, Y, SALIENCY, IS_START = range(4)

POINT_SPACING = 3

# The kinds of point. The outline and the marks of the face are always inked, and an inner point
# only if it is selected. A crowded one never is, because it lies under the ink of a better stroke.
OUTLINE, MARK, INNER, CROWDED = range(4)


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
    return count + 1
