"""Tiny glTF documents, built in code."""

import base64
import io
import json
import struct

import numpy as np
from scipy.spatial.transform import Rotation

COMPONENTS = {
    "int8": 5120,
    "uint8": 5121,
    "int16": 5122,
    "uint16": 5123,
    "uint32": 5125,
    "float32": 5126,
}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
TRIANGLE = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]


def turn(axis, degrees):
    """An xyzw quaternion. Past 180 degrees its w is negative."""
    half = np.radians(degrees) / 2
    return [*(np.sin(half) * np.eye(3)["xyz".index(axis)]).tolist(), float(np.cos(half))]


def angle_about(axis, matrices):
    """The degrees by which (..., 4, 4) matrices turn about an axis."""
    return np.degrees(Rotation.from_matrix(matrices[..., :3, :3]).as_rotvec())[
        ..., "xyz".index(axis)
    ]


def same_points(actual, expected, tolerance=1e-5):
    """Whether two sets of points are the same, in any order."""
    gaps = np.linalg.norm(np.asarray(actual)[:, None] - np.asarray(expected, float), axis=-1)
    return max(gaps.min(0).max(), gaps.min(1).max()) < tolerance


class Document:
    def __init__(self):
        self.tree, self.blob = {"asset": {"version": "2.0"}}, b""

    def add(self, kind, item):
        self.tree.setdefault(kind, []).append(item)
        return len(self.tree[kind]) - 1

    def view(self, data, **more):
        index = self.add(
            "bufferViews",
            {"buffer": 0, "byteOffset": len(self.blob), "byteLength": len(data), **more},
        )
        self.blob += data + bytes(-len(data) % 4)
        return index

    def accessor(self, values, dtype="float32", **more):
        array = np.asarray(values, dtype).reshape(len(values), -1)
        fields = {
            "componentType": COMPONENTS[dtype],
            "count": len(array),
            "type": TYPES[array.shape[1]],
        }
        return self.add("accessors", {"bufferView": self.view(array.tobytes()), **fields, **more})

    def node(self, name=None, parent=None, **fields):
        index = self.add("nodes", {"name": name, **fields} if name else fields)
        if parent is not None:
            self.tree["nodes"][parent].setdefault("children", []).append(index)
        return index

    def mesh(
        self,
        positions=TRIANGLE,
        indices=None,
        *,
        targets=None,
        attributes=None,
        mesh=None,
        **fields,
    ):
        """`attributes` maps names to accessors, and `targets` names to offsets."""
        primitive = {
            "attributes": {"POSITION": self.accessor(positions), **(attributes or {})},
            **fields,
        }
        if indices is not None:
            primitive["indices"] = self.accessor(np.ravel(indices), "uint32")
        if targets:
            primitive["targets"] = [
                {"POSITION": self.accessor(offsets)} for offsets in targets.values()
            ]
        return self.add(
            "meshes",
            {
                "primitives": [primitive],
                "extras": {"targetNames": list(targets or ())},
                **(mesh or {}),
            },
        )

    def material(self, image=None, colour=(1, 1, 1, 1), image_format="PNG", sampler=None, **fields):
        """`image` is one of Pillow's."""
        surface = {"baseColorFactor": list(colour)}
        if image:
            content = io.BytesIO()
            image.save(content, image_format)
            source = self.add("images", {"bufferView": self.view(content.getvalue())})
            texture = {"source": source}
            if image_format == "AVIF":
                texture = {"extensions": {"EXT_texture_avif": texture}}
            if sampler:
                texture["sampler"] = self.add("samplers", sampler)
            surface["baseColorTexture"] = {"index": self.add("textures", texture)}
        return self.add("materials", {"pbrMetallicRoughness": surface, **fields})

    def card(self, material, *, size=1, z=0, uv_scale=1, **attributes):
        """A square that faces +z, from -size to size, with the whole of a texture on it."""
        corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
        attributes["TEXCOORD_0"] = uv_scale * (corners * (1, -1) + 1) / 2
        accessors = {name: self.accessor(values) for name, values in attributes.items()}
        positions = np.column_stack([size * corners, np.full(4, z)])
        mesh = self.mesh(positions, [0, 1, 2, 0, 2, 3], attributes=accessors, material=material)
        return self.node(mesh=mesh)

    def influences(self, joints, weights, number=0):
        def padded(rows):
            return [[*row, *[0] * (4 - len(row))] for row in rows]

        return {
            f"JOINTS_{number}": self.accessor(padded(joints), "uint16"),
            f"WEIGHTS_{number}": self.accessor(padded(weights)),
        }

    def skin(self, joints, places=None):
        """Joints that stood unturned at these places when the mesh was bound."""
        if places is None:
            return self.add("skins", {"joints": joints})
        columns = [[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -x, -y, -z, 1] for x, y, z in places]
        return self.add("skins", {"joints": joints, "inverseBindMatrices": self.accessor(columns)})

    def clip(self, name, *channels):
        """Each channel is (node, path, times, values) and perhaps an interpolation."""
        samplers = [
            {
                "input": self.accessor(times),
                "output": self.accessor(values),
                "interpolation": (*rest, "LINEAR")[0],
            }
            for _, _, times, values, *rest in channels
        ]
        targets = [
            {"sampler": index, "target": {"node": node, "path": path}}
            for index, (node, path, *_) in enumerate(channels)
        ]
        return self.add("animations", {"name": name, "samplers": samplers, "channels": targets})

    def save(self, path):
        """As .glb, or as .gltf with the data embedded, unless the buffers are set."""
        buffer = {"byteLength": len(self.blob)}
        if path.suffix == ".gltf":
            buffer["uri"] = (
                "data:application/gltf-buffer;base64," + base64.b64encode(self.blob).decode()
            )
            path.write_text(
                json.dumps({"buffers": [buffer], **self.tree}, ensure_ascii=False), encoding="utf-8"
            )
            return path
        text = json.dumps({"buffers": [buffer], **self.tree}).encode()
        text += b" " * (-len(text) % 4)
        body = (
            struct.pack("<I4s", len(text), b"JSON")
            + text
            + struct.pack("<I4s", len(self.blob), b"BIN\0")
            + self.blob
        )
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
        return path


def puppet():
    """Hips, Spine, Chest and Arm in a row, a Leg and a Face, with clips easy to work out."""
    doc = Document()
    hips = doc.node("Hips", doc.node("Root"), translation=[0, 1, 0], mesh=doc.mesh())
    spine = doc.node("Spine", hips, translation=[0, 0.25, 0])
    chest = doc.node("Chest", spine, translation=[0, 0.25, 0])
    arm = doc.node("Arm", chest, translation=[0.25, 0, 0], mesh=doc.mesh())
    leg = doc.node("Leg", hips, translation=[0, -0.5, 0], mesh=doc.mesh())
    targets = {
        "Smile": [[0, 0, 1], [0, 0, 0], [0, 0, 0]],
        "Brow": [[0, 0, 0], [0, 0, 1], [0, 0, 0]],
    }
    face = doc.node("Face", chest, mesh=doc.mesh(targets=targets))

    def swing(node, seconds, *degrees, axis="z"):
        return (
            node,
            "rotation",
            np.linspace(0, seconds, len(degrees)),
            [turn(axis, each) for each in degrees],
        )

    doc.clip("One", swing(leg, 1, 0, 90))  # The leg's angle tells the phase.
    doc.clip("Half", swing(leg, 0.5, 0, 90))
    doc.clip("Long", swing(leg, 4, 0, 160))
    for degrees in (0, 20, 40, 80, 120, 178, 182, 240):
        doc.clip(f"At{degrees}", swing(arm, 1, degrees, degrees))
    doc.clip("Past", swing(arm, 4, 170, 190))
    doc.clip("Spin", swing(arm, 1, 0, 120, 240, 360))
    doc.clip("Sway", swing(hips, 2, 0, 30, 0, -30, 0), swing(leg, 2, 0, 45, 0))
    doc.clip(
        "Bend", *(swing(joint, 1, 60, 60, axis="x") for joint in (hips, spine, chest, arm, leg))
    )
    doc.clip("Nod", swing(chest, 1, 10, 50, axis="x"), (chest, "scale", [0, 1], [[2] * 3, [8] * 3]))
    doc.clip("Go", (hips, "translation", [0, 0.5, 1], [[0, 1, 0], [0.25, 1.5, 1], [0, 1, 2]]))
    doc.clip("Side", (hips, "translation", [0, 1], [[0, 1, 0], [2, 1, 0]]))
    doc.clip(
        "Corner",
        (hips, "translation", [0, 1], [[0, 1, 0], [0, 1, 1]]),
        swing(hips, 1, 0, 90, axis="y"),
    )
    doc.clip("Grin", (face, "weights", [0, 1], [0.5, 0.25, 0.5, 0.25]))
    return doc
