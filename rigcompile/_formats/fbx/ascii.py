"""Parsing ASCII FBX into records."""

import re
from functools import partial

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats
from rigcompile._errors import RigError
from rigcompile._formats.fbx.records import (
    SIMPLIFY_HINT,
    Record,
    Value,
    check_tree,
    check_version,
    damaged,
)

_SIGNATURE = re.compile(r"; FBX|(?:;[^\r\n]*+\s*+)*+FBXHeaderExtension\s*:")
_VERSION = re.compile(r"FBXVersion\s*:\s*(\d{1,9})|\A\s*; FBX ([1-6])\.(\d)")
_HEAD_LENGTH = 65_536
# Possessive repeats keep the time linear, whatever the text.
_TOKEN = re.compile(
    r"""(?:[\s,]++|;[^\r\n]*+)*+
    (?: (?P<name>[\w|-]++)[ \t]*+:
      | "(?P<string>[^"]*+)"
      | \*(?P<count>\d{1,18})\s*+\{(?P<array>[^{}]*+)\}
      | (?P<word>[^\s,;"{}*:]++)
      | (?P<open>\{)
      | (?P<close>\})
      | (?P<end>\Z)
      | (?P<stray>.)
    )""",
    re.VERBOSE,
)
_INTEGER = re.compile(r"[-+]?\d{1,20}")
_ARRAY_NOISE = re.compile(r";[^\r\n]*|a\s*:")
# How Microsoft's C library prints infinity and NaN, such as -1.#IND.
_WINDOWS_NAN = re.compile(r"1\.#\w+|nan\(\w*\)", re.IGNORECASE)
_ESCAPES = {"&quot;": '"', "&cr;": "\r", "&lf;": "\n"}


def is_ascii_fbx(head: str) -> bool:
    """Recognise the format from the start of a text, with or without its opening comment."""
    return _SIGNATURE.match(head) is not None


def parse_ascii(text: str) -> Record:
    """Parse a file into a nameless record that holds its top-level ones."""
    _check_declared_version(text[:_HEAD_LENGTH])
    root = Record("")
    open_records = [root]
    current = None  # the record that takes the next value
    record_count = 0
    for token in _TOKEN.finditer(text):
        kind = token.lastgroup
        if kind == "name":
            current = Record(token["name"])
            open_records[-1].children.append(current)
            record_count += 1
        elif kind == "close" and len(open_records) > 1:
            open_records.pop()
            current = None
        elif kind == "end":
            break
        elif current is None or kind in ("close", "stray"):
            raise _unreadable(text, token.end() - 1)
        elif kind == "open":
            open_records.append(current)
            current = None
        else:
            current.values.append(_value(token))
            # Values count too, or one record could hold a billion.
            if len(current.values) % _limits.FBX_VALUES_PER_RECORD == 0:
                record_count += 1
        check_tree(record_count, len(open_records))

    if len(open_records) > 1:
        raise damaged("it is cut short")
    return root


def _check_declared_version(head: str) -> None:
    found = _VERSION.search(head)
    if found is None:
        raise damaged("its header gives no FBXVersion")
    version, major, minor = found.groups()
    check_version(int(version or f"{major}{minor}00"))


def _unreadable(text: str, position: int) -> RigError:
    if text.find("}", position) < 0:
        return damaged("it is cut short")
    line = text.count("\n", 0, position) + 1
    return damaged(f"line {line:,} cannot be read")


def _value(token: re.Match[str]) -> Value:
    if token.lastgroup == "array":
        count = int(token["count"])
        _limits.check(count, _limits.FBX_ARRAY_VALUES, "numbers", SIMPLIFY_HINT)
        return partial(_decode_array, token, count)

    if token.lastgroup == "string":
        string = token["string"]
        for escape, character in _ESCAPES.items():
            string = string.replace(escape, character)
        return string

    word = token["word"]
    if _INTEGER.fullmatch(word):
        return int(word)
    try:
        return float(word)
    except ValueError:
        return word


def _decode_array(token: re.Match[str], count: int) -> Floats:
    body = _ARRAY_NOISE.sub("", token["array"])
    if "#" in body or "(" in body:
        body = _WINDOWS_NAN.sub("nan", body)
    # The split stops early, so that a false count costs no memory.
    words = body.replace(",", " ").split(maxsplit=count)
    if len(words) != count:
        line = token.string.count("\n", 0, token.start("count")) + 1
        raise damaged(f"the array on line {line:,} does not hold the {count:,} numbers it declares")
    try:
        return np.array(words, float)
    except ValueError:
        raise _unreadable(token.string, token.start("count")) from None
