"""A front view of a character's head at rest, in which to look for its face."""

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._draw.contour.views import FRONT, Framing, Sitter, SurfacePoints, take_view
from rigcompile._draw.paint import Paint
from rigcompile._draw.raster import MARGIN

_RESOLUTION = 256  # pixels across the head
_LUMA_WEIGHTS = (0.3, 0.55, 0.15)  # of red, green and blue


class Portrait:
    """An orthographic render that is cropped to the head. Pixels are named by their flat index.

    Attributes:
        scale: Pixels per model unit.
        head_size: The head's width and height in pixels. The image adds `MARGIN` on each side.
        covered: (H, W) whether a pixel shows any face.
        pixel_xy: (H * W, 2) each pixel's x and y.
        points: What each covered pixel shows, in order.
        luma: (H, W) brightness from 0 to 1, and NaN where nothing is shown.
        frontality: (H, W) from 1 where the head faces the viewer, to 0 edge-on or off the head.
    """

    def __init__(self, sitter: Sitter, paint: Paint, in_head: Bools, shown: Bools) -> None:
        """Render the (P,) shown parts of a mesh, framed on the (V,) vertices of its head."""
        head_vertices = sitter.vertices[in_head, :2]
        bounds = np.array([head_vertices.min(axis=0), head_vertices.max(axis=0)])
        head_extent = bounds[1] - bounds[0]
        self.scale = _RESOLUTION / head_extent.max()
        self.head_size = head_extent * self.scale
        self._corner = bounds[0]
        framing = Framing(FRONT, bounds, self.scale)
        faces_shown = shown[sitter.mesh.face_parts]
        view = take_view(sitter, sitter.vertices, framing, paint=paint, shown=faces_shown)

        self.covered = view.covered
        self._covered_pixels = np.flatnonzero(self.covered)
        rows, columns = np.divmod(np.arange(self.covered.size), self.covered.shape[1])
        self.pixel_xy = np.stack([columns, rows], axis=1)
        self.points = view.points_at(self.pixel_xy[self._covered_pixels])

        self.luma = np.where(self.covered, view.picture.colours[..., :3] @ _LUMA_WEIGHTS, np.nan)
        on_head = self.image(in_head[sitter.mesh.faces[self.points.faces, 0]], False)
        self.frontality = np.where(on_head, view.frontality, 0)

    def image(self, values: Floats, background: float) -> Floats:
        """Make an (H, W) image from one value for each of `points`."""
        image = np.full(self.covered.shape, background, np.result_type(values, background))
        image[self.covered] = values
        return image

    def points_at(self, pixels: Ints) -> SurfacePoints:
        """Find the points of the surface that some covered pixels show."""
        indices = np.searchsorted(self._covered_pixels, pixels)
        return SurfacePoints(self.points.faces[indices], self.points.weights[indices])

    def to_upright(self, xy: Floats) -> Floats:
        """Take (..., 2) points of the image to x and y in upright space."""
        return np.asarray(self._corner + (xy - MARGIN) / self.scale)
