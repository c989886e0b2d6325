"""Working out what an author meant by a line, or a value, that TOML does not take."""

import re
import tomllib
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

BACKSLASH_HINT = (
    "In \"double quotes\" a backslash starts an escape. Use forward slashes, or 'single quotes'."
)

_LONGEST_SEARCH = 500  # characters; the patterns are slow on a huge line
_STRING = r""""(?:[^"\\]|\\.)*"|'[^']*'"""
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|#.*")
# A backslash that starts no escape, after any number that do.
_BAD_ESCAPE = re.compile(r'"(?:[^"\\]|\\[btnfr"\\]|\\u[0-9a-fA-F]{4})*+(?:\\|(?<=\\")$)')
_FULL_WIDTH = "[\uff01-\uff5e\u3000-\u3002\u3010\u3011\u2212\u2013\u2014\xa0]"
# NFKC makes the other full-width characters plain.
_PLAIN = str.maketrans("\u3001\u3002\u3010\u3011\u2212\u2013\u2014", ",.[]---")
_NUMBER = r"[+-]?\d+(?:\.\d+)?"
_SWITCHES = {"yes": "true", "on": "true", "no": "false", "off": "false"}


class _Typo(NamedTuple):
    """A common slip, and the rewriting that mends it."""

    pattern: str
    mend: str | Callable[[re.Match[str]], str]
    advice: str


def _plain(found: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", found[0].translate(_PLAIN))


# Each is tried on the line as those before it have left it.
_NUMBER_TYPOS = (
    _Typo(_FULL_WIDTH, _plain, "Type the full-width punctuation, digits or spaces as plain ones."),
    _Typo(r"(?<![\w.\"'])\.(?=\d)", "0.", "A number needs a digit before its point."),
    _Typo(r"(?<=\d)\.(?=\s*(?:[,\]}#]|$))", ".0", "A number needs a digit after its point."),
    _Typo(
        r"(?<![\w.:])(?<!\d,)0+(?=\d[\d.]*\s*(?:[,\]}#]|$))", "", "A number cannot start with 0."
    ),
)
_TYPOS = (
    _Typo("[\u201c\u201d\u2018\u2019]", '"', 'Use straight quotes (") in place of the curly ones.'),
    _Typo("[\u200b-\u200f\u202a-\u202e\u2060\ufeff]", "", "The line holds an invisible character."),
    *_NUMBER_TYPOS,
    _Typo(r"(?<!\S)//|^;", "#", "A comment starts with #."),
    _Typo(r"^([\w.-]+)(?:\s*:\s*|\s+(?=[\w\"'\[{+-]))", r"\1 = ", "Put = after the key."),
    _Typo(r";(?=\s*(?:#|$))", "", "A line takes no semicolon."),
    _Typo(r"^([^=\[{]+=[^\[{,]*),(?=\s*(?:#|$))", r"\1", "A line takes no comma at its end."),
    _Typo(
        r"(?<=[=\[,\s])(?:True|False|TRUE|FALSE)\b",
        lambda found: found[0].lower(),
        "Write true and false in lower case.",
    ),
    _Typo(
        r"(?i)(=\s*)(yes|no|on|off)(?=\s*(?:[,}#]|$))",
        lambda found: found[1] + _SWITCHES[found[2].lower()],
        "A switch is true or false.",
    ),
    _Typo(
        r"^([^=\[{]+=\s*-?[1-9]\d{0,2})((?:,\d{3})+)(?=\s*(?:#|$))",
        lambda found: found[1] + found[2].replace(",", ""),
        "A number takes no commas.",
    ),
    _Typo(r"\(([^()]*,[^()]*)\)", r"[\1]", "A list goes in square brackets."),
    _Typo(
        rf"(=\s*)({_NUMBER}(?:\s*,\s*{_NUMBER}){{2,}})",
        r"\1[\2]",
        "A list goes in square brackets.",
    ),
    _Typo(r"(?<=[\d\]])\s+(?=[\[\d-].*\])", ", ", "Put commas between the items of a list."),
    _Typo(
        rf"({_NUMBER})\s*%",
        lambda found: f"{float(found[1]) / 100:g}",
        "Write a percentage as a fraction.",
    ),
)
# What cannot be mended without a guess. The first that matches is given.
_HINTS = {
    r"^[^=\[{]+=\s*(-?\d+),\s*(\d+)\s*$": (
        r"A decimal takes a point, as in \1.\2, and a list takes brackets, as in [\1, \2]."
    ),
    r"^[^\"'=]*[^\x00-\x7f][^=]*[=\]]|[{,]\s*[^\"'\s=]*[^\x00-\x7f][^\"'=]*=": (
        'A name with letters outside A-Z needs quotes, as in [actor."name"].'
    ),
    r"^\[[^=,]*\w +\w[^=,]*\]|^[\w.]+ +\w[\w. ]*=": (
        'A name with a space needs quotes, as in [actor."my fox"].'
    ),
    r"=\s*$": "The value is missing. Give one, or delete the line.",
    r"^(?:[^\"]*\"\")*[^\"]*\"[^\"]*$": "A quote is not closed.",
    r"=\s*\d+:\d": "A time is one number: milliseconds for `start` and `duration`, else beats.",
    r"[\d)]\s*[*/+]\s*[\d(]": "A scene does no arithmetic. Write the result.",
    rf"[=\[,]\s*{_NUMBER}\s*(?:[^\W\d_]+|\xb0)\s*(?:[,\]}}]|$)": (
        "A number takes no unit: times are beats, angles degrees, and `start` and `duration` "
        "milliseconds. If it is a name, put it in quotes."
    ),
    r"=\s*(?!true|false)[^\s\d\"'\[{+-]|=.*[\[,]\s*(?!true|false)[^\W\d][\w.*]*\s*[,\]]": (
        "Text needs quotes around it."
    ),
}


def advise(line: str) -> str | None:
    """Say what is wrong with a line that TOML refuses, and how it should read if that is sure."""
    line = line[:_LONGEST_SEARCH]
    if re.search(r"=\s*#[0-9A-Fa-f]{6}", line):
        return "A colour needs quotes around it, since # starts a comment."
    strings = [found[0] for found in re.finditer(r'"(?:[^"\\]|\\.)*"?|\'[^\']*\'|#.*', line)]
    if any(_BAD_ESCAPE.match(string) for string in strings):
        return BACKSLASH_HINT

    mended, advice = _mend(line, _TYPOS)
    if advice and _is_valid(mended):
        return f"{' '.join(advice)} Write: {mended}"

    # What strings and comments hold is never the fault.
    code = _STRING_OR_COMMENT.sub(lambda found: "" if found[0][0] == "#" else '""', mended)
    for pattern, hint in _HINTS.items():
        if found := re.search(pattern, code):
            return found.expand(hint)
    return " ".join(advice) or None


def unquoting_hint(value: object) -> str:
    """Show how to write text that was meant as a number, a point or a switch. Else give ""."""
    if not isinstance(value, str) or len(value) > _LONGEST_SEARCH:
        return ""
    meant, _ = _mend(value.strip().lower(), _NUMBER_TYPOS)
    if re.fullmatch(r"-?\d+,\d{1,2}", meant):
        meant = meant.replace(",", ".")
    elif re.fullmatch(rf"{_NUMBER}(\s*,\s*{_NUMBER}){{2}}", meant):
        meant = f"[{meant}]"
    if _is_valid(f"value = {meant}"):
        return f" Write {meant}, without quotes."
    return ""


def _mend(line: str, typos: tuple[_Typo, ...]) -> tuple[str, list[str]]:
    """Rewrite each slip that lies outside strings and comments, and list the advice for them."""
    advice = []
    for typo in typos:
        mended = _mend_one(line, typo)
        if mended != line and typo.advice not in advice:
            advice.append(typo.advice)
        line = mended
    return line, advice


def _mend_one(line: str, typo: _Typo) -> str:
    kept = [range(*found.span()) for found in _STRING_OR_COMMENT.finditer(line)]

    def rewrite(found: re.Match[str]) -> str:
        if any(found.start() in span for span in kept):
            return found[0]
        return found.expand(typo.mend) if isinstance(typo.mend, str) else typo.mend(found)

    return re.sub(typo.pattern, rewrite, line)


def _is_valid(line: str) -> bool:
    """Tell whether a line is TOML, alone or as a part of a list that has several lines."""
    for text in (line, f"{line}\n]", f"list = [\n{line}\n]"):
        with suppress(ValueError, RecursionError):
            tomllib.loads(text)
            return True
    return False
