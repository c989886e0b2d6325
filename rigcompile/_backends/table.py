"""The table of back ends, by `scheme`. A new back end is one new module and one row.

The scene's schema reads the table, so this module must import without Numba.
"""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from rigcompile._backends.interface import Backend, ChartSettings

BackendClass: TypeAlias = Callable[["ChartSettings"], "Backend[Any]"]

# Each scheme, and the "module:Class" of its `Backend`.
BACKENDS: dict[str, str] = {
    "parked": "rigcompile._backends.flipbook.backend:ParkedFlipbook",
    "near": "rigcompile._backends.flipbook.backend:NearFlipbook",
    "pens": "rigcompile._backends.pens.backend:Pens",
}


def load_backend(scheme: str) -> BackendClass:
    """Import the back end of a scheme in `BACKENDS`."""
    backend: BackendClass = resolve_name(BACKENDS[scheme])
    return backend
