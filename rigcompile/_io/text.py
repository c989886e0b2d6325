"""Turning bytes into text, and text back into bytes of the same kind."""

import codecs
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING

from rigcompile._errors import RigError

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

# The encodings that are tried, each with a handicap that is added to charset-normalizer's measure
# of mess. Alone, that measure is made for prose, and takes a short or odd file for anything.
_HANDICAPS = {
    "ascii": -inf,
    "utf_8": -inf,
    "utf_16": -inf,  # with a byte order mark
    "cp932": 0.0,  # Shift-JIS
    "gb18030": 0.0,  # GBK
    "latin_1": 1.0,  # It takes any bytes, so a mixture of encodings ends up here.
    "utf_16_le": 2.0,  # Nearly any even number of bytes reads as a run of Chinese characters.
    "utf_16_be": 2.0,
}
_MESS_STEP = 0.25  # A few names give little evidence, so a smaller difference is a tie.
_SAMPLE_BYTES = 16_384  # Names come first: this holds about a hundred joints of a BVH file.
_BYTE_ORDERS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(frozen=True)
class Decoded:
    """A file's text, and how it was stored.

    Attributes:
        text: The text, without a byte order mark.
        encoding: Python's name for it: "utf-8", "utf-16-le", "utf-16-be", "gb18030", "cp932" or
            "iso8859-1". All but UTF-16 leave ASCII as it is, so a wrong guess spoils only names.
        bom: The byte order mark that the file began with, if any.
    """

    text: str
    encoding: str
    bom: bytes = b""

    def encode(self, text: str) -> bytes:
        """Store other text in the same encoding, with the same byte order mark or none."""
        try:
            return self.bom + text.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise RigError(
                f"{text[error.start]!r} cannot be written in this file's encoding, "
                f"{self.encoding}. Save the file again with the encoding UTF-8."
            ) from None


def decode(data: bytes) -> Decoded:
    """Read bytes as text, in the likeliest of the encodings that Windows programs write."""
    from charset_normalizer import from_bytes  # Not at the top: `--help` must not wait for it.

    # UTF-8's mark stays a mark even if another program has added lines in another encoding.
    body = data.removeprefix(codecs.BOM_UTF8)
    bom = data[: len(data) - len(body)]
    matches = from_bytes(
        body,
        cp_isolation=list(_HANDICAPS),
        steps=1,
        chunk_size=_SAMPLE_BYTES,
        threshold=inf,  # Its limit counts by the character, and would refuse a row of emoji.
        preemptive_behaviour=False,  # A comment that names an encoding is often out of date.
    )
    # No text begins with NULs. UTF-16 does, when it is read a byte at a time.
    readable = [match for match in matches if "\0" not in str(match)[:4]]
    if not readable:
        raise RigError("it is UTF-16 text that is damaged or cut short. Save it again.")
    best = min(readable, key=_rank)

    encoding = "utf-8" if best.encoding == "ascii" else codecs.lookup(best.encoding).name
    if encoding == "utf-16":
        bom = body[:2]
        encoding = _BYTE_ORDERS[bom]
    return Decoded(str(best), encoding, bom)


def decode_text(data: bytes) -> str:
    """Read bytes as text, where it will not be written back."""
    return decode(data).text


def _rank(match: "CharsetMatch") -> tuple[float, float]:
    """Order readings, the likeliest first."""
    mess = match.chaos + _HANDICAPS[match.encoding]
    if match.encoding.startswith("utf_16") and match.coherence:
        mess -= _HANDICAPS["utf_16_le"]  # It has words in it, so it is no accident.
    # Ties go to the reading that pairs up more bytes: GBK read as Shift-JIS falls apart into
    # half-width katakana.
    return round(mess / _MESS_STEP, 0), -match.multi_byte_usage


@dataclass(frozen=True)
class Verbatim:
    """A way to edit the ASCII in a file, and keep every other byte whatever it may mean."""

    encoding: str
    bom: bytes

    @staticmethod
    def of(data: bytes) -> "Verbatim":
        """Choose by the byte order mark. Without UTF-16's, each byte is taken as a character."""
        for bom, encoding in {**_BYTE_ORDERS, codecs.BOM_UTF8: "latin-1"}.items():
            if data.startswith(bom) and (encoding == "latin-1" or len(data) % 2 == 0):
                return Verbatim(encoding, bom)
        return Verbatim("latin-1", b"")

    def decode(self, data: bytes) -> str:
        """Read the file's bytes as text, without the byte order mark."""
        return data.removeprefix(self.bom).decode(self.encoding, "surrogatepass")

    def encode(self, text: str) -> bytes:
        """Store text as the file was stored."""
        return self.bom + text.encode(self.encoding, "surrogatepass")
