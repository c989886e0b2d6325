"""Time posing: sampling a clip, and forward kinematics."""

from timeit import repeat

import numpy as np

from rigcompile._arrays import pose_blocks
from rigcompile._maths import quaternions
from rigcompile._reports import PosingResult
from rigcompile._rig.clip import Clip, Track
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton

_JOINT_POSES = 250_000  # in one run
_RUNS = 4  # The first also loads the kernels.

# A made-up capture: limbs of five joints, each of which turns a few degrees from key to key.
_JOINTS = 56
_LIMB_JOINTS = 5
_KEYS = 301
_SECONDS = 10.0
_KEY_ROTATION = 0.03  # radians


def measure_posing(model: Model | None) -> PosingResult:
    """Time a model's longest clip, or a made-up one if it has none."""
    if not model or not model.clips:
        model = _synthetic_capture()
    skeleton = model.skeleton
    clip = max(model.clips, key=lambda each: each.duration)
    times = np.linspace(clip.start, clip.end, max(_JOINT_POSES // len(skeleton), 1))

    def pose_all() -> None:
        for block in pose_blocks(len(times), len(skeleton)):
            skeleton.world(model.evaluate(clip, times[block]))

    seconds = min(repeat(pose_all, number=1, repeat=_RUNS))
    return PosingResult(
        joints=len(skeleton), poses=len(times), microseconds_per_pose=1e6 * seconds / len(times)
    )


def _synthetic_capture() -> Model:
    rng = np.random.default_rng(0)
    joints = np.arange(_JOINTS)
    parents = np.where(joints % _LIMB_JOINTS == 1, 0, joints - 1)
    rest = Pose(
        translation=rng.normal(size=(1, _JOINTS, 3)),
        rotation=np.tile(quaternions.IDENTITY, (1, _JOINTS, 1)),
        scale=np.ones((1, _JOINTS, 3)),
        morphs=np.zeros((1, 0)),
    )
    skeleton = Skeleton(tuple(map(str, joints)), parents, rest, np.ones(_JOINTS, bool))

    steps = rng.normal(scale=_KEY_ROTATION, size=(_KEYS, _JOINTS, 3))
    rotations = quaternions.from_rotvec(np.cumsum(steps, axis=0))
    track = Track("rotation", joints, np.linspace(0, _SECONDS, _KEYS), rotations)
    clip = Clip("capture", 0, _SECONDS, decode=lambda: [track])
    return Model(name="capture", skeleton=skeleton, mesh=None, clips=(clip,))
