"""Pens as ArcCreate's groups and controllers, in the whole numbers that both files are made of."""

from dataclasses import dataclass, replace
from math import ceil, floor

import numpy as np

from rigcompile._arrays import Bools, Ints
from rigcompile._backends.pens.pen import SOLID_PARENT_DEGREES, Channel, Keys, Loop, Pen, PenActor
from rigcompile._chart.mark import Mark
from rigcompile._errors import RigError
from rigcompile._stage.space import CHART_ORIGIN, CHART_UNIT, TRACE_PROFILE

LATEST = (1 << 24) - 1  # ms: ArcCreate reads a key's time as a float32.
MAX_STEPS = 190_000_000  # of a value, either way: what five of the script's digits can hold
MS_PER_SLOT = 4  # between the times at which two pens' arcs are written

# A controller's channels, in the .sc.json's order, by the names that Lua knows them by.
POSITION = tuple(part + axis for part in ("translation", "rotation", "scale") for axis in "XYZ")
COLOUR = tuple("color" + part for part in "RGBA")

# A loop's phase runs this far ahead, in ms, so that rounding never puts it just short of a key.
PHASE_LEAD = 1 / 16

# Each channel's name in ArcCreate, and its decimals. A step moves an end by about 0.0001 units.
_KEYED: dict[Channel, tuple[str, int]] = {
    "tx": ("translationX", 4),
    "ty": ("translationY", 4),
    "tz": ("translationZ", 4),
    "rx": ("rotationX", 2),
    "ry": ("rotationY", 2),
    "rz": ("rotationZ", 2),
    "length": ("scaleY", 7),
}
_CONSTANT_DECIMALS = 7
_LOWEST_TIP = 222  # chart y. So long an arc, once it is shrunk, has square ends.
_TRACE_BREADTH = float(np.ptp(TRACE_PROFILE[:, 0]))
# A key of a loop takes about ten times the room of a plain one. So a long loop that plays only a
# few times is smaller when it is written out.
_LONG_LOOP_KEYS = 100_000
_MAX_UNROLLED_CYCLES = 8


@dataclass(frozen=True, eq=False)
class KeyTrack:
    """A channel that changes, with its values as steps of 10 ** -decimals."""

    times: Ints
    steps: Ints
    holds: Bools
    decimals: int


@dataclass(frozen=True)
class Cycle:
    """A saw whose phase at time t is (t + offset) modulo period, in milliseconds."""

    period: float
    offset: float


@dataclass(frozen=True, eq=False)
class Controller:
    """One group. A channel that is in neither table is as ArcCreate leaves it."""

    slot: int | None  # a pen's place in the drawing order of the whole chart; None for a parent
    constants: dict[str, float]
    tracks: dict[str, KeyTrack]


@dataclass(frozen=True, eq=False, kw_only=True)
class ActorControllers:
    """One actor's groups, in the chart's order. If it is solid, the first is the others' parent."""

    mark: Mark
    controllers: list[Controller]
    solid: bool
    active: KeyTrack
    cycle: Cycle | None  # None: the tracks' times are chart milliseconds

    @property
    def tracks(self) -> list[KeyTrack]:
        """Every pen's tracks, in order."""
        return [track for each in self.controllers for track in each.tracks.values()]

    @property
    def key_count(self) -> int:
        """How many keys it has."""
        count = sum(len(track.times) for track in [self.active, *self.tracks])
        if self.cycle:  # A track that starts late is given a key at the start of the cycle.
            count += sum(1 for track in self.tracks if track.times[0] > 0)
        return count


def tip_of(slot: int) -> float:
    """Give the chart y at which a pen's arc ends. The farther it is, the lower the pen lies."""
    return _LOWEST_TIP + slot / 100


def lay_out(actor: PenActor, mark: Mark, slots: list[int]) -> ActorControllers:
    """Turn an actor's pens, each in its slot, into controllers."""
    if actor.loop and _is_smaller_unrolled(actor, actor.loop):
        actor = _unrolled(actor, actor.loop)
    controllers = [_controller(pen, slot) for pen, slot in zip(actor.pens, slots, strict=True)]
    if actor.solid:
        angles = dict(zip(POSITION[3:6], SOLID_PARENT_DEGREES, strict=True))
        controllers.insert(0, Controller(None, angles, {}))

    times = np.array([actor.start - 1, actor.start, max(actor.end, actor.start + 1)])
    _check_times(times)
    return ActorControllers(
        mark=mark,
        controllers=controllers,
        solid=actor.solid,
        active=KeyTrack(times, np.array([0, 1, 0]), np.ones(3, bool), decimals=0),
        cycle=_cycle(actor.loop, actor.start) if actor.loop else None,
    )


def _controller(pen: Pen, slot: int) -> Controller:
    constants = dict(zip(COLOUR, pen.tint, strict=True))
    constants["scaleX"] = pen.width / _TRACE_BREADTH
    constants["scaleY"] = 0.0
    rest_length = CHART_ORIGIN[1] + CHART_UNIT[1] * tip_of(slot)

    tracks = {}
    for channel, keys in pen.channels.items():
        name, decimals = _KEYED[channel]
        values = keys.values / rest_length if channel == "length" else keys.values
        steps = np.rint(values * 10.0**decimals)
        # Written with `not`, the comparison refuses NaN too.
        if not np.abs(steps).max(initial=0) <= MAX_STEPS:
            raise RigError(
                "a line is thousands of units off the stage, or spins without end. Look for a "
                "huge scale or position in the scene, or give a shorter --duration."
            )
        if len(steps) and np.ptp(steps):
            _check_times(keys.times)
            times = keys.times.astype(np.int64)
            tracks[name] = KeyTrack(times, steps.astype(np.int64), keys.holds, decimals)
            constants.pop(name, None)
        elif len(steps):
            constants[name] = steps[0] / 10**decimals
    rounded = {name: round(float(value), _CONSTANT_DECIMALS) for name, value in constants.items()}
    return Controller(slot, rounded, tracks)


def _check_times(times: Ints) -> None:
    if np.abs(times).max() > LATEST:
        raise RigError(
            f"the pens would have keys past {LATEST:,} ms, where ArcCreate loses precision. "
            "Give an earlier --start or a shorter --duration."
        )


def _cycle(loop: Loop, start: int) -> Cycle:
    """Find a loop's saw. Its remainder keeps the sign, so time plus offset is never negative."""
    earliest = min(start, 0)
    offset = (earliest - loop.origin + PHASE_LEAD) % loop.period - earliest
    return Cycle(round(loop.period, _CONSTANT_DECIMALS), round(offset, _CONSTANT_DECIMALS))


def _cycles_shown(actor: PenActor, loop: Loop) -> range:
    first = floor((actor.start - loop.origin) / loop.period)
    return range(first, max(first + 1, ceil((actor.end - loop.origin) / loop.period)))


def _is_smaller_unrolled(actor: PenActor, loop: Loop) -> bool:
    key_count = sum(len(keys) for pen in actor.pens for keys in pen.channels.values())
    return key_count > _LONG_LOOP_KEYS and len(_cycles_shown(actor, loop)) <= _MAX_UNROLLED_CYCLES


def _unrolled(actor: PenActor, loop: Loop) -> PenActor:
    """Write a loop's keys out for each cycle that is shown."""
    cycles = _cycles_shown(actor, loop)
    edges = np.rint(loop.origin + loop.period * np.arange(cycles.start, cycles.stop + 1))
    pens = []
    for pen in actor.pens:
        channels = {name: _repeated(keys, edges.astype(int)) for name, keys in pen.channels.items()}
        pens.append(replace(pen, channels=channels))
    return replace(actor, pens=tuple(pens), loop=None)


def _repeated(keys: Keys, edges: Ints) -> Keys:
    """Repeat keys between each edge and the next.

    Each cycle gets keys in its first and last milliseconds, since an angle may end a whole turn
    from where it starts.
    """
    durations = np.diff(edges)[:, None]
    phases = np.union1d(keys.times, [0, *durations.ravel() - 1])
    before = np.maximum(np.searchsorted(keys.times, phases, side="right") - 1, 0)
    holds = keys.holds[before]
    values = np.where(holds, keys.values[before], np.interp(phases, keys.times, keys.values))

    cycle, key = np.nonzero(phases < durations)
    return Keys(edges[cycle] + phases[key], values[key], holds[key])
