"""Accessors to arrays: strided, sparse, normalised and compressed."""

from typing import Any

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._errors import RigError
from rigcompile._formats.gltf import schema
from rigcompile._formats.gltf.container import Container
from rigcompile._formats.gltf.schema import damaged, item

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}


class Accessors:
    def __init__(self, container: Container) -> None:
        self.container, self.document = container, container.document
        self._views: dict[int, memoryview] = {}
        self._draco: dict[int, Floats] = {}  # accessors whose data came out of a Draco stream

    def floats(self, index: int, *widths: int, forgiving: bool = False) -> Floats:
        """(count, width) finite float32 values. The accessor must have one of these widths.

        `forgiving` turns values that are not finite into zeros, instead of an error.
        """
        raw = self._raw(index, widths)
        values = raw.astype(np.float32)
        if self.document.accessors[index].normalized and raw.dtype.kind != "f":
            values = np.maximum(values / np.iinfo(raw.dtype).max, -1)
        if not (finite := np.isfinite(values)).all():
            if not forgiving:
                raise damaged(f"accessor {index} holds NaN or infinity")
            values[~finite] = 0
        return values

    def integers(self, index: int, width: int) -> Ints:
        """(count, width) int64 values. Some exporters store joints as floats."""
        raw = self._raw(index, (width,))
        whole = self.floats(index, width).clip(-1, 1 << 31) if raw.dtype.kind == "f" else raw
        return whole.astype(np.int64)

    def count(self, index: int) -> int:
        return item(self.document.accessors, index, "accessor").count

    def view(self, index: int) -> memoryview:
        """A buffer view's bytes, decompressed."""
        if index not in self._views:
            view = item(self.document.buffer_views, index, "buffer view")
            packed = view.extensions and (
                view.extensions.khr_meshopt or view.extensions.ext_meshopt
            )
            stored = packed or view
            data = self.container.span(stored.buffer, stored.byte_offset, stored.byte_length)
            if packed:
                from rigcompile._formats.gltf import meshopt  # Imports Numba.

                data = meshopt.decode(data, packed)
            self._views[index] = data
        return self._views[index]

    def unpack_draco(self, primitive: schema.Primitive) -> Ints | None:
        """If the primitive is compressed, make its accessors readable and return its (T, 3) faces."""
        draco = primitive.extensions and primitive.extensions.draco
        if not draco:
            return None
        decoded = _decode_draco(bytes(self.view(draco.buffer_view)))
        for name, identity in draco.attributes.items():
            index, attribute = (
                primitive.attributes.get(name),
                decoded.get_attribute_by_unique_id(identity),
            )
            if index is not None:
                if attribute is None or attribute["data"] is None:
                    raise damaged(f"a Draco stream lacks its {name} attribute")
                self._draco[index] = np.asarray(attribute["data"]).reshape(
                    len(attribute["data"]), -1
                )
        return np.asarray(getattr(decoded, "faces", ()), np.int64).reshape(-1, 3)

    def _raw(self, index: int, widths: tuple[int, ...]) -> Floats:
        accessor = item(self.document.accessors, index, "accessor")
        width = self._draco[index].shape[1] if index in self._draco else _WIDTHS[accessor.type]
        if width not in widths:
            raise damaged(f"accessor {index} has {width} components where {widths[0]} are needed")
        if index in self._draco:
            return self._draco[index]
        _limits.check(
            accessor.count * width,
            _limits.ACCESSOR_VALUES,
            "values in one accessor",
            "Simplify the model.",
        )
        kind = np.dtype(_COMPONENTS[accessor.component_type])
        if accessor.buffer_view is None:
            values = np.zeros((accessor.count, width), kind)
        else:
            values = self._strided(
                accessor.buffer_view, accessor.byte_offset, accessor.count, width, kind
            )
        if (sparse := accessor.sparse) and sparse.count:
            where, what = sparse.indices, sparse.values
            index_kind = np.dtype(_COMPONENTS[where.component_type])
            rows = self._strided(where.buffer_view, where.byte_offset, sparse.count, 1, index_kind)[
                :, 0
            ]
            if rows.max() >= accessor.count:
                raise damaged(
                    f"sparse accessor {index} sets element {rows.max()} of {accessor.count}"
                )
            values = values.copy()
            values[rows] = self._strided(
                what.buffer_view, what.byte_offset, sparse.count, width, kind
            )
        return values

    def _strided(
        self, view: int, offset: int, count: int, width: int, kind: np.dtype[Any]
    ) -> Floats:
        data, size = self.view(view), width * kind.itemsize
        if not count:
            return np.zeros((0, width), kind)
        stride = self.document.buffer_views[view].byte_stride or size
        needed = offset + (count - 1) * stride + size
        if needed > len(data):
            raise damaged(
                f"buffer view {view} has {len(data):,} bytes, but an accessor needs {needed:,}"
            )
        return np.ndarray((count, width), kind, data, offset, (stride, kind.itemsize))


def _decode_draco(data: bytes) -> Any:
    try:
        import DracoPy
    except ImportError:
        raise RigError(
            "it requires KHR_draco_mesh_compression, and DracoPy is not installed (it has no build for "
            "Windows on Arm). Run `pip install DracoPy`, or export the model without compression."
        ) from None
    try:
        return DracoPy.decode(data)
    except Exception:  # DracoPy's errors share no narrower base.
        raise damaged("a Draco stream cannot be decoded") from None
