"""Clips that an actor takes from other files."""

from dataclasses import replace

from rigcompile._errors import RigError
from rigcompile._retarget.matching import match
from rigcompile._retarget.transfer import Retargeter
from rigcompile._rig.model import Model
from rigcompile._scene import schema_graph
from rigcompile._scene.context import Context


def borrow(context: Context, file: str, table: schema_graph.Borrowing, *keys: str) -> Model:
    """The actor's model with that file's clips in place of its own. `keys` lead to the table."""
    ours, theirs, spec = context.model, context.source.model(file), context.spec
    if not theirs.clips:
        raise RigError(f"{theirs.name} has no clips. Give a file with an animation in it.")
    given = {}
    for name, other in table.map.items():
        with context.at(*keys, "map", name):
            given[context.joint(name)] = theirs.skeleton.find(other, theirs.name)
    found = match(ours, theirs, given)
    context.matches[theirs.name] = found.describe(ours.skeleton, theirs.skeleton)
    gain, hands = (
        getattr(table if key in table.model_fields_set else spec, key) for key in ("gain", "hands")
    )
    return replace(
        ours,
        name=theirs.name,
        clips=tuple(map(Retargeter(ours, theirs, found, gain, hands).clip, theirs.clips)),
    )
