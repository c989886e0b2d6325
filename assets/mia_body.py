"""Mia's meshes, in a T pose. Lengths are metres. She faces +z, and her left is +x.

A trace is about 6 cm wide on a figure of her size, so only her outline can be read. The head is
therefore large and the limbs chubby, and she has cat's ears, a bob, a bell skirt and a curled tail.

Her face and her sailor dress are painted, for the thin lines of pens.

A `profile` lists the stations of a tube as (coordinate along it, radius, joint).
"""

from typing import NamedTuple

import numpy as np
from mia_paint import HAIR, SHEETS, SKIN
from mia_shapes import loft, rigid_weights, tube
from mia_skeleton import ARM_HEIGHT, LEG_OFFSET, POSITIONS, SIDES, TAIL
from scipy.interpolate import CubicSpline

COLOURS = {"Skin": SKIN, "Fur": HAIR, "Dark": "#30203C", "Lips": "#8C2040", "Boots": "#EDEDF9"}
MATERIALS = [*COLOURS, *SHEETS]
MORPHS = ["Blink", "Smile"]

_HEAD_CENTRE = np.array([0, 1.19, 0.01])
_HEAD_RADII = np.array([0.275, 0.25, 0.245])
_XZ = slice(0, 3, 2)


class _Oval(NamedTuple):
    """The outline of an eye, a lash or the mouth."""

    half_width: float
    half_height: float
    curve: float  # how far its corners are above its middle
    rise: float = 0.0  # of the whole


_EYE = {
    "rest": _Oval(0.05, 0.058, 0),
    "Blink": _Oval(0.04, 0.001, 0.02, rise=-0.015),
    "Smile": _Oval(0.051, 0.054, -0.006, rise=0.003),
}
_LASH = {
    "rest": _Oval(0.06, 0.009, -0.034, rise=0.04),
    "Blink": _Oval(0.058, 0.008, 0.022, rise=-0.014),
    "Smile": _Oval(0.06, 0.009, -0.036, rise=0.04),
}
_MOUTH = {
    "rest": _Oval(0.028, 0.007, 0.008),
    "Blink": _Oval(0.028, 0.007, 0.008),
    "Smile": _Oval(0.068, 0.013, 0.04),
}


def meshes():
    """Model all of Mia, as {the name of a mesh: its shapes}."""
    body = [_head(), _neck()]
    for side in SIDES:
        body += [_arm(side), _leg(side), _boot(side)]
    ears = [_ear(side) for side in SIDES]
    eyes = []
    for sign in SIDES.values():
        eyes.append(_facial_feature(_EYE, "Eyes", x=sign * 0.108, y=-0.025))
        eyes.append(_facial_feature(_LASH, "Dark", x=sign * 0.11, y=-0.025))
    mouth = _facial_feature(_MOUTH, "Lips", x=0, y=-0.135)
    return {
        "Body": body,
        "Dress": [_dress()],
        "Hair": [_hair(), *ears],
        "Tail": [_tail()],
        "Face": [*eyes, mouth],
    }


def _on_head(azimuth, polar, scale=1.0):
    """Find points on the head, which is a little wider at the cheeks.

    Args:
        azimuth: Radians from the nose.
        polar: Radians from the crown.
        scale: 1 is on the skin, more is above it, and 0 is the head's centre.
    """
    azimuth, polar = np.broadcast_arrays(azimuth, polar)
    girth = np.sin(polar) * (1 - 0.07 * np.cos(polar))
    x = girth * np.sin(azimuth)
    y = np.cos(polar)
    z = girth * np.cos(azimuth)
    direction = np.stack([x, y, z], axis=-1)
    return _HEAD_CENTRE + _HEAD_RADII * direction * np.asarray(scale)[..., None]


def _wrap(shape, base, axis=(0, 1, 0), *, v_at_base=None):
    """Wrap a shape in its texture, round an axis. By default, v is the coordinate along that."""
    axis = np.array(axis, float)
    offsets = shape.mesh.vertices - base
    along = offsets @ axis / (axis @ axis)
    outwards = offsets - along[:, None] * axis
    sideways = np.linalg.norm(outwards[:, :2], axis=1)
    degrees_from_front = np.degrees(np.arctan2(sideways, outwards[:, 2]))
    v = along + (np.dot(base, axis) if v_at_base is None else v_at_base)
    shape.uvs = SHEETS[shape.material].uvs(degrees_from_front, v)
    return shape


def _head():
    azimuth = np.linspace(0, 2 * np.pi, 28, endpoint=False)
    polar = np.linspace(0, np.pi, 17)[:, None]
    return _wrap(loft(_on_head(azimuth, polar), rigid_weights("Head"), "Face"), _HEAD_CENTRE)


def _hair():
    """Model a bob: a shell whose hem is a ragged fringe in front, and at the chin behind."""
    azimuth = np.radians(np.arange(-180, 180, 7.5))
    degrees_from_nose = np.abs(np.degrees(azimuth))
    hem_degrees = np.interp(degrees_from_nose, [0, 22.5, 60, 75, 180], [56, 60, 76, 134, 138])
    is_lock_tip = (np.arange(len(azimuth)) % 3 == 0) & (degrees_from_nose < 65)
    hem = np.radians(hem_degrees + 9 * is_lock_tip)
    polar = np.linspace(0, 1, 13)[:, None] * hem
    shell = _on_head(azimuth, polar, scale=1.1)

    # Below the widest part of the head, the hair flares out where the skull curves in.
    flare = 1 + 0.55 * np.maximum(polar - np.pi / 2, 0) ** 2
    from_axis = shell[..., _XZ] - _HEAD_CENTRE[_XZ]
    shell[..., _XZ] = _HEAD_CENTRE[_XZ] + from_axis * flare[..., None]

    under_skin = _on_head(azimuth, hem, scale=0.95)
    centre = _on_head(azimuth, hem, scale=0.0)
    rings = np.concatenate([shell, [under_skin, centre]])
    return _wrap(loft(rings, rigid_weights("Head"), "Hair"), _HEAD_CENTRE)


def _facial_feature(ovals, material, *, x, y):
    """Model an eye, a lash or the mouth, from its oval at rest and in each morph target."""
    shape = _painted_oval(ovals["rest"], material, x, y)
    for morph in MORPHS:
        target = _painted_oval(ovals[morph], material, x, y)
        shape.morphs[morph] = target.mesh.vertices - shape.mesh.vertices
    return shape


def _painted_oval(oval, material, x, y):
    """Model an oval that lies on the face, at (x, y) from the head's centre."""
    # The rings run from a middle just above the skin, out to the rim, and back under the skin.
    ring_radii = np.array([0, 0.6, 1, 0])[:, None]
    ring_scales = np.array([1.012, 1.012, 1.008, 0.97])[:, None]
    if material != "Eyes":  # A lash lies over its eye.
        ring_scales = ring_scales + 0.008
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    u = ring_radii * np.cos(angles)
    v = ring_radii * np.sin(angles)

    face_x = x + oval.half_width * u
    face_y = y + oval.rise + oval.half_height * v + oval.curve * (u**2 - 0.4)
    polar = np.arccos(face_y / _HEAD_RADII[1])
    azimuth = np.arcsin(face_x / (_HEAD_RADII[0] * np.sin(polar)))
    rings = _on_head(azimuth, polar, ring_scales)
    uvs = SHEETS["Eyes"].uvs(u, v) if material == "Eyes" else None
    return loft(rings, rigid_weights("Head"), material, uvs)


def _neck():
    profile = [(0.85, 0, "Chest"), (0.91, 0.05, "Neck"), (0.97, 0.05, "Head"), (1.0, 0, "Head")]
    stations = [((0, y, 0), radius, joint) for y, radius, joint in profile]
    return tube(stations, "Skin")


def _dress():
    profile = [
        (0.93, 0, "Chest"),
        (0.885, 0.105, "Chest"),
        (0.8, 0.13, "Chest"),
        (0.7, 0.125, "Spine"),
        (0.6, 0.185, "Hips"),
        (0.48, 0.255, "Hips"),
        (0.445, 0.265, "Hips"),
        (0.44, 0, "Hips"),
    ]
    stations = [((0, y, 0), radius, joint) for y, radius, joint in profile]
    dress = tube(stations, "Dress", squash=0.85, ring_size=20)

    # The hem goes part of the way with the thighs.
    x, y, _ = dress.mesh.vertices.T
    down_skirt = ((0.6 - y) / 0.16).clip(0, 1)  # 0 at the hips, and 1 at the hem
    thigh_weight = 0.45 * down_skirt[:, None]
    left = (0.5 + x / 0.3).clip(0, 1)[:, None]
    thighs = left * rigid_weights("LeftUpLeg") + (1 - left) * rigid_weights("RightUpLeg")
    dress.weights = (1 - thigh_weight) * dress.weights + thigh_weight * thighs
    return _wrap(dress, (0, 0, 0))


def _arm(side):
    profile = [
        (0.05, 0, "Shoulder"),
        (0.12, 0.052, "Arm"),
        (0.26, 0.05, "Arm"),
        (0.36, 0.05, "ForeArm"),
        (0.46, 0.052, "ForeArm"),
        (0.52, 0.066, "Hand"),
        (0.59, 0, "Hand"),
    ]
    sign = SIDES[side]
    stations = [((sign * x, ARM_HEIGHT, 0), radius, side + joint) for x, radius, joint in profile]
    return _wrap(tube(stations, "Sleeves"), (0, ARM_HEIGHT, 0), (sign, 0, 0))


def _leg(side):
    profile = [
        (0.6, 0, "UpLeg"),
        (0.52, 0.072, "UpLeg"),
        (0.38, 0.066, "UpLeg"),
        (0.26, 0.06, "Leg"),
        (0.13, 0.058, "Leg"),
        (0.07, 0.056, "Foot"),
        (0.03, 0, "Foot"),
    ]
    x = SIDES[side] * LEG_OFFSET
    stations = [((x, y, 0), radius, side + joint) for y, radius, joint in profile]
    return _wrap(tube(stations, "Stockings"), (x, 0, 0))


def _boot(side):
    profile = [
        (-0.07, 0, "Foot"),
        (-0.01, 0.062, "Foot"),
        (0.06, 0.062, "Foot"),
        (0.11, 0.056, "ToeBase"),
        (0.165, 0, "ToeBase"),
    ]
    x = SIDES[side] * LEG_OFFSET
    stations = [((x, 0.062, z), radius, side + joint) for z, radius, joint in profile]
    return tube(stations, "Boots", across=(1, 0, 0), squash=1.15)


def _ear(side):
    # The coordinate is 0 at the ear's base and 1 at its tip.
    profile = [
        (-0.3, 0, "Head"),
        (0, 0.12, "Head"),
        (0.4, 0.088, f"{side}Ear"),
        (0.85, 0.03, f"{side}Ear"),
        (1, 0, f"{side}Ear"),
    ]
    base = POSITIONS[f"{side}Ear"]
    tip = POSITIONS[f"{side}EarTip"]
    stations = [(base + t * (tip - base), radius, joint) for t, radius, joint in profile]
    return _wrap(tube(stations, "Ears", squash=0.6), base, tip - base, v_at_base=0)


def _tail():
    # The coordinate counts the tail's joints from 0.
    profile = [
        (-0.2, 0, "Hips"),
        (0.5, 0.036, "Tail1"),
        (1.5, 0.042, "Tail2"),
        (2.5, 0.052, "Tail3"),
        (3.5, 0.06, "Tail4"),
        (4.1, 0, "Tail4"),
    ]
    positions = list(TAIL.values())
    path = CubicSpline(np.arange(len(positions)), positions)
    stations = [(path(t), radius, joint) for t, radius, joint in profile]
    return tube(stations, "Fur", across=(1, 0, 1), ring_size=10)
