"""Measure how much contour's inner strokes blink, chosen over the sequence or frame by frame.

    python benchmarks/flicker.py [MODEL[:CLIP] ...]

The measure uses only the written chart and the baked mesh. Inner ink is ink more than a trace's
width inside the outline. Each point of it is carried, with the surface under it, to the frames
before and after, where it is matched if any ink lies within a trace's width.

    flicker   ink that is in neither neighbouring frame, plus ink that is in both but missing
              between them, as a fraction of all inner ink
    turnover  the fraction of inner ink that is not in the next frame, or the one before. This
              includes lines that really come and go as limbs pass each other, so it cannot be zero.
"""

import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import trimesh
from arcfutil import aff
from scipy import ndimage
from scipy.spatial import cKDTree

import rigcompile

MIA = Path(__file__).parents[1] / "assets" / "mia.glb"
OPTIONS = {"style": "contour", "fps": 24, "duration": 3000, "reuse": False}

# The players' geometry, in stage units. It is repeated here to keep the measure independent.
EYE = np.array([0, 9, 9])
CHART_ORIGIN = (-4.25, 1)
CHART_UNIT = (8.5, 4.5)
DEPTH_PER_MS = 0.135  # at the base bpm and the default note speed
TRACE_WIDTH = 0.225

CELL = TRACE_WIDTH / 3  # the spacing of ink samples, and of the grid on which the outline is found
SPARE_CELLS = 5  # These keep the figure clear of the grid's far edges.
SURFACE_SAMPLES = 60_000


class InkTotals(NamedTuple):
    """Lengths of inner ink, counted in samples."""

    inner: float
    flicker: float
    turnover: float


def chart_ink(model, **options):
    """Build a flat chart, and sample its arcs.

    Returns:
        A list with each frame's (N, 2) points in stage x and y, and the depth of their plane.
    """
    with tempfile.TemporaryDirectory() as folder:
        path = rigcompile.build(model, **options).write(Path(folder) / "out.aff")
        chart = aff.load(path.read_text())
    groups = _of_type(chart, aff.TimingGroup)
    frames = [_sample_arcs(group) for group in groups]
    return frames, _plane_depth(groups[-1])


def _of_type(notes, note_type):
    return [note for note in notes if isinstance(note, note_type)]


def _sample_arcs(group):
    """Find (N, 2) points along a group's arcs, no more than a cell apart."""
    arcs = _of_type(group, aff.Arc)
    ends_chart = np.array([[(arc.fromx, arc.fromy), (arc.tox, arc.toy)] for arc in arcs])
    ends_stage = ends_chart * CHART_UNIT + CHART_ORIGIN
    points = []
    for start, end in ends_stage:
        length = np.hypot(*(end - start))
        count = int(length / CELL) + 2
        points.append(np.linspace(start, end, count))
    return np.concatenate(points)


def _plane_depth(group):
    """Find the depth of a flat drawing, from how long after its last timing its arcs are."""
    base, *_, last = _of_type(group, aff.Timing)
    arc = _of_type(group, aff.Arc)[0]
    ms_at_base_bpm = (arc.time - last.time) * last.bpm / base.bpm
    return ms_at_base_bpm * DEPTH_PER_MS


class Surface:
    """Many points fixed to the mesh, as the camera sees them on the drawing's plane."""

    def __init__(self, baked, depth):
        mesh = trimesh.Trimesh(baked.vertices[0], baked.faces, process=False)
        points, faces = trimesh.sample.sample_surface(mesh, SURFACE_SAMPLES, seed=0)
        self._barycentrics = trimesh.triangles.points_to_barycentric(mesh.triangles[faces], points)
        self._corners = baked.faces[faces]
        self._vertices = baked.vertices
        self._depth = depth

    def project(self, frame, samples=slice(None)):
        """Find the (N, 2) positions of some samples on the plane, and their (N,) view depths."""
        corners_stage = self._vertices[frame][self._corners[samples]]
        points_stage = np.einsum("nc,nck->nk", self._barycentrics[samples], corners_stage)
        rays = points_stage - EYE
        view_depths = -rays[:, 2]
        eye_to_plane = EYE[2] + self._depth
        points_plane = EYE[:2] + rays[:, :2] * eye_to_plane / view_depths[:, None]
        return points_plane, view_depths

    def find_inner_ink(self, frame, ink):
        """Find which of a frame's (N, 2) ink is well inside the outline, and what it lies on.

        Returns:
            The (M, 2) inner ink, and for each point of it the index of the frontmost sample close
            by: the one that occludes.
        """
        points, view_depths = self.project(frame)
        origin = np.minimum(points.min(axis=0), ink.min(axis=0)) - TRACE_WIDTH
        point_cells = ((points - origin) / CELL).astype(int)
        ink_cells = ((ink - origin) / CELL).astype(int)
        grid_shape = np.maximum(point_cells.max(axis=0), ink_cells.max(axis=0)) + SPARE_CELLS

        # A depth buffer, in which each cell holds the rank of its frontmost sample.
        front_to_back = np.argsort(view_depths)
        ranks = np.arange(len(points))
        empty = len(points)
        buffer = np.full(grid_shape, empty)
        np.minimum.at(buffer, tuple(point_cells[front_to_back].T), ranks)

        # Random samples leave pinholes, which must not count as outline.
        covered = ndimage.binary_closing(buffer < empty)
        distance_inside = ndimage.distance_transform_edt(covered) * CELL
        is_inner = distance_inside[tuple(ink_cells.T)] > TRACE_WIDTH

        frontmost_nearby = ndimage.minimum_filter(buffer, size=3)
        anchor_ranks = frontmost_nearby[tuple(ink_cells[is_inner].T)]
        return ink[is_inner], front_to_back[anchor_ranks]


def measure(frames, surface):
    """Add up the inner ink of a sequence, what of it flickers, and what turns over."""
    trees = [cKDTree(ink) for ink in frames]
    inner = flicker = turnover = 0
    for frame in range(2, len(frames) - 2):
        ink, anchors = surface.find_inner_ink(frame, frames[frame])
        anchor_positions, _ = surface.project(frame, anchors)
        offsets = ink - anchor_positions

        matched = {}
        for step in (-1, 1, 2):
            moved_anchors, _ = surface.project(frame + step, anchors)
            distances, _ = trees[frame + step].query(moved_anchors + offsets)
            matched[step] = distances <= TRACE_WIDTH

        appears = ~matched[-1]
        vanishes = ~matched[1]
        flashes = appears & vanishes
        gaps = vanishes & matched[2]
        inner += len(ink)
        flicker += np.count_nonzero(flashes) + np.count_nonzero(gaps)
        turnover += (np.count_nonzero(appears) + np.count_nonzero(vanishes)) / 2
    return InkTotals(inner, flicker, turnover)


def compare(model, clip):
    """Measure one clip with strokes chosen for each frame alone, and then chosen steadily."""
    options = OPTIONS | {"clip": clip or None}
    alone, depth = chart_ink(model, steady=False, **options)
    steady, _ = chart_ink(model, steady=True, **options)
    baked = rigcompile.bake(model, space="stage", **options)
    surface = Surface(baked, depth)
    return measure(alone, surface), measure(steady, surface)


def print_row(label, alone, steady):
    """Print two `InkTotals` side by side, as percentages."""
    inner = np.array([alone.inner, steady.inner])
    flicker = 100 * np.array([alone.flicker, steady.flicker]) / inner
    turnover = 100 * np.array([alone.turnover, steady.turnover]) / inner
    kept = 100 * inner[1] / inner[0]
    pairs = "".join(f"{left:12.2f}{right:8.2f}" for left, right in (flicker, turnover))
    print(f"{label:40.40}{pairs}{kept:12.0f}")


def split_argument(argument):
    """Split MODEL[:CLIP]. A path may hold a colon itself, as it does on Windows."""
    if Path(argument).exists():
        return argument, ""
    model, _, clip = argument.rpartition(":")
    return model, clip


def main(arguments):
    """Print a row for each MODEL[:CLIP], and one for all of them."""
    print(f"{'':40}{'flicker, %':>20}{'turnover, %':>20}{'inner ink':>12}")
    print(f"{'':40}{'alone':>12}{'steady':>8}{'alone':>12}{'steady':>8}{'kept, %':>12}")
    results = []
    for argument in arguments:
        model, clip = split_argument(argument)
        alone, steady = compare(model, clip)
        print_row(f"{Path(model).stem} {clip}", alone, steady)
        results.append((alone, steady))
    all_alone, all_steady = np.sum(results, axis=0)
    print_row("all", InkTotals(*all_alone), InkTotals(*all_steady))


if __name__ == "__main__":
    main(sys.argv[1:] or [f"{MIA}:{clip}" for clip in ("Idle", "Walk", "Dance")])
