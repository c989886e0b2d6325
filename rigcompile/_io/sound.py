"""Decoding audio with libsndfile, and working round the files that it would cut short."""

import io
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import soundfile
from numpy.typing import NDArray

from rigcompile._errors import RigError

_BLOCK_FRAMES = 4096  # The Vorbis writer puts a block on the stack, and crashes on a large one.
_UNKNOWN_FRAMES = 2**63 - 1
_ID3_HEADER_BYTES = 10
_AUDIO_START = re.compile(rb"\xff[\xe2-\xe5\xf2-\xf5\xfa-\xfd]|fLaC|OggS|RIFF")  # FF: an MP3 frame
_LONGEST_PADDING = 1 << 20
_MP3_FRAME_COUNT = re.compile(rb"Xing|Info")
_MP3_FRAME_COUNT_END = 48  # It lies within this many bytes of the first frame's start.
_MP3_BITRATE_RATIO = 20  # of the highest to the lowest in one stream
_RIFF_HEADER_BYTES = 12
_CHUNK_HEADER = struct.Struct("<4sI")


class _ForwardReader(soundfile.SoundFile):  # type: ignore[misc]
    """A file that soundfile does not seek in after each read.

    That seek empties an MP3's bit reservoir, which makes a click, and fails in a FLAC stream.
    """

    def seekable(self) -> bool:
        """Deny it, whatever the file allows."""
        return False


class _OverstatedFile:
    """An MP3 that seems longer than it is.

    Without a frame count, libsndfile guesses the length from the file's size and the first frame's
    bitrate, and decodes no further than its guess.
    """

    def __init__(self, data: bytes) -> None:
        self._file = io.BytesIO(data)
        self._size = _MP3_BITRATE_RATIO * len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        """Move in the file, counting from the false end where asked."""
        if whence == io.SEEK_END:
            return self._file.seek(max(self._size + offset, 0))
        return self._file.seek(offset, whence)

    def tell(self) -> int:
        """Give the position."""
        return self._file.tell()

    def read(self, size: int) -> bytes:
        """Read what is really there."""
        if self._file.tell() + size == self._size:  # The decoder looks for a tag at the end.
            return bytes(size)
        return self._file.read(size)


@dataclass(frozen=True, kw_only=True)
class Sound:
    """Audio that can be decoded.

    Attributes:
        data: The file, mended if it had to be.
        format: libsndfile's name for the container, such as "OGG".
        subtype: Its name for the codec, such as "VORBIS".
        rate: Frames a second.
        stated_frames: The length that the header gives or suggests.
    """

    data: bytes
    format: str
    subtype: str
    rate: int
    channels: int
    stated_frames: int

    def measure(self) -> float:
        """Find the length in seconds, by decoding where the header cannot be trusted."""
        is_stated = self.stated_frames != _UNKNOWN_FRAMES
        if is_stated and not self.subtype.startswith("MPEG"):
            return self.stated_frames / self.rate
        frames = 0
        try:
            for block in self.blocks():
                frames += len(block)
        except RigError:
            # A player may skip the damage, and drawings must be parked after all that it plays.
            frames = max(frames, self.stated_frames) if is_stated else 0
        return frames / self.rate

    def blocks(self) -> Iterator[NDArray[np.float32]]:
        """Decode it, as (frames, channels) samples from -1 to 1."""
        is_guessed = self.format == "MP3" and not _has_frame_count(self.data)
        file = _OverstatedFile(self.data) if is_guessed else io.BytesIO(self.data)
        try:
            with _ForwardReader(file) as reader:
                while len(block := reader.read(_BLOCK_FRAMES, "float32", always_2d=True)):
                    yield block
        except soundfile.SoundFileError:
            raise RigError(
                "the audio is damaged or cut short. Export it again, as Ogg Vorbis."
            ) from None


def open_sound(data: bytes) -> Sound | None:
    """Recognise audio by its content. None if libsndfile cannot decode it."""
    data = _mend_wav(_skip_tags(data))
    try:
        info = soundfile.info(io.BytesIO(data))
    except soundfile.SoundFileError:
        return None
    return Sound(
        data=data,
        format=info.format,
        subtype=info.subtype,
        rate=info.samplerate,
        channels=info.channels,
        stated_frames=info.frames,
    )


def _skip_tags(data: bytes) -> bytes:
    """Drop the ID3 tags in front of the audio, and the padding that taggers leave round them."""
    start = len(data) - len(data.lstrip(b"\0"))
    while data.startswith(b"ID3", start):
        size = 0
        for byte in data[start + 6 : start + _ID3_HEADER_BYTES]:  # seven bits in each
            size = size << 7 | byte & 0x7F
        start += _ID3_HEADER_BYTES + size
    if not start or data.startswith(b"ftyp", 4):  # An MP4 starts with zeros of its own.
        return data
    found = _AUDIO_START.search(data, start, start + _LONGEST_PADDING)
    return data[found.start() :] if found else data


def _has_frame_count(mp3: bytes) -> bool:
    return _MP3_FRAME_COUNT.search(mp3, endpos=_MP3_FRAME_COUNT_END) is not None


def _mend_wav(data: bytes) -> bytes:
    """Give a WAV its true sizes. A program that writes to a pipe leaves 0 or 4 GB for them."""
    samples = _find_wav_samples(data)
    if samples is None:
        return data
    _, stated = _CHUNK_HEADER.unpack_from(data, samples - _CHUNK_HEADER.size)
    present = len(data) - samples
    if 0 < stated <= present:
        return data
    mended = bytearray(data)
    _CHUNK_HEADER.pack_into(mended, 0, b"RIFF", len(data) - _CHUNK_HEADER.size)
    _CHUNK_HEADER.pack_into(mended, samples - _CHUNK_HEADER.size, b"data", present)
    return bytes(mended)


def _find_wav_samples(data: bytes) -> int | None:
    """Find the offset of the first sample, if this is a WAV."""
    if not data.startswith(b"RIFF") or not data.startswith(b"WAVE", 8):
        return None
    offset = _RIFF_HEADER_BYTES
    while offset + _CHUNK_HEADER.size <= len(data):
        kind, size = _CHUNK_HEADER.unpack_from(data, offset)
        offset += _CHUNK_HEADER.size
        if kind == b"data":
            return offset
        offset += size + size % 2
    return None
