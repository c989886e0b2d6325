"""The `rigcompile` program: its list of commands, and how it starts and fails."""

import gc
import io
import logging
import os
import sys
from typing import Annotated, NoReturn

import typer

from rigcompile._cli import chart_commands, scene_commands
from rigcompile._cli.options import SceneCommand
from rigcompile._errors import RigError

_MISTAKE = 2  # exit codes
_INTERRUPTED = 130

app = typer.Typer(
    help=(
        "Compile rigged glTF characters into line animations for Arcaea charts. "
        "Start with `rigcompile demo`."
    ),
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(scene_commands.demo)
app.command()(scene_commands.inspect)
app.command(cls=SceneCommand)(scene_commands.build)
app.command(cls=SceneCommand)(scene_commands.bake)
app.command()(scene_commands.init)
app.command(cls=SceneCommand)(scene_commands.explain)
app.command()(scene_commands.schema)
app.command()(chart_commands.preview)
app.command()(chart_commands.check)
app.command()(chart_commands.remove)
app.command()(chart_commands.stress)
app.command()(scene_commands.studio)
app.command()(scene_commands.bench)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("rigcompile", version("rigcompile"))
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run a command. A mistake ends in a short message, never in a traceback."""
    _prepare_process()
    try:
        try:
            app(prog_name="rigcompile")
        finally:
            print(end="", flush=True)  # A full disk shows only now, when it can still be reported.
    except RigError as error:
        _fail(str(error))
    except MemoryError:
        _fail("out of memory. Shorten the animation, or simplify the model.")
    except SystemExit as leaving:
        if leaving.code == _INTERRUPTED:
            print("Stopped. No file was left half written.", file=sys.stderr)
        raise
    except OSError as error:  # Most likely, the output is redirected to a full disk.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Python would flush it again on leaving.
        if isinstance(error, BrokenPipeError):
            sys.exit(_MISTAKE)
        _fail(f"{error.strerror or error}. Check that the disk has room.")


def _prepare_process() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A console's code page may lack a name's characters.
            stream.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("rigcompile")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    # Imports and large documents make many objects and no garbage. Collecting less often saves a
    # fifth of the time to start.
    gc.set_threshold(200_000)


def _fail(message: str) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(_MISTAKE)
