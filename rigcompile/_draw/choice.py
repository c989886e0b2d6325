"""Choosing a style that suits a figure."""

from rigcompile._arrays import Floats
from rigcompile._deform.figure import Figure
from rigcompile._draw.edges import wire_edges
from rigcompile._rig.mesh import Mesh


def choose_style(figure: Figure, wanted: str, budget: int) -> str:
    """Name the style in which to draw a figure: the wanted one, if the figure allows it.

    Args:
        figure: Without a mesh it can only be drawn as bones, and without faces it has no contour.
        wanted: A name in `STYLES`, or "auto" for wire if every edge fits and contour otherwise.
        budget: The most segments in a drawing.
    """
    mesh = figure.mesh
    if mesh is None or wanted == "bones":
        return "bones"
    if not len(mesh.faces):
        return "wire"
    if wanted != "auto":
        return wanted
    return "wire" if _edges_fit(mesh, figure.rest_vertices, budget) else "contour"


def _edges_fit(mesh: Mesh, rest_vertices: Floats, budget: int) -> bool:
    # Each vertex has at least half an edge, so a large mesh needs no count.
    if len(mesh.vertices) > 2 * budget:
        return False
    return len(wire_edges(rest_vertices, mesh.faces, mesh.lines)) <= budget
