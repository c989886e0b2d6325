"""The one exception that a user's mistake raises, and help in wording it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_MAX_CHOICES = 80
_MAX_ITEMS_IN_SENTENCE = 4
# C0, DEL and C1; the line and paragraph separators; and the marks that reorder text.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


class RigError(Exception):
    """A mistake in the input or the options. The message names the cause and the way out."""

    __module__ = "rigcompile"  # Tracebacks show the public name.


def printable(text: str, keep: str = "") -> str:
    """Spell out each control character but those in `keep`, as a TOML or JSON string would.

    A name in a downloaded file could otherwise command a terminal, or pass for other text.
    """

    def escape(found: re.Match[str]) -> str:
        return found[0] if found[0] in keep else f"\\u{ord(found[0]):04x}"

    return _CONTROL.sub(escape, text)


def unknown(kind: str, name: object, choices: Iterable[str], owner: str = "there") -> RigError:
    """Make the error for a name that matches nothing, with the nearest match and the choices.

    Args:
        kind: What was looked for, such as "clip".
        name: What the user wrote.
        choices: The valid names. Empty and repeated ones are left out.
        owner: Who has the choices, such as a model's name. The default names nobody.
    """
    names = sorted(
        {choice for choice in choices if choice}, key=lambda name: (name.casefold(), name)
    )

    by_folded_name = {choice.casefold(): choice for choice in names}
    nearest = get_close_matches(str(name).casefold(), by_folded_name, n=1)
    hint = f' Did you mean "{by_folded_name[nearest[0]]}"?' if nearest else ""

    listed = ", ".join(names[:_MAX_CHOICES]) or "none"
    if len(names) > _MAX_CHOICES:
        listed += f" and {len(names) - _MAX_CHOICES} more"

    complaint = f'no {kind} named "{name}".{hint}'
    lead = "choose from" if owner == "there" else f"{owner} has"
    return RigError(f"{printable(complaint)}\n  {printable(lead)}: {printable(listed)}")


def first_few(items: list[str]) -> str:
    """Join items into a list that is short enough for one sentence."""
    listed = ", ".join(items[:_MAX_ITEMS_IN_SENTENCE])
    if len(items) > _MAX_ITEMS_IN_SENTENCE:
        listed += " and more"
    return listed


def in_range(flag: str, value: float | None, low: float, high: float) -> None:
    """Refuse an option's value, if it is given, outside these bounds."""
    if value is not None and not low <= value <= high:
        raise RigError(f"{flag}: must be from {low:,.0f} to {high:,.0f}, not {value:g}.")


@contextmanager
def located(location: str) -> Iterator[None]:
    """Put a location, such as a file's name or a key path, before any `RigError` in the block."""
    try:
        yield
    except RigError as error:
        raise RigError(f"{printable(location)}: {error}") from None
