"""Work on rigcompile with nothing installed but Python 3.11 or later.

    python dev.py demo [DIR]     build and preview the bundled scene
    python dev.py test [ARGS]    run the tests
    python dev.py lint           run ruff, mypy and the import layers; with npm, Biome and tsc
    python dev.py wheel          build a wheel, and run the demo from it outside the checkout
    python dev.py run ARGS       run Python in the environment

The first use makes .venv and installs the project into it.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def run(*command, folder=None):
    """Run a command, and exit with its status if it fails."""
    words = [str(word) for word in command]
    status = subprocess.call(words, cwd=folder)
    if status != 0:
        sys.exit(status)


def make_environment(folder):
    """Make a virtual environment unless there is one, and return its Python."""
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(folder, with_pip=True)
    return python


def install_project():
    """Install the project into .venv unless that is up to date, and return its Python."""
    python = make_environment(ROOT / ".venv")
    stamp = ROOT / ".venv" / "installed"
    # An editable install goes stale when the checkout moves, or pyproject.toml changes.
    wanted = os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()
    if not stamp.exists() or stamp.read_bytes() != wanted:
        print("Installing into .venv. This takes a minute, once.", flush=True)
        run(python, "-m", "pip", "install", "--quiet", "--editable", ".[dev]", folder=ROOT)
        stamp.write_bytes(wanted)
    return python


def lint(python):
    """Check the style, the types and the import layers."""
    run(python, "-m", "ruff", "check", ".", folder=ROOT)
    run(python, "-m", "ruff", "format", "--check", ".", folder=ROOT)
    run(python, "-m", "mypy", folder=ROOT)
    run(python.with_name("lint-imports"), folder=ROOT)
    npm = shutil.which("npm")
    if not npm:
        sys.exit("The Python is clean. To check the JavaScript too, install Node.js.")
    if not (ROOT / "node_modules").exists():
        run(npm, "ci", "--silent", folder=ROOT)
    run(npm, "run", "--silent", "lint", folder=ROOT)


def wheel(python):
    """Build a wheel, install it in a fresh environment, and run the demo there."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(python, "-m", "build", "--outdir", folder, ROOT)
        fresh_python = make_environment(folder / "venv")
        run(fresh_python, "-m", "pip", "install", "--quiet", *folder.glob("*.whl"))
        run(fresh_python.with_name("rigcompile"), "demo", folder=folder)


def main():
    """Do the task that the command line names, or print the usage."""
    if sys.version_info < (3, 11):  # noqa: UP036 (any Python may start this script)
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
    python = install_project()
    tasks[task](python)


if __name__ == "__main__":
    main()
