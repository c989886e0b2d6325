"""The `rigcompile` program: its list of commands, and how it starts and fails."""

import gc
import io
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand, TyperGroup

from rigcompile._cli import chart_commands, scene_commands
from rigcompile._cli.options import SceneCommand
from rigcompile._cli.terminal import PlainStream, plain_output
from rigcompile._errors import RigError, printable

_MISTAKE = 2  # exit codes
_INTERRUPTED = 130


@contextmanager
def _printable_usage_errors() -> Iterator[None]:
    """Spell out control characters in Typer's own errors, which quote the arguments."""
    try:
        yield
    except Exception as error:  # Typer's versions differ in where they keep its class.
        message = getattr(error, "message", None)
        if isinstance(message, str):
            vars(error)["message"] = printable(message, keep="\n")
        raise


class _Commands(TyperGroup):
    """The program as a group of commands."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Read the options before the command."""
        if not args:  # The error's message is then the help, in colour.
            return super().parse_args(ctx, args)
        with _printable_usage_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        """Read the command's arguments, and run it."""
        with _printable_usage_errors():
            return super().invoke(ctx)


app = typer.Typer(
    cls=_Commands,
    help=(
        "Compile rigged characters into line animations for Arcaea charts. "
        "Start with `rigcompile demo`."
    ),
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _add(command: Callable[..., None], cls: type[TyperCommand] | None = None) -> None:
    """Offer a command. Its output is filtered, but not Typer's help, which has colours."""
    app.command(cls=cls)(plain_output()(command))


_add(scene_commands.demo)
_add(scene_commands.inspect)
_add(scene_commands.build, SceneCommand)
_add(scene_commands.bake, SceneCommand)
_add(scene_commands.init)
_add(scene_commands.explain, SceneCommand)
_add(scene_commands.schema)
_add(chart_commands.preview)
_add(scene_commands.compare, SceneCommand)
_add(chart_commands.check)
_add(chart_commands.remove)
_add(chart_commands.stress)
_add(scene_commands.studio)
_add(scene_commands.bench)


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
            # On Windows, Typer would match --hide "body*" against the files in the folder.
            app(prog_name="rigcompile", windows_expand_args=False)
        finally:
            gc.freeze()  # On leaving, Python would search all of Numba's objects for garbage.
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
    logger.addHandler(logging.StreamHandler(PlainStream(sys.stderr)))
    logger.setLevel(logging.INFO)
    # Imports and large documents make many objects and no garbage. Collecting less often saves a
    # fifth of the time to start.
    gc.set_threshold(200_000)
    # Our matrices are small. NumPy's own threads would only spin beside the kernels' threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _fail(message: str) -> NoReturn:
    print(f"error: {message}", file=PlainStream(sys.stderr))
    sys.exit(_MISTAKE)
