"""Opening a .gltf or .glb file, and finding the bytes that it refers to."""

import base64
import binascii
import json
import os
import re
import struct
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from rigcompile._errors import RigError, located
from rigcompile._formats.gltf import schema
from rigcompile._formats.gltf.schema import damaged, item
from rigcompile._io.files import read_bytes

_READ = (
    "KHR_mesh_quantization",
    "KHR_draco_mesh_compression",
    "KHR_meshopt_compression",
    "EXT_meshopt_compression",
    "EXT_mesh_gpu_instancing",
    "KHR_animation_pointer",
    "KHR_node_visibility",
)
_LEAVES_GEOMETRY_ALONE = (
    "*_materials_*",
    "*_texture_*",
    "*_lights_*",
    "KHR_techniques_*",
    "KHR_xmp*",
    "VRM*",
)


class Container:
    """A checked document with its buffers, which are read on first use."""

    def __init__(self, path: Path, data: bytes, allow_outside: bool) -> None:
        self._folder, self._allow_outside = path.absolute().parent, allow_outside
        text, self._chunk = _split_glb(data) if data.startswith(b"glTF") else (data, None)
        self.tree = _parse(text)
        self.document = schema.validate(self.tree)
        self._buffers: dict[int, memoryview] = {}
        for name in self.document.extensions_required:
            if name not in _READ and not any(
                fnmatchcase(name, glob) for glob in _LEAVES_GEOMETRY_ALONE
            ):
                raise RigError(
                    f"it requires the extension {name}, which may change the geometry and is not supported. "
                    "Export the model again without that extension."
                )

    def span(self, buffer: int, offset: int, length: int) -> memoryview:
        """A range of one buffer."""
        if buffer not in self._buffers:
            uri = item(self.document.buffers, buffer, "buffer").uri
            if uri:
                self._buffers[buffer] = memoryview(self.fetch(uri))
            elif buffer == 0 and self._chunk is not None:
                self._buffers[buffer] = self._chunk
            else:
                raise damaged(f"buffer {buffer} has no data")
        data = self._buffers[buffer]
        if offset + length > len(data):
            raise damaged(
                f"buffer {buffer} has {len(data):,} bytes, but {offset + length:,} are needed"
            )
        return data[offset : offset + length]

    def fetch(self, uri: str) -> bytes:
        """The content of a data URI, or of a file beside the model. It never uses the network."""
        if uri.startswith("data:"):
            try:
                return base64.b64decode(unquote(uri.partition(",")[2]) + "==")
            except (binascii.Error, ValueError):
                raise damaged("an embedded buffer is not valid base64") from None
        # Some exporters do not escape the name, so it is also tried as written.
        paths = [self._local(name.replace("\\", "/")) for name in (unquote(uri), uri)]
        with located(f'its buffer "{uri}"'):
            return read_bytes(next((path for path in paths if os.path.exists(path)), paths[0]))  # noqa: PTH110

    def _local(self, name: str) -> Path:
        if re.match(r"[A-Za-z][\w+.-]+:|//", name) or re.search("[\0\ud800-\udfff]", name):
            raise RigError(
                f'it refers to "{name[:200]}", which is not a local file. '
                "Download it, and export the model as one .glb file."
            )
        path = Path(os.path.realpath(self._folder / name))
        if not self._allow_outside and not path.is_relative_to(os.path.realpath(self._folder)):
            raise RigError(
                f'it refers to "{name}", outside its own folder. If you trust the model, pass --allow-outside.'
            )
        return path


def _split_glb(data: bytes) -> tuple[bytes, memoryview | None]:
    """The JSON chunk and the binary chunk."""
    if len(data) < 20:
        raise damaged("it ends inside its header")
    version, size = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise _old_version(str(version))
    if size > len(data):
        raise damaged(f"it is cut short: {len(data):,} of {size:,} bytes")
    found: dict[bytes, memoryview] = {}
    offset = 12
    while offset + 8 <= size and len(found) < 2:
        length, kind = struct.unpack_from("<I4s", data, offset)
        if offset + 8 + length > len(data) or kind in found:
            raise damaged(f"the chunk at byte {offset:,} is repeated or runs past the end")
        found[kind] = memoryview(data)[offset + 8 : offset + 8 + length]
        offset += 8 + length
    if b"JSON" not in found:
        raise damaged("it has no JSON chunk")
    return bytes(found[b"JSON"]).rstrip(b"\0"), found.get(b"BIN\0")


def _parse(text: bytes) -> dict[str, Any]:
    try:
        tree = json.loads(text)  # Given bytes, it reads byte order marks and UTF-16 too.
    except UnicodeDecodeError as error:
        raise _encoding_error(error) from None
    except json.JSONDecodeError as error:
        raise damaged(f"its JSON is invalid at line {error.lineno}: {error.msg.lower()}") from None
    except (RecursionError, ValueError):
        raise damaged("its JSON is nested too deeply or holds an endless number") from None
    asset = tree.get("asset") if isinstance(tree, dict) else None
    if not isinstance(tree, dict) or not isinstance(asset, dict):
        raise RigError(
            'this JSON file has no "asset", so it is not glTF. Give a .gltf, .glb or .vrm file.'
        )
    version = str(asset.get("version", "2.0"))
    if not version.startswith("2"):
        raise _old_version(version)
    return tree


def _encoding_error(error: UnicodeDecodeError) -> RigError:
    """Word the error for JSON whose bytes cannot be decoded."""
    if error.encoding != "utf-8":
        encoding = error.encoding.upper().removesuffix("-LE").removesuffix("-BE")
        return RigError(f"it is {encoding} text that is damaged or cut short. Save it again.")
    line = error.object[: error.start].count(b"\n") + 1
    return RigError(
        f"line {line} is not UTF-8 text (GBK, Shift-JIS or ANSI, perhaps). "
        "Save the file again with the encoding UTF-8."
    )


def _old_version(version: str) -> RigError:
    return RigError(f"this is glTF version {version}. Convert it to glTF 2.0.")
