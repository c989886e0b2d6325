"""Writing pens as the units of a .sc.json, which ArcCreate's app plays.

Every reference points backwards, since ArcCreate loads a forward one again at each use. Keys and
constants come first, then the seal of `_chart/unit_merge.py`, and then all that refers to them.
Every unit is beneath a controller, which is how a later build finds it and takes it out.
"""

import json

import numpy as np

from rigcompile._arrays import Ints
from rigcompile._backends.pens.columns import decimal, either, join
from rigcompile._backends.pens.controllers import (
    COLOUR,
    POSITION,
    ActorControllers,
    Controller,
    KeyTrack,
)
from rigcompile._backends.pens.loops import Stretches, condition_trees
from rigcompile._chart.mark import Mark
from rigcompile._chart.unit_merge import seal_of

_DECIMALS = 7  # of every constant, so that equal ones are one unit
_AT_REST = {"scaleX": 1.0, "scaleY": 1.0, "scaleZ": 1.0, **dict.fromkeys(COLOUR, 255.0)}
_CHANNELS = (*POSITION, *COLOUR, "colorH", "colorS", "colorV")
_NOTE_CHANNELS = 13


class _UnitList:
    """Units in the order that they are added, each with a comma after it."""

    def __init__(self, first_index: int) -> None:
        self.next_index = first_index
        self._texts: list[bytes] = []
        self._constant_steps: Ints = np.zeros(0, np.int64)
        self._first_constant = 0

    @property
    def text(self) -> bytes:
        """All the units so far."""
        return b"".join(self._texts)[:-1]

    def add(self, kind: str, properties: bytes) -> int:
        """Add one unit, and give its index."""
        self._texts.append(b'\n{"Type":"%b","Properties":[%b]},' % (kind.encode(), properties))
        self.next_index += 1
        return self.next_index - 1

    def add_rows(self, kind: str, columns: list[Ints], ending: bytes = b"") -> Ints:
        """Add a unit for each row of these columns of properties, and give their indices."""
        opening = b'\n{"Type":"%b","Properties":[' % kind.encode()
        separated = [part for column in columns for part in (b",", column)][1:]
        self._texts.append(join(opening, *separated, ending + b"]},"))
        first = self.next_index
        self.next_index += len(columns[0])
        return np.arange(first, self.next_index)

    def add_keys(self, track: KeyTrack) -> int:
        """Add a channel of keys, and give its index."""
        values = decimal(track.steps, track.decimals)
        easings = either(track.holds, b',cnsti",', b',l",')
        keys = join(b'"', decimal(track.times), b",", values, easings)
        return self.add("channel.key", keys[:-1])

    def add_constants(self, values: list[object]) -> None:
        """Add every distinct number of these arrays, for `constant` to find."""
        self._constant_steps = np.unique(np.concatenate([_steps(each) for each in values]))
        self._first_constant = self.next_index
        # ArcCreate throws on a constant that has no decimal point.
        self.add_rows("channel.const", [decimal(self._constant_steps, _DECIMALS, min_decimals=1)])

    def constant(self, values: object) -> Ints:
        """Find the units of constants that were added."""
        return self._first_constant + np.searchsorted(self._constant_steps, _steps(values))


def write_units(
    actors: list[ActorControllers], scene: Mark, first_index: int, group_numbers: list[int]
) -> bytes:
    """Write a scene's units, with commas between them.

    Args:
        actors: Their controllers.
        scene: Its hashes go into the controllers' tags.
        first_index: How many units come before these in the file.
        group_numbers: ArcCreate's number for each controller's group.
    """
    actors = [actor for actor in actors if actor.controllers]
    units = _UnitList(first_index)
    channels: dict[KeyTrack, int] = {}
    for actor in actors:
        keyed = [actor.active] if actor.cycle else [actor.active, *actor.tracks]
        channels |= {track: units.add_keys(track) for track in keyed}

    moving = [actor for actor in actors if actor.tracks]
    loops = {each: Stretches.of(each.tracks, each.cycle) for each in moving if each.cycle}
    hashes = [scene.scene, scene.scene_check]
    constants: list[object] = [hashes]
    constants += [_constants_of(each) for actor in actors for each in actor.controllers]
    constants += [stretches.constants for stretches in loops.values()]
    units.add_constants(constants)
    seal = units.add("channel.const", b"%d.0" % seal_of(units.text))
    tag = [seal, *units.constant(hashes).tolist()]

    for actor, stretches in loops.items():
        channels |= dict(zip(actor.tracks, _add_loop(units, stretches), strict=True))

    numbers = iter(group_numbers)
    for actor in actors:
        parent = None
        for controller in actor.controllers:
            properties = [parent, channels[actor.active], *_modules(units, controller, channels)]
            properties += [False, *tag] + [None] * (_NOTE_CHANNELS - len(tag))
            text = json.dumps(properties, separators=(",", ":"))[1:-1]
            index = units.add(f"tg.{next(numbers)}", text.encode())
            if controller.slot is None:
                parent = index
    return units.text


def _constants_of(controller: Controller) -> list[float]:
    return [controller.constants.get(name, _AT_REST.get(name, 0.0)) for name in _CHANNELS]


def _modules(
    units: _UnitList, controller: Controller, channels: dict[KeyTrack, int]
) -> list[int | None]:
    """List the properties of a controller's position and colour, each after its switch."""
    constants = units.constant(_constants_of(controller)).tolist()
    references = dict(zip(_CHANNELS, constants, strict=True))
    references |= {name: channels[track] for name, track in controller.tracks.items()}
    ordered = list(references.values())
    return [True, *ordered[: len(POSITION)], True, *ordered[len(POSITION) :]]


def _add_loop(units: _UnitList, stretches: Stretches) -> list[int]:
    """Add the saws and conditions of an actor's looping tracks, and give each track's root."""
    cycle = stretches.cycle
    period, offset, zero = units.constant([cycle.period, cycle.offset, 0])
    phase = units.add("channel.saw", b'%d,%d,%d,%d,"l"' % (period, offset, zero, period))

    leaves = units.constant(stretches.at_zero)
    moves = stretches.at_zero != stretches.at_period
    if moves.any():
        at_period = units.constant(stretches.at_period[moves])
        saws = np.broadcast_arrays(period, offset, leaves[moves], at_period)
        leaves[moves] = units.add_rows("channel.saw", [decimal(each) for each in saws], b',"l"')

    def add_conditions(firsts: Ints, above: Ints, below: Ints) -> Ints:
        thresholds = units.constant(stretches.starts[firsts])
        columns = np.broadcast_arrays(phase, thresholds, above, leaves[firsts], below)
        return units.add_rows("channel.condition", [decimal(each) for each in columns])

    roots: list[int] = condition_trees(stretches.tracks, leaves, add_conditions).tolist()
    return roots


def _steps(values: object) -> Ints:
    steps = np.asarray(values, float) * 10**_DECIMALS
    return np.asarray(np.rint(steps), np.int64)
