"""The edges of a triangle mesh, and which of them a wireframe shows."""

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints, chunks
from rigcompile._maths.vectors import dot, unit

PIECES_PER_EDGE = 2  # the most that one kind of hiding leaves of a pose's edges, on average

_MIN_FLAT_COSINE = np.cos(np.radians(5))  # between the normals of a flat quad's two triangles
_MIN_CORNER_SINE = 0.05  # With a straighter corner, a quad looks like a triangle.
_SKEW_DECIMALS = 6  # Quads that are equally square must tie, whatever the rounding errors.
_QUADS_A_BLOCK = 50_000


def half_edges(faces: Ints) -> Ints:
    """List the (3T, 2) sides of T faces. Row 3t + i runs from corner i of face t to the next."""
    next_corners = np.roll(faces, -1, axis=1)
    return np.stack([faces, next_corners], axis=-1).reshape(-1, 2)


def edge_keys(edges: Ints) -> Ints:
    """Pack each of (E, 2) edges into one integer, the same in either direction."""
    lower, higher = np.sort(edges, axis=1).astype(np.int64).T
    return np.asarray(lower << 32 | higher)


def distinct_edges(edges: Ints) -> Ints:
    """Sort (E, 2) edges, with the lower vertex first, and drop repeats and loops."""
    is_loop = edges[:, 0] == edges[:, 1]
    keys = np.unique(edge_keys(edges[~is_loop]))
    return np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1)


def without_degenerate(faces: Ints) -> Ints:
    """Keep the (T, 3) faces that have three different vertices."""
    differs_from_previous = faces != np.roll(faces, 1, axis=1)
    return np.asarray(faces[differs_from_previous.all(axis=1)])


def mutual_first_choices(pairs: Ints, count: int) -> Bools:
    """Find the pairs that are the best of both their members. No two of them share a member.

    Args:
        pairs: (N, 2) pairs of items, best first.
        count: How many items there are.
    """
    ranks = np.arange(len(pairs))[:, None]
    best_ranks = np.full(count, len(pairs))
    np.minimum.at(best_ranks, pairs, ranks)
    return np.asarray((best_ranks[pairs] == ranks).all(axis=1))


def wire_edges(vertices: Floats, faces: Ints, lines: Ints) -> Ints:
    """List a wireframe's (E, 2) edges: the lines, and the faces' sides but for quads' diagonals."""
    # A double-sided mesh repeats each face backwards.
    unwound_faces = np.sort(without_degenerate(faces), axis=1)
    faces = np.unique(unwound_faces, axis=0)
    sides = half_edges(faces)[~_quad_diagonals(vertices, faces)]
    return distinct_edges(np.concatenate([sides, lines]))


def _quad_diagonals(vertices: Floats, faces: Ints) -> Bools:
    """Flag which of the (3T,) half-edges split a flat quad.

    Each face is in at most one quad, the squarest that it can be.
    """
    twins = _candidate_diagonals(vertices, faces)
    is_diagonal = np.zeros(faces.size, bool)
    while len(twins):
        twin_faces = twins // 3
        chosen = mutual_first_choices(twin_faces, len(faces))
        is_diagonal[twins[chosen]] = True
        face_is_taken = is_diagonal.reshape(-1, 3)[twin_faces].any(axis=2)
        twins = twins[~face_is_taken.any(axis=1)]
    return is_diagonal


def _candidate_diagonals(vertices: Floats, faces: Ints) -> Ints:
    """Find the (Q, 2) twin half-edges whose faces make a flat convex quad, squarest first."""
    sides = half_edges(faces)
    twins = _twin_half_edges(sides)
    start, end = np.sort(sides[twins[:, 0]], axis=1).T
    opposite_vertices = np.roll(faces, -2, axis=1).ravel()
    one_apex, other_apex = opposite_vertices[twins].T
    quads = np.stack([start, one_apex, end, other_apex], axis=1)
    skews = np.zeros(len(quads))
    for block in chunks(len(quads), _QUADS_A_BLOCK):
        skews[block] = _measure_skews(vertices[quads[block]])
    is_quad = np.isfinite(skews)
    return np.asarray(twins[is_quad][np.argsort(skews[is_quad], kind="stable")])


def _measure_skews(quads: Floats) -> Floats:
    """Tell how far (Q, 4, 3) quads are from square: infinitely, unless flat and convex."""
    # These are (Q, 4, 3), by corner.
    outgoing = unit(np.roll(quads, -1, axis=1) - quads)
    incoming = np.roll(outgoing, 1, axis=1)
    corner_normals = np.cross(incoming, outgoing)

    one_normal = unit(corner_normals[:, 1])
    other_normal = unit(corner_normals[:, 3])
    is_flat = dot(one_normal, other_normal) > _MIN_FLAT_COSINE
    corner_sines = dot(corner_normals, one_normal[:, None])
    is_convex = (corner_sines > _MIN_CORNER_SINE).all(axis=1)
    corner_cosines = dot(incoming, outgoing)
    skews = (corner_cosines**2).sum(axis=1).round(_SKEW_DECIMALS)
    return np.where(is_flat & is_convex, skews, np.inf)


def _twin_half_edges(sides: Ints) -> Ints:
    """Pair up the indices of the half-edges along each edge that has exactly two faces."""
    _, edge_of, face_counts = np.unique(edge_keys(sides), return_inverse=True, return_counts=True)
    manifold = np.flatnonzero(face_counts[edge_of] == 2)
    return manifold[np.argsort(edge_of[manifold], kind="stable")].reshape(-1, 2)
