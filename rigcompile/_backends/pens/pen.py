"""Pens and their keys: what `encoding` makes of drawings, and what is then written to files.

Values are ArcCreate's: its world has +x to the left, +y up and depth along -z, and its angles are
degrees, applied about z, then x, then y. At rest a pen runs up +y from the origin.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from rigcompile._arrays import Bools, Floats, Ints

# "length" is in world units, and 0 hides the pen. The others are a group's own channels.
Channel: TypeAlias = Literal["tx", "ty", "tz", "rx", "ry", "rz", "length"]

MAX_PENS = 510  # Past 511 traces, ArcCreate no longer keeps their order.
MANY_KEYS = 2_000_000  # With more, a chart is slow to load.
# Solid pens hang from a parent with these angles about x, y and z, whose +y is the line of sight.
SOLID_PARENT_DEGREES = (116.565, 180.0, 0.0)


@dataclass(frozen=True, eq=False)
class Keys:
    """One channel over time. The first and last values hold for ever, so one key is a constant."""

    times: Ints  # (K,) milliseconds, rising
    values: Floats  # (K,)
    holds: Bools  # (K,): whether a value holds until the next key, or else moves to it evenly

    def __len__(self) -> int:
        return len(self.times)


@dataclass(frozen=True, eq=False)
class Pen:
    """One straight line, which keeps its colour and its width."""

    tint: tuple[float, float, float, float]  # its group's RGBA, where 255 changes nothing
    width: float
    channels: dict[Channel, Keys]  # One that is left out stays 0.


@dataclass(frozen=True)
class Loop:
    """Keys that repeat. Their times run from 0 to the period, rounded."""

    origin: float  # a chart millisecond at which a cycle begins
    period: float  # milliseconds, which need not be whole


@dataclass(frozen=True, eq=False, kw_only=True)
class PenActor:
    """All the pens of one actor. Earlier pens lie on top."""

    name: str
    pens: tuple[Pen, ...]
    solid: bool  # whether their channels are in the space of the solid parent, or else the world's
    start: int  # the chart milliseconds from which, and until which, the pens are shown
    end: int
    loop: Loop | None  # None: the keys' times are chart milliseconds
    max_on_screen: int
    on_screen: bool = True  # whether all of it is always in view
    warnings: tuple[str, ...]
