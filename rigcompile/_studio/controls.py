"""The values of a scene that the studio offers as controls."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rigcompile._scene.document import Keys, Tree, dotted
from rigcompile._scene.values import is_keys

Range = tuple[float, float, float]  # lowest, highest, step
_SHARE, _FADE = (0, 1, 0.01), (0, 4, 0.05)
_CHOICES = {
    "place": ["center", "left", "right", "stage"],
    "style": ["auto", "contour", "wire", "bones"],
    "root_motion": ["pin", "stay", "keep", "accumulate"],
}
_FIGURE: dict[
    str, tuple[Range, float | None]
] = {  # and the value that holds if the key is left out
    "budget": ((10, 600, 5), None),
    "detail": (_SHARE, None),
    "size": ((0.1, 2, 0.01), 1),
    "yaw": ((-180, 180, 1), None),
    "fade": (_FADE, 0),
}


@dataclass(frozen=True)
class Control:
    path: Keys
    group: str
    label: str
    value: Any
    range: Range | None = None
    choices: list[str] | None = None

    def describe(self) -> dict[str, Any]:
        facts = {
            "id": dotted(self.path),
            "group": self.group,
            "label": self.label,
            "value": self.value,
            "choices": self.choices,
        }
        low, high, step = self.range or (0, 0, 0)
        now = self.value if self.range and self.value is not None else low
        return facts | {"min": min(low, now), "max": max(high, now), "step": step}

    def accepts(self, value: object) -> bool:
        return (
            value in self.choices
            if self.choices
            else isinstance(value, int | float) and not isinstance(value, bool)
        )


def find_controls(tree: Tree) -> dict[str, Control]:
    """By id, for a scene that has passed its schema."""
    return {
        dotted(each.path): each
        for name, actor in tree["actor"].items()
        for each in _of_actor(name, actor)
    }


def _of_actor(name: str, actor: Tree) -> Iterator[Control]:
    base: Keys = ("actor", name)
    for key, choices in _CHOICES.items():
        yield Control((*base, key), name, key, actor.get(key, choices[0]), choices=choices)
    for key, (limits, default) in _FIGURE.items():
        yield from _numbers((*base, key), name, key, actor.get(key, default), limits)
    for index, cue in enumerate(actor["play"] if is_keys(actor.get("play")) else ()):
        if isinstance(cue[-1], dict) and "fade" in cue[-1]:
            yield Control(
                (*base, "play", index, 2, "fade"), name, f"fade to {cue[1]}", cue[2]["fade"], _FADE
            )
    for key, machine in actor.get("machine", {}).items():
        group, fade = f"{name} · fades of {key}", machine.get("fade", actor.get("fade", 0))
        yield Control((*base, "machine", key, "fade"), group, "default", fade, _FADE)
        for index, rule in enumerate(machine.get("transitions", ())):
            path = (*base, "machine", key, "transitions", index, "fade")
            yield Control(path, group, f"{rule['from']} → {rule['to']}", rule.get("fade"), _FADE)
    for key, value in actor.get("param", {}).items():
        yield from _numbers(
            (*base, "param", key), f"{name} · parameters", key, value, (-2, 3, 0.01)
        )
    for key, blend in actor.get("blend", {}).items():
        for member, value in blend.get("weights", {}).items():
            yield from _numbers(
                (*base, "blend", key, "weights", member),
                f"{name} · blend {key}",
                member,
                value,
                _SHARE,
            )
    for index, layer in enumerate(actor.get("layer", ())):
        yield from _numbers(
            (*base, "layer", index, "weight"),
            f"{name} · layer {index}",
            "weight",
            layer.get("weight", 1),
            _SHARE,
        )
    for index, goal in enumerate(actor.get("ik", ())):
        group = f"{name} · IK {goal['tip']}"
        yield from _numbers(
            (*base, "ik", index, "weight"), group, "weight", goal.get("weight", 1), _SHARE
        )
        for key in ("target", "pole"):
            yield from _numbers((*base, "ik", index, key), group, key, goal.get(key, ""), _SHARE)


def _numbers(path: Keys, group: str, label: str, value: Any, limits: Range) -> Iterator[Control]:
    """One control for a constant, and one for each key or coordinate of anything else that holds numbers."""
    if is_keys(value):
        for index, key in enumerate(value):
            yield from _numbers((*path, index, 1), group, f"{label} at {key[0]:g}", key[1], limits)
    elif isinstance(value, list):
        reach = (
            10.0 ** round(len(f"{2 * max(map(abs, value)):.0f}") - 1) * 2
        )  # Models come in any units.
        for index, each in enumerate(value):
            yield Control(
                (*path, index), group, f"{label} {'xyz'[index]}", each, (-reach, reach, reach / 200)
            )
    elif value is None or (isinstance(value, int | float) and not isinstance(value, bool)):
        yield Control(path, group, label, value, limits)
