"""Choosing a style that suits a figure."""

from rigcompile._arrays import Floats
from rigcompile._deform.figure import Figure
from rigcompile._draw.edges import PIECES_PER_EDGE, wire_edges
from rigcompile._draw.styles import load_style
from rigcompile._rig.mesh import Mesh


def choose_style(figure: Figure, wanted: str, budget: int) -> str:
    """Name the style in which to draw a figure: the wanted one, if the figure allows it.

    Args:
        figure: If it lacks the mesh or the faces that a style draws from, it gets bones or wire.
        wanted: A name in `STYLES`, or "auto" for wire if every edge fits and contour otherwise.
        budget: The most segments in a drawing.
    """
    mesh = figure.mesh
    draws_from = "faces" if wanted == "auto" else load_style(wanted).draws_from
    if mesh is None:
        return wanted if draws_from == "skeleton" else "bones"
    if not figure.has_faces and draws_from == "faces":
        return "wire"
    if wanted != "auto":
        return wanted
    return "wire" if _edges_fit(mesh, figure.rest_vertices, budget) else "contour"


def max_segments(
    figure: Figure, wanted: str, budget: int, *, hidden_lines: bool, has_occluders: bool
) -> int:
    """Find the most segments in a drawing: the budget, or fewer for a plain wire or skeleton.

    Args:
        figure: What is drawn.
        wanted: A name in `STYLES`, or "auto".
        budget: The actor's limit.
        hidden_lines: Whether a wireframe keeps the lines that its own faces hide, uncut.
        has_occluders: Whether other actors may hide it, and so cut its edges.
    """
    style = choose_style(figure, wanted, budget)
    mesh = figure.mesh
    if style == "bones":
        count = len(load_style(style).analyse(figure).edges)
    elif style == "wire" and mesh and _edges_fit(mesh, figure.rest_vertices, budget):
        count = len(wire_edges(figure.rest_vertices, mesh.faces, mesh.lines))
        if figure.has_faces and not hidden_lines:
            count *= PIECES_PER_EDGE
    else:
        return budget
    if has_occluders:
        count *= PIECES_PER_EDGE
    return min(count, budget)


def _edges_fit(mesh: Mesh, rest_vertices: Floats, budget: int) -> bool:
    # Each vertex has at least half an edge, so a large mesh needs no count.
    if len(mesh.vertices) > 2 * budget:
        return False
    return len(wire_edges(rest_vertices, mesh.faces, mesh.lines)) <= budget
