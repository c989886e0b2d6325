"""Writing arc lines to a file: our kernel against C's fprintf and arcfutil.

    python benchmarks/writing.py

All three must give the same arc lines first. The C program is built with `cc`, and left out without one. Ours
also writes the groups' timings, which are not counted as lines. No method waits for the disk.
"""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from arcfutil import aff

from rigcompile._backends.flipbook.grid import Grid
from rigcompile._backends.flipbook.groups import group, origins
from rigcompile._backends.flipbook.text import write_groups
from rigcompile._chart.mark import Mark

FRAMES, ARCS, RUNS = 3000, 150, 9
ARCFUTIL_LINES = 20_000
C_SOURCE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
int main(int count, char **words) {
    long lines = atol(words[3]);
    double *v = malloc(lines * 6 * sizeof(double));
    if (fread(v, 6 * sizeof(double), lines, fopen(words[1], "rb")) != lines) return 1;
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    FILE *out = fopen(words[2], "wb");
    for (long i = 0; i < lines; i++, v += 6)
        fprintf(out, "  arc(%d,%d,%.2f,%.2f,s,%.2f,%.2f,0,none,true);\n", (int)v[0], (int)v[1], v[2], v[3], v[4], v[5]);
    fclose(out);
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f", end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9);
}
"""


def arc_lines(path):
    return [line.strip() for line in path.read_text().splitlines() if "arc(" in line]


def main(folder):
    rng, grid, path = np.random.default_rng(0), Grid(120, 4.5), folder / "out.aff"
    drawings = grid.snap(
        rng.uniform((-8, 0, -12), (8, 8, -2), (FRAMES * ARCS, 2, 3)), np.full(FRAMES, ARCS)
    )
    groups = group(Mark.of("a", "b"), drawings, np.arange(FRAMES), 10 + 40 * np.arange(FRAMES + 1))
    (times,) = origins([groups], "parked", 600_000, [])
    values = groups.arcs.swapaxes(1, 2).reshape(-1, 6) / (0.5, 0.5, 100, 100, 100, 100)
    values[:, :2] += np.repeat(times, np.diff(groups.arc_starts))[:, None]

    def ours():
        start = time.perf_counter()
        with path.open("wb") as file:
            file.writelines(write_groups(groups, times, grid))
        return len(values) / (time.perf_counter() - start)

    def with_arcfutil():
        rows, start = values[:ARCFUTIL_LINES].tolist(), time.perf_counter()
        arcs = (
            aff.Arc(int(t1), int(t2), x1, x2, "s", y1, y2, 0, True)
            for t1, t2, x1, x2, y1, y2 in rows
        )
        path.write_text("\n".join(map(str, arcs)))
        return len(rows) / (time.perf_counter() - start)

    def with_c():
        return len(values) / float(
            subprocess.check_output([folder / "c", folder / "values", path, str(len(values))])
        )

    methods = {"rigcompile": ours, "arcfutil": with_arcfutil}
    if compiler := shutil.which("cc"):
        values.tofile(folder / "values")
        subprocess.run(
            [compiler, "-O2", "-x", "c", "-o", folder / "c", "-"],
            input=C_SOURCE,
            text=True,
            check=True,
        )
        methods["C fprintf"] = with_c
    ours()
    expected, speeds = arc_lines(path), dict.fromkeys(methods, 0)
    for name, method in methods.items():
        method()
        assert arc_lines(path) == expected[: ARCFUTIL_LINES if name == "arcfutil" else None], name
    for _ in range(RUNS):
        for name, method in methods.items():
            path.unlink()
            speeds[name] = max(speeds[name], method())
    for name, speed in speeds.items():
        print(
            f"{name:12}{speed / 1e6:7.2f} million lines a second{speeds['rigcompile'] / speed:8.1f}x"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
