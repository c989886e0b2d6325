"""The sample stage: posing every frame, and keeping each distinct pose once."""

import numpy as np

from rigcompile._arrays import Floats, Ints, chunks, distinct_rows
from rigcompile._bind.actors import BoundActor, Visibility
from rigcompile._draw.drawings import SampledPoses
from rigcompile._draw.strokes import StagePoses
from rigcompile._ik.stack import ConstraintStack
from rigcompile._pipeline.cache import Cache
from rigcompile._pipeline.frames import Frames
from rigcompile._rig.skeleton import Skeleton
from rigcompile._stage.placement import Placement

# Poses that agree to this fraction of their size are the same. It is no round number, because
# round values are common in clips and must not sit on a boundary between steps.
_TOLERANCE = 1.0471975e-5
_STAGE_SIZE = 10.0  # stage units: about a figure's height, which positions are measured against
_FRAMES_A_BLOCK = 512


def sample_actors(
    actors: dict[str, BoundActor],
    frames: dict[str, Frames],
    placements: dict[str, Placement],
    stacks: dict[str, ConstraintStack],
    *,
    cache: Cache,
) -> dict[str, SampledPoses]:
    """Sample each actor that has frames."""
    return {
        name: cache(sample_actor)(
            stacks[name],
            frames[name],
            skeleton=actors[name].figure.model.skeleton,
            visibility=actors[name].visibility,
            placement=placements[name],
        )
        for name in frames
    }


def sample_actor(
    stack: ConstraintStack,
    frames: Frames,
    *,
    skeleton: Skeleton,
    visibility: Visibility,
    placement: Placement,
) -> SampledPoses:
    """Find an actor's distinct poses in stage space, and which of them each frame shows.

    It works in blocks and keeps only what is new, so a long loop costs the memory of one cycle.
    """
    hashes = np.zeros(0, np.int64)
    new_joints = []
    new_morphs = []
    new_shown = []
    new_planes = []
    new_scales = []
    new_windows = []
    units = None
    for block in chunks(len(frames), _FRAMES_A_BLOCK):
        seconds = frames.seconds[block]
        pose = stack.pose(seconds)
        joints = placement.matrices(seconds)[:, None] @ skeleton.world(pose)
        joints = joints[..., :3, :]
        shown = visibility.shown(seconds, pose.morphs)

        if units is None:
            units = _joint_units(joints[0])
        comparable = (joints / units).reshape(len(joints), -1)
        block_hashes = _hash_rows(np.hstack([comparable, pose.morphs, shown]))
        new = _first_appearances(block_hashes, hashes)
        hashes = np.concatenate([hashes, block_hashes])

        new_joints.append(joints[new].astype(np.float32))
        new_morphs.append(pose.morphs[new])
        new_shown.append(shown[new])
        # The plane needs no hash of its own: it cannot move without the joints.
        new_planes.append(placement.plane_depths(seconds)[new])
        new_scales.append(placement.scales(seconds)[new])
        new_windows.append(placement.windows(seconds)[new])

    # This numbers the poses by their first appearance, which is the order in which they were kept.
    _, sequence = distinct_rows(hashes[:, None])
    poses = StagePoses(
        joints=np.concatenate(new_joints),
        morphs=np.concatenate(new_morphs),
        shown=np.concatenate(new_shown),
        planes=np.concatenate(new_planes),
        neighbours=_neighbours(sequence, cyclic=frames.closes_loop),
        windows=np.concatenate(new_windows),
        scales=np.concatenate(new_scales),
    )
    return SampledPoses(poses, sequence, frames.edges)


def _joint_units(joints: Floats) -> Floats:
    """Give (J, 1, 4) divisors that bring each column of (J, 3, 4) matrices to about 1.

    A joint's axes carry its mesh's units, which may be anything, so they are measured first.
    """
    axis_lengths = np.abs(joints[:, :, :3]).max((1, 2))
    units = np.full((len(joints), 1, 4), _STAGE_SIZE)
    units[:, 0, :3] = np.where(axis_lengths > 0, axis_lengths, 1)[:, None]
    return units


def _hash_rows(values: Floats) -> Ints:
    """Round each row to the tolerance, and hash it to 64 bits."""
    # An even factor would lose a value's highest bit when the sum wraps round.
    odd_factors = np.random.default_rng(0).integers(1, 1 << 62, values.shape[1]) | 1
    steps = np.rint((values / _TOLERANCE).clip(-1e18, 1e18))  # The clip keeps them in an int64.
    return np.asarray(steps.astype(np.int64) @ odd_factors)


def _first_appearances(hashes: Ints, known: Ints) -> Ints:
    """Find where each hash that is not yet known first appears, in order."""
    _, first = np.unique(hashes, return_index=True)
    first = np.sort(first)
    return np.asarray(first[~np.isin(hashes[first], known)])


def _neighbours(sequence: Ints, *, cyclic: bool) -> Ints:
    """Give (N, 2): the first other pose that comes before each, and the first after it, or -1."""
    order = np.append(sequence, sequence[0]) if cyclic else sequence
    changes = order[:-1] != order[1:]
    leaving = order[:-1][changes]
    arriving = order[1:][changes]

    neighbours = np.full((sequence.max() + 1, 2), -1)
    poses, first = np.unique(arriving, return_index=True)
    neighbours[poses, 0] = leaving[first]
    poses, first = np.unique(leaving, return_index=True)
    neighbours[poses, 1] = arriving[first]
    return neighbours
