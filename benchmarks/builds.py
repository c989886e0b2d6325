"""Time whole builds: as processes, with their memory, and stage by stage. It needs Linux or macOS.

    python benchmarks/builds.py [MODEL]

Every frame is a distinct pose, because 23.99 fps never lines up with a clip's cycle. Process times
are the best of three or more. Kernels are warm, except for the first build, which starts from an
empty cache.
"""

import cProfile
import os
import pstats
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import rigcompile

MIA = Path(__file__).parents[1] / "assets" / "mia.glb"
FPS = 23.99
MAXRSS_PER_MB = 1e6 if sys.platform == "darwin" else 1e3  # macOS counts bytes, and Linux kB.

# The functions whose time makes up each stage, as (file name, function name).
STAGES = {
    "reading the model": [("table.py", "read_input")],
    "posing and fitting": [("place.py", "place_actors"), ("sample.py", "sample_actor")],
    "colours and the face": [("surface.py", "analyse_mesh")],
    "skinning": [("skinning.py", "skin")],
    "sketching": [("sketch.py", "_sketch_block")],
    "selecting": [("hysteresis.py", "select_steadily")],
    "simplifying": [("style.py", "simplify_block")],
    "snapping and writing": [("grid.py", "snap"), ("backend.py", "assemble")],
}


class Cost(NamedTuple):
    """What a process took. The least of several is the fastest."""

    seconds: float
    peak_mb: float


def run_once(*words, **environment):
    """Run a rigcompile command as a process, and measure it."""
    command = [sys.executable, "-m", "rigcompile", *map(str, words)]
    start = time.perf_counter()
    process = subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)  # Unlike Popen.wait, it gives the peak memory.
    seconds = time.perf_counter() - start
    assert status == 0, command
    return Cost(seconds, usage.ru_maxrss / MAXRSS_PER_MB)


def run_best(*words, runs=3):
    """Measure the fastest of several runs of a command."""
    return min(run_once(*words) for _ in range(runs))


def build_command(source, folder, *, seconds):
    """List the words of a contour build that lasts this long, and writes into a folder."""
    timing = ["--fps", FPS, "--no-reuse", "--duration", 1000 * seconds]
    return ["build", source, "-o", folder / "out.aff", "--style", "contour", *timing]


def write_ball_scene(folder, *, rings):
    """Write a scene with a turning ball of about 4 * rings ** 2 triangles, and return its path."""
    import trimesh  # Late, because a child's peak memory is never less than its parent's.

    ball = trimesh.creation.uv_sphere(count=(rings, rings))
    ball.export(folder / "ball.ply")
    scene = folder / "ball.toml"
    scene.write_text(
        '[actor.a]\nmodel = "ball.ply"\nrotation = [[0, [0, 0, 0]], [60, [700, 900, 0]]]'
    )
    return scene


def measure_processes(model, folder):
    """Yield the name and the cost of each case, as soon as it is known."""
    yield "--help", run_best("--help", runs=9)
    yield "inspect mia.glb", run_best("inspect", MIA, runs=9)

    command = build_command(model, folder, seconds=1)
    empty_caches = [str(folder / f"cache{run}") for run in range(3)]
    first_builds = [run_once(*command, NUMBA_CACHE_DIR=cache) for cache in empty_caches]
    yield "the first build, 1 s", min(first_builds)

    command = build_command(model, folder, seconds=30)
    yield "30 s, 150 arcs", run_best(*command)
    for seconds in (18, 180):
        command = build_command(model, folder, seconds=seconds)
        yield f"{seconds} s, 100 arcs", run_best(*command, "--budget", 100)

    for rings, triangles in ((50, 10_000), (158, 100_000)):
        scene = write_ball_scene(folder, rings=rings)
        command = build_command(scene, folder, seconds=30)
        yield f"30 s of {triangles:,} triangles", run_best(*command)


def measure_stages(model):
    """Profile a 30 s build on one thread, and find the seconds that each stage takes."""
    rigcompile.build(model, duration=100, style="contour")  # Load the modules and the kernels.
    with cProfile.Profile() as profile:
        rigcompile.build(model, fps=FPS, reuse=False, duration=30_000, style="contour", threads=1)

    seconds = {}
    for (file, _, function), row in pstats.Stats(profile).stats.items():
        _, _, _, cumulative_seconds, _ = row
        seconds[Path(file).name, function] = cumulative_seconds
    stages = {
        stage: sum(seconds[function] for function in functions)
        for stage, functions in STAGES.items()
    }
    stages["sketching"] -= stages["skinning"]  # The sketcher skins as it goes.
    return stages


def main(model, folder):
    """Print both tables, using a scratch folder."""
    for name, cost in measure_processes(model, folder):
        print(f"{name:28}{cost.seconds:7.2f} s{cost.peak_mb:7.0f} MB", flush=True)
    print("\nThe 30 s build on one thread:")
    for stage, seconds in measure_stages(model).items():
        print(f"{stage:28}{seconds:7.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]) if len(sys.argv) > 1 else MIA, Path(scratch))
