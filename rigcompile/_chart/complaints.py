"""What the checks for each player have in common."""

import re
from typing import NamedTuple

from rigcompile._chart.reader import COMMENT_STARTS

ARC_EASINGS = ("s", "b", "si", "so", "sisi", "siso", "sosi", "soso")
ARC_KINDS = ("true", "false", "designant")

NO_HEADER = "the header is missing: AudioOffset:0 and a line with only -, and no spaces"
NEVER_CLOSED = "this timinggroup is never closed with };"

# An arc as the editors write it. Nearly every line of a long chart is one, and needs no closer look
# than this pattern and the order of its times. Nine digits always fit an int32.
_WHOLE = "(?:0|[1-9][0-9]{0,8})"
_DECIMAL = rf"-?{_WHOLE}\.[0-9]+"
PLAIN_ARC_ARGUMENTS = (
    rf"({_WHOLE}),({_WHOLE}),{_DECIMAL},{_DECIMAL},(?:{'|'.join(ARC_EASINGS)}),"
    rf"{_DECIMAL},{_DECIMAL},[0-9],none,(?:true|false)"
)

_COMMENT = re.compile("|".join(re.escape(start) for start in COMMENT_STARTS if start != "*"))
# A statement's name before a bracket or a number, the start or the end of a list of numbers, or the
# opening of a group. Brackets, commas and semicolons may be full-width.
_LIKE_A_STATEMENT = re.compile(
    r"""
    (?: timing | timinggroup | hold | arc | arctap | camera | scenecontrol | include | fragment )
    (?: \s{0,9} [(\uff08] | \W{0,9} \d{1,12} [,\uff0c] )
    | [(\uff08] \s{0,9} -? \d [^,()]{0,99} (?: [,\uff0c] | [)\uff09] \s{0,9} [;\uff1b] )
    | \d [,\uff0c] [\d.]{1,12} [)\uff09] [;\uff1b]
    | [)\uff09] \s{0,9} \{
    """,
    re.VERBOSE | re.IGNORECASE,
)
_MAX_QUOTED = 60  # characters


class Complaint(NamedTuple):
    """A line that a player refuses, or loses something of, and why."""

    line: int
    message: str
    file: str = ""  # as in `Group.file`
    mended: bool = False  # The player warns and goes on, so it is no fault for that player.


def quoted(text: str) -> str:
    """Quote the start of an author's text, with any control characters spelt out."""
    return repr(text[:_MAX_QUOTED])


def without_comment(text: str) -> str:
    """Cut off what the author meant as a comment. No player has comments, but some skip them."""
    if text.lstrip().startswith(COMMENT_STARTS):
        return ""
    return _COMMENT.split(text, maxsplit=1)[0]


def holds_a_statement(text: str) -> bool:
    """Tell whether text that a player skips was meant to be played."""
    return _LIKE_A_STATEMENT.search(without_comment(text)) is not None


def wrong_count(kind: str, expected: int, count: int) -> str:
    """Word the complaint for a statement with too many arguments, or too few."""
    return f"this {kind or 'tap'} needs {expected} arguments, not {count}"
