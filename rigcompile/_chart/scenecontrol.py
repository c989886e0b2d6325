"""Reading a .sc.json, as far as it moves timing groups. Its counterpart is scenecontrol.js.

The file is a list of units, which refer to each other by index. A unit is read only when a group
needs it, so an author's other effects may be of any kind.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from rigcompile._chart.channels import INPUT_COUNTS, SETTINGS, TIMING_KINDS, Channel, KeyTable
from rigcompile._chart.key_easings import KEY_EASINGS, UNPLAYED_EASINGS, Easing, linear
from rigcompile._chart.statements import Group
from rigcompile._chart.unit_file import GROUP_TYPE, RawUnit, read_unit
from rigcompile._errors import RigError

_MAX_DEPTH = 128  # levels of channels, or of parents
_MAX_STEPS = 2000  # channels read for one value; sharing lets a small file ask for 2 ** depth

_CHANNEL_TYPE = re.compile(r"channel\.(?:context\.)?(.*)")
_FIELDS_PER_KEY = 3  # in "time,value,easing"
_SAW_EASING = 4

# Where a group's properties are. Each module's channels follow its switch.
_PARENT = 0
_ACTIVE = 1
_TRANSFORM = slice(3, 12)
_COLOUR = slice(13, 20)
_NOTES = slice(21, 29)
_FALL_ANGLES = 2  # the first of the notes' channels, which leave a note at depth 0 where it is


class UnplayedUnitError(RigError):
    """A unit that ArcCreate may play, but that previews cannot."""


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupController:
    """The channels of a timing group. A module that is off has none."""

    parent: "GroupController | None"
    active: Channel
    transform: tuple[Channel, ...]  # x, y and z of its translation, its angles and its scale
    colour: tuple[Channel, ...]  # red, green, blue and alpha; then what is added to H, S and V
    note_transform: tuple[Channel, ...]  # x, y and z of each note's own angles and scale

    @property
    def lineage(self) -> list["GroupController"]:
        """Itself, and then its ancestors."""
        return [self, *self.parent.lineage] if self.parent else [self]

    @property
    def channels(self) -> tuple[Channel, ...]:
        """All of its own."""
        return (self.active, *self.transform, *self.colour, *self.note_transform)


class Scenecontrol:
    """The units of a .sc.json.

    Attributes:
        unit_of_group: The index of each controlled group's unit, by the group's number.
    """

    def __init__(self, text: str, groups: Sequence[Group]) -> None:
        """Parse the file's text. `groups` are the chart's, by number."""
        self._units = _parse_units(text)
        self._groups = groups
        self._channels: dict[int, Channel] = {}
        self._controllers: dict[int, GroupController] = {}
        self._open_units: list[int] = []  # those being read, outermost first

        # A later unit for the same group replaces an earlier one.
        self.unit_of_group: dict[int, int] = {}
        for index, unit in enumerate(self._units):
            if match := GROUP_TYPE.fullmatch(unit.type):
                self.unit_of_group[int(match[1])] = index

    def controller(self, reference: object) -> GroupController:
        """Read the group's unit at an index, with its parents and channels."""
        index = self._check_reference(reference)
        if index not in self._controllers:
            with self._reading(index):
                self._controllers[index] = self._read_controller(index)
        controller = self._controllers[index]
        if len(controller.lineage) > _MAX_DEPTH:
            raise _too_deep(index)
        return controller

    def channel(self, reference: object) -> Channel:
        """Read the channel at an index, with those that it reads."""
        index = self._check_reference(reference)
        if index not in self._channels:
            with self._reading(index):
                self._channels[index] = self._read_channel(index)
        return self._channels[index]

    def _check_reference(self, reference: object) -> int:
        if type(reference) is not int or not 0 <= reference < len(self._units):
            raise RigError(f"unit {self._open_units[-1]} refers to a unit that does not exist")
        return reference

    @contextmanager
    def _reading(self, index: int) -> Iterator[None]:
        if index in self._open_units:
            raise RigError(f"unit {index} depends on itself")
        if len(self._open_units) > _MAX_DEPTH:
            raise _too_deep(index)
        self._open_units.append(index)
        try:
            yield
        finally:
            self._open_units.pop()

    def _read_controller(self, index: int) -> GroupController:
        unit_type, properties = self._units[index]
        if not GROUP_TYPE.fullmatch(unit_type):
            raise UnplayedUnitError(
                f"previews cannot follow the parent {unit_type!r}, unit {index}"
            )
        if len(properties) < _NOTES.stop:
            raise _too_few_properties(index)

        def module(places: slice) -> tuple[Channel, ...]:
            is_on = properties[places.start - 1]
            if not isinstance(is_on, bool):
                raise RigError(f"unit {index} has a switch that is neither true nor false")
            return tuple(map(self.channel, properties[places])) if is_on else ()

        parent = properties[_PARENT]
        return GroupController(
            parent=None if parent is None else self.controller(parent),
            active=self.channel(properties[_ACTIVE]),
            transform=module(_TRANSFORM),
            colour=module(_COLOUR),
            note_transform=module(_NOTES)[_FALL_ANGLES:],
        )

    def _read_channel(self, index: int) -> Channel:
        unit_type, properties = self._units[index]
        match = _CHANNEL_TYPE.fullmatch(unit_type)
        if not match:
            raise RigError(f"unit {index} is used as a channel, but is a {unit_type!r}")
        kind = match[1]
        if kind == "const":
            return Channel(kind=kind, value=_read_constant(index, properties))
        if kind == "key":
            if not properties:
                return Channel(kind="const")
            return Channel(kind=kind, keys=_read_keys(index, properties))
        if kind in INPUT_COUNTS:
            return self._read_operator(index, kind, properties)
        if kind == "currenttiming" or kind in SETTINGS:
            return Channel(kind=kind)
        if kind in TIMING_KINDS:
            number = properties[0] if properties else None
            is_group = type(number) is int and 0 <= number < len(self._groups)
            if not is_group or not self._groups[properties[0]].timings:
                raise RigError(f"unit {index} reads the timings of a group that does not exist")
            return Channel(kind=kind, timings=self._groups[properties[0]].timings)
        raise UnplayedUnitError(f"previews cannot play the channel {unit_type!r}, unit {index}")

    def _read_operator(self, index: int, kind: str, properties: list[Any]) -> Channel:
        count = INPUT_COUNTS[kind]
        needed = _SAW_EASING + 1 if kind == "saw" else count
        if len(properties) < needed:
            raise _too_few_properties(index)
        inputs = tuple(map(self.channel, properties[:count]))

        depth = 1 + max(source.depth for source in inputs)
        input_steps = [source.steps for source in inputs]
        if kind == "condition":
            control, threshold, *branches = input_steps
            input_steps = [control, threshold, max(branches)]
        steps = 1 + sum(input_steps)
        if depth > _MAX_DEPTH:
            raise _too_deep(index)
        if steps > _MAX_STEPS:
            raise RigError(f"unit {index} reads more than {_MAX_STEPS:,} channels for one value")

        easing = _find_easing(index, str(properties[_SAW_EASING])) if kind == "saw" else linear
        return Channel(kind=kind, inputs=inputs, easing=easing, depth=depth, steps=steps)


def _parse_units(text: str) -> list[RawUnit]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        raise RigError("it is not JSON, or it is cut short") from None
    if not isinstance(document, list):
        raise RigError("it is not a list of units")
    return [read_unit(index, unit) for index, unit in enumerate(document)]


def _read_constant(index: int, properties: list[Any]) -> float:
    # ArcCreate throws on a whole number.
    if not properties or not isinstance(properties[0], float):
        raise RigError(f"unit {index} is a constant, and needs a number with a decimal point")
    return properties[0]


def _read_keys(index: int, texts: list[Any]) -> KeyTable:
    """Read a channel's keys all at once, since a song has millions."""
    unreadable = RigError(f'unit {index} has a key that is not "time,value,easing"')
    try:
        fields = ",".join(texts).split(",")
        times = np.array(fields[0::_FIELDS_PER_KEY], float)
        values = np.array(fields[1::_FIELDS_PER_KEY], float)
    except (TypeError, ValueError):
        raise unreadable from None
    if len(fields) != _FIELDS_PER_KEY * len(texts) or not np.isfinite([times, values]).all():
        raise unreadable

    names = fields[2::_FIELDS_PER_KEY]
    number_of_name = {name: number for number, name in enumerate(dict.fromkeys(names))}
    easing_numbers = np.fromiter(map(number_of_name.__getitem__, names), np.int32)
    easings = [_find_easing(index, name) for name in number_of_name]

    times = np.rint(times)
    order = np.argsort(times, kind="stable")
    return KeyTable(times[order], values[order], easing_numbers[order], easings)


def _find_easing(index: int, name: str) -> Easing:
    if name in UNPLAYED_EASINGS:
        raise UnplayedUnitError(f"previews cannot play the easing {name!r}, in unit {index}")
    return KEY_EASINGS.get(name, linear)


def _too_deep(index: int) -> RigError:
    return RigError(f"unit {index} is nested more than {_MAX_DEPTH} deep")


def _too_few_properties(index: int) -> RigError:
    return RigError(f"unit {index} has too few properties")
