"""How closely each IK solver meets seeded, reachable targets.

    python benchmarks/ik.py [MODEL ...]

Targets are made by posing the chain at random, so each is reachable. Everything goes through a scene and
`bake`, and the miss is measured on the baked joints, as a share of the chain's length.
"""

import sys
import time
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import rigcompile
from rigcompile._humanoid.roles import find_roles

MIA = Path(__file__).parents[1] / "assets" / "mia.glb"
TARGETS = 500


def random_targets(rest, path, rng):
    """Where the tip lands when each joint of the path before it turns by up to 130 degrees."""
    bones, turn = np.diff(rest[path, :3, 3], axis=0), Rotation.identity(TARGETS)
    targets = np.tile(rest[path[0], :3, 3], (TARGETS, 1))
    for bone in bones:
        turn = turn * Rotation.from_rotvec(
            Rotation.random(TARGETS, rng).as_rotvec() * rng.uniform(0, 0.72, (TARGETS, 1))
        )
        targets += turn.apply(bone)
    return targets, np.linalg.norm(bones, axis=1).sum()


def measure(rig, solver, path):
    """The misses, and the seconds that a target takes."""
    rest = rigcompile.bake(rig, rest=True).joints[0]
    targets, size = random_targets(rest, path, np.random.default_rng(0))
    goal = {"solver": solver, "tip": path[-1], "target": list(enumerate(targets.tolist()))}
    if solver != "two_bone":
        goal["root"] = path[0]
    start = time.perf_counter()
    options = {"bpm": 60, "fps": 1, "reuse": False, "duration": 1000 * TARGETS}
    tips = rigcompile.bake(rig, clip="rest", ik=[goal], **options).joints[:, path[-1], :3, 3]
    return np.linalg.norm(tips - targets, axis=1) / size, (time.perf_counter() - start) / TARGETS


def chains(rig):
    """Two limbs for the analytic solver; an arm, and an arm from the waist, for the others."""
    model = rig._model
    roles = find_roles(model)
    limbs = [
        [roles[name] for name in names]
        for names in (
            ("rightUpperArm", "rightLowerArm", "rightHand"),
            ("leftUpperLeg", "leftLowerLeg", "leftFoot"),
        )
    ]
    line = model.skeleton.lineage(roles["rightHand"])
    long = [line[line.index(roles["rightUpperArm"]) :], line[line.index(roles["hips"]) + 1 :]]
    return {"two_bone": limbs, "ccd": long, "fabrik": long, "jacobian": long}


if __name__ == "__main__":
    rigs = [rigcompile.load(path) for path in sys.argv[1:] or [MIA]]
    print(
        f"{'solver':10}{'targets':>8}{'within 1e-3':>13}{'worst':>10}{'ms a target, with skinning':>28}"
    )
    for solver in ("two_bone", "ccd", "fabrik", "jacobian"):
        misses, seconds = zip(
            *(measure(rig, solver, path) for rig in rigs for path in chains(rig)[solver]),
            strict=True,
        )
        misses = np.concatenate(misses)
        print(
            f"{solver:10}{len(misses):8}{(misses < 1e-3).mean():13.2%}"
            f"{misses.max():10.1e}{1000 * np.mean(seconds):28.2f}"
        )
