"""The tree of records that both encodings of FBX hold, and typed access to its values."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._errors import RigError, printable
from rigcompile._io.text import decode_text

SIMPLIFY_HINT = "Export the character alone, with a simpler mesh or fewer takes."

_FIRST_VERSION = 7000
_LAST_VERSION = 7999
# Far past any real coordinate or count of ticks, and still an int64.
_MAX_NUMBER = 9e18
_MAX_SHOWN_NAME = 40

# An array is a function that decodes it, since many, such as normals, are never needed.
Value: TypeAlias = int | float | str | bytes | Callable[[], Floats]


def damaged(fault: str) -> RigError:
    """Make the error for a file that breaks the format's rules."""
    return RigError(f"this FBX file is damaged: {printable(fault)}. Export or download it again.")


def check_version(version: int) -> None:
    """Refuse any version but 7, such as 6100 for 6.1, whose objects are laid out otherwise."""
    if not _FIRST_VERSION <= version <= _LAST_VERSION:
        raise RigError(
            f"this is an FBX file of version {version / 1000:.1f}, and only version 7 is read. "
            "Export it again as FBX 2011 or later, or convert it with Autodesk's FBX Converter."
        )


def check_tree(record_count: int, depth: int) -> None:
    """Refuse a tree that has grown too large or too deep."""
    _limits.check(record_count, _limits.FBX_RECORDS, "records", SIMPLIFY_HINT)
    if depth > _limits.NESTING:
        raise damaged(f"its records nest more than {_limits.NESTING} deep")


@dataclass(eq=False, slots=True)
class Record:
    """A name, a row of values, and the records within."""

    name: str
    values: list[Value] = field(default_factory=list)
    children: list["Record"] = field(default_factory=list)

    def has(self, name: str) -> bool:
        """Tell whether a child has this name."""
        return any(child.name == name for child in self.children)

    def child(self, name: str) -> "Record":
        """Find the first child of this name, or make an empty one."""
        return next((child for child in self.children if child.name == name), Record(name))

    def text(self, index: int = 0) -> str:
        """Read a value as text. It is empty if the value is missing or is no string."""
        value = self.values[index] if index < len(self.values) else ""
        if not isinstance(value, bytes):
            return value if isinstance(value, str) else ""
        try:
            return value.decode()
        except UnicodeDecodeError:
            # Older exporters write names in the system's code page. No NUL may reach the guess.
            return "\0\1".join(decode_text(piece) for piece in value.split(b"\0\1", 1))

    def integer(self, index: int = 0, default: int = 0) -> int:
        """Read a value as an integer, or give the default if it is missing or is none."""
        value = self.values[index] if index < len(self.values) else None
        return value if isinstance(value, int) else default

    def number(self) -> float:
        """Read its first value as a finite number, or give 0 if it is missing or is none."""
        value = self.values[0] if self.values else None
        return float(value) if isinstance(value, int | float) and abs(value) < _MAX_NUMBER else 0.0

    def array(self) -> Floats:
        """Decode its array as it is stored, unchecked. It is empty if the record is."""
        if not self.values:
            return np.zeros(0)
        decode = self.values[0]
        if not callable(decode):
            raise damaged(f"{self.name[:_MAX_SHOWN_NAME]} is no array")
        return decode()

    def floats(self, width: int = 1) -> Floats:
        """Decode its array to finite numbers: (N,), or (N, width) if the width is more than 1."""
        with np.errstate(invalid="ignore"):  # Widening a signalling NaN would warn.
            numbers = self.array().astype(float)
        if not (np.abs(numbers) < _MAX_NUMBER).all():
            raise damaged(f"{self.name} holds NaN or an endlessly large number")
        if len(numbers) % width:
            raise damaged(f"{self.name} has {len(numbers):,} numbers, not rows of {width}")
        return numbers.reshape(-1, width) if width > 1 else numbers

    def integers(self) -> Ints:
        """Decode its array to (N,) integers."""
        return self.floats().astype(np.int64)
