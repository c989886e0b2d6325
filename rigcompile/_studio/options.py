"""The schema's keys as the page's controls."""

from typing import Any, Literal

from rigcompile._scene.options import ACTOR_OPTIONS, SONG_OPTIONS, Option
from rigcompile._scene.tables import Choices, Menu, Slider
from rigcompile._studio.page_messages import OptionFacts

_ANIMATED = {"shot", "size", "yaw"}


def list_options() -> list[OptionFacts]:
    """Describe each key that the schema marks with a `Menu`, `Choices` or a `Slider`."""
    songs = [_describe(option, "song") for option in SONG_OPTIONS]
    actors = [_describe(option, "actor") for option in ACTOR_OPTIONS]
    return [facts for facts in songs + actors if facts["choices"] or facts["slider"]]


def _describe(option: Option, owner: Literal["song", "actor"]) -> OptionFacts:
    slider = option.mark(Slider)
    choices = _menu_of(option)
    default = option.default if slider or choices else None
    return OptionFacts(
        key=option.key,
        owner=owner,
        help=option.description,
        default=slider.unset if slider and default is None else default,
        is_animated=option.key in _ANIMATED,
        choices=choices,
        slider=[slider.low, slider.high, slider.step] if slider else None,
    )


def _menu_of(option: Option) -> list[Any]:
    """List the values that the page offers for a key, or none if it has no menu."""
    if listed := option.mark(Choices):
        return list(listed.values)
    return option.choices if option.mark(Menu) else []
