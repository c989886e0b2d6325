"""Rendering actors as their files look, through the players' camera, to set beside a drawing."""

import numpy as np
from PIL import Image

from rigcompile._arrays import Floats
from rigcompile._deform.figure import Figure
from rigcompile._draw.paint import ALPHA, lay_out_paint, repaint
from rigcompile._draw.projection import NEAR
from rigcompile._draw.raster import EMPTY
from rigcompile._draw.render import Picture, face_fronts, render
from rigcompile._draw.skinning import StageSkinner
from rigcompile._draw.strokes import StagePoses
from rigcompile._maths.transforms import affine
from rigcompile._maths.vectors import unit
from rigcompile._stage.camera import PHONE

_BACKDROP = np.array([0.72, 0.74, 0.78])  # against which both white and black clothes show
_SIDE_SHADE = 0.25  # so that a model without a texture has a shape
_SUPERSAMPLING = 2
_TYPICAL_DISTANCE = 15.0  # from the eye, at which depth is measured in pixels


class TrueLook:
    """Renders one figure that has a mesh, with its textures and hardly any light."""

    def __init__(self, figure: Figure) -> None:
        assert figure.mesh is not None
        self._mesh = figure.mesh
        self._paint = lay_out_paint(figure.mesh)

    def render(self, pose: StagePoses, window: Floats, size: tuple[int, int]) -> Picture:
        """Render one pose, in a (2, 2) window of the screen, at some width and height in pixels."""
        mesh = self._mesh
        (vertices_stage,) = StageSkinner(mesh.vertices, pose).skin(slice(1))
        width, height = _SUPERSAMPLING * np.array(size)
        pixels = (width, height) / np.ptp(window, axis=0)
        focal_length = pixels[1] / PHONE.tan_half_fov[1]
        distances = (vertices_stage - PHONE.eye) @ PHONE.axes[2]
        depths = focal_length * (1 - _TYPICAL_DISTANCE / np.maximum(distances, NEAR))
        screen = np.column_stack([(PHONE.project(vertices_stage) - window[0]) * pixels, depths])

        opacities = mesh.opacities(pose.morphs)[0]
        paint = repaint(self._paint, mesh, pose.morphs[0], np.where(opacities > 0, opacities, 1))
        shown = pose.shown[0, mesh.face_parts] & (distances > NEAR)[mesh.faces].all(axis=1)
        palette = mesh.vertices.palette(affine(pose.joints[0, ..., :3]))
        mirrored = np.linalg.det(palette)[mesh.vertices.main_bindings] < 0
        fronts = face_fronts(mesh, mirrored)
        picture = render(
            screen, mesh.faces, shown, paint, fronts=fronts, shape=np.array([height, width])
        )

        a, b, c = vertices_stage[mesh.faces.T]
        facing = np.abs((unit(np.cross(b - a, c - a)) * unit(a - PHONE.eye)).sum(axis=1))
        shades = 1 - _SIDE_SHADE * (1 - facing[picture.face_ids]) * (picture.face_ids != EMPTY)
        picture.colours[..., :ALPHA] *= shades[..., None]
        return picture


def compose(pictures: list[Picture], size: tuple[int, int]) -> Image.Image:
    """Lay rendered figures over the backdrop, with the nearest on top at each pixel."""
    far_to_near = np.argsort([-picture.depth for picture in pictures], axis=0)
    layers = np.array([picture.colours for picture in pictures])
    colours = _BACKDROP
    for layer in np.take_along_axis(layers, far_to_near[..., None], axis=0):
        colours = layer[..., :ALPHA] + (1 - layer[..., ALPHA:]) * colours
    rows_from_top = np.rint(255 * colours[::-1].clip(0, 1)).astype(np.uint8)
    return Image.fromarray(rows_from_top).resize(size, Image.Resampling.BOX)
