"""A model's own spring bones: hair and skirts that swing, and collide with the body.

Damped springs soon forget. So time is cut into fixed windows, each simulated on its own from a few
seconds earlier, and each fades into the next. A pose then costs one window wherever in the song it
is, memory does not grow with the song, and a loop closes exactly.
"""

from math import ceil, floor
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints, pose_blocks
from rigcompile._ik.modifiers import Modifier, ModifierContext
from rigcompile._jit.threads import ordered_map, posing_threads
from rigcompile._maths import quaternions
from rigcompile._maths.easing import EASES
from rigcompile._maths.vectors import length, unit
from rigcompile._rig.model import Model
from rigcompile._rig.node_constraints import NodeConstraint
from rigcompile._rig.pose import Pose, PoseSource

# The body is posed at every other step of the grid: at least 45 *samples* a second.
_STEPS_A_SAMPLE = 2
_WINDOW = 384  # samples; whole bars at most tempos, so that a passage that repeats is drawn once
_FADE = 24  # samples at the end of a window
_ROUGH_WINDOW = 4  # samples; a lone instant then costs only the warm-up before it
_WARM_UP = 3.0  # seconds
_ROUGH_WARM_UP = 1.2
_MAX_WARM_UP = 4 * _WINDOW  # samples, for a tempo far above the song's slowest
_WINDOWS_AHEAD = 4  # that are simulated side by side, once windows are asked for in order
_WINDOWS_KEPT = _WINDOWS_AHEAD + 3

# No body moves faster than these, so it has been cut to another place or pose.
_TELEPORT_SPEED = 15.0  # figure sizes a second
_TELEPORT_SPIN = np.radians(2400)  # a second


class _Body(NamedTuple):
    """What the body does in a window's F samples."""

    times: Floats  # (F,) seconds
    local: Floats  # (F, K, 10) transforms
    teleports: Bools  # (F, B)
    warm_up: int  # the samples that come before the fade into the window


class PhysicsSimulator(Modifier):
    """Swings the spring bones that a model's file declares."""

    def __init__(self, beneath: PoseSource, context: ModifierContext) -> None:
        super().__init__(beneath, context)
        assert context.constraints.physics
        self._rig = context.constraints.physics
        self._grid = context.grid
        # On a loop, the grid's beat is one cycle.
        self._samples_a_beat = ceil(self._grid.steps_a_beat / _STEPS_A_SAMPLE)
        self._window_size = _ROUGH_WINDOW if context.is_rough else _WINDOW
        self._windows_a_cycle = ceil(self._samples_a_beat / self._window_size)
        if self._grid.loops:
            self._window_size = ceil(self._samples_a_beat / self._windows_a_cycle)
            self._samples_a_beat = self._window_size * self._windows_a_cycle
        self._fade = 0 if context.is_rough else min(_FADE, self._window_size)
        self._followers = _find_followers(context.model, self._rig.bone_joints)
        self._runs: dict[int, Floats] = {}  # by window, the oldest first

    @staticmethod
    def is_needed(context: ModifierContext) -> bool:
        """Tell whether the model has spring bones, and the actor uses them."""
        return context.constraints.physics is not None

    def pose(self, seconds: Floats) -> Pose:
        """Add each bone's swing."""
        pose = self.beneath(seconds)
        joints = self._rig.bone_joints
        samples = self._grid.clock.beats(seconds) * self._samples_a_beat
        windows = np.floor(samples / self._window_size).astype(int)
        swings = np.empty((len(seconds), len(joints), 4))
        for window in np.unique(windows).tolist():
            inside = windows == window
            swings[inside] = self._swings_in(window, samples[inside] - window * self._window_size)

        # Between two samples, or two windows, a tail may have cut a corner through a collider.
        self._rig.collide(pose, swings)
        pose.rotation[:, joints] = quaternions.multiply(swings, pose.rotation[:, joints])
        for joint, limit in self.context.constraints.limits.items():
            if joint in joints:
                pose.rotation[:, joint] = limit.clamp(pose.rotation[:, joint])
        for follower in self._followers:
            pose = follower.apply(self.skeleton, pose)
        return pose

    def _swings_in(self, window: int, samples: Floats) -> Floats:
        """Give the (F, B, 4) swings at (F,) fractional samples from a window's start."""
        swings = self._read(window, samples + self._fade)
        into_fade = samples - (self._window_size - self._fade)
        fading = into_fade > 0
        if fading.any():
            t = into_fade[fading] / self._fade
            following = self._read(window + 1, into_fade[fading])
            swings[fading] = _nlerp(swings[fading], following, EASES["smooth"](t))
        return swings

    def _read(self, window: int, rows: Floats) -> Floats:
        """Interpolate between the rows of a window's run."""
        run = self._run(window % self._windows_a_cycle if self._grid.loops else window)
        before = np.floor(rows).astype(int).clip(0, len(run) - 2)
        return _nlerp(run[before], run[before + 1], rows - before)

    def _run(self, window: int) -> Floats:
        """Give a window's (N, B, 4) swings, from the start of the fade into it to its end."""
        runs = self._runs
        if window not in runs:
            windows = self._windows_from(window)
            # Bodies are posed on this thread, while others simulate.
            bodies = map(self._prepare, windows)
            found = ordered_map(self._simulate, bodies, min(len(windows), posing_threads()))
            runs = runs | dict(zip(windows, found, strict=True))
            self._runs = dict(list(runs.items())[-_WINDOWS_KEPT:])
        return runs[window]

    def _windows_from(self, window: int) -> range:
        """List a window, and those after it that other threads may as well simulate meanwhile."""
        is_in_order = window - 1 in self._runs and window - 2 in self._runs
        if posing_threads() == 1 or not is_in_order:
            return range(window, window + 1)
        beats = 1 if self._grid.loops else self._grid.clock.beats(self._grid.expected_end)
        windows_left = ceil(beats * self._samples_a_beat / self._window_size) - window
        return range(window, window + min(max(windows_left, 1), _WINDOWS_AHEAD))

    def _simulate(self, body: _Body) -> Floats:
        swings = self._rig.simulate(body.times, body.local, body.teleports)
        return swings[body.warm_up :].copy()

    def _prepare(self, window: int) -> _Body:
        clock = self._grid.clock
        start = window * self._window_size
        warm_up = _ROUGH_WARM_UP if self.context.is_rough else _WARM_UP
        warm_up_second = clock.seconds(start / self._samples_a_beat) - warm_up
        first = floor(clock.beats(warm_up_second) * self._samples_a_beat + 1e-6)
        first = min(max(first, start - _MAX_WARM_UP), start - self._fade)
        samples = np.arange(first, start + self._window_size + 1)
        times = clock.seconds(samples / self._samples_a_beat)

        local, anchors = self._sample_body(self._shown_at(samples, window))
        teleports = self._find_teleports(times, anchors)
        return _Body(times, local, teleports, warm_up=start - self._fade - first)

    def _shown_at(self, samples: Ints, window: int) -> Floats:
        """Find the second whose pose the body has at each sample."""
        beats = samples / self._samples_a_beat
        if self._grid.loops:
            # The last cycle of the grid is the one in which the modifiers beneath have settled.
            last_cycle = np.rint(self._grid.clock.beats(self._grid.expected_end)) - 1
            beats = last_cycle + samples % self._samples_a_beat / self._samples_a_beat
        elif window >= 0:
            beats = np.maximum(beats, 0)  # It waits in its first pose, while the springs settle.
        return self._grid.clock.seconds(beats)

    def _sample_body(self, seconds: Floats) -> tuple[Floats, Floats]:
        """Give the (F, K, 10) local transforms, and the (F, A, 4, 4) matrices of the anchors."""
        distinct, order = np.unique(seconds, return_inverse=True)
        anchor_joints = np.unique(self._rig.anchors).tolist()
        local = []
        anchors = []
        for block in pose_blocks(len(distinct), len(self.skeleton)):
            pose = self.beneath(distinct[block])
            local.append(self._rig.local_transforms(pose))
            matrices = [self.skeleton.world_of(pose, joint) for joint in anchor_joints]
            anchors.append(np.stack(matrices, 1))
        return np.concatenate(local)[order], np.concatenate(anchors)[order]

    def _find_teleports(self, times: Floats, anchors: Floats) -> Bools:
        """Tell (F, B) where a bone's anchor has jumped since the sample before."""
        dt = np.diff(times)[:, None]
        distance = length(np.diff(anchors[..., :3, 3], axis=0))
        axes = unit(anchors[..., :3, :3].swapaxes(-1, -2))
        chord = length(np.diff(axes, axis=0)).max(axis=-1)
        angle = 2 * np.arcsin(np.minimum(chord / 2, 1))

        too_far = distance > _TELEPORT_SPEED * self._rig.figure_size * dt
        too_fast = too_far | (angle > _TELEPORT_SPIN * dt)

        # A jump between two keys may begin in the sample before, and end in the one after.
        jumped = np.ones(anchors.shape[:2], bool)
        jumped[1:] = too_fast
        jumped[1:-1] |= too_fast[1:]
        jumped[2:] |= too_fast[:-1]
        _, anchor_of_bone = np.unique(self._rig.anchors, return_inverse=True)
        return np.ascontiguousarray(jumped[:, anchor_of_bone])


def _find_followers(model: Model, bone_joints: Ints) -> list[NodeConstraint]:
    """List, in order, the node constraints that a swing reaches. A bone keeps its own swing."""
    bones = set(bone_joints.tolist())
    moved = bones.copy()
    followers = []
    for constraint in model.constraints:
        if not isinstance(constraint, NodeConstraint) or constraint.joint in bones:
            continue
        if not moved.isdisjoint(constraint.inputs(model.skeleton)):
            followers.append(constraint)
            moved.add(constraint.joint)
    return followers


def _nlerp(start: Floats, end: Floats, t: Floats) -> Floats:
    """Interpolate (F, B, 4) quaternions by (F,) fractions, the short way round."""
    change = quaternions.aligned(end, start) - start
    return quaternions.normalize(start + t[:, None, None] * change)
