"""Root motion: taking a clip's travel out of its poses, and adding it up again.

Travel is a rigid motion in the floor's plane, held as (x, z, turn). As a rate it is a *stride*: the steady
motion, in the actor's own heading, that covers one cycle's travel. Strides blend; positions would not.
"""

from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, in_blocks
from rigcompile._graph.nodes import Playing
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.vectors import unit
from rigcompile._rig.clip import Clip
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton

_STEP = 1 / 120  # seconds
_ROAMING_RATE, _MOST_ROAMING_STEPS = 30, 100_000  # a second, and in all
_SWAY = 0.4  # seconds; the deviation of the blur that tells roaming from sway
_STILL = 1e-5  # of the hips' distance from the origin: less than this is rounding in the file


@dataclass(frozen=True, eq=False)
class RootMotion:
    """How to treat the travel of one skeleton's clips."""

    model: Model
    hips: int
    mover: int  # the joint that travel is taken out of, and put back on
    turns: bool  # whether a net turn counts as travel
    stays: bool  # whether roaming within a cycle does

    def stride(self, clip: Clip) -> Floats:
        """(3,) for one cycle."""
        first, last = self._hips_at(clip, np.array([clip.start, clip.end]))
        turn = 0.0
        if self.turns:
            start, end = (transforms.nearest_rotation(each[:3, :3]) for each in (first, last))
            _, y, _, w = quaternions.aligned(
                quaternions.from_matrix(end @ start.T), quaternions.IDENTITY
            )
            turn = 2 * np.arctan2(y, w) if abs(y) > _STILL else 0.0
        # With z + ix as a complex number, a turn is a multiplication.
        moved = complex(last[2, 3], last[0, 3]) - np.exp(1j * turn) * complex(
            first[2, 3], first[0, 3]
        )
        moved = (
            moved / _chord(np.array(turn))
            if abs(moved) > _STILL * np.abs(first[:3, 3]).max()
            else 0j
        )
        return np.array([moved.imag, moved.real, turn])

    def roaming(self, clip: Clip) -> Floats:
        """(N, 3) at even shares of a cycle, with both ends: how far the hips are, on average, off their steady path."""
        steps = min(max(ceil(clip.duration * _ROAMING_RATE), 2), _MOST_ROAMING_STEPS)
        shares = np.linspace(0, 1, steps + 1)
        places = in_blocks(partial(self._hips_at, clip), clip.start + clip.duration * shares)[
            :, :3:2, 3
        ]
        off = places - places[0] - np.outer(shares, places[-1] - places[0])
        # A Gaussian blur round the loop, which leaves the sway of each step in the pose.
        blur = np.exp(-2 * (np.pi * _SWAY * np.fft.rfftfreq(steps, clip.duration / steps)) ** 2)
        slow = np.fft.irfft(np.fft.rfft(off[:-1], axis=0) * blur[:, None], steps, axis=0)
        return np.pad(np.vstack([slow, slow[:1]]), ((0, 0), (0, 1)))

    def _hips_at(self, clip: Clip, times: Floats) -> Floats:
        return self.model.skeleton.world_of(self.model.evaluate(clip, times), self.hips)


def find_mover(skeleton: Skeleton, body: int, clips: list[Clip]) -> int:
    """Find the joint that carries the travel: the highest that a clip moves, or else the body."""
    moved = {
        int(target)
        for clip in clips
        for track in clip.tracks
        if track.channel == "translation"
        for target in track.targets[
            np.ptp(track.values.reshape(-1, len(track.targets), 3), axis=0).any(1)
        ]
    }
    return next(joint for joint in skeleton.lineage(body) if joint in moved or joint == body)


def displaced(skeleton: Skeleton, pose: Pose, joint: int, travel: Floats) -> Pose:
    """The pose with a joint, and all below it, moved by (F, 3) travel in model space."""
    parent = skeleton.world_of(pose, int(skeleton.parents[joint]))
    change = transforms.inverse(parent) @ to_matrix(travel) @ parent
    # Seen from a mirrored parent, the vertical turn goes the other way.
    axis = (
        unit(transforms.inverse3(parent[:, :3, :3])[:, :, 1])
        * np.sign(transforms.determinant(parent[:, :3, :3]))[:, None]
    )
    turn = quaternions.from_axis_angle(axis, travel[:, 2])
    moved = pose.repeated(1)
    moved.translation[:, joint] = transforms.apply(change, pose.translation[:, joint])
    moved.rotation[:, joint] = quaternions.multiply(turn, pose.rotation[:, joint])
    return moved


def to_matrix(travel: Floats) -> Floats:
    return transforms.affine(
        transforms.rotation_y(travel[:, 2]), np.insert(travel[:, :2], 1, 0, axis=1)
    )


def covered(strides: Floats) -> Floats:
    """The (F, 3) travel that steady strides add up to: an arc of a circle."""
    moved = (strides[:, 1] + 1j * strides[:, 0]) * _chord(strides[:, 2])
    return np.stack([moved.imag, moved.real, strides[:, 2]], 1)


def _chord(turn: Floats) -> Floats:
    return np.asarray(np.exp(0.5j * turn) * np.sinc(turn / (2 * np.pi)))


class RootPath:
    """All the travel since time 0, added up on a fixed grid."""

    def __init__(self, playing: Playing) -> None:
        self._playing = playing
        self._knots, self._totals = np.zeros(1), np.zeros((1, 3))

    def __call__(self, seconds: Floats) -> Floats:
        """(F, 3)."""
        if seconds.max() > self._knots[-1]:
            _limits.check(
                seconds.max(),
                _limits.SECONDS + 60,
                "seconds of travel",
                "Give the actor a shorter `span`.",
            )
            self._extend(2 * seconds.max() + 1)
        knot = np.maximum(np.searchsorted(self._knots, seconds, side="right") - 1, 0)
        start = self._totals[knot]
        return np.asarray(
            start + _turned(covered(self._playing.stride(self._knots[knot], seconds)), start[:, 2])
        )

    def _extend(self, until: float) -> None:
        # A cut changes the stride at once, so it must be a knot.
        cuts = [span.start for span in self._playing.spans(until) if span.start > 0]
        self._knots = np.union1d(np.arange(int(until / _STEP)) * _STEP, cuts)
        steps = covered(self._playing.stride(self._knots[:-1], self._knots[1:]))
        headings = np.cumsum(steps[:, 2]) - steps[:, 2]
        self._totals = np.concatenate(
            [np.zeros((1, 3)), np.cumsum(_turned(steps, headings), axis=0)]
        )


def _turned(steps: Floats, headings: Floats) -> Floats:
    moved = (steps[:, 1] + 1j * steps[:, 0]) * np.exp(1j * headings)
    return np.stack([moved.imag, moved.real, steps[:, 2]], 1)
