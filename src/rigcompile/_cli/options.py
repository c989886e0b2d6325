"""The options that `build` and `bake` share. They are checked where the scene is, not here."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import typer

_Command = TypeVar("_Command", bound=Callable[..., None])

# panel -> (keyword, type, flags, value's name, help)
_OPTIONS: dict[str, list[tuple[str, Any, str, str, str]]] = {
    "Motion and time": [
        ("clip", str, "--clip", "NAME|INDEX", "The clip to loop. Default: the first."),
        ("start", float, "--start", "MS", "Chart time of the first frame, and of beat 0. Default: 0."),
        ("duration", float, "--duration", "MS", "How long it lasts. Default: one cycle."),
        ("fps", float, "--fps", "N", "Frames a second. Default: 24."),
        ("bpm", float, "--bpm", "B", "The song's tempo. Default: 120."),
        ("beats", float, "--beats", "N", "Stretch one cycle of the clip to N beats."),
    ],
    "Figure": [
        ("style", str, "--style", "STYLE", "auto, wire or bones. Default: auto."),
        ("size", float, "--size", "X", "Relative to the size that fits. Default: 1."),
        ("yaw", float, "--yaw", "DEG", "0 faces the viewer. Default: a three-quarter view."),
        ("hide", list[str], "--hide", "GLOB", "Leave out meshes or nodes by name. Can be repeated."),
    ],
    "Chart": [
        ("reuse", bool, "--reuse/--no-reuse", "", "Whether equal poses share one group. Default: they do."),
        ("base_bpm", float, "--base-bpm", "B", "The project's base bpm. Default: the tempo."),
        ("note_speed", float, "--note-speed", "S", "The note speed at which depth is true. Default: 4.5."),
        ("scheme", str, "--scheme", "parked|near", "Where arcs are written. Default: parked."),
        ("max_arcs", int, "--max-arcs", "N", "Refuse to write more arcs. Default: 500,000."),
    ],
    "Running": [
        ("threads", int, "--threads", "N", "Default: all cores. The output does not depend on it."),
        ("allow_outside", bool, "--allow-outside", "", "Let a model use files outside its own folder."),
    ],
}


def with_shared_options(command: _Command) -> _Command:
    """Show Typer the shared options in place of the command's `**options`. Those not given are None."""
    signature = inspect.signature(command)
    parameters = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    for panel, options in _OPTIONS.items():
        for keyword, kind, flags, value, text in options:
            option = typer.Option(
                flags, metavar=value or None, help=text, rich_help_panel=panel, show_default=False
            )
            annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
            parameters.append(
                inspect.Parameter(
                    keyword, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
                )
            )
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command
