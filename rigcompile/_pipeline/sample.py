"""The sample stage: posing every frame, and keeping each distinct pose once."""

from dataclasses import dataclass, replace

import numpy as np

from rigcompile._arrays import Floats, Ints, distinct_rows, pose_blocks
from rigcompile._bind.actors import BoundActor, Visibility, carrier_of
from rigcompile._cache import Cache
from rigcompile._deform.figure import Figure
from rigcompile._draw.drawings import SampledPoses
from rigcompile._draw.strokes import Occluder, StagePoses
from rigcompile._ik.stack import ConstraintStack
from rigcompile._maths.curves import SAME_INSTANT
from rigcompile._pipeline.frames import Frames, Interval
from rigcompile._pipeline.schedule import Schedule
from rigcompile._stage.placement import Placement

# Poses that agree to this fraction of their size are the same. It is no round number, because
# round values are common in clips and must not sit on a boundary between steps.
_TOLERANCE = 1.0471975e-5
_STAGE_SIZE = 10.0  # stage units: about a figure's height, which positions are measured against
_HELD_FRAMES = 8


@dataclass(frozen=True, kw_only=True)
class StagedActor:
    """An actor that can be posed on the stage. It compares by its fields, for caches."""

    figure: Figure
    stack: ConstraintStack
    visibility: Visibility
    placement: Placement
    window: Interval  # when it is on the stage
    occluders: tuple["StagedActor", ...] = ()  # the others that may hide it

    def poses(self, seconds: Floats) -> StagePoses:
        """Pose it, and its occluders, at (F,) times. The poses have no neighbours."""
        pose = self.stack.pose(seconds)
        joints = self.placement.matrices(seconds)[:, None] @ self.figure.model.skeleton.world(pose)
        return StagePoses(
            joints=joints[..., :3, :],
            morphs=pose.morphs,
            shown=self.visibility.shown(seconds, pose.morphs),
            planes=self.placement.plane_depths(seconds),
            windows=self.placement.windows(seconds),
            neighbours=np.full((len(seconds), 2), -1),
            scales=self.placement.scales(seconds),
            occluders=tuple(
                Occluder(other.figure, other.poses_on_stage(seconds)) for other in self.occluders
            ),
        )

    def poses_on_stage(self, seconds: Floats) -> StagePoses:
        """Pose it at times that may not be its own. While it is off the stage, it shows no part."""
        start, end = self.window
        is_on = (seconds > start - SAME_INSTANT) & (seconds < end)
        poses = self.poses(np.where(is_on, seconds, start))
        return replace(poses, shown=poses.shown & is_on[:, None])


def stage_actors(
    actors: dict[str, BoundActor],
    schedules: dict[str, Schedule],
    placements: dict[str, Placement],
    stacks: dict[str, ConstraintStack],
    *,
    shared: bool,
) -> dict[str, StagedActor]:
    """Tell each actor who may hide it: its holder or its props, and all on a shared stage."""
    alone = {}
    stages = {}
    for name, actor in actors.items():
        if frames := schedules[name].frames:
            carrier = carrier_of(actor, actors)
            stages[name] = carrier.staging.place if shared else carrier.name
            alone[name] = StagedActor(
                figure=actor.figure,
                stack=stacks[name],
                visibility=actor.visibility,
                placement=placements[name],
                window=Interval(float(frames.seconds[0]), schedules[name].window.end),
            )
    solid = [name for name, each in alone.items() if each.figure.has_faces]
    staged = {}
    for name, actor_alone in alone.items():
        others = [
            alone[other] for other in solid if other != name and stages[other] == stages[name]
        ]
        staged[name] = replace(actor_alone, occluders=tuple(others))
    return staged


def sample_actors(
    actors: dict[str, StagedActor], frames: dict[str, Frames], *, cache: Cache
) -> dict[str, SampledPoses]:
    """Sample each actor that has frames."""
    return {name: cache(sample_actor)(actors[name], frames[name]) for name in frames}


def sample_actor(actor: StagedActor, frames: Frames) -> SampledPoses:
    """Find an actor's distinct poses in stage space, and which of them each frame shows.

    It works in blocks and keeps only what is new, so a long loop costs the memory of one cycle.
    """
    hashes = np.zeros(0, np.int64)
    new_poses = []
    first = None
    for block in pose_blocks(len(frames), len(actor.figure.model.skeleton)):
        poses = actor.poses(frames.seconds[block])
        if first is None:
            first = poses
        block_hashes = _hash_rows(_comparable(poses, first))
        new_poses.append(poses.take(_first_appearances(block_hashes, hashes)))
        hashes = np.concatenate([hashes, block_hashes])

    # This numbers the poses by their first appearance, which is the order in which they were kept.
    _, sequence = distinct_rows(hashes[:, None])
    neighbours = _neighbours(sequence, cyclic=frames.closes_loop)
    distinct = replace(StagePoses.join(new_poses), neighbours=neighbours)
    return SampledPoses(distinct, sequence, frames.edges, is_cropped=actor.placement.is_cropped)


def _comparable(poses: StagePoses, first: StagePoses) -> Floats:
    """Lay out all that decides each pose's drawing as a row, in the units of the first pose.

    The plane and the window are left out: they cannot move without the joints.
    """
    joints = (poses.joints / _joint_units(first.joints[0])).reshape(len(poses), -1)
    pairs = zip(poses.occluders, first.occluders, strict=True)
    others = [_comparable(other.poses, other_first.poses) for other, other_first in pairs]
    return np.hstack([joints, poses.morphs, poses.shown, *others])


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
    """Give (N, 2): the first other pose that comes before each, and the first after it, or -1.

    A pose that is held has none. Its lines do not flicker, whatever comes before and after.
    """
    order = np.append(sequence, sequence[0]) if cyclic else sequence
    changes = order[:-1] != order[1:]
    leaving = order[:-1][changes]
    arriving = order[1:][changes]

    neighbours = np.full((sequence.max() + 1, 2), -1)
    poses, first = np.unique(arriving, return_index=True)
    neighbours[poses, 0] = leaving[first]
    poses, first = np.unique(leaving, return_index=True)
    neighbours[poses, 1] = arriving[first]

    run_starts = np.flatnonzero(np.diff(sequence, prepend=-1))
    is_held = np.diff(run_starts, append=len(sequence)) >= _HELD_FRAMES
    neighbours[sequence[run_starts[is_held]]] = -1
    return neighbours
