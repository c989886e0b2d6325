"""The length of audio that libsndfile cannot decode, as its container states it.

A chart needs only the song's length, so these files serve for all but a package.
"""

import struct

_ASF_HEADER = bytes.fromhex("3026b2758e66cf11a6d900aa0062ce6c")
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_ASF_TICKS_A_SECOND = 10_000_000


def stated_length(data: bytes) -> float | None:
    """Find the seconds of an MP4 (.m4a), an ASF (.wma) or a Speex file. None for any other."""
    try:
        if data.startswith(b"ftyp", 4):
            return _mp4_length(data)
        if data.startswith(_ASF_HEADER):
            return _asf_length(data)
        if data.startswith(b"OggS"):
            return _speex_length(data)
    except (struct.error, ValueError, ZeroDivisionError):  # It is cut short or damaged.
        pass
    return None


def _mp4_length(data: bytes) -> float:
    movie = _find_box(data, b"moov", 0)
    header = _find_box(data, b"mvhd", movie)
    (version,) = struct.unpack_from("B", data, header)
    layout = ">20xIq" if version else ">12xII"  # The version, the flags and two dates come first.
    ticks_a_second, ticks = struct.unpack_from(layout, data, header)
    return float(max(ticks, 0) / ticks_a_second)


def _find_box(data: bytes, wanted: bytes, start: int) -> int:
    """Step over MP4 boxes from `start`, and give the offset of the wanted one's content."""
    while start < len(data):
        size, kind = struct.unpack_from(">I4s", data, start)
        content = start + 8
        if size == 1:  # The size follows, in 64 bits.
            (size,) = struct.unpack_from(">Q", data, content)
            content += 8
        if kind == wanted:
            return content
        if size < content - start:
            break
        start += size
    raise ValueError(wanted)


def _asf_length(data: bytes) -> float:
    properties = data.index(_ASF_FILE_PROPERTIES)
    ticks, preroll_ms = struct.unpack_from("<64xQ8xQ", data, properties)
    return float(max(ticks / _ASF_TICKS_A_SECOND - preroll_ms / 1000, 0))


def _speex_length(data: bytes) -> float:
    (rate,) = struct.unpack_from("<36xI", data, data.index(b"Speex   "))
    (samples,) = struct.unpack_from("<6xq", data, data.rindex(b"OggS\0"))
    return float(max(samples, 0) / rate)
