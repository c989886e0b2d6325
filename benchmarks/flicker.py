"""How much the contour style's inner strokes blink, chosen over the sequence and chosen frame by frame.

    python benchmarks/flicker.py [MODEL[:CLIP] ...]

The measure uses only the written chart and the baked mesh. Inner ink is ink more than a trace's width inside
the outline. Each point of it is carried, with the surface under it, to the frames before and after, where it
is matched if any ink lies within a trace's width.

    flicker   ink that is in neither neighbouring frame, plus ink that is in both but missing between them,
              as a share of all inner ink
    turnover  the share of inner ink that is not in the next frame, or the one before. This includes lines
              that really come and go as limbs pass each other, so it cannot reach zero.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import trimesh
from arcfutil import aff
from scipy import ndimage
from scipy.spatial import cKDTree

import rigcompile

EYE = np.array([0, 9, 9])
TRACE = 0.225  # stage units
CELL = TRACE / 3
MIA = Path(__file__).parents[1] / "assets" / "mia.glb"
OPTIONS = {"style": "contour", "fps": 24, "duration": 3000, "reuse": False}


def chart_ink(model, **options):
    """Points along each frame's arcs, in stage x and y, and the depth of their plane."""
    with tempfile.TemporaryDirectory() as folder:
        chart = aff.load(
            rigcompile.build(model, **options).write(Path(folder) / "out.aff").read_text()
        )
    frames = []
    for group in (note for note in chart if isinstance(note, aff.TimingGroup)):
        arcs = [note for note in group if isinstance(note, aff.Arc)]
        ends = np.array([[(a.fromx, a.fromy), (a.tox, a.toy)] for a in arcs]) * (8.5, 4.5) + (
            -4.25,
            1,
        )
        frames.append(
            np.concatenate([np.linspace(a, b, int(np.hypot(*b - a) / CELL) + 2) for a, b in ends])
        )
    first, *_, last = (note for note in group if isinstance(note, aff.Timing))
    return frames, (arcs[0].time - last.time) * last.bpm / first.bpm * 0.135


class Surface:
    """Many points fixed to the mesh, as the camera sees them on the drawing's plane."""

    def __init__(self, baked, depth):
        mesh = trimesh.Trimesh(baked.vertices[0], baked.faces, process=False)
        points, faces = trimesh.sample.sample_surface(mesh, 60_000, seed=0)
        self.weights = trimesh.triangles.points_to_barycentric(mesh.triangles[faces], points)
        self.corners, self.vertices, self.depth = baked.faces[faces], baked.vertices, depth

    def at(self, frame, which=slice(None)):
        rays = (
            np.einsum("nc,nck->nk", self.weights[which], self.vertices[frame][self.corners[which]])
            - EYE
        )
        return EYE[:2] + rays[:, :2] * (EYE[2] + self.depth) / -rays[:, 2:], -rays[:, 2]

    def inner(self, frame, ink):
        """The inner ink, and for each point of it the nearest surface point close by: the one that occludes."""
        xy, distance = self.at(frame)
        origin = np.minimum(xy.min(0), ink.min(0)) - TRACE
        cells, ink_cells = (((each - origin) / CELL).astype(int) for each in (xy, ink))
        ranks, order = (
            np.full(np.maximum(cells.max(0), ink_cells.max(0)) + 5, len(xy)),
            np.argsort(distance),
        )
        np.minimum.at(ranks, tuple(cells[order].T), np.arange(len(xy)))
        inside = (
            ndimage.distance_transform_edt(ndimage.binary_closing(ranks < len(xy))) * CELL > TRACE
        )
        kept = inside[tuple(ink_cells.T)]
        return ink[kept], order[ndimage.minimum_filter(ranks, 3)[tuple(ink_cells[kept].T)]]


def measure(frames, surface):
    """Lengths of inner ink, in samples: all of it, what flickers and what turns over."""
    trees, totals = [cKDTree(ink) for ink in frames], np.zeros(3)
    for frame in range(2, len(frames) - 2):
        ink, anchors = surface.inner(frame, frames[frame])
        offsets = ink - surface.at(frame, anchors)[0]
        matched = {
            step: trees[frame + step].query(surface.at(frame + step, anchors)[0] + offsets)[0]
            <= TRACE
            for step in (-1, 1, 2)
        }
        flashes, gaps = ~matched[-1] & ~matched[1], ~matched[1] & matched[2]
        totals += (
            len(ink),
            flashes.sum() + gaps.sum(),
            ((~matched[-1]).sum() + (~matched[1]).sum()) / 2,
        )
    return totals


def main(names):
    print(f"{'':40}{'flicker, %':>20}{'turnover, %':>20}{'inner ink':>12}")
    print(f"{'':40}{'alone':>12}{'steady':>8}{'alone':>12}{'steady':>8}{'kept, %':>12}")
    results = []
    for name in names:
        model, _, clip = name.rpartition(":") if not Path(name).exists() else (name, "", "")
        options = {**OPTIONS, "clip": clip or None}
        (alone, depth), (steady, _) = (
            chart_ink(model, steady=each, **options) for each in (False, True)
        )
        surface = Surface(rigcompile.bake(model, space="stage", **options), depth)
        results.append([measure(frames, surface) for frames in (alone, steady)])
        report(f"{Path(model).stem} {clip}", np.array(results[-1]))
    report("all", np.sum(results, 0))


def report(label, totals):
    (flicker, turnover), kept = (
        (100 * totals[:, 1:] / totals[:, :1]).T,
        100 * totals[1, 0] / totals[0, 0],
    )
    print(
        f"{label:40.40}{flicker[0]:12.2f}{flicker[1]:8.2f}{turnover[0]:12.2f}{turnover[1]:8.2f}{kept:12.0f}"
    )


if __name__ == "__main__":
    main(sys.argv[1:] or [f"{MIA}:{clip}" for clip in ("Idle", "Walk", "Dance")])
