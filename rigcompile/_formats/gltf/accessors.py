"""Reading accessors as arrays: strided, sparse, normalised and compressed."""

from typing import Any

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._formats.gltf import schema
from rigcompile._formats.gltf.container import Container
from rigcompile._formats.gltf.draco import DracoMesh
from rigcompile._formats.gltf.schema import damaged, lookup

# By `componentType`, which is an OpenGL constant.
_DTYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}
_PAST_ANY_INDEX = 1 << 31
_LEAST_UNDIVIDED = 2  # the first integer that no normalised value comes near


class AccessorReader:
    """Reads the accessors and buffer views of one file.

    An accessor's *width* is the number of components in each of its elements: 3 for a VEC3.
    """

    def __init__(self, container: Container) -> None:
        self.container = container
        self.document = container.document
        self._views: dict[int, memoryview] = {}
        self._draco_values: dict[int, Floats] = {}  # by accessor

    def count(self, index: int) -> int:
        """Return the number of elements in an accessor, without reading them."""
        return lookup(self.document.accessors, index, "accessor").count

    def read_floats(self, index: int, *widths: int, zero_invalid: bool = False) -> Floats:
        """Read an accessor as (count, width) finite float32 values.

        Args:
            index: The accessor.
            *widths: The widths that it may have.
            zero_invalid: Whether NaN and infinity become zeros instead of an error.
        """
        stored = self._read_stored(index, widths)
        values = stored.astype(np.float32)
        if self.document.accessors[index].normalized and stored.dtype.kind != "f":
            # A signed type has one more negative value than positive, which also means -1.
            values = np.maximum(values / np.iinfo(stored.dtype).max, -1)

        finite = np.isfinite(values)
        if not finite.all():
            if not zero_invalid:
                raise damaged(f"accessor {index} holds NaN or infinity")
            values[~finite] = 0
        return values

    def read_integers(self, index: int, width: int) -> Ints:
        """Read an accessor of indices as (count, width) int64 values."""
        values = self._read_stored(index, (width,))
        if values.dtype.kind == "f":
            # Some exporters store joints as floats. Clipping keeps the cast from overflowing,
            # and leaves an index that was out of range still out of range.
            values = self.read_floats(index, width).clip(-1, _PAST_ANY_INDEX)
        return values.astype(np.int64)

    def read_view(self, index: int) -> memoryview:
        """Return a buffer view's bytes, decompressed if need be."""
        if index not in self._views:
            self._views[index] = self._load_view(index)
        return self._views[index]

    def decode_draco(self, primitive: schema.Primitive) -> Ints | None:
        """Decode a Draco primitive, after which its accessors can be read like any others.

        Returns:
            Its (T, 3) triangles, or None if the primitive is not compressed with Draco.
        """
        if primitive.extensions is None or primitive.extensions.draco is None:
            return None
        draco = primitive.extensions.draco
        stream = bytes(self.read_view(draco.buffer_view))
        mesh = DracoMesh(stream)
        for name, unique_id in draco.attributes.items():
            accessor = primitive.attributes.get(name)
            if accessor is not None:
                values = mesh.attribute(unique_id, name)
                self._draco_values[accessor] = self._as_declared(accessor, values)
        return mesh.faces()

    def _as_declared(self, index: int, values: Floats) -> Floats:
        """Turn decoded floats back into the normalised integers that their accessor declares.

        DracoPy gives positions and UVs as floats, whatever the stream holds. It has divided them
        only if the stream has a flag of its own for that, and then none is much above 1.
        """
        accessor = lookup(self.document.accessors, index, "accessor")
        dtype = np.dtype(_DTYPES[accessor.component_type])
        if not accessor.normalized or dtype.kind == "f" or values.dtype.kind != "f":
            return values
        is_undivided = np.isfinite(values).all() and (np.abs(values) >= _LEAST_UNDIVIDED).any()
        if not is_undivided:
            return values
        bounds = np.iinfo(dtype)
        whole = np.rint(values.astype(float))
        return np.asarray(whole.clip(bounds.min, bounds.max), dtype)

    def _load_view(self, index: int) -> memoryview:
        view = lookup(self.document.buffer_views, index, "buffer view")
        meshopt = view.meshopt
        if meshopt is None:
            return self.container.read_range(view.buffer, view.byte_offset, view.byte_length)

        stream = self.container.read_range(meshopt.buffer, meshopt.byte_offset, meshopt.byte_length)
        from rigcompile._formats.gltf.meshopt.decoder import decode_view  # It imports Numba.

        return decode_view(stream, meshopt)

    def _read_stored(self, index: int, widths: tuple[int, ...]) -> Floats:
        """Read an accessor as (count, width) values of its own component type."""
        accessor = lookup(self.document.accessors, index, "accessor")
        if index in self._draco_values:
            values = self._draco_values[index]
            _check_width(index, values.shape[1], widths)
            return values

        width = _WIDTHS[accessor.type]
        _check_width(index, width, widths)
        size = accessor.count * width
        _limits.check(
            size, _limits.ACCESSOR_VALUES, "values in one accessor", "Simplify the model."
        )

        shape = (accessor.count, width)
        dtype = np.dtype(_DTYPES[accessor.component_type])
        if accessor.buffer_view is None:
            values = np.zeros(shape, dtype)
        else:
            values = self._read_strided(accessor.buffer_view, accessor.byte_offset, shape, dtype)
        if accessor.sparse and accessor.sparse.count:
            values = self._apply_sparse(index, values, accessor.sparse)
        return values

    def _apply_sparse(self, index: int, base: Floats, sparse: schema.Sparse) -> Floats:
        """Copy the (count, width) values of accessor `index`, with its sparse elements set."""
        count, width = base.shape
        rows = self._read_strided(
            view=sparse.indices.buffer_view,
            offset=sparse.indices.byte_offset,
            shape=(sparse.count, 1),
            dtype=np.dtype(_DTYPES[sparse.indices.component_type]),
        )
        if rows.max() >= count:
            raise damaged(f"sparse accessor {index} sets element {rows.max()} of {count}")

        values = base.copy()
        values[rows[:, 0]] = self._read_strided(
            view=sparse.values.buffer_view,
            offset=sparse.values.byte_offset,
            shape=(sparse.count, width),
            dtype=base.dtype,
        )
        return values

    def _read_strided(
        self, view: int, offset: int, shape: tuple[int, int], dtype: np.dtype[Any]
    ) -> Floats:
        """Lay a (count, width) array over a buffer view from a byte offset, without copying."""
        data = self.read_view(view)
        count, width = shape
        if count == 0:
            return np.zeros(shape, dtype)

        element_size = width * dtype.itemsize
        stride = self.document.buffer_views[view].byte_stride or element_size
        end = offset + (count - 1) * stride + element_size
        if end > len(data):
            raise damaged(
                f"buffer view {view} has {len(data):,} bytes, but an accessor needs {end:,}"
            )
        strides = (stride, dtype.itemsize)
        return np.ndarray(shape, dtype, buffer=data, offset=offset, strides=strides)


def _check_width(index: int, width: int, allowed: tuple[int, ...]) -> None:
    if width not in allowed:
        raise damaged(f"accessor {index} has {width} components where {allowed[0]} are needed")
