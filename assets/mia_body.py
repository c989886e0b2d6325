"""Mia's skeleton and meshes, in a T pose. Metres; she faces +z, and her left is +x.

A trace is about 6 cm wide on a figure of her size, so the head is large, the limbs are chubby and the
outline does the talking: cat's ears, a bob, a bell skirt and a curled tail.
"""

from dataclasses import dataclass, field

import numpy as np
import trimesh
from scipy.interpolate import CubicSpline, PchipInterpolator

SIDES = {"Left": 1, "Right": -1}
SKIN, HAIR, DRESS, DARK, BOOTS = "Skin", "Hair", "Dress", "Dark", "Boots"
COLOURS = {
    SKIN: (1.0, 0.78, 0.66),
    HAIR: (0.50, 0.33, 0.80),
    DRESS: (0.30, 0.66, 0.85),
    DARK: (0.03, 0.015, 0.05),
    BOOTS: (0.85, 0.85, 0.95),
}
HEAD_CENTRE, HEAD_RADII = np.array([0, 1.19, 0.01]), np.array([0.275, 0.25, 0.245])
TAIL = [
    (0, 0.58, -0.08),
    (-0.05, 0.48, -0.26),
    (-0.19, 0.4, -0.38),
    (-0.37, 0.43, -0.43),
    (-0.45, 0.58, -0.43),
]


def _skeleton() -> dict[str, tuple[str | None, tuple[float, ...]]]:
    joints: dict[str, tuple[str | None, tuple[float, ...]]] = {"Root": (None, (0, 0, 0))}

    def chain(parent: str, names: list[str], places: list[tuple[float, ...]]) -> None:
        for name, place in zip(names, places, strict=True):
            joints[name], parent = (parent, place), name

    chain(
        "Root",
        ["Hips", "Spine", "Chest", "Neck", "Head"],
        [(0, y, 0) for y in (0.6, 0.69, 0.79, 0.9, 0.97)],
    )
    for side, x in SIDES.items():
        arm = [(x * reach, 0.86, 0) for reach in (0.04, 0.12, 0.31, 0.49)]
        chain("Chest", [side + name for name in ("Shoulder", "Arm", "ForeArm", "Hand")], arm)
        leg = [(x * 0.095, y, z) for y, z in ((0.56, 0), (0.32, 0), (0.08, 0), (0.03, 0.09))]
        chain("Hips", [side + name for name in ("UpLeg", "Leg", "Foot", "ToeBase")], leg)
        chain(
            "Head", [f"{side}Ear", f"{side}EarTip"], [(x * 0.175, 1.39, 0), (x * 0.27, 1.63, 0.01)]
        )
    chain("Hips", ["Tail1", "Tail2", "Tail3", "Tail4", "TailTip"], TAIL)
    return joints


JOINTS = _skeleton()  # name -> (parent, place)
NAMES = list(JOINTS)
PLACES = {name: np.array(place, float) for name, (_, place) in JOINTS.items()}


@dataclass
class Shape:
    mesh: trimesh.Trimesh
    weights: np.ndarray  # (V, J)
    material: str
    morphs: dict[str, np.ndarray] = field(default_factory=dict)  # name -> (V, 3) offsets


def _skinned(rings: np.ndarray, weights: np.ndarray, material: str) -> Shape:
    """A closed surface through (R, N, 3) rings, of which the first and last are points."""
    count, around = rings.shape[:2]
    grid = np.arange(count * around).reshape(count, around)
    grid[0], grid[-1] = grid[0, 0], grid[-1, 0]
    following = np.roll(grid, -1, axis=1)
    quads = np.stack([grid[:-1], following[:-1], following[1:], grid[1:]], -1).reshape(-1, 4)
    faces = trimesh.geometry.triangulate_quads(quads)
    used, faces = np.unique(faces[(faces != np.roll(faces, 1, axis=1)).all(1)], return_inverse=True)
    mesh = trimesh.Trimesh(rings.reshape(-1, 3)[used], faces.reshape(-1, 3), process=False)
    if mesh.volume < 0:
        mesh.invert()
    weights = np.broadcast_to(weights, (count, around, len(NAMES))).reshape(-1, len(NAMES))
    return Shape(mesh, weights[used], material)


def _follows(joint: str) -> np.ndarray:
    return np.eye(len(NAMES))[NAMES.index(joint)]


def _tube(
    stations: list[tuple], material: str, across=(0, 0, 1), squash=1.0, around=12, steps=3
) -> Shape:
    """A smooth tube through (centre, radius, joint) stations. `squash` scales it along `across`."""
    centres, radii, joints = zip(*stations, strict=True)
    knots = np.arange(len(stations))
    at = np.linspace(0, knots[-1], steps * knots[-1] + 1)
    path = PchipInterpolator(knots, np.array(centres, float))(at)
    along = trimesh.unitize(np.gradient(path, axis=0))
    side = trimesh.unitize(np.cross(along, across))
    angle = np.linspace(0, 2 * np.pi, around, endpoint=False)[:, None]
    circle = side[:, None] * np.cos(angle) + squash * np.cross(side, along)[:, None] * np.sin(angle)
    radius = np.sqrt(
        PchipInterpolator(knots, np.square(radii))(at).clip(0)
    )  # Squares give round ends.
    weights = PchipInterpolator(knots, [_follows(joint) for joint in joints])(at).clip(0)
    return _skinned(path[:, None] + radius[:, None, None] * circle, weights[:, None], material)


def _on_head(azimuth: np.ndarray, polar: np.ndarray, swell: np.ndarray | float = 1.0) -> np.ndarray:
    """Points on the head, which is a little wider at the cheeks. Azimuth 0 is the nose."""
    azimuth, polar = np.broadcast_arrays(azimuth, polar)
    girth = np.sin(polar) * (1 - 0.07 * np.cos(polar))
    direction = np.stack([girth * np.sin(azimuth), np.cos(polar), girth * np.cos(azimuth)], -1)
    return HEAD_CENTRE + HEAD_RADII * direction * np.asarray(swell)[..., None]


def _head() -> Shape:
    azimuth, polar = (
        np.linspace(0, 2 * np.pi, 28, endpoint=False),
        np.linspace(0, np.pi, 17)[:, None],
    )
    return _skinned(_on_head(azimuth, polar), _follows("Head"), SKIN)


def _hair() -> Shape:
    """A bob: a shell down to a hem, which is a parted fringe in front and reaches the chin behind."""
    azimuth = np.radians(np.arange(-180, 180, 7.5))
    hem = np.radians(
        np.interp(np.abs(np.degrees(azimuth)), [0, 22.5, 60, 75, 180], [50, 66, 80, 134, 138])
    )
    polar = np.linspace(0, 1, 13)[:, None] * hem
    flare = 1 + 0.55 * np.maximum(polar - np.pi / 2, 0) ** 2
    shell = _on_head(azimuth, polar, 1.1)
    shell[..., ::2] = HEAD_CENTRE[::2] + (shell[..., ::2] - HEAD_CENTRE[::2]) * flare[..., None]
    tucked = [_on_head(azimuth, hem, 0.95), _on_head(azimuth, hem, 0.0)]
    return _skinned(np.concatenate([shell, tucked]), _follows("Head"), HAIR)


def _face_mark(spine: dict[str, tuple[float, ...]], x: float, y: float) -> Shape:
    """A dark oval painted on the face. Each morph gives its half width, half height and curve."""

    def rings(width: float, height: float, curve: float) -> np.ndarray:
        angle, size = (
            np.linspace(0, 2 * np.pi, 16, endpoint=False),
            np.array([0, 0.6, 1, 0])[:, None],
        )
        u, v = size * np.cos(angle), size * np.sin(angle)
        polar = np.arccos((y + height * v + curve * (u**2 - 0.4)) / HEAD_RADII[1])
        azimuth = np.arcsin((x + width * u) / (HEAD_RADII[0] * np.sin(polar)))
        return _on_head(azimuth, polar, np.array([1.02, 1.02, 1.005, 0.97])[:, None])

    shapes = {name: _skinned(rings(*form), _follows("Head"), DARK) for name, form in spine.items()}
    plain = shapes.pop("rest")
    plain.morphs = {
        name: shape.mesh.vertices - plain.mesh.vertices for name, shape in shapes.items()
    }
    return plain


def _dress() -> Shape:
    profile = [
        (0.93, 0, "Chest"), (0.885, 0.105, "Chest"), (0.8, 0.13, "Chest"), (0.7, 0.125, "Spine"),
        (0.6, 0.185, "Hips"), (0.48, 0.255, "Hips"), (0.445, 0.265, "Hips"), (0.44, 0, "Hips"),
    ]  # fmt: skip
    dress = _tube(
        [((0, y, 0), radius, joint) for y, radius, joint in profile], DRESS, squash=0.85, around=20
    )
    x, y, _ = dress.mesh.vertices.T
    swing = (
        0.45 * ((0.6 - y) / 0.16).clip(0, 1)[:, None]
    )  # The hem goes part of the way with the thighs.
    left = (0.5 + x / 0.3).clip(0, 1)[:, None]
    thighs = left * _follows("LeftUpLeg") + (1 - left) * _follows("RightUpLeg")
    dress.weights = (1 - swing) * dress.weights + swing * thighs
    return dress


def _limbs(side: str, x: int) -> list[Shape]:
    arm = [
        (0.05, 0, "Shoulder"), (0.12, 0.052, "Arm"), (0.26, 0.05, "Arm"), (0.36, 0.05, "ForeArm"),
        (0.46, 0.052, "ForeArm"), (0.52, 0.066, "Hand"), (0.59, 0, "Hand"),
    ]  # fmt: skip
    leg = [
        (0.6, 0, "UpLeg"), (0.52, 0.072, "UpLeg"), (0.38, 0.066, "UpLeg"), (0.26, 0.06, "Leg"),
        (0.13, 0.058, "Leg"), (0.07, 0.056, "Foot"), (0.03, 0, "Foot"),
    ]  # fmt: skip
    boot = [
        (-0.07, 0, "Foot"),
        (-0.01, 0.062, "Foot"),
        (0.06, 0.062, "Foot"),
        (0.11, 0.056, "ToeBase"),
        (0.165, 0, "ToeBase"),
    ]
    return [
        _tube([((x * at, 0.86, 0), radius, side + joint) for at, radius, joint in arm], SKIN),
        _tube([((x * 0.095, at, 0), radius, side + joint) for at, radius, joint in leg], SKIN),
        _tube(
            [((x * 0.095, 0.062, at), radius, side + joint) for at, radius, joint in boot],
            BOOTS,
            (1, 0, 0),
            1.15,
        ),
    ]


def _ear(side: str) -> Shape:
    base, tip = PLACES[f"{side}Ear"], PLACES[f"{side}EarTip"]
    profile = [
        (-0.3, 0, "Head"),
        (0, 0.12, "Head"),
        (0.4, 0.088, f"{side}Ear"),
        (0.85, 0.03, f"{side}Ear"),
        (1, 0, f"{side}Ear"),
    ]
    return _tube(
        [(base + at * (tip - base), radius, joint) for at, radius, joint in profile],
        HAIR,
        squash=0.6,
    )


def _tail() -> Shape:
    path = CubicSpline(np.arange(len(TAIL)), TAIL)
    profile = [
        (-0.2, 0, "Hips"),
        (0.5, 0.036, "Tail1"),
        (1.5, 0.042, "Tail2"),
        (2.5, 0.052, "Tail3"),
        (3.5, 0.06, "Tail4"),
        (4.1, 0, "Tail4"),
    ]
    return _tube(
        [(path(at), radius, joint) for at, radius, joint in profile],
        HAIR,
        (1, 0, 1),
        around=10,
        steps=3,
    )


def meshes() -> dict[str, list[Shape]]:
    eye = {"rest": (0.03, 0.052, 0), "Blink": (0.05, 0.008, -0.012), "Smile": (0.032, 0.052, -0.01)}
    mouth = {
        "rest": (0.028, 0.007, 0.008),
        "Blink": (0.028, 0.007, 0.008),
        "Smile": (0.068, 0.013, 0.04),
    }
    neck = [
        ((0, y, 0), radius, joint)
        for y, radius, joint in (
            (0.85, 0, "Chest"),
            (0.91, 0.05, "Neck"),
            (0.97, 0.05, "Head"),
            (1.0, 0, "Head"),
        )
    ]
    return {
        "Body": [
            _head(),
            _tube(neck, SKIN),
            *(shape for side, x in SIDES.items() for shape in _limbs(side, x)),
        ],
        "Dress": [_dress()],
        "Hair": [_hair(), *map(_ear, SIDES)],
        "Tail": [_tail()],
        "Face": [
            *(_face_mark(eye, x * 0.105, -0.015) for x in SIDES.values()),
            _face_mark(mouth, 0, -0.125),
        ],
    }
