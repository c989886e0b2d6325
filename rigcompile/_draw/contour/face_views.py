"""Front views of a face, measured in *gaps* between its eyes, from midway between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rigcompile._arrays import Bools, Floats
from rigcompile._draw.contour.curves import Curves
from rigcompile._draw.contour.valleys import Relief, measure_relief
from rigcompile._draw.contour.views import SurfacePoints, View
from rigcompile._draw.raster import MARGIN

# Light and occlusion darken the picture, to show a mouth or a lock that has no colour of its own.
_SIDE_SHADE = 0.45
_EDGE_SHADE = 0.45
_SHALLOW_EDGE = 0.03
_DEEP_EDGE = 0.12


@dataclass(frozen=True, eq=False)
class FaceView:
    """A view of a face."""

    view: View
    corner: Floats  # (2,) its lower left, in gaps
    gap: float  # in pixels

    def to_gaps(self, pixels: Floats) -> Floats:
        """Take (..., 2) points from the image to gaps."""
        return np.asarray((pixels - MARGIN) / self.gap + self.corner)

    def to_pixels(self, gaps: Floats) -> Floats:
        """Take (..., 2) points from gaps to the image."""
        return np.asarray((gaps - self.corner) * self.gap + MARGIN)

    def locate(self, curves: Curves) -> Floats:
        """Find where the (N, 2) points of curves lie, in gaps."""
        points = SurfacePoints(curves.faces, curves.weights)
        return self.to_gaps(points.locate(self.view.mesh, self.view.screen)[:, :2])

    @cached_property
    def pixel_gaps(self) -> Floats:
        """(H, W, 2) where each pixel lies."""
        rows, columns = np.indices(self.view.covered.shape, np.float32)
        return self.to_gaps(np.stack([columns, rows], axis=-1))

    @cached_property
    def relief(self) -> Relief:
        """The valleys of the shaded picture."""
        return measure_relief(self.shaded())

    def shaded(self) -> Floats:
        """Darken the colours where the surface turns away, and at the rim of what is in front."""
        view = self.view
        depth = np.where(view.covered, view.picture.depth, np.nan)
        steps = np.zeros_like(depth)
        for axis in range(2):
            before = np.roll(depth, 1, axis) - depth
            after = np.roll(depth, -1, axis) - depth
            # On an even slope, the rise on one side cancels the fall on the other.
            steps = np.fmax(steps, before + after)
        rims = np.interp(steps / self.gap, (_SHALLOW_EDGE, _DEEP_EDGE), (0, _EDGE_SHADE))
        sides = _SIDE_SHADE * (1 - view.frontality) ** 2
        colours = view.picture.colours.copy()
        colours[..., :3] *= ((1 - rims) * (1 - sides))[..., None]
        return colours


def within(points: Floats, centre: tuple[float, float], radii: tuple[float, float]) -> Bools:
    """Tell which (..., 2) points lie in an ellipse, or in its mirror image on the other cheek."""
    across = (np.abs(points[..., 0]) - centre[0]) / radii[0]
    up = (points[..., 1] - centre[1]) / radii[1]
    return np.asarray(across**2 + up**2 < 1)
