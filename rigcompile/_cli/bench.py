"""Timing the skinning kernel through the public `Skinner`, into a (frames, vertices, 3) array."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import binding
from PIL import Image, ImageDraw, ImageFont

from rigcompile._arrays import Floats, Ints
from rigcompile._deform.skinner import Skinner
from rigcompile._errors import RigError
from rigcompile._formats.table import read_model
from rigcompile._jit.threads import available_cores
from rigcompile._maths import quaternions, transforms

_WORK = 6_000_000  # vertex-frames in one call
_MOST_FRAMES = 1024
_RUNS = 3
_JOINTS = 65


def measure(model: Path | None) -> dict[str, Any]:
    """The best of a few runs for each mesh, method and number of threads."""
    rng, rows = np.random.default_rng(0), []
    for positions, joints, weights in _meshes(model, rng):
        frames = min(max(_WORK // len(positions), 32), _MOST_FRAMES)
        shape = (frames, int(joints.max()) + 1)
        turns = quaternions.to_matrix(quaternions.normalize(rng.normal(size=(*shape, 4))))
        matrices = transforms.affine(turns, rng.normal(size=(*shape, 3))).astype(np.float32)
        out = np.zeros((frames, len(positions), 3), np.float32)
        mesh = {
            "vertices": len(positions),
            "influences": float((weights > 0).sum(1).mean()),
            "frames": frames,
        }
        for method in ("linear", "dual_quaternion"):
            skinner = Skinner(positions, joints, weights, skinning=method)
            for threads in sorted({1, available_cores()}):
                times = []
                for _ in range(_RUNS + 1):
                    start = time.perf_counter()
                    skinner.skin(matrices, out, threads)
                    times.append(time.perf_counter() - start)
                rows.append(
                    mesh
                    | {
                        "method": method,
                        "threads": threads,
                        "vertices_per_second": out.size / 3 / min(times),
                    }
                )
    return {
        "mesh": model.name if model else "Synthetic meshes",
        "processor": binding.get_host_cpu_name(),
        "results": rows,
    }


def _meshes(model: Path | None, rng: np.random.Generator) -> Iterator[tuple[Floats, Ints, Floats]]:
    if model:
        if not (mesh := read_model(model).mesh):
            raise RigError(f"{model} has no mesh to skin. Give a character, or no model at all.")
        yield mesh.vertices.positions, mesh.vertices.bindings, mesh.vertices.weights
        return
    for count in (2_000, 20_000, 200_000):
        for influences in (1, 2, 4):
            joints = (
                np.arange(count)[:, None] * _JOINTS // count + np.arange(influences)
            ) % _JOINTS
            yield rng.normal(size=(count, 3)), joints, 0.1 + rng.random((count, influences))


def chart(facts: dict[str, Any]) -> Image.Image:
    """One bar a result."""
    rows, font = facts["results"], ImageFont.load_default(14)
    image = Image.new("RGB", (960, 56 + 22 * len(rows)), "white")
    pen, most = ImageDraw.Draw(image), max(row["vertices_per_second"] for row in rows)
    pen.text(
        (12, 12),
        f"{facts['mesh']}, on {facts['processor']}: million vertex-frames a second",
        "black",
        font,
    )
    for index, row in enumerate(rows):
        top, right = 44 + 22 * index, 420 + 470 * row["vertices_per_second"] / most
        label = "{vertices:,} vertices, {influences:.3g} influences, {method}, threads {threads}".format(
            **row
        )
        pen.text((410, top + 8), label, "#55506a", font, "rm")
        pen.rectangle(
            (420, top, right, top + 16), "#9178aa" if row["method"] == "linear" else "#7fb8d4"
        )
        pen.text(
            (right + 6, top + 8), f"{row['vertices_per_second'] / 1e6:,.0f}", "black", font, "lm"
        )
    return image
