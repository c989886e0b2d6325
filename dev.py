"""Work on rigcompile with nothing installed but Python 3.11 or later.

    python dev.py demo [DIR]     build and preview the bundled scene
    python dev.py test [ARGS]    run the tests
    python dev.py lint           run ruff, mypy and the import layers
    python dev.py wheel          build a wheel, and run the demo from it outside the checkout
    python dev.py run ARGS       run Python in the environment

The first use makes .venv and installs the project into it.
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def run(*command: object, folder: Path | None = None) -> None:
    if code := subprocess.call([str(word) for word in command], cwd=folder):
        sys.exit(code)


def environment(folder: Path) -> Path:
    """The Python of a virtual environment, which is made if need be."""
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(folder, with_pip=True)
    return python


def installed() -> Path:
    """The Python of .venv, installed again whenever pyproject.toml has changed."""
    python, stamp = environment(ROOT / ".venv"), ROOT / ".venv" / "installed"
    wanted = os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()
    if not stamp.exists() or stamp.read_bytes() != wanted:
        print("Installing into .venv. This takes a minute, once.", flush=True)
        run(python, "-m", "pip", "install", "--quiet", "--editable", ".[dev]", folder=ROOT)
        stamp.write_bytes(wanted)
    return python


def lint(python: Path) -> None:
    for tool in ("ruff check .", "ruff format --check .", "mypy"):
        run(python, "-m", *tool.split(), folder=ROOT)
    run(python.with_name("lint-imports"), folder=ROOT)


def wheel(python: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(python, "-m", "build", "--outdir", folder, ROOT)
        fresh = environment(folder / "venv")
        run(fresh, "-m", "pip", "install", "--quiet", *folder.glob("*.whl"))
        run(fresh.with_name("rigcompile"), "demo", folder=folder)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("rigcompile needs Python 3.11 or later.")
    task, *arguments = sys.argv[1:] or [""]
    tasks = {
        "demo": lambda python: run(python, "-m", "rigcompile", "demo", *arguments),
        "test": lambda python: run(python, "-m", "pytest", *arguments, folder=ROOT),
        "lint": lint,
        "wheel": wheel,
        "run": lambda python: run(python, *arguments),
    }
    if task not in tasks:
        sys.exit(__doc__)
    tasks[task](installed())


if __name__ == "__main__":
    main()
