"""Opening a .gltf or .glb file, and finding the bytes that it refers to."""

import base64
import json
import os
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from rigcompile._errors import RigError, located, printable
from rigcompile._formats.gltf import glb, schema
from rigcompile._formats.gltf.schema import damaged, lookup, unsupported_version
from rigcompile._formats.input_file import InputFile
from rigcompile._io.files import read_bytes

_SUPPORTED_EXTENSIONS = (
    "KHR_mesh_quantization",
    "KHR_draco_mesh_compression",
    "KHR_meshopt_compression",
    "EXT_meshopt_compression",
    "EXT_mesh_gpu_instancing",
    "KHR_animation_pointer",
    "KHR_node_visibility",
)
# These leave the geometry alone, so a file that requires one can still be drawn.
_HARMLESS_EXTENSION_GLOBS = (
    "*_materials_*",
    "*_texture_*",
    "*_lights_*",
    "KHR_techniques_*",
    "KHR_xmp*",
    "VRM*",
)

# A URI scheme or a network path. A scheme of one letter is a Windows drive, and does not match.
_REMOTE_PREFIX = re.compile(r"[A-Za-z][\w+.-]+:|//")
# JSON can hold NULs and lone surrogates, but a file name cannot.
_ILLEGAL_IN_PATH = re.compile("[\0\ud800-\udfff]")
_MAX_QUOTED_CHARACTERS = 200


class Container:
    """A glTF document with its buffers, which are read on first use.

    Attributes:
        raw_document: The JSON as it was parsed, with every field.
        document: The fields that the reader uses, with their types checked.
    """

    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._folder = file.path.absolute().parent
        self._buffers: dict[int, memoryview] = {}

        self._binary_chunk: memoryview | None = None
        json_bytes = file.data
        if file.data.startswith(glb.MAGIC):
            json_bytes, self._binary_chunk = glb.unpack(file.data)

        self.raw_document = _parse_json(json_bytes)
        self.document = schema.validate(self.raw_document)
        for extension in self.document.extensions_required:
            _check_required_extension(extension)

    def read_range(self, buffer: int, offset: int, length: int) -> memoryview:
        """Return a range of one buffer's bytes, without copying them."""
        if buffer not in self._buffers:
            self._buffers[buffer] = self._load_buffer(buffer)
        data = self._buffers[buffer]
        end = offset + length
        if end > len(data):
            raise damaged(f"buffer {buffer} has {len(data):,} bytes, but {end:,} are needed")
        return data[offset:end]

    def read_uri(self, uri: str) -> bytes:
        """Read a data URI, or a file beside the model. This never uses the network."""
        if uri.startswith("data:"):
            return _decode_data_uri(uri)
        if self._file.zipped:
            return self._read_from_zip(uri)

        path = self._find_file(uri)
        self._file.disk_paths.add(path)
        with located(f'its buffer "{uri}"'):
            return read_bytes(path)

    def record_linked_images(self) -> None:
        """Count linked images among the file's inputs now, since they are read only when drawn."""
        images = self.raw_document.get("images")
        if self._file.zipped or not isinstance(images, list):
            return
        for image in images:
            with suppress(RigError, *schema.MALFORMED_JSON_ERRORS):
                if not image["uri"].startswith("data:"):
                    self._file.disk_paths.add(self._find_file(image["uri"]))

    def _find_file(self, uri: str) -> Path:
        # Some exporters do not escape the name, so it is also tried as written.
        path = self._resolve(unquote(uri))
        path_as_written = self._resolve(uri)
        # Path.exists would raise for a name that is too long, where os.path.exists says no.
        if not os.path.exists(path) and os.path.exists(path_as_written):  # noqa: PTH110
            return path_as_written
        return path

    def _read_from_zip(self, uri: str) -> bytes:
        for name in (unquote(uri), uri):
            data = self._file.sibling(name)
            if data is not None:
                return data
        quoted = printable(uri[:_MAX_QUOTED_CHARACTERS])
        raise RigError(f'its buffer "{quoted}" is not in the zip. Zip it together with the model.')

    def _load_buffer(self, index: int) -> memoryview:
        buffer = lookup(self.document.buffers, index, "buffer")
        if buffer.uri:
            return memoryview(self.read_uri(buffer.uri))
        if index == 0 and self._binary_chunk is not None:
            return self._binary_chunk
        raise damaged(f"buffer {index} has no data")

    def _resolve(self, name: str) -> Path:
        """Find the real path of a file that the model names, and refuse one out of bounds."""
        name = name.replace("\\", "/")
        if _REMOTE_PREFIX.match(name) or _ILLEGAL_IN_PATH.search(name):
            raise RigError(
                f'it refers to "{name[:_MAX_QUOTED_CHARACTERS]}", which is not a local file. '
                "Download it, and export the model as one .glb file."
            )
        path = Path(os.path.realpath(self._folder / name))
        if self._file.allow_outside or path.is_relative_to(os.path.realpath(self._folder)):
            return path
        raise RigError(
            f'it refers to "{name}", outside its own folder. '
            "If you trust the model, pass --allow-outside."
        )


def _parse_json(json_bytes: bytes) -> dict[str, Any]:
    """Parse the JSON of a file, and check that it claims to be glTF 2."""
    try:
        tree = json.loads(json_bytes)  # Given bytes, it reads byte order marks and UTF-16 too.
    except UnicodeDecodeError as error:
        raise _encoding_error(error) from None
    except json.JSONDecodeError as error:
        raise damaged(f"its JSON is invalid at line {error.lineno}: {error.msg.lower()}") from None
    except (RecursionError, ValueError):
        raise damaged("its JSON is nested too deeply or holds an endless number") from None

    if not isinstance(tree, dict) or not isinstance(tree.get("asset"), dict):
        raise RigError(
            'this JSON file has no "asset", so it is not glTF. Give a .gltf, .glb or .vrm file.'
        )
    version = str(tree["asset"].get("version", "2.0"))
    if not version.startswith("2"):
        raise unsupported_version(version)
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


def _check_required_extension(name: str) -> None:
    """Refuse a required extension that is not supported, unless it cannot change the geometry."""
    if name in _SUPPORTED_EXTENSIONS:
        return
    if any(fnmatchcase(name, glob) for glob in _HARMLESS_EXTENSION_GLOBS):
        return
    raise RigError(
        f"it requires the extension {name}, which may change the geometry and is not supported. "
        "Export the model again without that extension."
    )


def _decode_data_uri(uri: str) -> bytes:
    _, _, payload = uri.partition(",")
    try:
        # The padding may be missing, and too much of it does no harm.
        return base64.b64decode(unquote(payload) + "==")
    except ValueError:
        raise damaged("an embedded buffer is not valid base64") from None
