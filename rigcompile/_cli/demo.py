"""The bundled scene."""

from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path

from rigcompile._errors import RigError
from rigcompile._io.saving import plain_file, save

_SCENE = "demo.toml"
_MODEL = "mia.glb"
# Pens have room to draw the twin as fully as Mia.
PENS_OPTIONS = {"scheme": "pens", "set": ["actor.twin.budget=170", "actor.twin.detail=0.5"]}


def copy_demo(folder: Path) -> Path:
    """Copy the demo's files into a folder, and return the one to build."""
    assets = _find_assets()
    scene = folder / _SCENE
    if scene.is_file() and scene.read_bytes() != (assets / _SCENE).read_bytes():
        chart = scene.with_suffix(".aff")
        raise RigError(
            f"{scene} is there already and differs from the demo's, so it may hold your edits. "
            f"Build it with `rigcompile build {scene} -o {chart}`, or choose another folder."
        )
    save([plain_file(folder / name, (assets / name).read_bytes()) for name in (_MODEL, _SCENE)])
    return scene


def _find_assets() -> Traversable:
    """Find the folder with the demo's files, in a wheel or in a checkout."""
    package = resources.files("rigcompile")
    bundled = package / "_assets"
    if bundled.is_dir():
        return bundled
    # A checkout keeps them beside the package, with the script that makes them.
    return package / ".." / "assets"
