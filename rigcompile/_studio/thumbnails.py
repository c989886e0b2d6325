"""A clip as a few frames of a stick figure, which the page loops."""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._deform.deformer import Deformer
from rigcompile._humanoid.roles import find_roles
from rigcompile._maths import transforms
from rigcompile._rig.clip import Clip
from rigcompile._rig.model import Model

FRAMES_A_SECOND = 12  # as in web/thumbnails.js
SIZE = 100

_LONGEST = 4.0  # seconds
_MAX_LINES = 150
_YAW = np.radians(30)
_MIN_ROLES = 10
_FINE_ROLES = ("Thumb", "Index", "Middle", "Ring", "Little", "Eye", "jaw")


def draw_thumbnail(model: Model, clip: Clip) -> Ints:
    """Give (F, L, 4): the x and y of both ends of each line, from 0 to SIZE, with y down."""
    seconds = min(clip.duration, _LONGEST)
    start = clip.start + (clip.duration - seconds) / 3  # A long dance starts by standing still.
    count = max(round(seconds * FRAMES_A_SECOND), 1)
    lines = _pose_lines(model, clip, start + seconds * np.arange(count) / count)
    if not lines.size:
        return np.zeros((count, 0, 4), int)

    to_view = transforms.rotation_y(_YAW) @ model.upright
    points = (lines @ to_view.T)[..., :2] * (1, -1)
    points[..., 0] -= points[..., 0].mean(axis=(1, 2), keepdims=True)  # It stays on its spot.
    low = points.min(axis=(0, 1, 2))
    high = points.max(axis=(0, 1, 2))
    fitted = (points - (low + high) / 2) / ((high - low).max() or 1) + 0.5
    return np.asarray((SIZE * fitted).round().astype(int).reshape(count, -1, 4))


def _pose_lines(model: Model, clip: Clip, times: Floats) -> Floats:
    """Give the (F, L, 2, 3) ends of its bones, or of some edges if it has no skeleton."""
    pose = model.evaluate(clip, times)
    world = model.skeleton.world(pose)
    mesh = model.mesh
    if mesh and len(mesh.faces) and not model.skeleton.in_skin.any():
        edges = mesh.faces[:: len(mesh.faces) // _MAX_LINES + 1, :2]
        ends = mesh.vertices.subset(edges.ravel())
        points = Deformer.of(ends, pose.morphs)(ends.palette(world), pose.morphs)
        return np.asarray(points.reshape(len(times), -1, 2, 3))
    return np.asarray(world[..., :3, 3][:, _choose_bones(model)])


def _choose_bones(model: Model) -> Ints:
    """Give (L, 2) joints: a humanoid's trunk and limbs, or else the bones of the skin."""
    skeleton = model.skeleton
    roles = find_roles(model)
    joints = {joint for role, joint in roles.items() if not any(map(role.count, _FINE_ROLES))}
    if len(joints) < _MIN_ROLES:
        joints = set(np.flatnonzero(skeleton.bones)[:_MAX_LINES].tolist())
    bones = []
    for joint in sorted(joints):
        ancestors = [other for other in skeleton.lineage(joint)[:-1] if other in joints]
        if ancestors:
            bones.append((ancestors[-1], joint))
    return np.array(bones, int).reshape(-1, 2)
