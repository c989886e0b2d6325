"""The bundled scene."""

from pathlib import Path

from rigcompile._errors import RigError
from rigcompile._io.saving import replacing

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the assets inside the package. A checkout keeps them beside the script that makes them.
_ASSETS = _PACKAGE / "_assets" if (_PACKAGE / "_assets").is_dir() else _PACKAGE.parent / "assets"


def copy_demo(folder: Path) -> Path:
    """Copy the demo's files into a folder, and return the one to build."""
    scene = folder / "demo.toml"
    if scene.is_file() and scene.read_bytes() != (_ASSETS / scene.name).read_bytes():
        raise RigError(
            f"{scene} is there already and differs from the demo's, so it may hold your edits. "
            f"Build it with `rigcompile build {scene} -o {scene.with_suffix('.aff')}`, or choose another folder."
        )
    for name in ("mia.glb", scene.name):
        with replacing(folder / name) as file:
            file.write((_ASSETS / name).read_bytes())
    return scene
