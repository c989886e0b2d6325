"""Decoding one compressed buffer view, in whichever mode it is stored."""

import numpy as np

from rigcompile import _limits
from rigcompile._formats.gltf.meshopt.attributes import decode_attributes
from rigcompile._formats.gltf.meshopt.filters import undo_filter
from rigcompile._formats.gltf.meshopt.indices import decode_index_sequence, decode_triangles
from rigcompile._formats.gltf.schema import Meshopt, damaged


def decode_view(data: memoryview, view: Meshopt) -> memoryview:
    """Decompress a stream to the `view.count * view.byte_stride` bytes of its buffer view."""
    size = view.count * view.byte_stride
    way_out = "Simplify the model."
    _limits.check(size, _limits.FILE_BYTES, "bytes in one compressed buffer view", way_out)

    # Numba would compile each kernel a second time for a read-only array.
    stream = np.frombuffer(data, np.uint8).copy()
    try:
        if view.mode == "ATTRIBUTES":
            filtered = decode_attributes(stream, view.count, view.byte_stride)
            values = undo_filter(filtered, view.filter)
        elif view.mode == "TRIANGLES":
            values = decode_triangles(stream, view.count, view.byte_stride)
        else:
            values = decode_index_sequence(stream, view.count, view.byte_stride)
    except (IndexError, ValueError):
        raise damaged(f"a meshopt stream of {view.mode.lower()} cannot be decoded") from None
    return memoryview(values.tobytes())
