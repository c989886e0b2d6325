"""The skinning kernel for fewer frames than fill the SIMD lanes, with x, y and z in the lanes.

It reads the same runs as `kernels.py`, and adds the same terms in the same order, so a frame has
the same bits whichever kernel skins it.
"""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._deform.dual_quaternions import MATRIX_ENTRIES
from rigcompile._deform.layout import SLOT_SIZE, TILE_VERTICES, ZERO_SLOT
from rigcompile._jit.allocation import empty, zeros
from rigcompile._jit.kernel import kernel, unsigned
from rigcompile._jit.simd import fma_quad, load_quad, splat_quad, store_quad


@kernel
def skin_singly(  # noqa: PLR0917
    tile_starts: Ints,
    run_joints: Ints,
    run_starts: Ints,
    slots: Ints,
    weighted_points: Floats,
    matrices: Floats,
    out: Floats,
) -> None:
    """Blend (F, J, 4, 4) matrices into the (F, V, 3) `out`, with no morphs.

    The first five are those of a `TiledMesh`. They come apart because Numba takes as long to tell
    the type of a nested tuple as to skin thousands of vertices.
    """
    columns = empty(matrices.shape[1] * MATRIX_ENTRIES, np.float32)
    tile = zeros(ZERO_SLOT + SLOT_SIZE, np.float32)
    vertex_count = out.shape[1]
    for frame in range(len(matrices)):
        for joint in range(matrices.shape[1]):
            for row in range(4):
                for column in range(4):
                    at = unsigned(joint * MATRIX_ENTRIES + 4 * column + row)
                    columns[at] = matrices[frame, joint, row, column]

        for tile_index in range(len(tile_starts) - 1):
            for run in range(tile_starts[tile_index], tile_starts[tile_index + 1]):
                matrix_at = run_joints[run] * MATRIX_ENTRIES
                x_axis = load_quad(columns, matrix_at)
                y_axis = load_quad(columns, matrix_at + 4)
                z_axis = load_quad(columns, matrix_at + 8)
                origin = load_quad(columns, matrix_at + 12)
                for entry in range(run_starts[run], run_starts[unsigned(run + 1)]):
                    total = load_quad(tile, slots[unsigned(2 * entry)])
                    total = fma_quad(origin, splat_quad(weighted_points, 4 * entry + 3), total)
                    total = fma_quad(z_axis, splat_quad(weighted_points, 4 * entry + 2), total)
                    total = fma_quad(y_axis, splat_quad(weighted_points, 4 * entry + 1), total)
                    total = fma_quad(x_axis, splat_quad(weighted_points, 4 * entry), total)
                    store_quad(tile, slots[unsigned(2 * entry + 1)], total)

            # Each quad's fourth float is overwritten by the next vertex. The very last has none.
            first = tile_index * TILE_VERTICES
            for vertex in range(min(TILE_VERTICES, vertex_count - 1 - first)):
                at = 3 * (frame * vertex_count + first + vertex)
                store_quad(out, at, load_quad(tile, vertex * SLOT_SIZE))

        last_slot = (vertex_count - 1) % TILE_VERTICES * SLOT_SIZE
        for axis in range(3):
            out[frame, vertex_count - 1, axis] = tile[last_slot + axis]
