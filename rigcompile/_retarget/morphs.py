"""Retargeting morph targets (blend shapes) and VRM expressions, by name in any letter case."""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._retarget.gaze import gaze_expressions
from rigcompile._rig.clip import Clip, Track
from rigcompile._rig.model import Model

# What VRoid, VRChat, Oculus and ARKit call the morph for each expression, in a model without any.
_MORPH_NAMES = {
    "aa": ("a", "Fcl_MTH_A", "vrc_v_aa", "viseme_aa", "jawOpen", "mouthOpen"),
    "ih": ("i", "Fcl_MTH_I", "vrc_v_ih", "viseme_I"),
    "ou": ("u", "Fcl_MTH_U", "vrc_v_ou", "viseme_U", "mouthPucker"),
    "ee": ("e", "Fcl_MTH_E", "vrc_v_e", "viseme_E"),
    "oh": ("o", "Fcl_MTH_O", "vrc_v_oh", "viseme_O", "mouthFunnel"),
    "blink": ("Fcl_EYE_Close", "vrc_blink", "eyesClosed"),
    "blinkLeft": ("blink_l", "Fcl_EYE_Close_L", "vrc_blink_left", "eyeBlinkLeft"),
    "blinkRight": ("blink_r", "Fcl_EYE_Close_R", "vrc_blink_right", "eyeBlinkRight"),
}


def morph_tracks(
    ours: Model, theirs: Model, source: Clip, *, times: Floats, gain: float
) -> list[Track]:
    """Make one track of all our morphs that their clip drives, or none if it drives none.

    Args:
        ours: The model that will play the track.
        theirs: The model that the clip was made for.
        source: Their clip.
        times: (K,) the seconds to put keys at.
        gain: A factor on every weight.
    """
    morphs, expression_nodes = _animated_names(theirs, source)
    gaze = gaze_expressions(ours, theirs, source, times)
    if not (morphs or expression_nodes or gaze) or not ours.morph_names:
        return []

    pose = theirs.evaluate(source, times)
    curves = {name: pose.morphs[:, morph] for name, morph in morphs.items()}
    for name, node in expression_nodes.items():
        # A .vrma stores an expression's weight as a node's x.
        curves[name] = pose.translation[:, node, 0].clip(0, 1)
    curves |= gaze

    names = list(curves)
    expression_names = {*expression_nodes, *gaze}
    mixing = _mixing_matrix(ours, names, expression_names)
    _add_shared_expressions(mixing, ours, theirs, names)
    driven = np.flatnonzero(mixing.any(axis=0))
    if not len(driven):
        return []

    their_weights = np.stack(list(curves.values()), axis=1)
    expression_rows = _expression_rows(ours, names, mixing, expression_names)
    strengths = gain * their_weights
    asked = {name: strengths[:, rows].sum(axis=1) for name, rows in expression_rows.items()}
    for name, shown in ours.expression_rules.apply(asked).items():
        rows = expression_rows[name]
        strengths[:, rows] = shown[:, None] / len(rows)
    our_weights = strengths @ mixing[:, driven]
    # Gain and overlapping expressions may not go further outside 0 to 1 than the source does.
    lowest = min(their_weights.min(), 0)
    highest = max(their_weights.max(), 1)
    our_weights = our_weights.clip(lowest, highest)
    return [Track("morphs", driven, times, our_weights[..., None])]


def _add_shared_expressions(mixing: Floats, ours: Model, theirs: Model, names: list[str]) -> None:
    """Let a morph of an MMD motion that drives nothing yet drive the expression that it means."""
    if theirs.mesh:  # There, an expression is a mix of morphs, and no one of them stands for it.
        return
    for expression, members in theirs.expressions.items():
        weights = _expression_weights(ours, expression)
        member_names = {theirs.morph_names[morph] for morph in members}
        for row, name in enumerate(names):
            if name in member_names and not mixing[row].any():
                mixing[row] = weights


def _expression_weights(model: Model, expression: str) -> Floats:
    """Find the (M,) weights that make one of VRM's expressions, by whatever the model calls it."""
    weights = _mixing_matrix(model, [expression], {expression})[0]
    # Exporters put a mesh's name in front, and write the dot of "vrc." as an underscore.
    names = [name.casefold().replace("vrc.", "vrc_").split(".")[-1] for name in model.morph_names]
    for spelling in _MORPH_NAMES.get(expression, ()):
        if not weights.any():
            weights[np.array(names) == spelling.casefold()] = 1
    if expression == "blink" and not weights.any():
        left = _expression_weights(model, "blinkLeft")
        weights = np.maximum(left, _expression_weights(model, "blinkRight"))
    return np.asarray(weights)


def _expression_rows(
    ours: Model, names: list[str], mixing: Floats, expression_names: set[str]
) -> dict[str, list[int]]:
    """Find which of their curves play each expression of ours, and so come under its rules."""
    our_morph_names = {name.casefold() for name in ours.morph_names}
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(names):
        if name not in expression_names and name.casefold() in our_morph_names:
            continue  # It drives a morph directly.
        members = {morph: mixing[row, morph] for morph in np.flatnonzero(mixing[row]).tolist()}
        alike = [each for each, weights in ours.expressions.items() if weights == members]
        # An expression that only changes a texture has no morphs, but may still override others.
        expression = name if name in alike or not alike else alike[0]
        rows.setdefault(expression, []).append(row)
    return rows


def _animated_names(model: Model, clip: Clip) -> tuple[dict[str, int], dict[str, int]]:
    """Find the morphs and the expression nodes that a clip has keys for, each by its name."""
    keyed = {(track.channel, int(target)) for track in clip.tracks for target in track.targets}
    morphs = {
        name: morph for morph, name in enumerate(model.morph_names) if ("morphs", morph) in keyed
    }
    expression_nodes = {
        name: node
        for name, node in model.expression_nodes.items()
        if ("translation", node) in keyed
    }
    return morphs, expression_nodes


def _mixing_matrix(ours: Model, names: list[str], expression_names: set[str]) -> Floats:
    """Find how much each of their N named curves drives each of our M morphs: (N, M).

    Their expression drives our expression of that name, and their morph our morphs of that name.
    Where we have only the other kind, it drives that.
    """
    our_morph_names = np.array([name.casefold() for name in ours.morph_names])
    our_expressions = {name.casefold(): morphs for name, morphs in ours.expressions.items()}

    mixing = np.zeros((len(names), len(our_morph_names)))
    for row, name in enumerate(names):
        same_name = our_morph_names == name.casefold()
        expression = our_expressions.get(name.casefold())
        if expression and (name in expression_names or not same_name.any()):
            mixing[row, list(expression)] = list(expression.values())
        else:
            mixing[row, same_name] = 1
    return mixing
