"""Writing pens as a Lua module for ArcCreate's editor, which never reads a .sc.json.

The module is pens.lua and then the scene's data. It holds numbers only, and no name of the user's.
"""

from importlib.resources import files

import numpy as np

from rigcompile._backends.pens.columns import digits
from rigcompile._backends.pens.controllers import (
    LATEST,
    MAX_STEPS,
    ActorControllers,
    Controller,
    KeyTrack,
)
from rigcompile._chart.mark import Mark

# The 52 characters from "(" on stop short of the backslash, so a string needs no escape.
_BASE = 52
_ZERO = ord("(")
_DIGITS = 5


def write_module(actors: list[ActorControllers], scene: Mark) -> bytes:
    """Write the module. A group's event gives the number of its controller, counted from 1."""
    # Read as text, so that a checkout with other line ends writes the same bytes.
    library = files(__package__).joinpath("pens.lua").read_text("ascii")
    lines = [library, "local actors = {"]
    lines += [f"  {_actor(actor)}," for actor in actors]
    lines += ["}", "local controllers = {}"]
    owned = [(n, each) for n, actor in enumerate(actors, 1) for each in actor.controllers]
    for number, (actor_number, controller) in enumerate(owned, 1):
        lines.append(f"controllers[{number}] = {_controller(controller, actor_number)}")
    lines.append(f'register("{scene.pen_event}", actors, controllers)\n')
    return "\n".join(lines).encode()


def _table(fields: dict[str, object]) -> str:
    return "{" + ",".join(f"{name}={value}" for name, value in fields.items()) + "}"


def _actor(actor: ActorControllers) -> str:
    fields: dict[str, object] = {"active": _track(actor.active)}
    if actor.solid:
        fields["solid"] = "true"
    if actor.cycle:
        fields |= {"period": actor.cycle.period, "offset": actor.cycle.offset}
    return _table(fields)


def _controller(controller: Controller, actor_number: int) -> str:
    fields: dict[str, object] = {"actor": actor_number}
    if controller.slot is None:
        fields["isParent"] = "true"
    fields["constants"] = _table(dict(controller.constants))
    fields["tracks"] = _table({name: _track(track) for name, track in controller.tracks.items()})
    return _table(fields)


def _track(track: KeyTrack) -> str:
    """Pack keys into a string, which takes a fifth of the memory that a table would."""
    even_times = 2 * (track.times + LATEST + 1)
    times_and_holds = np.where(track.holds, even_times + 1, even_times)
    numbers = np.column_stack([times_and_holds, track.steps + MAX_STEPS]).ravel()
    text = (digits(numbers, _BASE, _DIGITS) + _ZERO).tobytes().decode()
    return _table({"scale": 10**track.decimals, "keys": f'"{text}"'})
