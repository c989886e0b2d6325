"""Explaining a scene."""

from typing import Any

from rigcompile._api.inputs import Input, open_input
from rigcompile._pipeline.explain import explain_scene
from rigcompile._reports import Explanation


def explain(source: Input, **options: Any) -> Explanation:
    """Tell when each state of each actor plays: what `rigcompile explain --json` prints."""
    return explain_scene(open_input(source, options))
