"""Binding the morph targets and expressions that a scene keys."""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._bind.scope import Scope
from rigcompile._errors import unknown
from rigcompile._graph.expressions import MorphOverrides
from rigcompile._rig.model import Model


def bind_morph_overrides(scope: Scope) -> MorphOverrides:
    """Resolve the keys of `morph`.

    A name means the scene's expression, else the model's morph target, else its expression.
    """
    model = scope.model
    mixes = _expression_mixes(scope)
    morphs = []
    expressions = {}
    for name, value in scope.spec.morph.items():
        curve = scope.curve(value, ("morph", name))
        with scope.at("morph", name):
            if name in scope.spec.expression or (name in mixes and name not in model.morph_names):
                expressions[name] = curve
            else:
                morphs.append((_find_morphs(model, name, list(mixes)), curve))
    return MorphOverrides(morphs, expressions, mixes, model.expression_rules, model.controls)


def _expression_mixes(scope: Scope) -> dict[str, Floats]:
    """Give the (M,) morph weights of the model's expressions and of the scene's."""
    model = scope.model
    mixes = {}
    for name, members in model.expressions.items():
        mixes[name] = np.zeros(len(model.morph_names))
        mixes[name][list(members)] = list(members.values())
    for name, weights in scope.spec.expression.items():
        mixes[name] = np.zeros(len(model.morph_names))
        for morph, weight in weights.items():
            with scope.at("expression", name, morph):
                mixes[name][_find_morphs(model, morph, [])] = weight
    return mixes


def _find_morphs(model: Model, name: str, expressions: list[str]) -> Ints:
    """Find every morph target of one name. Several meshes may use it."""
    if name not in model.morph_names:
        kind = "morph target or expression" if expressions else "morph target"
        raise unknown(kind, name, [*model.morph_names, *expressions], model.name)
    return np.flatnonzero([morph == name for morph in model.morph_names])
