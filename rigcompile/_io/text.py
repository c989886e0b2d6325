"""Turning bytes into text."""

import codecs
import re
from contextlib import suppress

from rigcompile._errors import RigError


def sniff_encoding(data: bytes) -> str:
    """UTF-8, or UTF-16 with or without a byte order mark. Other encodings cannot be told apart."""
    if data.startswith(codecs.BOM_UTF16_LE) or (data[1:2] == b"\0" and data[0]):
        return "utf-16-le"
    return "utf-16-be" if data.startswith((codecs.BOM_UTF16_BE, b"\0")) else "utf-8"


def decode_text(data: bytes) -> str:
    try:
        return data.decode(sniff_encoding(data)).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        if sniff_encoding(data) != "utf-8":
            raise RigError(
                "it is UTF-16 text that is damaged or cut short. Save it again."
            ) from None
        line = data.count(b"\n", 0, error.start) + 1
        raise RigError(
            f"line {line} is not UTF-8 text (GBK, Shift-JIS or ANSI, perhaps). "
            "Save the file again with the encoding UTF-8."
        ) from None


def decode_names(data: bytes) -> str:
    """Text in which only names can be other than ASCII, so a guess at the encoding does no harm.

    Motions from MikuMikuDance are in Shift-JIS, and always have kana. Others from Windows are most often in GBK.
    """
    if (encoding := sniff_encoding(data)) == "utf-8":
        with suppress(UnicodeDecodeError):
            return codecs.getincrementaldecoder("utf-8-sig")().decode(
                data
            )  # It may be only a file's start.
        encoding = (
            "cp932" if re.search("[\u3041-\u30fa]", data.decode("cp932", "replace")) else "gbk"
        )
    return data.decode(encoding, "replace").removeprefix("\ufeff")
