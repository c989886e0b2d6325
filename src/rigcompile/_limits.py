"""Every size limit. Each is far above real use, and is checked before memory is spent."""

from rigcompile._errors import RigError

FILE_BYTES = 1 << 30
NODES = 20_000
VERTICES = 5_000_000
TRIANGLES = 10_000_000
MORPH_TARGETS = 10_000
ACCESSOR_VALUES = 100_000_000
TEXTURE_PIXELS = 8192 * 8192
FRAMES = 250_000
TRANSITIONS = 20_000
NESTING = 32
CONDITION_LENGTH = 1000
CONDITION_TERMS = 100
SECONDS = 10_000
BAKED_BYTES = 4 << 30
PREVIEW_PIXELS = 1_000_000_000


def check(amount: float, limit: int, what: str, way_out: str) -> None:
    """Refuse an amount past its limit."""
    if amount > limit:
        raise RigError(f"{amount:,.0f} {what} is past the limit of {limit:,}. {way_out}")
