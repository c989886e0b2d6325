"""Finding the points of a drawing that other actors hide."""

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._draw.depth_images import find_cutouts, render_depth
from rigcompile._draw.paint import lay_out_paint, repaint
from rigcompile._draw.projection import to_projected
from rigcompile._draw.skinning import StageSkinner
from rigcompile._draw.strokes import Occluder, StagePoses

_DEPTH_BIAS = 0.5  # pixels, so that of two surfaces that touch, neither flickers


class Occlusion:
    """Tests points against all of an actor's occluders."""

    def __init__(self, poses: StagePoses) -> None:
        self._occluders = [_Solid(occluder, poses) for occluder in poses.occluders]

    def __bool__(self) -> bool:
        return bool(self._occluders)

    def hides(self, which: Ints, points_stage: Floats, counts: Ints) -> Bools:
        """Flag the hidden ones of (P, 3) points, of which each of some poses has so many."""
        hidden = np.zeros(len(points_stage), bool)
        for occluder in self._occluders:
            hidden |= occluder.hides(which, points_stage, counts)
        return hidden


class _Solid:
    """One occluder, seen on the plane and through the window of the actor that it may hide."""

    def __init__(self, occluder: Occluder, viewed: StagePoses) -> None:
        mesh = occluder.figure.mesh
        assert mesh is not None
        self._mesh = mesh
        self._poses = occluder.poses
        self._viewed = viewed
        self._skinner = StageSkinner(mesh.vertices, occluder.poses)
        # Each pose says which parts are there. A part that it can fade in counts as opaque.
        opacities = np.array([part.material.colour[3] or 1 for part in mesh.parts], float)
        no_morphs = np.zeros(occluder.poses.morphs.shape[1])
        self._cutouts = find_cutouts(repaint(lay_out_paint(mesh), mesh, no_morphs, opacities))
        self._faces = mesh.faces.astype(np.int32)

    def hides(self, which: Ints, points_stage: Floats, counts: Ints) -> Bools:
        planes = self._viewed.planes[which]
        images, viewports = render_depth(
            self._skinner.skin(which),
            self._faces,
            np.ascontiguousarray(self._poses.shown[which][:, self._mesh.face_parts]),
            planes=planes,
            windows=self._viewed.windows[which],
            cutouts=self._cutouts,
        )
        poses = np.repeat(np.arange(len(which)), counts)
        points = to_projected(points_stage.astype(float), planes[poses])
        points[:, :2] -= viewports.origins[poses]
        points *= viewports.scales[poses, None]

        pixels = np.floor(points[:, 1::-1] + 0.5)
        is_inside = np.all(
            (pixels >= 0) & (pixels < viewports.shapes[poses]), axis=1, keepdims=True
        )
        rows, columns = np.where(is_inside, pixels, 0).astype(int).T
        is_behind = points[:, 2] > images.depth[poses, rows, columns] + _DEPTH_BIAS
        return np.asarray(is_inside[:, 0] & is_behind)
