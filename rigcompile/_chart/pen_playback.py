"""What ArcCreate draws of a chart's pens. Its counterpart is pens.js.

A pen is a group of one upright trace that never scrolls, and that the .sc.json moves. That file's
values are in ArcCreate's world, which is stage space with x reversed.
"""

from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np

from rigcompile._arrays import Bools, Floats, runs
from rigcompile._chart.channels import Channel, PlayerContext, reachable
from rigcompile._chart.notes import read_notes
from rigcompile._chart.scenecontrol import GroupController
from rigcompile._chart.statements import Group
from rigcompile._maths import quaternions, transforms
from rigcompile._stage.space import FAR, TRACE_PROFILE

_REVERSE_X = np.array([-1, 1, 1])
_NEAREST_Z = 50  # ArcCreate draws nothing nearer.
_EYE = np.array([0, 9, 9])  # of the camera at rest
_MIN_ACTIVE = 0.5
_MIN_AREA = 1e-12
_FULL_CHANNEL = 255
# Where red, green and blue are on the circle of hues, in sixths, for the formula in `_from_hsv`.
_HUE_OFFSETS = np.array([5, 3, 1])


@dataclass(frozen=True, eq=False)
class VisiblePens:
    """The pens that are drawn at one instant, the lowest first."""

    corners: Floats  # (P, 2, 3, 3): at its start and at its end, the trace's profile in stage space
    tints: Floats  # (P, 4): its group's RGBA, where 1 changes nothing


NO_PENS = VisiblePens(np.zeros((0, 2, 3, 3)), np.zeros((0, 4)))


@dataclass(frozen=True, eq=False)
class PlayedPen:
    """A pen's group, and what moves it. With no controller, it stays as it is written."""

    group: Group
    controller: GroupController | None

    @cached_property
    def ends(self) -> Floats:
        """(2, 3): its ends as they are written, in ArcCreate's world."""
        (piece,) = read_notes(self.group).arcs
        ends_stage = np.pad(piece[:, 1:], ((0, 0), (0, 1)))
        return np.asarray(ends_stage * _REVERSE_X)

    @property
    def lineage(self) -> list[GroupController]:
        """Its controller, and then that one's ancestors."""
        return self.controller.lineage if self.controller else []

    @property
    def switches(self) -> tuple[Channel, ...]:
        """The channels that must all be on for it to be drawn."""
        return tuple(controller.active for controller in self.lineage)


class PenPlayback:
    """A chart's pens. `pens` has them in the order in which they are drawn."""

    def __init__(self, pens: list[PlayedPen], context: PlayerContext) -> None:
        # ArcCreate draws from far to near by where a trace is written, wherever it is then moved.
        self.pens = sorted(pens, key=lambda pen: -np.linalg.norm(pen.ends.mean(0) - _EYE))
        self._context = context

    def visible_pens(self, times: Floats) -> list[VisiblePens]:
        """Place the pens at each of (F,) whole milliseconds."""
        if not self.pens:
            return [NO_PENS] * len(times)
        instants = _Instants(times, self._context)
        placed = [instants.place(pen) for pen in self.pens]
        corners, tints, is_drawn = (np.stack(arrays, 1) for arrays in zip(*placed, strict=True))
        return [
            VisiblePens(corners[index, drawn], tints[index, drawn])
            for index, drawn in enumerate(is_drawn)
        ]

    def counts(self, times: Floats) -> Floats:
        """Count the pens that are drawn at each of (F,) whole milliseconds."""
        instants = _Instants(times, self._context)
        counts = np.zeros(len(times))
        for pen in self.pens:
            _, _, is_drawn = instants.place(pen)
            counts += is_drawn
        return counts

    @cached_property
    def whole_span(self) -> tuple[float, float] | None:
        """The `span` of all the pens."""
        return self.span(self.pens)

    def span(self, pens: list[PlayedPen]) -> tuple[float, float] | None:
        """Find from when and until when any of these is switched on. None if no time stands out.

        If they are on for ever, their first or last key is taken for that end.
        """
        start = inf
        end = -inf
        for switches in {pen.switches for pen in pens if pen.controller}:
            moments = _moments(reachable(switches))
            # Whole milliseconds lie on both sides of any change.
            times = np.unique(np.floor(moments)[:, None] + (-1, 0, 1))
            times = times if len(times) else np.zeros(1)
            edges = np.concatenate([[-inf], times[1:], [inf]])
            showings = edges[runs(_Instants(times, self._context).are_on(switches))]
            start = showings.min(initial=start)
            end = showings.max(initial=end)

        if start == -inf or end == inf:
            moments = _moments(channels_of(pens))
            start = moments.min(initial=inf) if start == -inf else start
            end = moments.max(initial=-inf) + 1 if end == inf else end
        return (float(start), float(end)) if start < end else None

    def longest_loop(self) -> float:
        """Find the longest period in ms, if every pen that moves is in a loop; or else infinity."""
        periods = []
        for channel in reachable(source for pen in self.pens for source in _motion(pen)):
            if channel.keys and len(channel.keys.times) > 1:
                return inf
            if channel.kind == "saw":
                period, *_ = channel.inputs
                periods.append(abs(period.value) or inf)
        return max(periods, default=inf)


def channels_of(pens: list[PlayedPen]) -> set[Channel]:
    """Collect every channel that these pens depend on."""
    controllers = {controller for pen in pens for controller in pen.lineage}
    return reachable(channel for controller in controllers for channel in controller.channels)


def _motion(pen: PlayedPen) -> tuple[Channel, ...]:
    return pen.controller.transform if pen.controller else ()


def _moments(channels: set[Channel]) -> Floats:
    """List the times of keys, and those that a condition compares the present time with."""
    moments = [np.zeros(0)]
    for channel in channels:
        if channel.keys:
            moments.append(channel.keys.times)
        elif channel.kind == "condition":
            control, threshold, *_ = channel.inputs
            if control.kind == "currenttiming" and threshold.kind == "const":
                moments.append(np.array([threshold.value]))
    times = np.concatenate(moments)
    return np.asarray(times[np.isfinite(times)])


class _Instants:
    """Evaluates pens at (F,) times, and each parent only once."""

    def __init__(self, times: Floats, context: PlayerContext) -> None:
        self._times = times
        self._context = context
        self._parent_matrices: dict[GroupController, Floats] = {}

    def are_on(self, switches: tuple[Channel, ...]) -> Bools:
        """Tell at which times all these `active` channels are on."""
        return np.asarray((self._values(switches) >= _MIN_ACTIVE).all(1))

    @np.errstate(all="ignore")  # A channel may divide by zero, and its pen is then not drawn.
    def place(self, pen: PlayedPen) -> tuple[Floats, Floats, Bools]:
        """Find a pen's (F, 2, 3, 3) corners in stage space, (F, 4) tint, and (F,) if it shows."""
        controller = pen.controller
        start, end = pen.ends
        profile = np.pad(TRACE_PROFILE, ((0, 0), (0, 1)))
        offsets = np.stack([profile, profile + end - start])
        offsets = np.broadcast_to(offsets, (len(self._times), *offsets.shape))
        tints = np.ones((len(self._times), 4))

        if controller and controller.note_transform:
            degrees, scale = np.split(self._values(controller.note_transform), 2, axis=1)
            offsets = _apply(_matrices(np.zeros_like(scale), degrees, scale), offsets)
        corners_world = start + offsets
        # With that module off, a group's own notes do not follow its parent either.
        if controller and controller.transform:
            corners_world = _apply(self._world_matrices(controller), corners_world)
        if controller and controller.colour:
            tints = _tints(self._values(controller.colour))

        is_drawn = self.are_on(pen.switches) & _can_be_seen(corners_world, tints)
        return corners_world * _REVERSE_X, tints, is_drawn

    def _values(self, channels: tuple[Channel, ...]) -> Floats:
        values = np.empty((len(self._times), len(channels)))
        for column, channel in enumerate(channels):
            values[:, column] = channel.at(self._times, self._context)
        return values

    def _world_matrices(self, controller: GroupController) -> Floats:
        matrices = np.broadcast_to(np.eye(4), (len(self._times), 4, 4))
        if controller.transform:
            matrices = _matrices(*np.split(self._values(controller.transform), 3, axis=1))
        parent = controller.parent
        if not parent:
            return matrices
        if parent not in self._parent_matrices:
            self._parent_matrices[parent] = self._world_matrices(parent)
        return np.asarray(self._parent_matrices[parent] @ matrices)


def _matrices(translation: Floats, degrees: Floats, scale: Floats) -> Floats:
    """Make (F, 4, 4) matrices that scale, rotate about z, then x, then y, and translate."""
    rotation = quaternions.from_euler(np.radians(degrees[:, [2, 0, 1]]), "zxy")
    return transforms.compose(translation, rotation, scale)


def _apply(matrices: Floats, corners: Floats) -> Floats:
    """Transform (F, 2, 3, 3) corners by (F, 4, 4) matrices."""
    linear = matrices[:, None, :3, :3].swapaxes(-1, -2)
    return np.asarray(corners @ linear + matrices[:, None, None, :3, 3])


def _can_be_seen(corners: Floats, tints: Floats) -> Bools:
    """Tell which of (F, 2, 3, 3) pens have an area and a colour, within the depths drawn."""
    along = corners[:, 1, 0] - corners[:, 0, 0]
    across = corners[:, 0, -1] - corners[:, 0, 0]
    areas = np.linalg.norm(np.cross(along, across), axis=1)
    z = corners[..., 2]
    is_in_range = (z.max((1, 2)) >= -FAR) & (z.min((1, 2)) <= _NEAREST_Z)
    is_finite = np.isfinite(corners).all((1, 2, 3)) & np.isfinite(tints).all(1)
    return np.asarray(is_finite & is_in_range & (areas > _MIN_AREA) & (tints[:, 3] > 0))


def _tints(colours: Floats) -> Floats:
    """Turn (F, 7) colour channels into (F, 4) RGBA. Only alpha can be more than 1."""
    rgba = colours[:, :4] / _FULL_CHANNEL
    hsv = _to_hsv(rgba[:, :3]) + colours[:, 4:]
    hue, saturation, value = hsv.T
    rgb = _from_hsv(hue, saturation.clip(0, 1), value.clip(0, 1))
    return np.column_stack([rgb, rgba[:, 3]])


def _to_hsv(rgb: Floats) -> Floats:
    """Convert (F, 3) colours to a hue in degrees, a saturation and a value."""
    rows = np.arange(len(rgb))
    brightest = rgb.argmax(1)
    value = rgb.max(1)
    chroma = np.ptp(rgb, axis=1)
    lean = rgb[rows, (brightest + 1) % 3] - rgb[rows, (brightest + 2) % 3]
    hue = 120 * brightest + np.where(chroma > 0, 60 * lean / chroma, 0)
    saturation = np.where(value > 0, chroma / value, 0)
    return np.column_stack([hue, saturation, value])


def _from_hsv(hue: Floats, saturation: Floats, value: Floats) -> Floats:
    sixths = (_HUE_OFFSETS + hue[:, None] / 60) % 6
    absences = np.minimum(sixths, 4 - sixths).clip(0, 1)
    return np.asarray(value[:, None] * (1 - saturation[:, None] * absences))
