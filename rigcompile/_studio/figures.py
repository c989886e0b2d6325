"""The actors at one instant, as the page needs them for its handles and its sliders."""

from itertools import product

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._cache import Cache
from rigcompile._draw.contour.surface import analyse_mesh, default_detail
from rigcompile._maths import transforms
from rigcompile._pipeline.compile import Drawn
from rigcompile._pipeline.frames import frame_at
from rigcompile._stage.placement import Placement, WholePlacement
from rigcompile._stage.shots import CameraPlacement, ShotPlacement
from rigcompile._studio.messages import ActorOverlay
from rigcompile._studio.overlay import overlay
from rigcompile._studio.page_messages import Figure


def describe_figures(drawn: Drawn, time: float, cache: Cache, *, with_mesh: bool) -> list[Figure]:
    """Pose the actors that are on screen at a chart millisecond."""
    figures = []
    for name, frames in drawn.frames.items():
        if frame := frame_at(frames, time):
            shown = overlay(drawn, name, time, with_mesh=with_mesh, with_idle_goals=True)
            figures.append(_describe(drawn, name, frame.seconds, shown, cache=cache))
    return figures


def _describe(
    drawn: Drawn, name: str, seconds: Floats, shown: ActorOverlay, *, cache: Cache
) -> Figure:
    actor = drawn.actors[name]
    placement = drawn.placements[name]
    whole = drawn.wholes[name]
    beats = drawn.tempo.beats(seconds)
    scale = float(placement.scales(seconds)[0])
    drawings = drawn.drawings[name]

    in_effect = {
        "yaw": float(whole.facing.yaw(beats)[0]),
        "depth": float(placement.plane_depths(seconds)[0]),
        "line_width": drawings.medium.line_width,
    }
    if drawings.budget:
        in_effect["budget"] = drawings.budget
    if drawings.style == "contour" and scale:
        analysis = cache(analyse_mesh)(actor.figure)
        in_effect["detail"] = default_detail(analysis, drawings.medium.line_width / scale)

    to_stage = placement.matrices(seconds)[0]
    points = np.reshape(shown["bones"], (-1, 3))
    if not len(points):  # It is rigid, or only its morphs move it.
        points = transforms.apply(to_stage, actor.figure.rest_vertices)
    corners = product(*zip(points.min(0).tolist(), points.max(0).tolist(), strict=True))
    return {
        **shown,
        "name": name,
        "corners": [list(corner) for corner in corners],
        "to_model": np.linalg.pinv(to_stage).tolist(),  # A size of 0 has no true inverse.
        "position": None if actor.parent else _position(placement, whole, beats).tolist(),
        "in_effect": in_effect,
    }


def _position(placement: Placement, whole: WholePlacement, beats: Floats) -> Floats:
    """Find the `position` that would leave an actor where it is."""
    if isinstance(placement, CameraPlacement) or (
        isinstance(placement, ShotPlacement) and placement.shots(beats)[0] > 0
    ):
        return np.asarray(placement.frame.foot(beats)[0])
    return np.asarray(whole.position(beats)[0])
