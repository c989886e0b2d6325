"""Root motion: extracting it from a clip's poses, and accumulating it again.

It is held in the transforms and deltas of `planar`, with the model stood along +y.
"""

import threading
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, in_blocks
from rigcompile._errors import RigError
from rigcompile._graph import planar
from rigcompile._graph.clock import last_at_or_before
from rigcompile._graph.nodes import Playing
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.curves import SAME_INSTANT
from rigcompile._maths.vectors import unit
from rigcompile._rig.clip import Clip
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton

_PATH_STEP = 1 / 120  # seconds between the knots of a path
_MAX_PATH_SECONDS = _limits.SECONDS + 60
_ROAMING_RATE = 30  # samples a second
_MAX_ROAMING_STEPS = 100_000
_SWAY_SIGMA = 0.4  # seconds; the standard deviation of the blur that tells roaming from sway
# Less motion than this is rounding in the file. It is a quaternion's component, or a fraction of
# the hips' distance from the origin.
_MIN_MOTION = 1e-5


@dataclass(frozen=True, eq=False, kw_only=True)
class RootMotion:
    """How to extract the root motion from one model's clips."""

    model: Model
    hips: int  # the joint that it is measured on
    root_joint: int  # the joint that it is taken out of, and put back on
    extracts_yaw: bool  # whether a cycle's net yaw is extracted too
    extracts_roaming: bool  # whether roaming within a cycle is

    def cycle_delta(self, clip: Clip) -> Floats:
        """Find the (3,) delta that takes the hips from a clip's first frame to its last."""
        first, last = self._hips_matrices(clip, np.array([clip.start, clip.end]))
        yaw = _yaw_between(first, last) if self.extracts_yaw else 0.0

        first_position = complex(first[2, 3], first[0, 3])  # z + ix
        last_position = complex(last[2, 3], last[0, 3])
        chord = last_position - np.exp(1j * yaw) * first_position
        noise = _MIN_MOTION * np.abs(first[:3, 3]).max()
        step = chord / planar.chord_factor(np.array(yaw)) if abs(chord) > noise else 0j
        return np.array([step.imag, step.real, yaw])

    def roaming(self, clip: Clip) -> Floats:
        """Find how far the hips are off their steady path through a clip, apart from their sway.

        Returns:
            (N, 3) deltas with no yaw, evenly spaced over the cycle, with both of its ends.
        """
        steps = ceil(clip.duration * _ROAMING_RATE)
        steps = min(max(steps, 2), _MAX_ROAMING_STEPS)
        fractions = np.linspace(0, 1, steps + 1)
        times = clip.start + clip.duration * fractions
        matrices = in_blocks(partial(self._hips_matrices, clip), times)
        positions = matrices[:, :3:2, 3]  # x and z
        steady_path = np.outer(fractions, positions[-1] - positions[0])
        offsets = positions - positions[0] - steady_path

        # A Gaussian blur round the loop, which leaves the sway of each step in the pose.
        frequencies = np.fft.rfftfreq(steps, clip.duration / steps)
        gains = np.exp(-2 * (np.pi * _SWAY_SIGMA * frequencies) ** 2)
        spectrum = np.fft.rfft(offsets[:-1], axis=0)
        blurred = np.fft.irfft(spectrum * gains[:, None], steps, axis=0)

        closed_loop = np.vstack([blurred, blurred[:1]])
        yaws = np.zeros(steps + 1)
        return np.column_stack([closed_loop, yaws])

    def _hips_matrices(self, clip: Clip, times: Floats) -> Floats:
        """Find the hips' (F, 4, 4) matrices with y up, at times on the clip's time line."""
        pose = self.model.evaluate(clip, times)
        return _y_up_matrices(self.model, pose, self.hips)


def _y_up_matrices(model: Model, pose: Pose, joint: int) -> Floats:
    """Find a joint's (F, 4, 4) matrices, after the model has been stood along +y."""
    return np.asarray(transforms.affine(model.to_y_up) @ model.skeleton.world_of(pose, joint))


def _yaw_between(first: Floats, last: Floats) -> float:
    """Find the twist about the vertical from one (4, 4) matrix to another, in radians."""
    first_rotation = transforms.nearest_rotation(first[:3, :3])
    last_rotation = transforms.nearest_rotation(last[:3, :3])
    change = quaternions.from_matrix(last_rotation @ first_rotation.T)
    _, y, _, w = quaternions.aligned(change, quaternions.IDENTITY)
    yaw: float = 2 * np.arctan2(y, w) if abs(y) > _MIN_MOTION else 0.0
    return yaw


def find_root_joint(skeleton: Skeleton, body: int, clips: list[Clip]) -> int:
    """Find the joint that carries the root motion.

    It is the highest of the body's ancestors that a clip translates, or else the body itself.
    """
    translated: set[int] = set()
    for clip in clips:
        for track in clip.tracks:
            if track.channel != "translation":
                continue
            varies = np.ptp(track.key_values, axis=0).any(axis=1)
            translated.update(track.targets[varies].tolist())
    return next((joint for joint in skeleton.lineage(body) if joint in translated), body)


def apply_root_motion(model: Model, pose: Pose, joint: int, travel: Floats) -> Pose:
    """Move a joint, and all below it, by (F, 3) planar transforms along the ground.

    Returns:
        A fresh pose.
    """
    parent_to_ground = _y_up_matrices(model, pose, int(model.skeleton.parents[joint]))
    ground_to_parent = transforms.inverse(parent_to_ground)
    motion_parent = ground_to_parent @ planar.to_matrices(travel) @ parent_to_ground

    parent_axes = parent_to_ground[:, :3, :3]
    up_parent = unit(transforms.inverse3(parent_axes)[:, :, 1])
    # Seen from a mirrored parent, a rotation about the vertical goes the other way.
    handedness = np.sign(transforms.determinant(parent_axes))
    yaw_axis_parent = up_parent * handedness[:, None]
    yaw_parent = quaternions.from_axis_angle(yaw_axis_parent, travel[:, planar.YAW])

    moved = pose.repeated(1)
    moved.translation[:, joint] = transforms.apply(motion_parent, pose.translation[:, joint])
    moved.rotation[:, joint] = quaternions.multiply(yaw_parent, pose.rotation[:, joint])
    return moved


@dataclass(frozen=True, eq=False)
class _PathTable:
    """The start of a path, tabulated. A longer table begins with the same rows."""

    knots: Floats  # (K,) seconds, rising from 0
    totals: Floats  # (K, 3): the transform at each knot
    end: float  # It has every knot up to this time.


class RootPath:
    """All the root motion since time 0, accumulated on a fixed grid.

    It is a pure function of time, which several threads may call at once. Its table is never
    changed, only replaced by a longer one.
    """

    def __init__(self, playing: Playing) -> None:
        self._playing = playing
        self._table = _PathTable(knots=np.zeros(1), totals=np.zeros((1, 3)), end=0.0)
        self._lock = threading.Lock()

    def __call__(self, seconds: Floats) -> Floats:
        """Find the (F, 3) planar transforms at (F,) times, which may come in any order."""
        table = self._table_through(seconds.max())
        knot = last_at_or_before(table.knots, seconds)
        at_knot = table.totals[knot]
        deltas = self._playing.root_delta(table.knots[knot], seconds)
        remainder = planar.rotate(planar.integrate(deltas), at_knot[:, planar.YAW])
        return np.asarray(at_knot + remainder)

    def _table_through(self, latest: float) -> _PathTable:
        """Return a table that covers this time, extending it if need be."""
        _limits.check(
            latest, _MAX_PATH_SECONDS, "seconds of travel", "Give the actor a shorter `span`."
        )
        with self._lock:
            if latest > self._table.end:
                try:
                    # Doubling keeps the total work linear when times are asked for in order.
                    self._table = self._tabulate(2 * latest + 1)
                except RigError:
                    # A mistake at a later time must not spoil the answer for this one.
                    self._table = self._tabulate(latest)
            return self._table

    def _tabulate(self, end: float) -> _PathTable:
        """Accumulate the root motion from time 0 to this one."""
        # One point to spare, in case the division rounds down.
        grid = np.arange(int(end / _PATH_STEP) + 2) * _PATH_STEP
        # A cut changes the velocity at once, so it must be a knot, even at the very end.
        spans = self._playing.spans(end + 2 * SAME_INSTANT)
        cuts = [span.start for span in spans if span.start > 0]
        knots = np.union1d(grid, cuts)
        knots = knots[knots <= end]

        totals = np.zeros((len(knots), 3))
        if len(knots) > 1:
            steps = planar.integrate(self._playing.root_delta(knots[:-1], knots[1:]))
            yaws = steps[:, planar.YAW]
            headings = np.cumsum(yaws) - yaws  # at the start of each step
            totals[1:] = np.cumsum(planar.rotate(steps, headings), axis=0)
        return _PathTable(knots, totals, end)
