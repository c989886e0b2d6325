import io
import re
import struct
import zipfile

import numpy as np
import pytest
import soundfile
from scipy.signal import correlate

import rigcompile
from rigcompile import RigError
from rigcompile._backends.package_audio import playable_audio
from rigcompile._io.audio import audio_length, media_type

RATE = 48_000
SECONDS = 3
TIMES = np.arange(SECONDS * RATE) / RATE
CHIRP = 0.4 * np.sin(2 * np.pi * (200 * TIMES + 300 * TIMES**2))


def encoded(container, codec=None, samples=CHIRP, rate=RATE):
    file = io.BytesIO()
    channels = 1 if samples.ndim == 1 else samples.shape[1]
    with soundfile.SoundFile(file, "w", rate, channels, codec, format=container) as writer:
        for start in range(0, len(samples), 4096):
            writer.write(samples[start : start + 4096])
    return file.getvalue()


def wav_that_states(size):
    wav = encoded("WAV")
    return wav[:4] + struct.pack("<I", size) + wav[8:40] + struct.pack("<I", size) + wav[44:]


def flac_without_length():
    flac = encoded("FLAC")
    return flac[:22] + bytes(4) + flac[26:]


def box(kind, content):
    return struct.pack(">I4s", 8 + len(content), kind) + content


def m4a(header):
    decoy = box(b"mdat", b"moov mvhd" + bytes(40))
    return box(b"ftyp", b"M4A \0\0\0\0") + decoy + box(b"moov", box(b"mvhd", header))


ID3 = b"ID3\4\0\0\0\0\1\2" + b"\xff\xfb" * 65
KEPT = {"base.ogg": encoded("OGG"), "base.wav": encoded("WAV", "PCM_24")}
CONVERTED = {
    "mp3": encoded("MP3"),
    "tagged and padded mp3": ID3 + bytes(300) + encoded("MP3"),
    "flac": encoded("FLAC"),
    "piped flac": flac_without_length(),
    "opus": encoded("OGG", "OPUS"),
    "aiff": encoded("AIFF"),
    "a-law": encoded("WAV", "ALAW"),
    "wav of 4 GB": wav_that_states(0xFFFFFFFF),
    "wav of 0 bytes": wav_that_states(0),
}
MEASURED = {
    "m4a": m4a(struct.pack(">12xII", 600, 1800)),
    "m4a in 64 bits": m4a(struct.pack(">B19xIQ", 1, 600, 1800)),
    "wma": bytes.fromhex("3026b2758e66cf11a6d900aa0062ce6c a1dcab8c47a9cf118ee400c00c205365")
    + struct.pack("<48xQ8xQ", 45_000_000, 1500),
    "speex": b"OggS" + bytes(24) + struct.pack("<8s28xI4s2xq", b"Speex   ", 8000, b"OggS", 24_000),
}
SONGS = KEPT | CONVERTED | MEASURED


@pytest.fixture
def saved(tmp_path):
    def save(data, name="song.ogg"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


@pytest.mark.parametrize("kind", SONGS)
def test_the_length_comes_from_the_content(saved, kind):
    assert audio_length(saved(SONGS[kind])) == pytest.approx(SECONDS, abs=1e-3)


def test_an_mp3_without_a_frame_count_is_not_cut_short(saved):
    # Silent frames of 1,152 samples at 48 kHz: one at 320 kbit/s, then 124 at 32 kbit/s.
    mp3 = b"\xff\xfb\xe4\xc0".ljust(960, b"\0") + 124 * b"\xff\xfb\x14\xc0".ljust(96, b"\0")
    assert audio_length(saved(mp3)) == 3
    assert soundfile.info(io.BytesIO(playable_audio(mp3)[1])).duration == 3


@pytest.mark.parametrize("name", KEPT)
def test_what_arccreate_plays_is_packed_as_it_is_under_its_true_name(saved, cube, tmp_path, name):
    package = rigcompile.build(cube, audio=saved(KEPT[name], "a.mp3")).write(tmp_path / "a.arcpkg")
    with zipfile.ZipFile(package) as archive:
        assert archive.read(f"cube/{name}") == KEPT[name]
        assert f'"audioPath": "{name}"' in archive.read("cube/project.arcproj").decode()


@pytest.mark.parametrize("kind", CONVERTED)
def test_other_audio_becomes_vorbis_on_time_and_always_the_same(kind):
    name, data = playable_audio(CONVERTED[kind])
    assert (name, soundfile.info(io.BytesIO(data)).subtype) == ("base.ogg", "VORBIS")
    samples, rate = soundfile.read(io.BytesIO(data))  # libogg drops a page with a wrong checksum.
    assert (len(samples), rate) == (len(CHIRP), RATE)
    assert correlate(samples, CHIRP).argmax() == len(CHIRP) - 1
    assert abs(samples - CHIRP)[2000:-2000].max() < 0.05  # no clicks between blocks
    assert playable_audio(CONVERTED[kind])[1] == data


@pytest.mark.parametrize(("channels", "rate"), [(6, 48_000), (2, 384_000)])
def test_what_vorbis_would_spoil_becomes_wav(channels, rate):
    samples = np.tile(np.arange(channels) / 8, (1000, 1))
    name, data = playable_audio(encoded("FLAC", samples=samples, rate=rate))
    assert name == "base.wav"
    np.testing.assert_allclose(soundfile.read(io.BytesIO(data))[0], samples, atol=1e-4)


def test_an_m4a_serves_for_a_chart_but_not_for_a_package(saved, cube, tmp_path):
    build = rigcompile.build(cube, audio=saved(MEASURED["m4a"], "a.m4a"))
    times = re.findall(r"arc\((\d+)", build.write(tmp_path / "a.aff").read_text())
    assert 53_000 <= min(map(int, times)) < 54_000  # parked 50 s past the end
    with pytest.raises(RigError, match=r"a\.m4a: ArcCreate cannot play.*Ogg Vorbis"):
        build.write(tmp_path / "a.arcpkg")


@pytest.mark.parametrize(
    "data", [b"", b"song", b"OggS", encoded("WAV")[:44], MEASURED["m4a"][:-3]], ids=len
)
def test_what_holds_no_sound_is_refused(saved, data):
    with pytest.raises(RigError, match="length cannot be read"):
        audio_length(saved(data))
    with pytest.raises(RigError, match="Export the song"):
        playable_audio(data)


def test_half_a_song_is_not_packed():
    with pytest.raises(RigError, match="cut short"):
        playable_audio(CONVERTED["flac"][:20_000])


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("mp3", "mpeg"), ("base.wav", "wav"), ("opus", "ogg"), ("flac", "flac"), ("m4a", "mp4")],
)
def test_the_media_type_comes_from_the_content(saved, kind, expected):
    assert media_type(saved(SONGS[kind], "song.html")) == f"audio/{expected}"
