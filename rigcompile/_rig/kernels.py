"""The kernels of posing: sampling a clip's keys, and forward kinematics.

Importing this module imports Numba, so `Clip` and `Skeleton` do it only when they pose.
"""

from rigcompile._arrays import Floats, Ints
from rigcompile._jit.kernel import inlined, kernel, unsigned
from rigcompile._jit.tuples import Quaternion

_NEGLIGIBLE_TERM = 1e-17
_MAX_TERMS = 60  # Each is under half the last, even for keys half a turn apart.
_TERM_FACTORS = tuple(1 / (term * (2 * term + 1)) for term in range(1, _MAX_TERMS + 1))


@kernel
def sample_linear(  # noqa: PLR0917
    values: Floats, before: Ints, after: Ints, fractions: Floats, targets: Ints, out: Floats
) -> None:
    """Interpolate a track into the (F, J, C) channel of some poses. Four columns are slerped.

    Args:
        values: (K, N, C) keys.
        before: (F,) the key before each frame.
        after: (F,) the key after it.
        fractions: (F,) how far it is from one to the other.
        targets: (N,) each column's joint.
        out: The channel.
    """
    for frame in range(len(fractions)):
        start = values[unsigned(before[frame])]
        end = values[unsigned(after[frame])]
        t = fractions[frame]
        for column in range(len(targets)):
            joint = unsigned(targets[column])
            if values.shape[2] == 4:
                rotation = _slerp(_quaternion(start, column), _quaternion(end, column), t)
                for axis in range(4):
                    out[frame, joint, axis] = rotation[axis]
            else:
                for axis in range(values.shape[2]):
                    first = start[column, axis]
                    out[frame, joint, axis] = first + t * (end[column, axis] - first)


@inlined
def _quaternion(table: Floats, row: int) -> Quaternion:
    at = unsigned(row)
    return table[at, 0], table[at, 1], table[at, 2], table[at, 3]


@inlined
def _slerp(a: Quaternion, b: Quaternion, t: float) -> Quaternion:
    """Interpolate the short way round, with sin(t θ) / sin θ as a series in cos θ - 1.

    Eberly, "A Fast and Accurate Algorithm for Computing SLERP" (2011). The series is summed until
    it is exact, which for keys a frame apart takes about four terms.
    """
    cosine = a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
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

    x = weight_a * a[0] + weight_b * b[0]
    y = weight_a * a[1] + weight_b * b[1]
    z = weight_a * a[2] + weight_b * b[2]
    w = weight_a * a[3] + weight_b * b[3]
    return x, y, z, w


@kernel
def forward_kinematics(  # noqa: PLR0917
    translation: Floats, rotation: Floats, scale: Floats, order: Ints, parents: Ints, out: Floats
) -> float:
    """Compose and chain F poses into the (F, J, 4, 4) `out`. `order` has each parent first.

    Returns:
        The sum of all its entries' magnitudes, which is not finite if any entry is not.
    """
    total = 0.0
    for frame in range(len(out)):
        for index in range(len(order)):
            joint = unsigned(order[index])
            x, y, z, w = _quaternion(rotation[frame], order[index])
            sx, sy, sz = scale[frame, joint, 0], scale[frame, joint, 1], scale[frame, joint, 2]
            local = (
                (
                    (1 - 2 * (y * y + z * z)) * sx,
                    2 * (x * y - z * w) * sy,
                    2 * (x * z + y * w) * sz,
                ),
                (
                    2 * (x * y + z * w) * sx,
                    (1 - 2 * (x * x + z * z)) * sy,
                    2 * (y * z - x * w) * sz,
                ),
                (
                    2 * (x * z - y * w) * sx,
                    2 * (y * z + x * w) * sy,
                    (1 - 2 * (x * x + y * y)) * sz,
                ),
            )
            tx = translation[frame, joint, 0]
            ty = translation[frame, joint, 1]
            tz = translation[frame, joint, 2]

            parent = parents[joint]
            size = 0.0
            for row in range(3):
                if parent < 0:
                    a, b, c, d = 1.0 * (row == 0), 1.0 * (row == 1), 1.0 * (row == 2), 0.0
                else:
                    a, b, c, d = _quaternion(out[frame, unsigned(parent)], row)
                along_x = a * local[0][0] + b * local[1][0] + c * local[2][0]
                along_y = a * local[0][1] + b * local[1][1] + c * local[2][1]
                along_z = a * local[0][2] + b * local[1][2] + c * local[2][2]
                offset = a * tx + b * ty + c * tz + d
                out[frame, joint, row, 0] = along_x
                out[frame, joint, row, 1] = along_y
                out[frame, joint, row, 2] = along_z
                out[frame, joint, row, 3] = offset
                out[frame, joint, 3, row] = 0
                size += (abs(along_x) + abs(along_y)) + (abs(along_z) + abs(offset))
            out[frame, joint, 3, 3] = 1
            total += size
    return total
