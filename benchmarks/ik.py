"""Measure how closely each IK solver meets seeded, reachable targets.

    python benchmarks/ik.py [MODEL ...]

Targets are made by posing the chain at random, so each is reachable. Everything goes through a
scene and `bake`, and the miss is measured on the baked joints, as a fraction of the chain's length.
"""

import sys
import time
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import rigcompile
from rigcompile._humanoid.roles import find_roles

MIA = Path(__file__).parents[1] / "assets" / "mia.glb"
SOLVERS = ("two_bone", "ccd", "fabrik", "jacobian")
TARGETS = 500
MAX_HALF_TURNS = 0.72  # Each joint rotates by up to 130 degrees.


def random_targets(positions, rng):
    """Find where a chain's tip lands when each joint before it rotates at random.

    Args:
        positions: (N, 3) joints at rest, from the root to the tip.
        rng: A NumPy generator.

    Returns:
        (TARGETS, 3) positions.
    """
    targets = np.tile(positions[0], (TARGETS, 1))
    rotations_model = Rotation.identity(TARGETS)
    for bone in np.diff(positions, axis=0):
        rotation_vectors = Rotation.random(TARGETS, rng).as_rotvec()
        scales = rng.uniform(0, MAX_HALF_TURNS, (TARGETS, 1))
        rotations_local = Rotation.from_rotvec(rotation_vectors * scales)
        rotations_model = rotations_model * rotations_local
        targets += rotations_model.apply(bone)
    return targets


def measure(rig, solver, chain):
    """Solve a chain, given as joint indices from the root to the tip, for each random target.

    Returns:
        The (TARGETS,) misses as fractions of the chain's length, and the seconds a target takes.
    """
    rest_matrices = rigcompile.bake(rig, rest=True).joints[0]
    rest_positions = rest_matrices[chain, :3, 3]
    bones = np.diff(rest_positions, axis=0)
    chain_length = np.linalg.norm(bones, axis=1).sum()
    targets = random_targets(rest_positions, np.random.default_rng(0))

    # A beat lasts one second and one frame, so frame n has target n.
    timing = {"bpm": 60, "fps": 1, "reuse": False, "duration": 1000 * TARGETS}
    target_keys = list(enumerate(targets.tolist()))
    tip = chain[-1]
    goal = {"solver": solver, "tip": tip, "target": target_keys}
    if solver != "two_bone":
        goal["root"] = chain[0]

    start = time.perf_counter()
    baked = rigcompile.bake(rig, clip="rest", ik=[goal], **timing)
    seconds = time.perf_counter() - start
    misses = np.linalg.norm(baked.joints[:, tip, :3, 3] - targets, axis=1)
    return misses / chain_length, seconds / TARGETS


def chains(rig):
    """Choose the chains to try, by solver.

    The analytic solver gets an arm and a leg. The others get an arm, and an arm from the waist.
    """
    model = rig._model
    roles = find_roles(model)
    arm = [roles["rightUpperArm"], roles["rightLowerArm"], roles["rightHand"]]
    leg = [roles["leftUpperLeg"], roles["leftLowerLeg"], roles["leftFoot"]]

    to_hand = model.skeleton.lineage(roles["rightHand"])
    shoulder = to_hand.index(roles["rightUpperArm"])
    waist = to_hand.index(roles["hips"]) + 1
    long_chains = [to_hand[shoulder:], to_hand[waist:]]
    return {solver: [arm, leg] if solver == "two_bone" else long_chains for solver in SOLVERS}


def main(paths):
    """Print a row for each solver, over all of the models."""
    rigs = [rigcompile.load(path) for path in paths]
    print(f"{'solver':10} targets  within 1e-3     worst  ms a target, with skinning")
    for solver in SOLVERS:
        results = [measure(rig, solver, chain) for rig in rigs for chain in chains(rig)[solver]]
        misses_by_chain, seconds = zip(*results, strict=True)
        misses = np.concatenate(misses_by_chain)
        within = np.mean(misses < 1e-3)
        milliseconds = 1000 * np.mean(seconds)
        print(f"{solver:10}{len(misses):8}{within:13.2%}{misses.max():10.1e}{milliseconds:28.2f}")


if __name__ == "__main__":
    main(sys.argv[1:] or [MIA])
