"""The binary layout of a .glb file: a header, a JSON chunk and a binary chunk."""

import struct

from rigcompile._formats.gltf.schema import damaged, unsupported_version

MAGIC = b"glTF"

_VERSION = 2
_ALIGNMENT = 4
_FILE_HEADER = struct.Struct("<4sII")  # magic, version, length of the file
_CHUNK_HEADER = struct.Struct("<I4s")  # length of the content, type
_JSON_CHUNK = b"JSON"
_BINARY_CHUNK = b"BIN\0"
_KNOWN_CHUNKS = 2  # Any chunk after these belongs to an extension.


def unpack(data: bytes) -> tuple[bytes, memoryview | None]:
    """Split a .glb file into its JSON chunk and, if it has one, its binary chunk."""
    if len(data) < _FILE_HEADER.size + _CHUNK_HEADER.size:
        raise damaged("it ends inside its header")
    _, version, file_length = _FILE_HEADER.unpack_from(data)
    if version != _VERSION:
        raise unsupported_version(str(version))
    if file_length > len(data):
        raise damaged(f"it is cut short: {len(data):,} of {file_length:,} bytes")

    chunks: dict[bytes, memoryview] = {}
    offset = _FILE_HEADER.size
    while offset + _CHUNK_HEADER.size <= file_length and len(chunks) < _KNOWN_CHUNKS:
        length, chunk_type = _CHUNK_HEADER.unpack_from(data, offset)
        start = offset + _CHUNK_HEADER.size
        end = start + length
        if end > len(data) or chunk_type in chunks:
            raise damaged(f"the chunk at byte {offset:,} is repeated or runs past the end")
        chunks[chunk_type] = memoryview(data)[start:end]
        offset = end

    if _JSON_CHUNK not in chunks:
        raise damaged("it has no JSON chunk")
    # The padding should be spaces, but NULs are forgiven.
    json_bytes = bytes(chunks[_JSON_CHUNK]).rstrip(b"\0")
    return json_bytes, chunks.get(_BINARY_CHUNK)


def pack(json_bytes: bytes, binary: bytes | bytearray) -> bytes:
    """Join a document's JSON and its binary chunk, which must be padded, into a .glb file."""
    json_bytes = pad(json_bytes, b" ")
    chunks = [
        _CHUNK_HEADER.pack(len(json_bytes), _JSON_CHUNK),
        json_bytes,
        _CHUNK_HEADER.pack(len(binary), _BINARY_CHUNK),
        binary,
    ]
    file_length = _FILE_HEADER.size + sum(map(len, chunks))
    header = _FILE_HEADER.pack(MAGIC, _VERSION, file_length)
    return b"".join([header, *chunks])


def pad(data: bytes, filler: bytes = b"\0") -> bytes:
    """Lengthen data to a multiple of four bytes, so that whatever follows it is aligned."""
    missing = -len(data) % _ALIGNMENT
    return data + filler * missing
