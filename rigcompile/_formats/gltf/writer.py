"""Writing a motion into a copy of its glTF model, as a .glb with one clip.

This edits the model's own JSON and packs the GLB itself, instead of going through a glTF library.
A library writes back only the fields that it knows. Here unknown fields are kept too, so
materials, textures, extensions and anything else come through untouched.
"""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._errors import RigError
from rigcompile._formats.gltf import glb
from rigcompile._formats.gltf.accessors import AccessorReader
from rigcompile._formats.gltf.channels import bake_channels
from rigcompile._formats.gltf.container import Container
from rigcompile._formats.gltf.schema import MALFORMED_JSON_ERRORS, damaged
from rigcompile._formats.input_file import open_file
from rigcompile._io.seals import SEAL_BYTES
from rigcompile._rig.model import NO_NODE, Model
from rigcompile._rig.pose import Pose
from rigcompile._rig.weights import normalized

_FLOAT_COMPONENT = 5126  # OpenGL's constant
_TYPES_BY_WIDTH = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}
_WEIGHTS_NAME = re.compile(r"WEIGHTS_\d+")
_WEIGHT_TOLERANCE = 2e-7  # of the sum, for each influence, as glTF allows
_MIME_TYPES_BY_SIGNATURE = {
    b"\x89PNG": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"RIFF": "image/webp",
}


class GlbWriter:
    """A copy of a glTF file that can be edited, and then packed as one self-contained .glb."""

    def __init__(self, path: Path, allow_outside: bool) -> None:
        container = Container(open_file(path, allow_outside))
        self._document: dict[str, Any] = container.raw_document
        self._binary_chunk = bytearray()
        self._embed_buffers(container)
        self._embed_images(container)
        self._normalize_weights(AccessorReader(container))

    def drop_meshes(self, nodes: set[int]) -> None:
        """Take the meshes off these nodes, which stay in the hierarchy."""
        for node in nodes:
            for key in ("mesh", "skin", "weights"):
                self._document["nodes"][node].pop(key, None)

    def set_clip(self, name: str, model: Model, times: Floats, pose: Pose) -> None:
        """Replace all clips by one. What never leaves its rest value gets no channel.

        Args:
            name: The new clip's name.
            model: The model that was read from this file.
            times: (F,) key times in seconds.
            pose: The F poses at those times.
        """
        rest = model.skeleton.rest
        channels = bake_channels(pose, rest, self._node_morphs(model))

        time_accessor = self._add_accessor(times[:, None])
        animation: dict[str, Any] = {"name": name, "samplers": [], "channels": []}
        for index, channel in enumerate(channels):
            self._replace_matrix(channel.node, rest)
            value_accessor = self._add_accessor(channel.values)
            target = {"node": channel.node, "path": channel.path}
            animation["samplers"].append({"input": time_accessor, "output": value_accessor})
            animation["channels"].append({"sampler": index, "target": target})
        self._document["animations"] = [animation]

    def to_bytes(self) -> bytes:
        """Pack the document and its data as a .glb file, whose last bytes are free for a seal."""
        binary = self._binary_chunk + bytes(SEAL_BYTES)
        self._document["buffers"][0] = {"byteLength": len(binary)}
        json_bytes = json.dumps(self._document, separators=(",", ":")).encode()
        return glb.pack(json_bytes, binary)

    def _embed_buffers(self, container: Container) -> None:
        """Move the data of every buffer view into the binary chunk, which is buffer 0.

        A meshopt view keeps its data where its extension says. The view itself points into a
        fallback buffer, which needs no data. Those buffers stay, numbered from 1.
        """
        fallback_buffers: dict[int, int] = {}  # old index -> new index
        for view in self._document.get("bufferViews", ()):
            meshopt = _meshopt_extension(view)
            if meshopt:
                next_index = len(fallback_buffers) + 1
                view["buffer"] = fallback_buffers.setdefault(view["buffer"], next_index)
            location = meshopt or view
            data = container.read_range(
                buffer=int(location["buffer"]),
                offset=int(location.get("byteOffset", 0)),
                length=int(location["byteLength"]),
            )
            location["buffer"] = 0
            location["byteOffset"] = self._append(bytes(data))

        buffers: list[dict[str, Any]] = [{}]  # `to_bytes` fills in the first.
        for old_index in fallback_buffers:
            if old_index not in range(len(self._document["buffers"])):
                raise damaged(f"a buffer view names buffer {old_index}, which it does not have")
            fallback = self._document["buffers"][old_index]
            buffers.append({key: value for key, value in fallback.items() if key != "uri"})
        self._document["buffers"] = buffers

    def _embed_images(self, container: Container) -> None:
        """Move linked images into the binary chunk. A missing or unknown one stays as its link."""
        images = self._document.get("images")
        for image in images if isinstance(images, list) else ():
            with suppress(RigError, *MALFORMED_JSON_ERRORS):
                data = container.read_uri(image["uri"])
                mime_type = _mime_type(data)
                if mime_type is None:
                    continue
                image["mimeType"] = mime_type
                image["bufferView"] = self._add_view(data)
                del image["uri"]

    def _normalize_weights(self, accessors: AccessorReader) -> None:
        """Store anew the skin weights that do not sum to 1, so that viewers skin as we do."""
        stored: dict[tuple[int, ...], list[int]] = {}  # Primitives may share their weights.
        for index, mesh in enumerate(accessors.document.meshes):
            raw_primitives = self._document["meshes"][index].get("primitives") or ()
            for primitive, raw in zip(mesh.primitives, raw_primitives, strict=True):
                if primitive.extensions and primitive.extensions.draco:
                    continue  # Its weights are inside the stream.
                sets = {
                    name: accessor
                    for name, accessor in sorted(primitive.attributes.items())
                    if _WEIGHTS_NAME.fullmatch(name) and accessor is not None
                }
                old = tuple(sets.values())
                if old not in stored:
                    stored[old] = list(old)
                    # A mesh that is not drawn has never been checked.
                    with suppress(RigError, ValueError):
                        stored[old] = self._normalized_sets(accessors, old)
                raw["attributes"].update(zip(sets, stored[old], strict=True))

    def _normalized_sets(self, accessors: AccessorReader, sets: tuple[int, ...]) -> list[int]:
        """Return accessors for these sets of four weights: the same ones, if they sum to 1."""
        if not sets:
            return []
        columns = [accessors.read_floats(accessor, 4) for accessor in sets]
        weights = np.hstack(columns).clip(min=0)
        errors = np.abs(weights.sum(axis=1, dtype=float) - 1)
        if (errors <= _WEIGHT_TOLERANCE * np.count_nonzero(weights, axis=1)).all():
            return list(sets)
        return [self._add_accessor(each) for each in np.hsplit(normalized(weights), len(sets))]

    def _node_morphs(self, model: Model) -> dict[int, Ints]:
        """List the morphs of each node that still has its mesh."""
        morph_nodes = np.array(model.morph_nodes)
        return {
            node: np.flatnonzero(morph_nodes == node)
            for node in dict.fromkeys(model.morph_nodes)
            if node != NO_NODE and "mesh" in self._document["nodes"][node]
        }

    def _replace_matrix(self, index: int, rest: Pose) -> None:
        """Spell out a node's matrix, if it has one: glTF forbids one on an animated node."""
        node = self._document["nodes"][index]
        if node.pop("matrix", None):
            node["translation"] = rest.translation[0, index].tolist()
            node["rotation"] = rest.rotation[0, index].tolist()
            node["scale"] = rest.scale[0, index].tolist()

    def _add_accessor(self, values: Floats) -> int:
        """Store (count, width) values as float32, and return the new accessor's index."""
        stored = values.astype("<f4")
        count, width = stored.shape
        accessors = self._document.setdefault("accessors", [])
        accessor = {
            "bufferView": self._add_view(stored.tobytes()),
            "componentType": _FLOAT_COMPONENT,
            "count": count,
            "type": _TYPES_BY_WIDTH[width],
            "min": stored.min(axis=0).tolist(),
            "max": stored.max(axis=0).tolist(),
        }
        accessors.append(accessor)
        return len(accessors) - 1

    def _add_view(self, data: bytes) -> int:
        """Store bytes, and return the new buffer view's index."""
        offset = self._append(data)
        views = self._document.setdefault("bufferViews", [])
        views.append({"buffer": 0, "byteOffset": offset, "byteLength": len(data)})
        return len(views) - 1

    def _append(self, data: bytes) -> int:
        """Add bytes to the binary chunk, and return their offset."""
        offset = len(self._binary_chunk)
        self._binary_chunk += glb.pad(data)
        return offset


def _meshopt_extension(view: dict[str, Any]) -> Any:
    """Find a buffer view's meshopt extension under either of its names, or return None."""
    extensions = view.get("extensions") or {}
    return extensions.get("KHR_meshopt_compression") or extensions.get("EXT_meshopt_compression")


def _mime_type(image: bytes) -> str | None:
    for signature, mime_type in _MIME_TYPES_BY_SIGNATURE.items():
        if image.startswith(signature):
            return mime_type
    return None
