"""The draw stage: choosing each actor's style from the table of styles, and setting it up."""

from typing import Any

from rigcompile._backends.interface import Backend
from rigcompile._bind.actors import BoundActor
from rigcompile._cache import Cache
from rigcompile._draw.choice import choose_style
from rigcompile._draw.drawings import Drawings, SampledPoses
from rigcompile._draw.flatten import Flattened
from rigcompile._draw.strokes import StyleOptions
from rigcompile._draw.styles import DEFAULT_BUDGET, load_style


def draw_actors(
    actors: dict[str, BoundActor],
    poses: dict[str, SampledPoses],
    budgets: dict[str, int | None],
    backend: Backend[Any],
    *,
    cache: Cache,
) -> dict[str, Drawings]:
    """Give the drawings of each actor that has poses."""
    return {
        name: draw_actor(actors[name], poses[name], backend, budget=budgets[name], cache=cache)
        for name in poses
    }


def draw_actor(
    actor: BoundActor,
    poses: SampledPoses,
    backend: Backend[Any],
    *,
    budget: int | None,
    cache: Cache,
) -> Drawings:
    """Give the strokes of each distinct pose of one actor, in stage space.

    Args:
        actor: For its figure, and its keys about drawing.
        poses: The distinct poses, and the one that each frame shows.
        backend: For its line width and resolution.
        budget: The most segments in any one drawing, or None if the author set no limit.
        cache: For the style's two steps of preparation.
    """
    spec = actor.spec
    name = cache(choose_style)(actor.figure, spec.style, budget or DEFAULT_BUDGET)
    style = load_style(name)
    # Only a style that the author asked for by name may go without a limit.
    if style.needs_budget or name != spec.style:
        budget = budget or DEFAULT_BUDGET
    medium = backend.medium(spec.line_width, float(poses.poses.planes.mean()))
    options = StyleOptions(
        budget=budget,
        detail=spec.detail,
        favoured=actor.favoured,
        steady=spec.steady,
        hidden_lines=spec.hidden_lines,
        is_fitted=actor.staging.place != "stage" or actor.parent is not None,
        medium=medium,
    )
    analysis = cache(style.analyse)(actor.figure)
    drawer = cache(style.configure)(analysis, options)
    flat = is_flat(actor, budget or DEFAULT_BUDGET, cache)
    return Drawings(
        actor=actor.name,
        style=name,
        drawer=Flattened(drawer) if flat else drawer,
        sampled=poses,
        budget=budget,
        medium=medium,
        flat=flat,
        is_close=actor.staging.is_framed,
        linger=spec.linger,
        ink=spec.ink or "model",
    )


def is_flat(actor: BoundActor, budget: int, cache: Cache) -> bool:
    """Tell whether an actor will be drawn on a plane."""
    if actor.spec.flat is not None:
        return actor.spec.flat
    if actor.staging.is_framed:  # Solid, it would reach past the judgement line and the eye.
        return True
    return load_style(cache(choose_style)(actor.figure, actor.spec.style, budget)).flat
