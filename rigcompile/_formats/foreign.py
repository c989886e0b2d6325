"""Recognising files that are given as models by mistake, so that a message can name them."""

import re

_PICTURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|II\*\0|MM\0\*|8BPS\0|DDS \x7c\0"
    rb"|....ftyp(?:avif|heic|mif1)",
    re.DOTALL,
)
# FF and one of these bytes start a frame of MP3 or AAC. FF FE starts UTF-16 text.
_AUDIO = re.compile(
    rb"ID3[\x02-\x04]|\xff[\xe2\xe3\xf1-\xf3\xf9-\xfb]|OggS\0|fLaC|RIFF....WAVE|FORM....AIF|MThd\0"
    rb"|....ftypM4A",
    re.DOTALL,
)
_VIDEO = re.compile(rb"\0\0..ftyp|RIFF....AVI |\x1a\x45\xdf\xa3|FLV\x01|0&\xb2u", re.DOTALL)
_SCENE = re.compile(r"^[ \t]*(?:\[+ *(?:actor|song) *[.\]]|actor\.\S+ *=)", re.MULTILINE)
_ROOT_ELEMENT = re.compile(r"<([A-Za-z]+)")  # which passes over <?xml ...?> and <!DOCTYPE ...>


def is_picture(data: bytes) -> bool:
    """Recognise PNG, JPEG, GIF, WebP, BMP, TIFF, PSD, DDS, AVIF and HEIC."""
    return _PICTURE.match(data) is not None


def is_audio(data: bytes) -> bool:
    """Recognise MP3, AAC, Ogg, FLAC, WAV, AIFF, MIDI and M4A."""
    return _AUDIO.match(data) is not None


def is_video(data: bytes) -> bool:
    """Recognise MP4, AVI, Matroska, FLV and ASF, which may also hold sound alone."""
    return _VIDEO.match(data) is not None


def is_scene(head: str) -> bool:
    """Recognise a scene by its tables, even if its TOML has mistakes."""
    return _SCENE.search(head) is not None


def root_element(head: str) -> str:
    """Name the first element of XML or HTML, in lower case. Other text gives ""."""
    found = _ROOT_ELEMENT.search(head) if head.startswith("<") else None
    return found[1].lower() if found else ""


def is_web_page(head: str) -> bool:
    """Recognise HTML, which a download that has gone wrong leaves under the model's name."""
    return head.lower().startswith("<!doctype html") or root_element(head) == "html"
