"""Finding an actor's distinct poses, so that each is skinned and drawn once."""

import numpy as np

from rigcompile._arrays import Floats, Ints, chunks, distinct_rows
from rigcompile._compiler.actor import Actor
from rigcompile._draw.strokes import StagePoses

# Poses that agree to this share of their size are the same. It is no round number, because round values are
# common in clips and must not sit on a boundary between steps.
_STEP = 1.0471975e-5
_BLOCK = 512


def distinct_poses(actor: Actor) -> tuple[StagePoses, Ints]:
    """The poses, and which of them each frame shows."""
    seconds = actor.frames.seconds
    prints = np.zeros(0, np.int64)
    kept: list[tuple[Floats, ...]] = []
    sizes = None
    for block in chunks(len(seconds), _BLOCK):
        pose, matrices = actor.pose(seconds[block]), actor.placement.matrices(seconds[block])
        joints = (matrices[:, None] @ actor.model.skeleton.world(pose))[..., :3, :]
        shown = actor.shown(seconds[block])
        if (
            sizes is None
        ):  # A joint's axes are as long as its mesh's units are odd, so measure them first.
            sizes = np.abs(joints[0, :, :, :3]).max((1, 2))
            sizes = np.where(sizes > 0, sizes, 1)[:, None, None] * (1, 1, 1, 0) + (0, 0, 0, 10)
        new_prints = _fingerprints(
            np.hstack([(joints / sizes).reshape(len(joints), -1), pose.morphs, shown])
        )
        first = np.sort(np.unique(new_prints, return_index=True)[1])
        first = first[~np.isin(new_prints[first], prints)]
        planes = actor.placement.planes(seconds[block])
        kept.append(
            (joints[first].astype(np.float32), pose.morphs[first], shown[first], planes[first])
        )
        prints = np.concatenate([prints, new_prints])
    sequence = distinct_rows(prints[:, None])[1]
    joints, morphs, shown, planes = map(np.concatenate, zip(*kept, strict=True))
    return StagePoses(
        joints=joints,
        morphs=morphs,
        shown=shown,
        planes=planes,
        neighbours=_neighbours(sequence, actor.closes_loop),
        scale=actor.placement.scale,
    ), sequence


def _fingerprints(values: Floats) -> Ints:
    """A 64-bit hash of each row, once rounded."""
    factors = np.random.default_rng(0).integers(1, 1 << 62, values.shape[1]) | 1
    return np.asarray(np.rint((values / _STEP).clip(-1e18, 1e18)).astype(np.int64) @ factors)


def _neighbours(sequence: Ints, cyclic: bool) -> Ints:
    """(N, 2): the first other pose that comes before each, and the first that comes after."""
    order = np.append(sequence, sequence[0]) if cyclic else sequence
    steps = np.stack([order[:-1], order[1:]], 1)
    steps = steps[steps[:, 0] != steps[:, 1]]
    neighbours = np.full((sequence.max() + 1, 2), -1)
    for side in (0, 1):
        poses, first = np.unique(steps[:, 1 - side], return_index=True)
        neighbours[poses, side] = steps[first, side]
    return neighbours
