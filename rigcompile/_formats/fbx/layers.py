"""A take's animation layers, which are blended into the values of properties over time."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._formats.fbx.curves import Curve, read_curve
from rigcompile._formats.fbx.document import Document, Element
from rigcompile._maths import quaternions

ROTATION = "Lcl Rotation"
SCALING = "Lcl Scaling"

_ADDITIVE = 0
_PASSTHROUGH = 2
_FULL_WEIGHT = 100
# By RotationOrder, the axes in the order in which they apply. Any other value means the first.
_ROTATION_ORDERS = dict(enumerate(("xyz", "xzy", "yzx", "yxz", "zxy", "zyx")))
_COMPONENTS = ("d|X", "d|Y", "d|Z")


def uses_rotation_space(node: Element) -> bool:
    """Tell whether a node's rotation order, pre-rotation and post-rotation are switched on."""
    return bool(node.number("RotationActive", 1)) and not node.number("RotationSpaceForLimitOnly")


def rotation_order(node: Element) -> str:
    """Name the axes of a node's Euler angles, in the order in which they apply."""
    if not uses_rotation_space(node):
        return "xyz"
    return _ROTATION_ORDERS.get(int(node.number("RotationOrder")), "xyz")


@dataclass(frozen=True, eq=False)
class CurveNode:
    """The curves with which one layer drives the components of one property."""

    element: Element
    layer: Element
    ticks_per_second: int

    @cached_property
    def curves(self) -> dict[str, Curve]:
        """The curves that have keys, by the component's name."""
        curves: dict[str, Curve] = {}
        for source, component in self.element.sources:
            if source.kind == "AnimationCurve" and component not in curves:
                curve = read_curve(source.record, self.ticks_per_second)
                if curve is not None:
                    curves[component] = curve
        return curves

    def sample(self, name: str, stored: Floats, times: Floats) -> Floats:
        """Find the (F, C) values of the property of this name, whose stored ones are (C,)."""
        components = _COMPONENTS if len(stored) > 1 else (f"d|{name}",)
        values = np.empty((len(times), len(stored)))
        for column, component in enumerate(components):
            if component in self.curves:
                values[:, column] = self.curves[component].sample(times)
            else:
                values[:, column] = self.element.number(component, stored[column])
        return values


class Take:
    """An AnimationStack: the curve nodes of each property that it drives, from the lowest layer."""

    def __init__(self, stack: Element, document: Document) -> None:
        self.stack = stack
        self._layers = stack.attached("AnimationLayer")
        self.drivers: dict[tuple[Element, str], list[CurveNode]] = defaultdict(list)
        for layer in self._layers:
            if layer.number("Mute"):
                continue
            for element in layer.attached("AnimationCurveNode"):
                curve_node = CurveNode(element, layer, document.ticks_per_second)
                for owner, name in element.destinations:
                    if name:
                        self.drivers[owner, name].append(curve_node)

    @property
    def is_empty(self) -> bool:
        """Whether it has no keys that move anything."""
        return next(self.curves(), None) is None

    def curves(self) -> Iterator[Curve]:
        """Decode the curves that move nodes, blend shapes and the layers' weights."""
        for (owner, _), curve_nodes in self.drivers.items():
            if owner.kind in ("Model", "Geometry", "Deformer", "AnimationLayer"):
                for curve_node in curve_nodes:
                    yield from curve_node.curves.values()

    def sample(self, owner: Element, name: str, stored: Floats, times: Floats) -> Floats:
        """Find a property's (F, C) values, or give its (C,) stored ones as (1, C) if undriven."""
        values = stored[None]
        for curve_node in self.drivers.get((owner, name), ()):
            layer = curve_node.layer
            layer_values = curve_node.sample(name, stored, times)
            blends = layer.number("BlendMode") in (_ADDITIVE, _PASSTHROUGH)
            if layer is self._layers[0] or not blends:
                values = layer_values
            else:
                blend = _LayerBlend(layer, self._weights(layer, times))
                values = blend.apply(owner, name, values, layer_values)
        return values

    def _weights(self, layer: Element, times: Floats) -> Floats:
        """Find a layer's (F, 1) or (1, 1) weights, from 0 to 1."""
        stored = layer.vector("Weight", (_FULL_WEIGHT,))
        percent = stored[None]
        for curve_node in self.drivers.get((layer, "Weight"), ()):
            percent = curve_node.sample("Weight", stored, times)
        return np.asarray(np.clip(percent / _FULL_WEIGHT, 0, 1))


def every_value(node: Element, name: str, default: tuple[float, ...], takes: list[Take]) -> Floats:
    """List the (N, C) values that a property has at rest, and at each key of every take."""
    stored = node.vector(name, default)
    values = [stored[None]]
    for take in takes:
        for curve_node in take.drivers.get((node, name), ()):
            key_times = [curve.times for curve in curve_node.curves.values()]
            times = np.unique(np.concatenate([[0.0], *key_times]))
            values.append(curve_node.sample(name, stored, times))
    return np.concatenate(values)


@dataclass(frozen=True, eq=False)
class _LayerBlend:
    """How a layer with (F, 1) weights is laid over those below."""

    layer: Element
    weights: Floats

    @property
    def is_additive(self) -> bool:
        """Whether it adds to the layers below, instead of fading them out."""
        return self.layer.number("BlendMode") == _ADDITIVE

    def apply(self, owner: Element, name: str, below: Floats, above: Floats) -> Floats:
        """Blend a property's (F, C) values. Unless told otherwise, rotations and scales compose."""
        if name == ROTATION and not self.layer.number("RotationAccumulationMode"):
            return self._compose_rotations(below, above, rotation_order(owner))
        kept = 1 if self.is_additive else 1 - self.weights
        if name == SCALING and not self.layer.number("ScaleAccumulationMode"):
            return _signed_power(below, kept) * _signed_power(above, self.weights)
        return np.asarray(below * kept + above * self.weights)

    def _compose_rotations(self, below: Floats, above: Floats, order: str) -> Floats:
        lower = from_degrees(below, order)
        upper = from_degrees(above, order)
        weights = self.weights[:, 0]
        if self.is_additive:
            added = quaternions.slerp(quaternions.IDENTITY, upper, weights)
            return _to_degrees(quaternions.multiply(lower, added), order)
        return _to_degrees(quaternions.slerp(lower, upper, weights), order)


def _signed_power(base: Floats, exponent: Floats | int) -> Floats:
    signs = np.where((base < 0) & (exponent > 0), -1, 1)
    return np.asarray(signs * np.abs(base) ** exponent)


def from_degrees(angles: Floats, order: str = "xyz") -> Floats:
    """Make quaternions from (..., 3) degrees about x, y and z, which apply in this order."""
    if not angles.any():  # Most pre- and post-rotations are none.
        return np.broadcast_to(quaternions.IDENTITY, (*angles.shape[:-1], 4))
    axes = ["xyz".index(letter) for letter in order]
    return quaternions.from_euler(np.radians(angles[..., axes]), order)


def _to_degrees(rotations: Floats, order: str) -> Floats:
    """Undo `from_degrees` for (F, 4) quaternions."""
    i, j, k = ["xyz".index(letter) for letter in order]
    parity = 1 if order in "xyzxy" else -1
    m = quaternions.to_matrix(rotations)
    first = np.arctan2(parity * m[:, k, j], m[:, k, k])
    second = np.arctan2(-parity * m[:, k, i], np.hypot(m[:, i, i], m[:, j, i]))
    # The third is found given the first, so that the two agree even in gimbal lock.
    sine = np.sin(first)
    cosine = np.cos(first)
    third_sine = sine * m[:, i, k] - parity * cosine * m[:, i, j]
    third_cosine = cosine * m[:, j, j] - parity * sine * m[:, j, k]

    angles = np.empty((len(rotations), 3))
    angles[:, [i, j, k]] = np.column_stack([first, second, np.arctan2(third_sine, third_cosine)])
    return np.asarray(np.degrees(angles))
