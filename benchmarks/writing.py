"""Time writing arc lines to a file: our kernel against C's fprintf and arcfutil.

    python benchmarks/writing.py

All three must give the same arc lines first. The C program is built with `cc`, and left out without
one. Ours also writes the groups' timings, which are not counted as lines. No method waits for the
disk.
"""

import shutil
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from arcfutil import aff

from rigcompile._backends.flipbook.grid import Grid
from rigcompile._backends.flipbook.groups import build_groups
from rigcompile._backends.flipbook.origins import Parking, parked_origins
from rigcompile._backends.flipbook.text import write_groups
from rigcompile._chart.mark import Mark

FRAMES = 3000
ARCS_PER_FRAME = 150
RUNS = 9
ARCFUTIL_LINES = 20_000  # It is too slow to write them all.
GRID = Grid(base_bpm=120, note_speed=4.5)

C_SOURCE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct { double t1, t2, x1, x2, y1, y2; } Arc;

/* Usage: fprintf ARCS OUTPUT COUNT. It prints the seconds that writing took. */
int main(int argc, char **argv) {
    long count = atol(argv[3]);
    Arc *arcs = malloc(count * sizeof(Arc));
    if (fread(arcs, sizeof(Arc), count, fopen(argv[1], "rb")) != count) return 1;

    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    FILE *out = fopen(argv[2], "wb");
    for (Arc *arc = arcs; arc < arcs + count; arc++)
        fprintf(out, "  arc(%d,%d,%.2f,%.2f,s,%.2f,%.2f,0,none,true);\n",
                (int)arc->t1, (int)arc->t2, arc->x1, arc->x2, arc->y1, arc->y2);
    fclose(out);
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f", end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9);
}
"""


def random_groups():
    """Make a timing group of random arcs for each frame, and find each group's origin in time."""
    rng = np.random.default_rng(0)
    ends_stage = rng.uniform((-8, 0, -12), (8, 8, -2), (FRAMES * ARCS_PER_FRAME, 2, 3))
    drawings = GRID.snap(ends_stage, np.full(FRAMES, ARCS_PER_FRAME))
    frame_edges_ms = 10 + 40 * np.arange(FRAMES + 1)
    groups = build_groups(Mark.of("a", "b"), drawings, np.arange(FRAMES), frame_edges_ms)
    (origins_ms,) = parked_origins([groups], Parking())
    return groups, origins_ms


def arc_numbers(groups, origins_ms):
    """Convert grid steps to the (A, 6) numbers that the lines hold: t1, t2, x1, x2, y1 and y2."""
    steps = groups.arcs.swapaxes(1, 2).reshape(-1, 6)
    # A step of depth is 2 ms, and one of x or y is a hundredth.
    numbers = steps / (0.5, 0.5, 100, 100, 100, 100)
    arc_origins_ms = np.repeat(origins_ms, np.diff(groups.arc_starts))
    numbers[:, :2] += arc_origins_ms[:, None]
    return numbers


def write_with_rigcompile(groups, origins_ms, path):
    """Write the groups, and return the arc lines written a second."""
    start = time.perf_counter()
    with path.open("wb") as file:
        file.writelines(write_groups(groups, origins_ms, GRID, hidegroup=False))
    seconds = time.perf_counter() - start
    return len(groups.arcs) / seconds


def write_with_arcfutil(numbers, path):
    """Write the first arcs, and return the lines written a second."""
    rows = numbers[:ARCFUTIL_LINES].tolist()
    start = time.perf_counter()
    lines = []
    for t1, t2, x1, x2, y1, y2 in rows:
        arc = aff.Arc(int(t1), int(t2), x1, x2, "s", y1, y2, color=0, isskyline=True)
        lines.append(str(arc))
    path.write_text("\n".join(lines))
    seconds = time.perf_counter() - start
    return len(rows) / seconds


def make_c_writer(compiler, numbers, folder):
    """Compile the C program, and return a function like the other writers, which runs it."""
    program = folder / "fprintf"
    command = [compiler, "-O2", "-x", "c", "-o", program, "-"]
    subprocess.run(command, input=C_SOURCE, text=True, check=True)
    arcs_file = folder / "arcs"
    numbers.tofile(arcs_file)

    def write_with_c(path):
        seconds = subprocess.check_output([program, arcs_file, path, str(len(numbers))])
        return len(numbers) / float(seconds)

    return write_with_c


def check_agreement(writers, path):
    """Check that every writer gives the same arc lines as ours."""
    lines = {}
    for name, write in writers.items():
        write(path)
        written = path.read_text().splitlines()
        lines[name] = [line.strip() for line in written if "arc(" in line]
    for name in writers:
        count = ARCFUTIL_LINES if name == "arcfutil" else None
        assert lines[name] == lines["rigcompile"][:count], name


def main(folder):
    """Print each writer's best speed, using a scratch folder."""
    groups, origins_ms = random_groups()
    numbers = arc_numbers(groups, origins_ms)
    writers = {
        "rigcompile": partial(write_with_rigcompile, groups, origins_ms),
        "arcfutil": partial(write_with_arcfutil, numbers),
    }
    if compiler := shutil.which("cc"):
        writers["C fprintf"] = make_c_writer(compiler, numbers, folder)
    path = folder / "out.aff"
    check_agreement(writers, path)

    speeds = dict.fromkeys(writers, 0)
    for _ in range(RUNS):
        for name, write in writers.items():
            path.unlink()  # Truncating the last file would count towards this one's time.
            speeds[name] = max(speeds[name], write(path))
    for name, speed in speeds.items():
        our_lead = speeds["rigcompile"] / speed
        print(f"{name:12}{speed / 1e6:7.2f} million lines a second{our_lead:8.1f}x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
