"""Which edges of a mesh a wireframe shows."""

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._maths.vectors import dot, unit

_FLAT = np.cos(np.radians(5))


def distinct_edges(pairs: Ints) -> Ints:
    """(E, 2) vertex pairs, lower first, without repeats or loops."""
    pairs = np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1).astype(np.int64)
    keys = np.unique(pairs[:, 0] << 32 | pairs[:, 1])
    return np.stack([keys >> 32, keys & 0xFFFFFFFF], 1)


def sides(faces: Ints) -> Ints:
    """(3T, 2): side 3t + i runs from corner i of face t to the next."""
    return np.stack([faces, np.roll(faces, -1, axis=1)], -1).reshape(-1, 2)


def wire_edges(vertices: Floats, faces: Ints, lines: Ints) -> Ints:
    """(E, 2): every line, and every side of a face that is not the diagonal of a flat quad."""
    # A double-sided mesh repeats each face backwards.
    faces = np.unique(np.sort(faces[(faces != np.roll(faces, 1, axis=1)).all(1)], axis=1), axis=0)
    return distinct_edges(np.concatenate([sides(faces)[~_diagonals(vertices, faces)], lines]))


def _diagonals(vertices: Floats, faces: Ints) -> Bools:
    """(3T,): the sides that split a quad. Each face is in at most one quad, the squarest that it can be."""
    pairs, opposite = (
        np.sort(sides(faces), axis=1).astype(np.int64),
        np.roll(faces, -2, axis=1).ravel(),
    )
    _, edge, uses = np.unique(
        pairs[:, 0] << 32 | pairs[:, 1], return_inverse=True, return_counts=True
    )
    shared = np.flatnonzero(uses[edge] == 2)
    twins = shared[np.argsort(edge[shared], kind="stable")].reshape(-1, 2)

    start, end = pairs[twins[:, 0]].T
    quad = vertices[np.stack([start, opposite[twins[:, 0]], end, opposite[twins[:, 1]]], 1)]
    leaving = unit(np.roll(quad, -1, axis=1) - quad)
    arriving = np.roll(leaving, 1, axis=1)
    turns = np.cross(arriving, leaving)
    normal = unit(turns[:, 1])
    flat = dot(normal, unit(turns[:, 3])) > _FLAT
    convex = (dot(turns, normal[:, None]) > 0.05).all(1)
    skew = (dot(arriving, leaving) ** 2).sum(1).round(6)
    twins = twins[flat & convex][np.argsort(skew[flat & convex], kind="stable")]

    diagonal = np.zeros(len(pairs), bool)
    while len(twins):  # Take the quads that are the first choice of both their faces.
        rank, first = np.arange(len(twins))[:, None], np.full(len(faces), len(twins))
        np.minimum.at(first, twins // 3, rank)
        diagonal[twins[(first[twins // 3] == rank).all(1)]] = True
        twins = twins[~diagonal.reshape(-1, 3)[twins // 3].any((1, 2))]
    return diagonal
