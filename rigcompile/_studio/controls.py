"""The values of a scene that the routes under /api can set."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import floor, log10
from typing import Any

from rigcompile._scene.options import ACTOR_OPTIONS
from rigcompile._scene.schema_graph import FADE_SLIDER
from rigcompile._scene.tables import Menu, Slider
from rigcompile._scene.toml import KeyPath, Tree, dotted
from rigcompile._scene.values import is_keys, is_number
from rigcompile._studio.messages import ControlFacts

_WEIGHT_SLIDER = Slider(0, 1, 0.01)
_PARAMETER_SLIDER = Slider(-2, 3, 0.01)
_COORDINATE_STEPS = 200  # on each side of zero


@dataclass(frozen=True)
class Setting:
    """A value in the scene, and where the page lists it."""

    path: KeyPath
    group: str
    label: str
    value: Any


@dataclass(frozen=True)
class Control:
    """A setting with its slider, or with the choices of its menu."""

    setting: Setting
    widget: Slider | list[str]

    def describe(self) -> ControlFacts:
        """Tell the page what to show. A slider stretches to hold a value beyond its ends."""
        setting = self.setting
        slider = self.widget if isinstance(self.widget, Slider) else Slider(0, 0, 0)
        number = setting.value if is_number(setting.value) else slider.low
        return ControlFacts(
            id=dotted(setting.path),
            group=setting.group,
            label=setting.label,
            value=setting.value,
            choices=None if isinstance(self.widget, Slider) else self.widget,
            min=min(slider.low, number),
            max=max(slider.high, number),
            step=slider.step,
        )

    def accepts(self, value: object) -> bool:
        """Tell whether a value is of the kind that this control gives."""
        return is_number(value) if isinstance(self.widget, Slider) else value in self.widget


def find_controls(tree: Tree) -> dict[str, Control]:
    """Find the controls of a scene that has passed its schema, by their ids."""
    controls: list[Control] = []
    for name, actor in tree["actor"].items():
        controls += _option_controls(name, actor)
        controls += _fade_controls(name, actor)
        controls += _blend_controls(name, actor)
        controls += _goal_controls(name, actor)
    return {dotted(control.setting.path): control for control in controls}


def _option_controls(name: str, actor: Tree) -> Iterator[Control]:
    """Offer the keys that the schema marks with a `Menu`, then those with a `Slider`."""
    for option in ACTOR_OPTIONS:
        if option.mark(Menu):
            value = actor.get(option.key, option.default)
            setting = Setting(("actor", name, option.key), name, option.key, value)
            yield Control(setting, option.choices)
    for option in ACTOR_OPTIONS:
        if slider := option.mark(Slider):
            default = slider.unset if option.default is None else option.default
            value = actor.get(option.key, default)
            yield from _sliders(
                Setting(("actor", name, option.key), name, option.key, value), slider
            )


def _fade_controls(name: str, actor: Tree) -> Iterator[Control]:
    cues = actor["play"] if is_keys(actor.get("play")) else ()
    for index, (_, state, *extra) in enumerate(cues):
        if extra and isinstance(extra[0], dict) and "fade" in extra[0]:
            path: KeyPath = ("actor", name, "play", index, 2, "fade")
            yield Control(Setting(path, name, f"fade to {state}", extra[0]["fade"]), FADE_SLIDER)

    for machine_name, machine in actor.get("machine", {}).items():
        path = ("actor", name, "machine", machine_name)
        group = f"{name} · fades of {machine_name}"
        default = machine.get("fade", actor.get("fade", 0))
        yield Control(Setting((*path, "fade"), group, "default", default), FADE_SLIDER)
        for index, rule in enumerate(machine.get("transitions", ())):
            label = f"{rule['from']} → {rule['to']}"
            setting = Setting((*path, "transitions", index, "fade"), group, label, rule.get("fade"))
            yield Control(setting, FADE_SLIDER)


def _blend_controls(name: str, actor: Tree) -> Iterator[Control]:
    for parameter, value in actor.get("param", {}).items():
        path: KeyPath = ("actor", name, "param", parameter)
        setting = Setting(path, f"{name} · parameters", parameter, value)
        yield from _sliders(setting, _PARAMETER_SLIDER)

    for blend_name, blend in actor.get("blend", {}).items():
        for member, weight in blend.get("weights", {}).items():
            path = ("actor", name, "blend", blend_name, "weights", member)
            setting = Setting(path, f"{name} · blend {blend_name}", member, weight)
            yield from _sliders(setting, _WEIGHT_SLIDER)

    for index, layer in enumerate(actor.get("layer", ())):
        path = ("actor", name, "layer", index, "weight")
        setting = Setting(path, f"{name} · layer {index}", "weight", layer.get("weight", 1))
        yield from _sliders(setting, _WEIGHT_SLIDER)


def _goal_controls(name: str, actor: Tree) -> Iterator[Control]:
    for index, goal in enumerate(actor.get("ik", ())):
        group = f"{name} · IK {goal['tip']}"
        values = {"weight": 1, **goal}
        for key in ("weight", "target", "pole"):
            if key in values:
                setting = Setting(("actor", name, "ik", index, key), group, key, values[key])
                if isinstance(setting.value, dict) and "stage" in setting.value:
                    setting = Setting((*setting.path, "stage"), group, key, setting.value["stage"])
                yield from _sliders(setting, _WEIGHT_SLIDER)


def _sliders(setting: Setting, slider: Slider) -> Iterator[Control]:
    """Offer one slider for a constant, and one for each key or coordinate of a list."""
    value = setting.value
    if is_keys(value):
        for index, (beat, keyed, *_) in enumerate(value):
            key = Setting(
                (*setting.path, index, 1), setting.group, f"{setting.label} at {beat:g}", keyed
            )
            yield from _sliders(key, slider)
    elif isinstance(value, list):
        for index, axis in enumerate("xyz"):
            coordinate = Setting(
                (*setting.path, index), setting.group, f"{setting.label} {axis}", value[index]
            )
            yield Control(coordinate, _coordinate_slider(value))
    elif value is None or is_number(value):
        yield Control(setting, slider)


def _coordinate_slider(point: list[float]) -> Slider:
    """Size a slider by a point's order of magnitude, since models come in any units."""
    doubled = round(2 * max(map(abs, point)))
    extent = 2 * 10.0 ** floor(log10(max(doubled, 1)))
    return Slider(-extent, extent, extent / _COORDINATE_STEPS)
