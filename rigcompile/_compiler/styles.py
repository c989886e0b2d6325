"""Choosing and setting up an actor's style."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._compiler.actor import Actor
from rigcompile._draw.bones import stick_figure
from rigcompile._draw.contour.setup import examine, study
from rigcompile._draw.contour.style import Contour
from rigcompile._draw.edges import wire_edges
from rigcompile._draw.strokes import StagePoses, Strokes, Style
from rigcompile._draw.wire import wire_within
from rigcompile._stage.camera import PHONE

DEFAULT_BUDGET = 150


def choose_style(actor: Actor, budget: int | None, cell: Floats) -> tuple[str, Style]:
    """The style's name, and the style. `budget` is None where the author set no limit."""
    spec, mesh, rest = actor.spec, actor.mesh, actor.rest_vertices
    limit = budget or DEFAULT_BUDGET
    name = spec.style
    if not mesh:
        name = "bones"
    elif not len(mesh.faces) and name != "bones":
        name = "wire"  # Lines have no surface, so no outline.
    elif name == "auto":
        # Each vertex has at least half an edge, so a large mesh needs no count.
        fits = (
            len(mesh.vertices) <= 2 * limit
            and len(wire_edges(rest, mesh.faces, mesh.lines)) <= limit
        )
        name = "wire" if fits else "contour"

    style: Style
    if not mesh or name == "bones":
        style = stick_figure(actor.model.skeleton, mesh.vertices if mesh else None, rest, limit)
    elif name == "wire":
        settings = budget if spec.style == "wire" else limit, spec.hidden_lines
        style = actor.source.remember(
            ("wire", mesh, settings), lambda: wire_within(mesh, rest, *settings)
        )
    else:
        examined = actor.source.remember(
            ("contour", mesh), lambda: examine(actor.model, mesh, rest)
        )
        surface, marks = study(
            mesh, rest, examined, actor.placement.scale, spec.detail, actor.favoured
        )
        style = Contour(mesh.vertices, surface, marks, limit, spec.steady, cell)
    return name, _Flat(style) if spec.flat or (spec.flat is None and name == "contour") else style


@dataclass(frozen=True)
class _Flat:
    """Another style, projected through the camera on to each pose's plane."""

    solid: Style

    def draw(self, poses: StagePoses, threads: int) -> Iterator[Strokes]:
        done = 0
        for block in self.solid.draw(poses, threads):
            planes = np.repeat(poses.planes[done : done + len(block.counts)], block.counts)[:, None]
            ends = PHONE.flatten(block.ends, planes)
            ends[
                ..., 2
            ] = -planes  # Exactly, so that rounding cannot split a drawing over two depths.
            yield Strokes(ends, block.counts)
            done += len(block.counts)
