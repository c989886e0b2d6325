"""An ArcCreate .sc.json as a list of units that can be cut and renumbered. No other byte changes.

A unit is a controller or a channel, and refers to others by their positions in the list.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple

from rigcompile._errors import RigError
from rigcompile._io.text import Verbatim

# A channel of one group's timings has that group's number as its property.
_GROUP_CHANNELS = tuple(f"channel.context.{name}" for name in ("bpm", "divisor", "floorposition"))
# Every whole number is a reference, but for these types, which have them only in these places.
_REFERENCE_PLACES = {
    **dict.fromkeys(("versioning", "channel.const", "channel.fft", *_GROUP_CHANNELS), slice(0)),
    "channel.random": slice(1, None),
    "channel.text.value": slice(1),
    "autoExposure": slice(-1),
}
GROUP_TYPE = re.compile(r"tg\.([0-9]{1,9})")
_OPENING = re.compile(r"\s*\[")
_CLOSING = re.compile(r"\s*\]\s*\Z")
_SPACE = re.compile(r"\s*")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|(?P<number>-?\d[\d.eE+-]*)')
_WAY_OUT = "Save the chart in ArcCreate's editor, which writes that file anew, or delete the file."


class RawUnit(NamedTuple):
    """A unit whose properties have not been checked."""

    type: str
    properties: list[Any]


def read_unit(index: int, unit: object) -> RawUnit:
    """Check that an item of the parsed list has a unit's two keys."""
    if not isinstance(unit, dict) or not isinstance(unit.get("Type"), str):
        raise RigError(f"unit {index} has no Type")
    # The editor writes null for a unit with no properties.
    properties = unit.get("Properties") or []
    if not isinstance(properties, list):
        raise RigError(f"unit {index} has Properties that are no list")
    return RawUnit(unit["Type"], properties)


@dataclass(frozen=True, slots=True)
class StoredUnit:
    """One unit, and its text with the white space around it. Keys are kept only as text."""

    type: str
    properties: list[Any]
    text: str

    @property
    def controlled_group(self) -> int | None:
        """The number of the timing group that it controls, if it is a group's controller."""
        found = GROUP_TYPE.fullmatch(self.type)
        return int(found[1]) if found else None

    @property
    def named_group(self) -> int | None:
        """The number of the timing group that it controls, or whose timings it reads."""
        if self.type in _GROUP_CHANNELS and self.properties and type(self.properties[0]) is int:
            return self.properties[0]
        return self.controlled_group

    @property
    def references(self) -> dict[int, int]:
        """The units that it refers to, by the position of the property."""
        places = range(len(self.properties))[_REFERENCE_PLACES.get(self.type, slice(None))]
        return {at: self.properties[at] for at in places if type(self.properties[at]) is int}

    def for_group(self, number: int) -> "StoredUnit":
        """Make it name another timing group."""
        if self.controlled_group is None:
            return self.with_numbers({0: number})
        new_type = f"tg.{number}"
        return replace(self, type=new_type, text=self.text.replace(self.type, new_type, 1))

    def with_numbers(self, numbers: dict[int, int | None]) -> "StoredUnit":
        """Change some of its numeric properties, given by position."""
        if all(self.properties[at] == number for at, number in numbers.items()):
            return self
        positions = (at for at, value in enumerate(self.properties) if type(value) in (int, float))

        def rewrite(token: re.Match[str]) -> str:
            at = next(positions, None) if token["number"] else None
            return json.dumps(numbers[at]) if at in numbers else token[0]

        properties = [numbers.get(at, value) for at, value in enumerate(self.properties)]
        return StoredUnit(self.type, properties, _TOKEN.sub(rewrite, self.text))


@dataclass(frozen=True, kw_only=True)
class UnitFile:
    """A whole .sc.json."""

    storage: Verbatim
    opening: str
    units: list[StoredUnit]
    closing: str

    @staticmethod
    def parse(data: bytes) -> "UnitFile":
        """Read a file, or refuse one that is not a list of units."""
        storage = Verbatim.of(data)
        try:
            file = _parse(storage.decode(data), storage)
        except (RigError, ValueError, RecursionError) as error:
            raise RigError(f"its .sc.json is damaged: {error}. {_WAY_OUT}") from None
        for index, unit in enumerate(file.units):
            if not all(0 <= other < len(file.units) for other in unit.references.values()):
                raise RigError(
                    f"its .sc.json is damaged: unit {index} refers to one that is not there. "
                    + _WAY_OUT
                )
        return file

    def to_bytes(self, appended: str = "") -> bytes:
        """Write the file, with the text of more units after its own."""
        texts = [unit.text for unit in self.units]
        if appended:
            texts.append(appended)
        return self.storage.encode(self.opening + ",".join(texts) + self.closing)

    def used_only_by(self, controllers: set[int]) -> set[int]:
        """Find these controllers, and every channel that nothing else needs."""
        theirs = self._with_channels(controllers)
        others = set(range(len(self.units))) - theirs
        return theirs - self._with_channels(others)

    def without(self, dropped: set[int]) -> "UnitFile":
        """Take units out. A child of a controller that goes is left without a parent."""
        if not dropped:
            return self
        kept = [index for index in range(len(self.units)) if index not in dropped]
        new_index = dict(zip(kept, count()))
        units = []
        for index in kept:
            unit = self.units[index]
            references = {at: new_index.get(old) for at, old in unit.references.items()}
            units.append(unit.with_numbers(references))
        return replace(self, units=units)

    def _with_channels(self, roots: Iterable[int]) -> set[int]:
        """Find these units and the channels and triggers beneath them, but not their parents."""
        found = set(roots)
        waiting = list(found)
        while waiting:
            for other in self.units[waiting.pop()].references.values():
                is_channel = self.units[other].type.startswith(("channel.", "trigger."))
                if is_channel and other not in found:
                    found.add(other)
                    waiting.append(other)
        return found


def _parse(text: str, storage: Verbatim) -> UnitFile:
    opening = _OPENING.match(text)
    if not opening:
        raise ValueError("it is not a list")
    decoder = json.JSONDecoder()
    units: list[StoredUnit] = []
    cursor = opening.end()
    while not _CLOSING.match(text, cursor):
        start = cursor
        raw, cursor = decoder.raw_decode(text, _after_space(text, cursor))
        comma = _after_space(text, cursor)
        if text.startswith(",", comma):
            units.append(_stored_unit(len(units), raw, text[start:comma]))
            cursor = comma + 1
        elif _CLOSING.match(text, cursor):
            units.append(_stored_unit(len(units), raw, text[start:cursor]))
        else:
            raise ValueError(f"the list breaks off after unit {len(units)}")
    return UnitFile(storage=storage, opening=opening[0], units=units, closing=text[cursor:])


def _after_space(text: str, cursor: int) -> int:
    space = _SPACE.match(text, cursor)
    assert space
    return space.end()


def _stored_unit(index: int, raw: object, text: str) -> StoredUnit:
    unit_type, properties = read_unit(index, raw)
    return StoredUnit(unit_type, [] if unit_type == "channel.key" else properties, text)
