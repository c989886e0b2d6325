"""How many lines each actor may have on screen, when pens draw them."""

from rigcompile._backends.pens.pen import MAX_PENS
from rigcompile._bind.actors import BoundActor
from rigcompile._errors import RigError
from rigcompile._scene.scene import Scene

_DEFAULT_BUDGET = 250
_IN_USE = 0.8  # of an actor's pens, by default. The rest are spare, for a change of ink.


def pen_share(scene: Scene) -> int:
    """Share out the pens that a chart may have. A pen is one arc, so limits on arcs count too."""
    song = scene.song
    total = min(MAX_PENS, song.max_arcs, song.total_budget or MAX_PENS)
    return total // len(scene.actors)


def pen_budget(scene: Scene) -> int:
    """Give the lines of an actor that has no budget of its own."""
    return max(1, min(_DEFAULT_BUDGET, int(_IN_USE * pen_share(scene))))


def choose_pen_budgets(scene: Scene, actors: dict[str, BoundActor]) -> dict[str, int | None]:
    """Give each actor its own budget or the default, within its share of any total budget."""
    share = pen_share(scene)
    if not share:
        raise RigError(
            f"there are too few pens for {len(scene.actors):,} actors. Raise --total-budget and "
            "--max-arcs, or use --scheme parked."
        )
    budgets: dict[str, int | None] = {}
    for name, actor in actors.items():
        # A wireframe that was asked for by name keeps as many of its edges as can be drawn.
        default = share if actor.spec.style == "wire" else pen_budget(scene)
        budget = actor.spec.budget or default
        budgets[name] = min(budget, share) if scene.song.total_budget else budget
    return budgets
