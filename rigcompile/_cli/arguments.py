"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def argument(metavar: str, help_text: str | None = None) -> Any:
    """Declare an argument."""
    return typer.Argument(metavar=metavar, help=help_text, show_default=False)


def option(metavar: str, help_text: str, **checks: Any) -> Any:
    """Declare an option that takes a value."""
    return typer.Option(metavar=metavar, help=help_text, **checks)


def output_option(help_text: str) -> Any:
    """Declare `-o`."""
    return typer.Option("--output", "-o", metavar="FILE", help=help_text, show_default=False)


SourcePath = Annotated[Path, argument("INPUT", "A model, a .toml scene or a script.")]
ModelPath = Annotated[Path, argument("MODEL")]
ChartPath = Annotated[Path, argument("CHART.aff")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
NoteSpeed = Annotated[float, option("S", "The player's setting.")]
BaseBpm = Annotated[float | None, option("B", "Default: from the chart.")]
