"""Choosing and setting up an actor's style."""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._compiler.actor import Actor
from rigcompile._deform.figure import Figure
from rigcompile._draw import choice
from rigcompile._draw.flatten import Flattened
from rigcompile._draw.strokes import Drawer, Medium, StyleOptions
from rigcompile._draw.styles import DEFAULT_BUDGET, load_style
from rigcompile._stage.space import CHART_ORIGIN, TRACE_WIDTH


def choose_style(actor: Actor, budget: int | None, cell: Floats) -> tuple[str, Drawer]:
    """Name an actor's style, and set it up. `budget` is None where the author set no limit."""
    spec = actor.spec
    figure = _figure(actor)
    name = choice.choose_style(figure, spec.style, budget or DEFAULT_BUDGET)
    style = load_style(name)
    # Only a style that the author asked for by name may go without a limit.
    if style.needs_budget or name != spec.style:
        budget = budget or DEFAULT_BUDGET
    options = StyleOptions(
        budget=budget,
        detail=spec.detail,
        favoured=tuple(actor.favoured.tolist()),
        steady=spec.steady,
        hidden_lines=spec.hidden_lines,
        medium=Medium(TRACE_WIDTH, tuple(CHART_ORIGIN.tolist()), tuple(cell.tolist())),
    )
    analysis = actor.source.remember((name, figure), lambda: style.analyse(figure))
    drawer = actor.source.remember(
        (name, analysis, options), lambda: style.configure(analysis, options)
    )
    flat = style.flat if spec.flat is None else spec.flat
    return name, Flattened(drawer) if flat else drawer


def _figure(actor: Actor) -> Figure:
    hidden = np.ones(len(actor.favoured), bool)
    if actor.mesh:
        hidden[actor.mesh.face_parts] = False
        hidden[actor.mesh.line_parts] = False
    return Figure(
        model=actor.model,
        hidden=tuple(hidden.tolist()),
        dual_quaternions=actor.spec.skinning == "dual_quaternion",
        mesh=actor.mesh,
        rest_vertices=actor.rest_vertices,
    )
