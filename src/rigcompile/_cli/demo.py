"""The bundled character."""

from pathlib import Path

from rigcompile._files import replacing

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the assets inside the package. A checkout keeps them beside the script that makes them.
_ASSETS = _PACKAGE / "_assets" if (_PACKAGE / "_assets").is_dir() else _PACKAGE.parents[1] / "assets"


def copy_demo(folder: Path) -> Path:
    """Copy the demo's files into a folder, and return the one to build."""
    with replacing(folder / "mia.glb") as file:
        file.write((_ASSETS / "mia.glb").read_bytes())
    return folder / "mia.glb"
