"""Finding the points of a drawing that other actors hide."""

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints, offsets
from rigcompile._draw.paint import MIN_SOLID_ALPHA, Paint, lay_out_paint, least_alphas, repaint
from rigcompile._draw.projection import project_figure, to_projected
from rigcompile._draw.render import rasterize_cutouts
from rigcompile._draw.skinning import StageSkinner
from rigcompile._draw.strokes import Occluder, StagePoses
from rigcompile._jit.kernel import kernel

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
        self._paint = repaint(lay_out_paint(mesh), mesh, no_morphs, opacities)
        self._is_solid = least_alphas(self._paint) >= MIN_SOLID_ALPHA
        self._faces = mesh.faces.astype(np.int32)

    def hides(self, which: Ints, points_stage: Floats, counts: Ints) -> Bools:
        planes = self._viewed.planes[which]
        return _find_hidden(
            points=to_projected(points_stage.astype(float), np.repeat(planes, counts)),
            starts=offsets(counts),
            vertices_stage=self._skinner.skin(which),
            faces=self._faces,
            faces_shown=np.ascontiguousarray(self._poses.shown[which][:, self._mesh.face_parts]),
            is_solid=self._is_solid,
            paint=self._paint,
            planes=planes,
            windows=self._viewed.windows[which],
        )


@kernel
def _find_hidden(  # noqa: PLR0917
    points: Floats,
    starts: Ints,
    vertices_stage: Floats,
    faces: Ints,
    faces_shown: Bools,
    is_solid: Bools,
    paint: Paint,
    planes: Floats,
    windows: Floats,
) -> Bools:
    """Render a mesh in each of N poses, and test that pose's run of (P, 3) projected points."""
    hidden = np.zeros(len(points), np.bool_)
    for pose in range(len(planes)):
        shown = faces_shown[pose]
        screen, viewport, height, width = project_figure(
            vertices_stage[pose], faces, shown, planes[pose], windows[pose]
        )
        depth, _ = rasterize_cutouts(screen, faces, shown, is_solid, paint, height, width)
        for point in range(starts[pose], starts[pose + 1]):
            x = (points[point, 0] - viewport.left) * viewport.scale + 0.5
            y = (points[point, 1] - viewport.bottom) * viewport.scale + 0.5
            if 0 <= x < width and 0 <= y < height:
                z = points[point, 2] * viewport.scale
                hidden[point] = z > depth[int(y), int(x)] + _DEPTH_BIAS
    return hidden
