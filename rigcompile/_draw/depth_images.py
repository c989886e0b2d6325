"""Rendering a figure's depth in some poses, as the phone's camera sees it."""

from typing import NamedTuple

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._draw.paint import MIN_SOLID_ALPHA, Paint, least_alphas
from rigcompile._draw.projection import Viewports, project_figure
from rigcompile._draw.raster import rasterize
from rigcompile._draw.render import add_cutouts


class DepthImages(NamedTuple):
    """N poses, rendered. Screen space is that of `raster`."""

    screens: Floats  # (N, V, 3) the vertices in screen space
    depth: Floats  # (N, H, W) of the nearest face, or infinity
    face_ids: Ints  # (N, H, W) that face, or EMPTY
    shapes: Ints  # (N, 2): the height and width that each pose has the use of


class Cutouts(NamedTuple):
    """The faces of a mesh that are partly clear, such as cards of hair."""

    paint: Paint
    is_cut: Bools  # (T,)


def find_cutouts(paint: Paint) -> Cutouts | None:
    """Find the faces that need an alpha test, if there are any."""
    is_cut = ~(least_alphas(paint) >= MIN_SOLID_ALPHA)
    return Cutouts(paint, is_cut) if is_cut.any() else None


def render_depth(
    vertices_stage: Floats,
    faces: Ints,
    shown: Bools,
    *,
    planes: Floats,
    windows: Floats,
    cutouts: Cutouts | None = None,
) -> tuple[DepthImages, Viewports]:
    """Render N poses, each in an image that fits it. The arguments are as in `project_figure`."""
    screens, viewports = project_figure(
        vertices_stage, faces, shown, planes=planes, windows=windows
    )
    solid = shown & ~cutouts.is_cut if cutouts else shown
    depth, face_ids = rasterize(screens, faces, solid, viewports.shapes)
    if cutouts and (cut := shown & cutouts.is_cut).any():
        add_cutouts(
            screens,
            faces,
            cut,
            cutouts.paint,
            shapes=viewports.shapes,
            depth=depth,
            face_ids=face_ids,
        )
    return DepthImages(screens, depth, face_ids, viewports.shapes), viewports
