"""A glTF document that is being built, with its binary data."""

from typing import Any

import numpy as np
import pygltflib

from rigcompile._arrays import Floats, Ints
from rigcompile._io.seals import SEAL_BYTES

_TYPES_BY_WIDTH = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_COMPONENT_TYPES = {
    "<f4": pygltflib.FLOAT,
    "<u2": pygltflib.UNSIGNED_SHORT,
    "<u4": pygltflib.UNSIGNED_INT,
}


def append(items: list[Any], item: object) -> int:
    """Add to one of a document's lists, and return the index by which glTF refers to the item."""
    items.append(item)
    return len(items) - 1


class GlbBuilder:
    """Stores arrays as accessors of `gltf`, and packs the whole as a .glb file."""

    def __init__(self) -> None:
        asset = pygltflib.Asset(generator="rigcompile")
        self.gltf = pygltflib.GLTF2(asset=asset, buffers=[pygltflib.Buffer()])
        self._binary = bytearray()

    def add_view(self, data: bytes, target: int | None = None) -> int:
        """Store bytes as a buffer view. pygltflib aligns the views when it packs them."""
        view = pygltflib.BufferView(
            buffer=0, byteOffset=len(self._binary), byteLength=len(data), target=target
        )
        self._binary += data
        return append(self.gltf.bufferViews, view)

    def add_accessor(self, values: Floats, dtype: str = "<f4", target: int | None = None) -> int:
        """Store (count, width) values."""
        stored = values.astype(dtype)
        accessor = _describe(stored, len(stored))
        accessor.bufferView = self.add_view(stored.tobytes(), target)
        return append(self.gltf.accessors, accessor)

    def add_attribute(self, values: Floats, dtype: str = "<f4") -> int:
        """Store the (V, width) values of a vertex attribute."""
        return self.add_accessor(values, dtype, pygltflib.ARRAY_BUFFER)

    def add_offsets(self, count: int, rows: Ints, offsets: Floats) -> int:
        """Store `count` vectors that are zero but for (N, 3) offsets, in (N,) rising rows."""
        stored = offsets.astype("<f4")
        if len(rows) == count:
            return self.add_attribute(stored)

        with_zero = np.vstack([stored, np.zeros((1, 3), stored.dtype)])
        accessor = _describe(with_zero, count)
        if len(rows):
            row_view = self.add_view(rows.astype("<u4").tobytes())
            indices = pygltflib.AccessorSparseIndices(
                bufferView=row_view, componentType=pygltflib.UNSIGNED_INT
            )
            values = pygltflib.AccessorSparseValues(bufferView=self.add_view(stored.tobytes()))
            accessor.sparse = pygltflib.Sparse(count=len(rows), indices=indices, values=values)
        return append(self.gltf.accessors, accessor)

    def to_bytes(self) -> bytes:
        """Pack the document and its data as a .glb file, whose last bytes are free for a seal."""
        self.add_view(bytes(SEAL_BYTES))  # pygltflib keeps only the bytes that are in a view.
        self.gltf.set_binary_blob(self._binary)
        return b"".join(self.gltf.save_to_bytes())


def _describe(values: Floats, count: int) -> pygltflib.Accessor:
    """Make an accessor, as yet without data, with the type and bounds of (N, width) values."""
    return pygltflib.Accessor(
        componentType=_COMPONENT_TYPES[values.dtype.str],
        count=count,
        type=_TYPES_BY_WIDTH[values.shape[1]],
        byteOffset=None,  # glTF forbids one where there is no buffer view.
        min=values.min(axis=0).tolist(),
        max=values.max(axis=0).tolist(),
    )
