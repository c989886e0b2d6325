"""Time skinning, through the public `Skinner` into a (frames, vertices, 3) array, and posing."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from llvmlite import binding
from PIL import Image, ImageDraw, ImageFont

from rigcompile._arrays import Floats, Ints
from rigcompile._cli.bench_posing import measure_posing
from rigcompile._deform.skinner import Skinner
from rigcompile._errors import RigError
from rigcompile._formats.table import read_model
from rigcompile._jit.processor import instruction_set
from rigcompile._jit.threads import available_cores
from rigcompile._maths import quaternions, transforms
from rigcompile._reports import BenchReport, BenchResult
from rigcompile._rig.model import Model

_VERTEX_FRAMES_PER_CALL = 6_000_000
_MIN_FRAMES = 32
_MAX_FRAMES = 1024
_RUNS = 4  # The first also loads the kernel.
_SYNTHETIC_JOINTS = 65

# The bar chart, in pixels.
_CHART_WIDTH = 960
_MARGIN = 12
_FIRST_ROW_TOP = 44
_ROW_HEIGHT = 22
_BAR_HEIGHT = 16
_BAR_LEFT = 420
_MAX_BAR_LENGTH = 470
_LABEL_COLOUR = "#55506a"
_BAR_COLOURS = {"linear": "#9178aa", "dual_quaternion": "#7fb8d4"}


class _SkinInputs(NamedTuple):
    """V vertices with K influences each, as `Skinner` takes them."""

    positions: Floats  # (V, 3)
    joints: Ints  # (V, K)
    weights: Floats  # (V, K)


def measure(model: Path | None) -> BenchReport:
    """Time a model's mesh, or synthetic ones, by each method on one core and on all."""
    rng = np.random.default_rng(0)
    loaded = read_model(model) if model else None
    meshes = [_skin_inputs(loaded)] if loaded else _synthetic_meshes(rng)
    results: list[BenchResult] = []
    for mesh in meshes:
        results.extend(_measure_mesh(mesh, rng))
    return BenchReport(
        mesh=model.name if model else "Synthetic meshes",
        processor=binding.get_host_cpu_name(),
        instruction_set=instruction_set(),
        results=results,
        posing=measure_posing(loaded),
    )


def _skin_inputs(model: Model) -> _SkinInputs:
    mesh = model.mesh
    if not mesh:
        raise RigError(f"{model.name} has no mesh to skin. Give a character, or no model at all.")
    vertices = mesh.vertices
    return _SkinInputs(vertices.positions, vertices.bindings, vertices.weights)


def _synthetic_meshes(rng: np.random.Generator) -> Iterator[_SkinInputs]:
    """Make meshes of several sizes and numbers of influences."""
    for vertex_count in (2_000, 20_000, 200_000):
        # Neighbouring vertices use nearby joints, as in real meshes.
        first_joints = np.arange(vertex_count) * _SYNTHETIC_JOINTS // vertex_count
        for influences in (1, 2, 4):
            joints = (first_joints[:, None] + np.arange(influences)) % _SYNTHETIC_JOINTS
            positions = rng.normal(size=(vertex_count, 3))
            weights = 0.1 + rng.random((vertex_count, influences))  # None is 0, so all count.
            yield _SkinInputs(positions, joints, weights)


def _measure_mesh(mesh: _SkinInputs, rng: np.random.Generator) -> Iterator[BenchResult]:
    """Time one mesh by each method and number of threads."""
    vertex_count = len(mesh.positions)
    joint_count = int(mesh.joints.max()) + 1
    influences = np.count_nonzero(mesh.weights > 0, axis=1)
    frames = _VERTEX_FRAMES_PER_CALL // vertex_count
    frames = min(max(frames, _MIN_FRAMES), _MAX_FRAMES)
    matrices = _random_matrices(frames, joint_count, rng)
    out = np.zeros((frames, vertex_count, 3), np.float32)

    for method in ("linear", "dual_quaternion"):
        skinner = Skinner(mesh.positions, mesh.joints, mesh.weights, skinning=method)
        for threads in sorted({1, available_cores()}):
            seconds = _best_time(skinner, matrices, out, threads)
            yield BenchResult(
                vertices=vertex_count,
                influences=float(influences.mean()),
                frames=frames,
                method=method,
                threads=threads,
                vertices_per_second=frames * vertex_count / seconds,
            )


def _random_matrices(frames: int, joint_count: int, rng: np.random.Generator) -> Floats:
    """Make (F, J, 4, 4) rigid transforms, in float32."""
    rotations = quaternions.normalize(rng.normal(size=(frames, joint_count, 4)))
    translations = rng.normal(size=(frames, joint_count, 3))
    matrices = transforms.affine(quaternions.to_matrix(rotations), translations)
    return matrices.astype(np.float32)


def _best_time(skinner: Skinner, matrices: Floats, out: Floats, threads: int) -> float:
    """Measure the seconds that the fastest of a few calls takes."""
    times = []
    for _ in range(_RUNS):
        start = time.perf_counter()
        skinner.skin(matrices, out, threads)
        times.append(time.perf_counter() - start)
    return min(times)


def draw_bar_chart(report: BenchReport) -> Image.Image:
    """Draw a bar chart, with a bar for each result."""
    results = report["results"]
    height = _FIRST_ROW_TOP + _ROW_HEIGHT * len(results) + _MARGIN
    image = Image.new("RGB", (_CHART_WIDTH, height), "white")
    pen = ImageDraw.Draw(image)
    font = ImageFont.load_default(14)
    title = f"{report['mesh']}, on {report['processor']}: million vertex-frames a second"
    pen.text((_MARGIN, _MARGIN), title, fill="black", font=font)

    max_speed = max(result["vertices_per_second"] for result in results)
    for index, result in enumerate(results):
        speed = result["vertices_per_second"]
        top = _FIRST_ROW_TOP + _ROW_HEIGHT * index
        middle = top + _BAR_HEIGHT // 2
        right = _BAR_LEFT + _MAX_BAR_LENGTH * speed / max_speed
        label = (
            f"{result['vertices']:,} vertices, {result['influences']:.3g} influences, "
            f"{result['method']}, threads {result['threads']}"
        )
        bar = (_BAR_LEFT, top, right, top + _BAR_HEIGHT)
        pen.text((_BAR_LEFT - 10, middle), label, fill=_LABEL_COLOUR, font=font, anchor="rm")
        pen.rectangle(bar, fill=_BAR_COLOURS[result["method"]])
        pen.text((right + 6, middle), f"{speed / 1e6:,.0f}", fill="black", font=font, anchor="lm")
    return image
