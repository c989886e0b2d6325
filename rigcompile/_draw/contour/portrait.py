"""A front view of a character's head at rest, in which to look for its face."""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._draw.colours import colours_at
from rigcompile._draw.raster import EMPTY, MARGIN, rasterize
from rigcompile._maths.vectors import unit
from rigcompile._rig.mesh import Mesh

_RESOLUTION = 256  # pixels across the head
_LUMA_WEIGHTS = (0.3, 0.55, 0.15)  # of red, green and blue


class SurfacePoints(NamedTuple):
    """N points that are fixed to a mesh's surface, and so follow its skin and its morphs."""

    faces: Ints  # (N,)
    weights: Floats  # (N, 3) barycentric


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

    def __init__(self, mesh: Mesh, vertices_upright: Floats, in_head: Bools, opaque: Bools) -> None:
        """Render the (T,) opaque faces of a mesh, framed on the (V,) vertices of its head."""
        head_vertices = vertices_upright[in_head]
        head_extent = np.ptp(head_vertices, axis=0)[:2]
        self.scale = _RESOLUTION / head_extent.max()
        self.head_size = head_extent * self.scale
        from_corner = vertices_upright - head_vertices.min(axis=0)
        screen = from_corner * self.scale * (1, 1, -1) + MARGIN  # Depth runs along -z.
        width, height = self.head_size.astype(int) + 2 * MARGIN + 2
        _, face_ids = rasterize(
            screen=screen,
            faces=mesh.faces.astype(np.int32),
            shown=opaque,
            height=height,
            width=width,
        )

        self.covered = face_ids != EMPTY
        self._covered_pixels = np.flatnonzero(self.covered)
        rows, columns = np.divmod(np.arange(face_ids.size), width)
        self.pixel_xy = np.stack([columns, rows], axis=1)
        faces = face_ids[self.covered].astype(np.int64)
        corners = mesh.faces[faces]
        weights = _barycentric(screen[corners, :2], self.pixel_xy[self._covered_pixels])
        self.points = SurfacePoints(faces, weights)

        colours = colours_at(mesh, faces, weights)
        darkness = 1 - colours[:, :3] @ _LUMA_WEIGHTS
        self.luma = self.image(1 - colours[:, 3] * darkness, np.nan)  # Transparent counts as white.

        a, b, c = vertices_upright[corners.T]
        normals = unit(np.cross(b - a, c - a))
        frontality = np.where(in_head[corners[:, 0]], np.abs(normals[:, 2]), 0)
        self.frontality = self.image(frontality, 0.0)

    def image(self, values: Floats, background: float) -> Floats:
        """Make an (H, W) image from one value for each of `points`."""
        image = np.full(self.covered.shape, background, np.result_type(values, background))
        image[self.covered] = values
        return image

    def points_at(self, pixels: Ints) -> SurfacePoints:
        """Find the points of the surface that some covered pixels show."""
        indices = np.searchsorted(self._covered_pixels, pixels)
        return SurfacePoints(self.points.faces[indices], self.points.weights[indices])


def _barycentric(triangles: Floats, points: Floats) -> Floats:
    """Find the (N, 3) barycentric weights of (N, 2) points in (N, 3, 2) triangles."""
    a, b, c = (triangles - points[:, None]).swapaxes(0, 1)
    areas = np.stack([_cross_2d(b, c), _cross_2d(c, a), _cross_2d(a, b)], axis=1)
    return np.asarray(areas / areas.sum(axis=1, keepdims=True))


def _cross_2d(a: Floats, b: Floats) -> Floats:
    return np.asarray(a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0])
