"""Builds small FBX files, in either encoding."""

import base64
import struct
import zlib

import numpy as np

SECOND = 46_186_158_000
STEPPED = 0x2
LINEAR = 0x4
CUBIC = 0x8
USER = CUBIC | 0x400

_ARRAY_LETTERS = {"float64": b"d", "float32": b"f", "int64": b"l", "int32": b"i"}


def record(name, *values, children=()):
    return name, values, list(children)


def properties(named):
    rows = [
        record("P", name.replace("_", " "), "", "", "", *np.ravel(value).tolist())
        for name, value in named.items()
    ]
    return record("Properties70", children=rows)


class FbxFile:
    """A scene whose unit is the metre, unless its settings say otherwise."""

    def __init__(self, *, version=7400, creator="test", template=None, **settings):
        self.version = version
        self.creator = creator
        self.template = template or {}
        self.settings = {"UnitScaleFactor": 100.0, "TimeMode": 6, **settings}
        self.objects = []
        self.connections = []

    def add(self, kind, name, subtype="", *children, to=None, on=None, **named):
        identifier = len(self.objects) + 1
        label = (kind, name)
        children = [properties(named), *children]
        self.objects.append(record(kind, identifier, label, subtype, children=children))
        if to is not None:
            self.connect(identifier, to, on)
        return identifier

    def connect(self, source, destination, on=None):
        link = ("OP", source, destination, on) if on else ("OO", source, destination)
        self.connections.append(record("C", *link))

    def node(self, name, parent=0, **named):
        return self.add("Model", name, "LimbNode", to=parent, **named)

    def mesh(self, node, *layers, points=((1, 0, 0), (0, 1, 0), (0, 0, 1)), indices=(0, 1, -3)):
        vertices = record("Vertices", np.ravel(points).astype(float))
        polygons = record("PolygonVertexIndex", np.array(indices, np.int32))
        return self.add("Geometry", "shape", "Mesh", vertices, polygons, *layers, to=node)

    def cluster(self, skin, bone, weights, translation=(0, 0, 0)):
        matrix = np.eye(4)
        matrix[3, :3] = translation
        arrays = [
            record("Indexes", np.array(list(weights), np.int32)),
            record("Weights", np.array(list(weights.values()), float)),
            record("Transform", matrix.ravel()),
        ]
        self.connect(bone, self.add("Deformer", "", "Cluster", *arrays, to=skin))

    def channel(self, geometry, offsets, full_weights, percent=0.0):
        """Add a channel, each of whose shapes moves vertex 0."""
        deformer = self.add("Deformer", "face", "BlendShape", to=geometry)
        stored = record("FullWeights", np.array(full_weights, float))
        weight = record("DeformPercent", percent)
        channel = self.add(
            "Deformer", "face.smile", "BlendShapeChannel", stored, weight, to=deformer
        )
        for offset in offsets:
            indices = record("Indexes", np.zeros(1, np.int32))
            vertices = record("Vertices", np.array(offset, float))
            self.add("Geometry", "", "Shape", indices, vertices, to=channel)
        return channel

    def take(self, name="take", start=0, stop=1):
        """Add a stack with one layer, and return both."""
        span = {"LocalStart": int(start * SECOND), "LocalStop": int(stop * SECOND)}
        stack = self.add("AnimationStack", name, **span)
        return stack, self.add("AnimationLayer", "base", to=stack)

    def curve(self, layer, target, keys, *extra, flags=LINEAR, attributes=(0, 0, 0, 0)):
        """Key one (owner, property, component) with {seconds: value}."""
        owner, name, component = target
        curve_node = self.add("AnimationCurveNode", "", to=layer)
        self.connect(curve_node, owner, name)
        arrays = [
            record("KeyTime", np.rint(np.array(list(keys)) * SECOND).astype(np.int64)),
            record("KeyValueFloat", np.array(list(keys.values()), np.float32)),
            record("KeyAttrFlags", np.array([flags], np.int32)),
            record("KeyAttrDataFloat", np.array(attributes, np.float32)),
            record("KeyAttrRefCount", np.array([len(keys)], np.int32)),
        ]
        self.add("AnimationCurve", "", "", *arrays, *extra, to=curve_node, on=f"d|{component}")

    def _sections(self):
        header = [record("FBXVersion", self.version), record("Creator", self.creator)]
        template = record("PropertyTemplate", "FbxNode", children=[properties(self.template)])
        return [
            record("FBXHeaderExtension", children=header),
            record("GlobalSettings", children=[properties(self.settings)]),
            record("Definitions", children=[record("ObjectType", "Model", children=[template])]),
            record("Objects", children=self.objects),
            record("Connections", children=self.connections),
        ]

    def ascii(self):
        return ("; FBX 7.4.0 project file\n" + "".join(map(_text, self._sections()))).encode()

    def binary(self):
        header = struct.Struct("<QQQB" if self.version >= 7500 else "<IIIB")
        data = b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", self.version)
        for section in self._sections():
            data += _packed(section, len(data), header)
        return data + bytes(header.size)


def _text(item):
    name, values, children = item
    if name == "KeyAttrDataFloat":
        values = [values[0].view(np.int32)]
    line = f"{name}: " + ", ".join(map(_text_value, values))
    if children or not values:
        line += " {\n" + "".join(map(_text, children)) + "}"
    return line + "\n"


def _text_value(value):
    if isinstance(value, np.ndarray):
        return f"*{len(value)} {{\n\ta: {','.join(map(str, value.tolist()))}\n}}"
    if isinstance(value, tuple):
        value = "::".join(value)
    if isinstance(value, bytes):
        value = base64.b64encode(value).decode()
    return '"' + value.replace('"', "&quot;") + '"' if isinstance(value, str) else str(value)


def _packed(item, start, header):
    name, values, children = item
    row = b"".join(map(_packed_value, values))
    body = name.encode() + row
    for child in children:
        body += _packed(child, start + header.size + len(body), header)
    if children:
        body += bytes(header.size)
    return header.pack(start + header.size + len(body), len(values), len(row), len(name)) + body


def _packed_value(value):
    if isinstance(value, np.ndarray):
        compressed = len(value) > 4
        stored = zlib.compress(value.tobytes()) if compressed else value.tobytes()
        sizes = struct.pack("<III", len(value), compressed, len(stored))
        return _ARRAY_LETTERS[value.dtype.name] + sizes + stored
    if isinstance(value, tuple):
        value = "\0\1".join(reversed(value))
    if isinstance(value, str):
        return b"S" + struct.pack("<I", len(value.encode())) + value.encode()
    if isinstance(value, bytes):
        return b"R" + struct.pack("<I", len(value)) + value
    return (
        b"L" + struct.pack("<q", value)
        if isinstance(value, int)
        else struct.pack("<cd", b"D", value)
    )
