"""The streams in data/meshopt.json are the values below, encoded by meshoptimizer 1.3."""

import base64
import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rigcompile import RigError
from rigcompile._formats.gltf.meshopt.decoder import decode_view
from rigcompile._formats.gltf.schema import Meshopt

STREAMS = json.loads((Path(__file__).parents[1] / "data" / "meshopt.json").read_text())
SHAPES = {
    "attributes0": (300, 16, "ATTRIBUTES", "NONE"),
    "attributes1": (300, 16, "ATTRIBUTES", "NONE"),
    "triangles": (393, 4, "TRIANGLES", "NONE"),
    "indices": (40, 4, "INDICES", "NONE"),
    "quaternion": (4, 8, "ATTRIBUTES", "QUATERNION"),
    "exponential": (2, 12, "ATTRIBUTES", "EXPONENTIAL"),
    "color": (2, 4, "ATTRIBUTES", "COLOR"),
}


def decode(name, dtype, data=None):
    count, stride, mode, kind = SHAPES[name]
    view = Meshopt(buffer=0, byteLength=0, count=count, byteStride=stride, mode=mode, filter=kind)
    stream = base64.b64decode(STREAMS[name]) if data is None else data
    return np.frombuffer(decode_view(memoryview(stream), view), dtype).reshape(count, -1)


@pytest.mark.parametrize("version", "01")
def test_attributes(version):
    expected = [
        [
            i * 3 % 251 + (i * i % 7 << 8),
            i * 300 % 65536 + (65535 - i * 77 << 16),
            i % 5 << 13,
            9 if i % 16 else i * i,
        ]
        for i in range(300)
    ]
    assert decode("attributes" + version, "<u4").tolist() == expected


def test_triangles_up_to_their_first_corner():
    corners = [y * 9 + x for y in range(8) for x in range(8)]
    expected = [face for a in corners for face in ([a, a + 1, a + 9], [a + 1, a + 10, a + 9])] + [
        [500, 3, 77],
        [0, 1, 2],
        [2, 1, 3],
    ]
    for face, wanted in zip(
        decode("triangles", "<u4").reshape(-1, 3).tolist(), expected, strict=True
    ):
        assert face in [wanted[i:] + wanted[:i] for i in range(3)]


def test_indices():
    assert decode("indices", "<u4").ravel().tolist() == [
        70000 - i if i % 2 else i * i for i in range(40)
    ]


def test_filters():
    assert_allclose(
        decode("quaternion", "<i2") / 32767,
        [[0, 0, 0, 1], [0.6, 0, 0.8, 0], [0.5, -0.5, 0.1, 0.7], [0, 0.8, 0, 0.6]],
        atol=2e-4,
    )
    assert_allclose(decode("exponential", "<f4"), [[1.5, -2.25, 1000], [0.001, 0, -7]], atol=2e-3)
    assert_allclose(decode("color", "u1") / 255, [[1, 0, 0, 1], [0.2, 0.4, 0.6, 0.5]], atol=0.01)


@pytest.mark.parametrize("name", SHAPES)
def test_damaged_streams_decode_or_are_refused(name):
    rng, stream = np.random.default_rng(0), base64.b64decode(STREAMS[name])
    for length in (0, 1, 10):
        with pytest.raises(RigError, match="meshopt"):
            decode(name, "u1", stream[:length])
    for _ in range(200):
        damaged = bytearray(stream)
        damaged[rng.integers(len(stream))] = rng.integers(256)
        with suppress(RigError):
            assert decode(name, "u1", damaged).shape == SHAPES[name][:2]
