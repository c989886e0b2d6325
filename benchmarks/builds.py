"""Whole builds: as processes, with their memory, and stage by stage. It needs Linux or macOS.

    python benchmarks/builds.py [MODEL]

Every frame is a distinct pose, because 23.99 fps never lines up with a clip's cycle. Process times are the best
of three or more. Kernels are warm, except for the first build, which starts from an empty cache.
"""

import cProfile
import os
import pstats
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import rigcompile

MIA = Path(__file__).parents[1] / "assets" / "mia.glb"
STAGES = {
    "reading the model": [("models.py", "read_input")],
    "posing and fitting": [("poses.py", "distinct_poses")],
    "colours and the face": [("styles.py", "choose_style")],
    "skinning": [("segments.py", "__call__")],
    "sketching": [("sketch.py", "sketch"), ("sketch.py", "join")],
    "selecting": [("style.py", "_select")],
    "simplifying": [("style.py", "finish")],
    "snapping and writing": [
        ("grid.py", "snap"),
        ("text.py", "write_groups"),
        ("host.py", "receive"),
    ],
}


def process(*words, runs=3, **environment):
    """Its seconds, and its peak memory in MB."""
    results = []
    for _ in range(runs):
        start, command = time.perf_counter(), [sys.executable, "-m", "rigcompile", *map(str, words)]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        _, status, usage = os.wait4(
            subprocess.Popen(command, env=os.environ | environment, **quiet).pid, 0
        )
        assert status == 0, command
        results.append(
            (
                time.perf_counter() - start,
                usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
            )
        )
    return min(results)


def main(model, folder):
    def build(source, seconds, *more, **settings):
        words = [
            "--fps",
            23.99,
            "--no-reuse",
            "--duration",
            1000 * seconds,
            "--style",
            "contour",
            *more,
        ]
        return process("build", source, "-o", folder / "out.aff", *words, **settings)

    def ball(rings):
        """A turning ball of about 4 * rings ** 2 triangles."""
        import trimesh  # Late, because a child's peak memory is never less than its parent's.

        trimesh.creation.uv_sphere(count=(rings, rings)).export(folder / f"{rings}.ply")
        (folder / "ball.toml").write_text(
            f'[actor.a]\nmodel = "{rings}.ply"\nrotation = [[0, [0, 0, 0]], [60, [700, 900, 0]]]'
        )
        return build(folder / "ball.toml", 30)

    cases = {
        "--help": lambda: process("--help", runs=9),
        "inspect mia.glb": lambda: process("inspect", MIA, runs=9),
        "the first build, 1 s": lambda: min(
            build(model, 1, runs=1, NUMBA_CACHE_DIR=str(folder / f"cache{run}")) for run in range(3)
        ),
        "30 s, 150 arcs": lambda: build(model, 30),
        "18 s, 100 arcs": lambda: build(model, 18, "--budget", 100),
        "180 s, 100 arcs": lambda: build(model, 180, "--budget", 100),
        "30 s of 10,000 triangles": lambda: ball(50),
        "30 s of 100,000 triangles": lambda: ball(158),
    }
    for name, case in cases.items():
        print("{:28}{:7.2f} s{:7.0f} MB".format(name, *case()), flush=True)

    rigcompile.build(model, duration=100, style="contour")
    profile = cProfile.Profile()
    profile.runcall(
        rigcompile.build, model, fps=23.99, reuse=False, duration=30_000, style="contour", threads=1
    )
    totals = {
        (Path(file).name, name): row[3]
        for (file, _, name), row in pstats.Stats(profile).stats.items()
    }
    print("\nThe 30 s build on one thread:")
    for stage, functions in STAGES.items():
        print(f"{stage:28}{sum(totals[function] for function in functions):7.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1]) if len(sys.argv) > 1 else MIA, Path(name))
