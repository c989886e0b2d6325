"""Blend shapes as morph targets. Each in-between of a channel is a morph target of its own."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats
from rigcompile._formats.fbx.document import Document, Element
from rigcompile._formats.fbx.nodes import PropertySource
from rigcompile._formats.fbx.records import SIMPLIFY_HINT, Record, damaged
from rigcompile._rig.mesh import MorphDeltas

_FULL = 100.0  # Weights are percentages.
_WEIGHT = "DeformPercent"
_MIN_PERCENT = 1e-6  # Shapes closer than this are at one position.


@dataclass(frozen=True, eq=False, kw_only=True)
class _Channel:
    """One slider, and the S shapes that it passes through.

    Attributes:
        owner: The object that has the slider as a property.
        slider: That property's name.
        positions: (S,) the rising percentages at which each shape is fully on.
        strengths: A factor for each vertex of a shape, if the file has them.
    """

    name: str
    owner: Element
    slider: str
    shapes: list[Record]
    positions: Floats
    strengths: Floats = field(default_factory=lambda: np.zeros(0))

    @property
    def shape_names(self) -> list[str]:
        """Its own name for its last shape, and such as "smile@50" for an in-between."""
        in_betweens = [f"{self.name}@{position:g}" for position in self.positions[:-1]]
        return [*in_betweens, self.name]

    def weights(self, source: PropertySource) -> Floats:
        """Find the (F, S) weights of its shapes. Past either end, the last span carries on."""
        # Blender stores the weight in a record of its own, and not as a property.
        in_record = self.owner.record.child(_WEIGHT).number()
        stored = self.owner.vector(self.slider, (in_record,))
        percent = source(self.owner, self.slider, stored)[:, 0]

        base = np.searchsorted(self.positions, 0)  # The mesh itself is the shape at 0.
        knots = np.insert(self.positions, base, 0)
        after = np.searchsorted(knots, percent).clip(1, len(knots) - 1)
        span = knots[after] - knots[after - 1]
        t = (percent - knots[after - 1]) / np.where(span > _MIN_PERCENT, span, np.inf)

        weights = np.zeros((len(percent), len(knots)))
        frames = np.arange(len(percent))
        weights[frames, after - 1] = 1 - t
        weights[frames, after] = t
        return np.delete(weights, base, axis=1)


class BlendShapeTable:
    """Numbers the M morph targets of a model, as its meshes are read.

    Attributes:
        names: (M,).
        nodes: (M,) the node whose mesh each deforms.
    """

    def __init__(self, document: Document) -> None:
        self._document = document
        self._channels: list[_Channel] = []
        self._offset_count = 0
        self.names: list[str] = []
        self.nodes: list[int] = []

    def weights(self, source: PropertySource) -> list[Floats]:
        """Find each morph target's (F, 1) weights, or (1, 1) if it is still."""
        by_channel = [channel.weights(source) for channel in self._channels]
        return [column[:, None] for weights in by_channel for column in weights.T]

    def add(self, geometry: Element, node: int, vertex_count: int) -> MorphDeltas:
        """Add the shapes of a geometry on a node, and return their offsets in metres."""
        pieces = [MorphDeltas.none()]
        for channel in self._find_channels(geometry):
            total = len(self.names) + len(channel.shapes)
            _limits.check(total, _limits.MORPH_TARGETS, "blend shapes", SIMPLIFY_HINT)
            self._channels.append(channel)
            for shape, name in zip(channel.shapes, channel.shape_names, strict=True):
                pieces.append(self._read_shape(shape, channel.strengths, vertex_count))
                self.names.append(name)
                self.nodes.append(node)
        return MorphDeltas.join(pieces)

    def _find_channels(self, geometry: Element) -> Iterator[_Channel]:
        # Before version 7.2, a geometry held its shapes, with a property for each.
        for shape in geometry.record.children:
            if shape.name == "Shape":
                name = shape.text()
                full = np.array([_FULL])
                yield _Channel(
                    name=name, owner=geometry, slider=name, shapes=[shape], positions=full
                )

        for deformer in geometry.attached("Deformer", "BlendShape"):
            for element in deformer.attached("Deformer", "BlendShapeChannel"):
                shapes = [shape.record for shape in element.attached("Geometry", "Shape")]
                name = element.name.removeprefix(f"{deformer.name}.")
                if shapes:
                    yield self._read_channel(element, name, shapes)

    def _read_channel(self, element: Element, name: str, shapes: list[Record]) -> _Channel:
        full_weights = element.record.child("FullWeights").floats()
        positions = np.full(len(shapes), _FULL)
        strengths = np.zeros(0)
        if self._document.from_blender:  # It stores a weight for each vertex there.
            strengths = full_weights / _FULL
        else:
            given = full_weights[: len(shapes)]
            positions[: len(given)] = given

        order = np.argsort(positions, kind="stable")
        return _Channel(
            name=name,
            owner=element,
            slider=_WEIGHT,
            shapes=[shapes[index] for index in order],
            positions=positions[order],
            strengths=strengths,
        )

    def _read_shape(self, shape: Record, strengths: Floats, vertex_count: int) -> MorphDeltas:
        """Read the offsets of the next morph target."""
        vertices = shape.child("Indexes").integers()
        self._offset_count += len(vertices)
        _limits.check(self._offset_count, _limits.MORPH_OFFSETS, "morph offsets", SIMPLIFY_HINT)
        offsets = shape.child("Vertices").floats(3) * self._document.unit
        if len(vertices) != len(offsets):
            raise damaged(
                f"a blend shape has {len(offsets):,} offsets for {len(vertices):,} vertices"
            )
        if len(strengths) == len(offsets):
            offsets = offsets * strengths[:, None]

        morphs = np.full(len(vertices), len(self.names))
        deltas = MorphDeltas(vertices, morphs, _limits.check_bounded(offsets).astype(np.float32))
        # Exporters leave entries for vertices that were deleted after the shape was made.
        return deltas[(vertices >= 0) & (vertices < vertex_count)]
