"""Compile rigged characters into line animations for Arcaea charts.

The names below are the whole public API. Every module of the package is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from rigcompile._errors import RigError

if TYPE_CHECKING:
    from rigcompile._api.bake import Baked, bake
    from rigcompile._api.build import Build, build
    from rigcompile._api.check import check
    from rigcompile._api.compare import compare
    from rigcompile._api.explain import explain
    from rigcompile._api.preview import preview
    from rigcompile._api.remove import remove
    from rigcompile._api.rig import Rig, load
    from rigcompile._deform.skinner import Skinner

__all__ = [
    "Baked",
    "Build",
    "Rig",
    "RigError",
    "Skinner",
    "bake",
    "build",
    "check",
    "compare",
    "explain",
    "load",
    "preview",
    "remove",
]

# Names are imported on first use, so that `--help` and `inspect` do not wait for Numba.
_MODULES = {
    "Baked": "_api.bake",
    "bake": "_api.bake",
    "Build": "_api.build",
    "build": "_api.build",
    "check": "_api.check",
    "compare": "_api.compare",
    "remove": "_api.remove",
    "explain": "_api.explain",
    "preview": "_api.preview",
    "Rig": "_api.rig",
    "load": "_api.rig",
    "Skinner": "_deform.skinner",
}


def __getattr__(name: str) -> object:
    """Import a public name from its module (PEP 562)."""
    if name not in _MODULES:
        raise AttributeError(f"module 'rigcompile' has no attribute {name!r}")
    module = import_module(f"rigcompile.{_MODULES[name]}")
    return getattr(module, name)


def __dir__() -> list[str]:
    """List the public names, imported or not."""
    return __all__
