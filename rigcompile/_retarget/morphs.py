"""Carrying morphs and VRM expressions across by name."""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._rig.clip import Clip, Track
from rigcompile._rig.model import Model


def morph_tracks(
    ours: Model, theirs: Model, source: Clip, times: Floats, gain: float
) -> list[Track]:
    """One track of our morphs that the clip drives, or none."""
    keyed = {(track.channel, int(target)) for track in source.tracks for target in track.targets}
    morphs = {
        name: index for index, name in enumerate(theirs.morph_names) if ("morphs", index) in keyed
    }
    nodes = {
        name: node
        for name, node in theirs.expression_nodes.items()
        if ("translation", node) in keyed
    }
    if not (morphs or nodes) or not ours.morph_names:
        return []
    pose = theirs.evaluate(source, times)
    curves = {name: pose.morphs[:, index] for name, index in morphs.items()}
    curves |= {name: pose.translation[:, node, 0].clip(0, 1) for name, node in nodes.items()}

    names = np.array([name.casefold() for name in ours.morph_names])
    expressions = {name.casefold(): members for name, members in ours.expressions.items()}
    recipes = np.zeros((len(curves), len(names)))
    for recipe, name in zip(recipes, curves, strict=True):
        recipe[names == name.casefold()] = 1
        if (members := expressions.get(name.casefold())) and (name in nodes or not recipe.any()):
            recipe[:] = 0
            recipe[list(members)] = list(members.values())
    driven = np.flatnonzero(recipes.any(0))
    signals = np.stack(list(curves.values()), 1)
    weights = (gain * signals @ recipes[:, driven]).clip(
        min(signals.min(), 0), max(signals.max(), 1)
    )
    return [Track("morphs", driven, times, weights[..., None])] if len(driven) else []
