"""The song as a package holds it. ArcCreate plays Vorbis if its name ends in .ogg, and else WAV."""

import io
import struct
import zlib

import numpy as np
import soundfile

from rigcompile import _limits
from rigcompile._errors import RigError
from rigcompile._io.audio_headers import stated_length
from rigcompile._io.sound import Sound, open_sound

_VORBIS_FILE = "base.ogg"
_WAV_FILE = "base.wav"
_PLAIN_SAMPLES = ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT")
_VORBIS_RATES = range(8000, 192_001)  # Its encoder fails outside them.
_VORBIS_COMPRESSION = 0.3  # quality 7 of 10: the song may have been compressed once already

# Offsets in the header of an Ogg page.
_SERIAL = 14
_CHECKSUM = 22
_SEGMENT_COUNT = 26
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def playable_audio(data: bytes) -> tuple[str, bytes]:
    """Give the song's name in a package and its bytes, converted only if they have to be."""
    sound = open_sound(data)
    if not sound:
        fault = "it is empty, damaged or no audio"
        if stated_length(data):
            fault = "ArcCreate cannot play this format, and rigcompile cannot convert it"
        raise RigError(f"{fault}. Export the song as Ogg Vorbis or WAV, for example with Audacity.")
    if not sound.stated_frames:
        raise RigError("it holds no sound. Export the song again.")

    if sound.data == data:
        if sound.subtype == "VORBIS":
            return _VORBIS_FILE, data
        if data.startswith(b"RIFF") and sound.subtype in _PLAIN_SAMPLES:
            return _WAV_FILE, data
    # Vorbis has an order of its own for more than two channels.
    if sound.channels > 2 or sound.rate not in _VORBIS_RATES:
        return _WAV_FILE, _encode(sound, "WAV", "PCM_16", None)
    return _VORBIS_FILE, _with_fixed_serial(_encode(sound, "OGG", "VORBIS", _VORBIS_COMPRESSION))


def _encode(sound: Sound, container: str, codec: str, compression: float | None) -> bytes:
    """Store the same frames at the same rate, so that the sound does not move in time."""
    file = io.BytesIO()
    settings = {"format": container, "subtype": codec, "compression_level": compression}
    frames = 0
    with soundfile.SoundFile(file, "w", sound.rate, sound.channels, **settings) as writer:
        for block in sound.blocks():
            frames += len(block)
            _limits.check(frames // sound.rate, _limits.SECONDS, "seconds", "Use a shorter song.")
            # A decoder can overshoot full scale, and a file of floats can hold anything.
            writer.write(np.nan_to_num(block).clip(-1, 1))
    return file.getvalue()


def _with_fixed_serial(ogg: bytes) -> bytes:
    """Replace the stream's serial number, which libsndfile draws at random, in every page."""
    pages = []
    start = 0
    while start < len(ogg):
        segments = start + _SEGMENT_COUNT + 1
        body = segments + ogg[start + _SEGMENT_COUNT]
        end = body + sum(ogg[segments:body])
        page = bytearray(ogg[start:end])
        struct.pack_into("<I", page, _SERIAL, 1)
        struct.pack_into("<I", page, _CHECKSUM, 0)
        struct.pack_into("<I", page, _CHECKSUM, _ogg_checksum(page))
        pages.append(page)
        start = end
    return b"".join(pages)


def _ogg_checksum(page: bytearray) -> int:
    """Compute Ogg's CRC, which is zlib's with the bits reversed and without its two inversions."""
    all_ones = 0xFFFFFFFF
    reflected = zlib.crc32(page.translate(_REVERSED_BITS), all_ones) ^ all_ones
    return int(f"{reflected:032b}"[::-1], 2)
