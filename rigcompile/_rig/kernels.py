"""The kernels of posing: sampling a clip's keys, and forward kinematics.

Importing this module imports Numba, so `Clip` and `Skeleton` do it only when they pose.
"""

from rigcompile._arrays import Floats, Ints
from rigcompile._jit.kernel import inlined, kernel, unsigned
from rigcompile._jit.rows import (
    Row,
    add_up,
    load_row,
    magnitudes,
    repeat,
    repeat_at,
    row_of,
    store_row,
)
from rigcompile._jit.tuples import quaternion_at, vector_at

_NEGLIGIBLE_TERM = 1e-17
_MAX_TERMS = 60  # Each is under half the last, even for keys half a turn apart.
_TERM_FACTORS = tuple(1 / (term * (2 * term + 1)) for term in range(1, _MAX_TERMS + 1))


@kernel
def sample_linear(  # noqa: PLR0917
    key_times: Floats, values: Floats, targets: Ints, times: Floats, before: Ints, out: Floats
) -> None:
    """Interpolate a track into the (F, J, C) channel of some poses. Four columns are slerped.

    Args:
        key_times: (K,) seconds.
        values: (K, N, C) keys.
        targets: (N,) each column's joint.
        times: (F,) seconds.
        before: (F,) the key before each of those.
        out: The channel.
    """
    _, column_count, width = values.shape
    for frame in range(len(times)):
        key = unsigned(before[frame])
        next_key = unsigned(min(before[frame] + 1, len(values) - 1))
        # Past the last key the interval is 0, and the key holds.
        interval = key_times[next_key] - key_times[key]
        t = min(max((times[frame] - key_times[key]) / interval, 0.0), 1.0) if interval > 0 else 0.0
        start, end, pose = values[key], values[next_key], out[frame]
        if width == 4:
            for column in range(column_count):
                rotation = _slerp(load_row(start, 4 * column), load_row(end, 4 * column), t)
                store_row(pose, 4 * targets[column], rotation)
        else:
            for axis in range(width):
                for column in range(column_count):
                    first = start[column, axis]
                    pose[unsigned(targets[column]), axis] = first + t * (end[column, axis] - first)


@inlined
def _slerp(a: Row, b: Row, t: float) -> Row:
    """Interpolate the short way round, with sin(t θ) / sin θ as a series in cos θ - 1.

    Eberly, "A Fast and Accurate Algorithm for Computing SLERP" (2011). The series is summed until
    it is exact, which for keys a frame apart takes about four terms.
    """
    cosine = add_up(a * b)
    excess = abs(cosine) - 1
    s = 1 - t
    weight_a = term_a = s
    weight_b = term_b = t
    for index in range(_MAX_TERMS):
        if abs(term_a) + abs(term_b) < _NEGLIGIBLE_TERM:
            break
        square = (index + 1.0) ** 2
        factor = excess * _TERM_FACTORS[index]
        term_a *= (s * s - square) * factor
        term_b *= (t * t - square) * factor
        weight_a += term_a
        weight_b += term_b
    if cosine < 0:
        weight_b = -weight_b
    return repeat(weight_a) * a + repeat(weight_b) * b


@kernel
def forward_kinematics(  # noqa: PLR0917
    translation: Floats, rotation: Floats, scale: Floats, order: Ints, parents: Ints, out: Floats
) -> float:
    """Compose and chain F poses into the (F, J, 4, 4) `out`. `order` has each parent first.

    Returns:
        The sum of all its entries' magnitudes, which is not finite if any entry is not.
    """
    total = row_of(0.0, 0.0, 0.0, 0.0)
    last_row = row_of(0.0, 0.0, 0.0, 1.0)
    joint_count = out.shape[1]
    for frame in range(len(out)):
        for index in range(len(order)):
            joint = unsigned(order[index])
            x, y, z, w = quaternion_at(rotation[frame], joint)
            tx, ty, tz = vector_at(translation[frame], joint)
            sx, sy, sz = vector_at(scale[frame], joint)
            scales = row_of(sx, sy, sz, 1.0)
            row_x = row_of(1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), tx)
            row_y = row_of(2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), ty)
            row_z = row_of(2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), tz)
            local = row_x * scales, row_y * scales, row_z * scales

            at = 16 * (frame * joint_count + order[index])
            parent_at = 16 * (frame * joint_count + parents[joint])
            rows = local
            if parents[joint] >= 0:
                rows = (
                    _multiply_row(out, parent_at, local),
                    _multiply_row(out, parent_at + 4, local),
                    _multiply_row(out, parent_at + 8, local),
                )
            store_row(out, at, rows[0])
            store_row(out, at + 4, rows[1])
            store_row(out, at + 8, rows[2])
            store_row(out, at + 12, last_row)
            total = total + (magnitudes(rows[0]) + magnitudes(rows[1]) + magnitudes(rows[2]))
    return float(add_up(total))


@inlined
def _multiply_row(matrices: Floats, at: int, affine: tuple[Row, Row, Row]) -> Row:
    """Multiply one row of a matrix by an affine matrix."""
    product = repeat_at(matrices, at) * affine[0] + repeat_at(matrices, at + 1) * affine[1]
    product = product + repeat_at(matrices, at + 2) * affine[2]
    return product + repeat_at(matrices, at + 3) * row_of(0.0, 0.0, 0.0, 1.0)
