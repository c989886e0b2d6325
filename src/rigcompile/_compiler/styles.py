"""Choosing and setting up an actor's style."""

import numpy as np

from rigcompile._compiler.actor import Actor
from rigcompile._draw.bones import stick_figure
from rigcompile._draw.edges import wire_edges
from rigcompile._draw.segments import Style
from rigcompile._draw.wire import Wire


def choose_style(actor: Actor) -> tuple[str, Style]:
    mesh = actor.mesh
    if actor.spec.style == "bones" or not mesh:
        return "bones", stick_figure(actor.model.skeleton, mesh and mesh.points, actor.rest_vertices, None)
    edges = wire_edges(actor.rest_vertices, mesh.faces, mesh.lines)
    return "wire", Wire(mesh.points, edges, np.asarray(mesh.vertex_parts[edges[:, 0]]))
