"""A file's objects, with their properties and the connections between them; and its settings."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._formats.fbx.records import Record, damaged

# A property's record holds its name, two type names and its flags before its value.
_FIRST_VALUE = 4
_MAX_PROPERTY = 9e18

_TICKS_PER_SECOND = 46_186_158_000
# Since 2019.5, a header may opt in to coarser ticks, by any TCDefinition but this one.
_LEGACY_TIME_CODE = 127
_NEW_TICKS_PER_SECOND = 141_120_000
_FIRST_HEADER_WITH_TIME_CODE = 1004

_NTSC = 1000 / 1001
_DEFAULT_FRAME_RATE = 30.0
_MAX_FRAME_RATE = 1000
_CUSTOM_TIME_MODE = 14
_FRAME_RATES = {
    1: 120,
    2: 100,
    3: 60,
    4: 50,
    5: 48,
    8: 30 * _NTSC,
    9: 30 * _NTSC,
    10: 25,
    11: 24,
    12: 1000,
    13: 24 * _NTSC,
    15: 96,
    16: 72,
    17: 60 * _NTSC,
    18: 120 * _NTSC,
}

_METRES_PER_CENTIMETRE = 0.01
# The settings that name the file's axes for our x, y and z.
_AXIS_SETTINGS = ("CoordAxis", "UpAxis", "FrontAxis")


@dataclass(eq=False)
class Element:
    """An object of the file, such as a node, a geometry or a curve.

    Attributes:
        template: The default properties of its kind.
        sources: The objects connected to it, in the file's order, each with the name of the
            property that it is connected to, or "" for the object as a whole.
        destinations: Likewise, the objects that it is connected to.
    """

    record: Record
    template: Mapping[str, Record] = field(default_factory=dict)
    sources: list[tuple["Element", str]] = field(default_factory=list, repr=False)
    destinations: list[tuple["Element", str]] = field(default_factory=list, repr=False)

    @property
    def kind(self) -> str:
        """Its class, such as "Model" or "Deformer"."""
        return self.record.name

    @property
    def subtype(self) -> str:
        """What it is within its class, such as "LimbNode" or "Skin"."""
        return self.record.text(2)

    @property
    def name(self) -> str:
        """Its name without the class, which binary files put after it and ASCII files before."""
        stored = self.record.text(1)
        if "\0\1" in stored:
            return stored.partition("\0\1")[0]
        return stored.split("::", 1)[-1]

    @cached_property
    def properties(self) -> Mapping[str, Record]:
        """Its properties by name, with the template's for those that it leaves out."""
        return ChainMap(_read_properties(self.record), dict(self.template))

    def attached(self, kind: str, subtype: str | None = None) -> list["Element"]:
        """List the distinct objects of a class that are connected to it as a whole."""
        whole = [source for source, target in self.sources if source.kind == kind and not target]
        return [source for source in dict.fromkeys(whole) if subtype in (None, source.subtype)]

    def vector(self, name: str, default: tuple[float, ...] = (0.0, 0.0, 0.0)) -> Floats:
        """Read a property of as many numbers as its default has."""
        record = self.properties.get(name)
        values = record.values[_FIRST_VALUE:] if record else []
        if not values:
            return np.array(default, float)
        numbers = [value for value in values[: len(default)] if isinstance(value, int | float)]
        if len(numbers) < len(default) or not all(abs(x) < _MAX_PROPERTY for x in numbers):
            raise damaged(f'{name} of "{self.name[:60] or self.kind}" is no valid number')
        return np.array(numbers, float)

    def number(self, name: str, default: float = 0.0) -> float:
        """Read a property of one number."""
        return float(self.vector(name, (default,))[0])


def _read_properties(owner: Record) -> dict[str, Record]:
    return {record.text(): record for record in owner.child("Properties70").children}


class Document:
    """The graph of a file's objects, and the settings that give its axes, unit and time.

    Attributes:
        axes: The (3, 3) signed permutation from the file's axes to glTF's.
        unit: The metres in one of the file's units.
    """

    def __init__(self, root: Record) -> None:
        for section in ("Objects", "Connections"):
            if not root.has(section):
                raise damaged(f"it has no {section} section")
        self._elements = _read_elements(root)
        self._connect(root.child("Connections"))

        header = root.child("FBXHeaderExtension")
        self.from_blender = "Blender" in header.child("Creator").text()
        self.ticks_per_second = _ticks_per_second(header)

        settings = Element(root.child("GlobalSettings"))
        self.frame_rate = _frame_rate(settings)
        self.axes = _axes(settings)
        centimetres = settings.number("UnitScaleFactor", 1)
        # Some exporters write 0 for "no unit".
        self.unit = _METRES_PER_CENTIMETRE * (centimetres if centimetres > 0 else 1)

    def all(self, kind: str) -> list[Element]:
        """List the objects of a class, in the file's order."""
        return [element for element in self._elements.values() if element.kind == kind]

    def _connect(self, connections: Record) -> None:
        """Link the objects. A link to the scene's root, or to an object left out, says nothing."""
        for connection in connections.children:
            link = connection.text()
            source = self._elements.get(connection.integer(1))
            destination = self._elements.get(connection.integer(2))
            if link in ("OO", "OP") and source and destination:
                target = connection.text(3) if link == "OP" else ""
                destination.sources.append((source, target))
                source.destinations.append((destination, target))


def _read_elements(root: Record) -> dict[int, Element]:
    """Read the objects, by their ids."""
    templates = {
        definition.text(): _read_properties(definition.child("PropertyTemplate"))
        for definition in root.child("Definitions").children
    }
    elements: dict[int, Element] = {}
    for record in root.child("Objects").children:
        identifier = record.integer()
        if identifier != 0:  # That is the scene's root.
            elements.setdefault(identifier, Element(record, templates.get(record.name, {})))
    return elements


def _ticks_per_second(header: Record) -> int:
    time_code = header.child("OtherFlags").child("TCDefinition").integer(default=_LEGACY_TIME_CODE)
    may_opt_in = header.child("FBXHeaderVersion").integer() >= _FIRST_HEADER_WITH_TIME_CODE
    if may_opt_in and time_code != _LEGACY_TIME_CODE:
        return _NEW_TICKS_PER_SECOND
    return _TICKS_PER_SECOND


def _frame_rate(settings: Element) -> float:
    mode = int(settings.number("TimeMode"))
    custom = settings.number("CustomFrameRate")
    if mode == _CUSTOM_TIME_MODE and 1 <= custom <= _MAX_FRAME_RATE:
        return custom
    return _FRAME_RATES.get(mode, _DEFAULT_FRAME_RATE)


def _axes(settings: Element) -> Floats:
    axes = [int(settings.number(name, axis)) for axis, name in enumerate(_AXIS_SETTINGS)]
    if sorted(axes) != [0, 1, 2]:  # Some exporters write -1 for "unknown".
        return np.eye(3)
    signs = [settings.number(f"{name}Sign", 1) for name in _AXIS_SETTINGS]
    return np.asarray(np.eye(3)[axes] * np.copysign(1, signs)[:, None])
