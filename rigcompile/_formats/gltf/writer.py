"""Writing a motion into a copy of its model, as a .glb with one clip.

The model's own document is kept, so materials, textures and extensions come through untouched.
"""

import json
import struct
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._errors import RigError
from rigcompile._formats.gltf.container import Container
from rigcompile._formats.gltf.materials import MALFORMED
from rigcompile._io.files import read_bytes
from rigcompile._maths import quaternions
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose

_TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}
_MEDIA = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"RIFF": "image/webp"}


class GlbWriter:
    def __init__(self, path: Path, allow_outside: bool) -> None:
        container = Container(path, read_bytes(path), allow_outside)
        self._tree: dict[str, Any] = container.tree
        self._blob = bytearray()
        self._gather_buffers(container)
        for image in self._tree.get("images") or ():
            with suppress(
                RigError, StopIteration, *MALFORMED
            ):  # A missing texture stays as its link.
                data = container.fetch(image["uri"])
                image["mimeType"] = next(
                    kind for start, kind in _MEDIA.items() if data.startswith(start)
                )
                image["bufferView"] = self._view(data)
                del image["uri"]

    def _gather_buffers(self, container: Container) -> None:
        """Move all data into the one binary chunk. Meshopt's stand-in buffers have none, and stay."""
        stand_ins: dict[int, int] = {}
        for view in self._tree.get("bufferViews", ()):
            extensions = view.get("extensions") or {}
            packed = extensions.get("KHR_meshopt_compression") or extensions.get(
                "EXT_meshopt_compression"
            )
            if packed:
                view["buffer"] = stand_ins.setdefault(view["buffer"], len(stand_ins) + 1)
            stored = packed or view
            data = container.span(
                int(stored["buffer"]), int(stored.get("byteOffset", 0)), int(stored["byteLength"])
            )
            stored.update(buffer=0, byteOffset=self._append(bytes(data)))
        old = self._tree.get("buffers", [])
        kept = [
            {key: value for key, value in old[index].items() if key != "uri"} for index in stand_ins
        ]
        self._tree["buffers"] = [{}, *kept]

    def drop_meshes(self, nodes: set[int]) -> None:
        for node in nodes:
            for key in ("mesh", "skin", "weights"):
                self._tree["nodes"][node].pop(key, None)

    def set_clip(self, name: str, model: Model, times: Floats, pose: Pose) -> None:
        """Replace all clips by one with these keys. What never leaves its rest value gets no channel."""
        rest, nodes = model.skeleton.rest, self._tree["nodes"]
        channels: list[tuple[int, str, Floats]] = []
        for path, values, still in (
            ("translation", pose.translation, rest.translation),
            (
                "rotation",
                quaternions.unwound(quaternions.aligned(pose.rotation, rest.rotation)),
                rest.rotation,
            ),
            ("scale", pose.scale, rest.scale),
        ):
            moving = np.flatnonzero(
                (values.astype(np.float32) != still.astype(np.float32)).any((0, 2))
            )
            channels += [(int(joint), path, values[:, joint]) for joint in moving]
        for node in dict.fromkeys(model.morph_nodes):
            own = np.array(model.morph_nodes) == node
            if "mesh" in nodes[node] and (pose.morphs[:, own] != rest.morphs[:, own]).any():
                channels.append((node, "weights", pose.morphs[:, own].reshape(-1, 1)))
        # A clip needs a channel, even if nothing moves.
        channels = channels or [(0, "translation", pose.translation[:, 0])]

        for node, _, _ in channels:
            if nodes[node].pop("matrix", None):  # An animated node may not have a matrix.
                nodes[node] |= {
                    key: getattr(rest, key)[0, node].tolist()
                    for key in ("translation", "rotation", "scale")
                }
        keys = self._accessor(times[:, None])
        self._tree["animations"] = [
            {
                "name": name,
                "samplers": [
                    {"input": keys, "output": self._accessor(values)} for _, _, values in channels
                ],
                "channels": [
                    {"sampler": index, "target": {"node": node, "path": path}}
                    for index, (node, path, _) in enumerate(channels)
                ],
            }
        ]

    def to_bytes(self) -> bytes:
        self._tree["buffers"][0] = {"byteLength": len(self._blob)}
        text = json.dumps(self._tree, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        body = (
            struct.pack("<I4s", len(text), b"JSON")
            + text
            + struct.pack("<I4s", len(self._blob), b"BIN\0")
            + self._blob
        )
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body

    def _append(self, data: bytes) -> int:
        offset = len(self._blob)
        self._blob += data + bytes(-len(data) % 4)
        return offset

    def _view(self, data: bytes) -> int:
        views = self._tree.setdefault("bufferViews", [])
        views.append({"buffer": 0, "byteOffset": self._append(data), "byteLength": len(data)})
        return len(views) - 1

    def _accessor(self, values: Floats) -> int:
        data, accessors = values.astype("<f4"), self._tree.setdefault("accessors", [])
        accessors.append(
            {
                "bufferView": self._view(data.tobytes()),
                "componentType": 5126,
                "count": len(data),
                "type": _TYPES[data.shape[1]],
                "min": data.min(0).tolist(),
                "max": data.max(0).tolist(),
            }
        )
        return len(accessors) - 1
