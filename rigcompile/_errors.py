"""The one exception that a user's mistake raises, and help in wording it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_MOST_CHOICES = 80


class RigError(Exception):
    """A mistake in the input or the options. The message names the cause and the way out."""

    __module__ = "rigcompile"


def unknown(kind: str, name: object, choices: Iterable[str], owner: str = "there") -> RigError:
    """The error for a name that matches nothing, with the nearest match and the valid choices."""
    names = sorted({choice for choice in choices if choice}, key=str.casefold)
    folded = {choice.casefold(): choice for choice in names}
    nearest = get_close_matches(str(name).casefold(), folded, n=1)
    hint = f' Did you mean "{folded[nearest[0]]}"?' if nearest else ""
    listed = ", ".join(names[:_MOST_CHOICES]) or "none"
    if len(names) > _MOST_CHOICES:
        listed += f" and {len(names) - _MOST_CHOICES} more"
    lead = "choose from" if owner == "there" else f"{owner} has"
    return RigError(f'no {kind} named "{name}".{hint}\n  {lead}: {listed}')


def first_few(items: list[str]) -> str:
    """A list that is short enough for one sentence."""
    return ", ".join(items[:4]) + " and more" * (len(items) > 4)


def in_range(flag: str, value: float | None, low: float, high: float) -> None:
    """Refuse an option's value, if it is given, outside these bounds."""
    if value is not None and not low <= value <= high:
        raise RigError(f"{flag}: must be from {low:,.0f} to {high:,.0f}, not {value:g}.")


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` in front of any mistake found inside the block."""
    try:
        yield
    except RigError as error:
        raise RigError(f"{place}: {error}") from None
