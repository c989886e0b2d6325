"""Making odd copies of a character, and comparing a retargeted figure with its source."""

import json
import struct

import numpy as np

import rigcompile
from rigcompile._humanoid.roles import find_roles

BONES = [
    (side + a, side + b)
    for side in ("left", "right")
    for a, b in [
        ("UpperArm", "LowerArm"),
        ("LowerArm", "Hand"),
        ("UpperLeg", "LowerLeg"),
        ("LowerLeg", "Foot"),
    ]
]


def limb_directions(rig, **options):
    """(F, 8, 3) unit vectors, with the figure upright and facing +z."""
    places, roles = (
        rigcompile.bake(rig, **options).joints[..., :3, 3] @ rig._model.upright.T,
        find_roles(rig._model),
    )
    bones = np.stack([places[:, roles[end]] - places[:, roles[start]] for start, end in BONES], 1)
    return bones / np.linalg.norm(bones, axis=-1, keepdims=True)


def limb_errors(model, motion, clip=0):
    """(8,) mean degrees between each limb bone and the source's."""
    source = rigcompile.load(motion)
    at = np.linspace(0, source._model.find_clip(clip).end, 37)
    ours, theirs = (
        limb_directions(rigcompile.load(model), motion=motion, clip=clip, at=at),
        limb_directions(source, clip=clip, at=at),
    )
    return np.degrees(np.arccos((ours * theirs).sum(-1).clip(-1, 1))).mean(0)


def edited(source, path, edit):
    """Copy a .glb, with its JSON changed in place by a function."""
    data = source.read_bytes()
    (size,) = struct.unpack_from("<I", data, 12)
    tree = json.loads(data[20 : 20 + size])
    edit(tree)

    text = json.dumps(tree).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + data[20 + size :]
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
    return path


def add_root(tree, **node):
    """Put a glTF's scene under a new node, and give that node."""
    scene = tree["scenes"][0]
    tree["nodes"].append({"children": scene["nodes"], **node})
    scene["nodes"] = [len(tree["nodes"]) - 1]
    return tree["nodes"][-1]
