"""Explaining a scene."""

from typing import Any

from rigcompile._api.inputs import Input, open_input
from rigcompile._compiler.explain import explain_scene


def explain(source: Input, **options: Any) -> dict[str, Any]:
    """When each state of each actor plays: what `rigcompile explain --json` prints."""
    return explain_scene(open_input(source, options))
