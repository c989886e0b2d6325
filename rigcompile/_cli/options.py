"""The options that `build` and `bake` share. They are checked where the scene is, not here."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from rigcompile._errors import RigError

_Command = TypeVar("_Command", bound=Callable[..., None])

# panel -> (keyword, type, flags, value's name, help)
_OPTIONS: dict[str, list[tuple[str, Any, str, str, str]]] = {
    "Motion and time": [
        ("clip", str, "--clip", "NAME|INDEX", "The clip to loop. Default: the first."),
        ("motion", Path, "--motion", "FILE", "Play a BVH, VRMA or glTF file's clip on the model."),
        (
            "start",
            float,
            "--start",
            "MS",
            "Chart time of the first frame, and of beat 0. Default: 0.",
        ),
        ("duration", float, "--duration", "MS", "How long it lasts. Default: one cycle."),
        ("fps", float, "--fps", "N", "Frames a second. Default: 24."),
        ("frames_per_beat", float, "--frames-per-beat", "N", "In place of --fps."),
        ("bpm", float, "--bpm", "B", "The song's tempo. Default: the chart's, else 120."),
        ("beats", float, "--beats", "N", "Stretch one cycle of the clip to N beats."),
        (
            "root_motion",
            str,
            "--root-motion",
            "MODE",
            "pin, stay, keep or accumulate. Default: pin.",
        ),
        ("plant_feet", bool, "--plant-feet/--no-plant-feet", "", "Hold feet still on the ground."),
    ],
    "Drawing": [
        ("style", str, "--style", "STYLE", "auto, contour, wire or bones. Default: auto."),
        ("budget", int, "--budget", "N", "The most arcs in a frame. Default: 150; none for wire."),
        ("detail", float, "--detail", "X", "From 0, outlines only, to 1, every crease and border."),
        ("favor", list[str], "--favor", "GLOB", "Meshes whose lines come first. Can be repeated."),
        (
            "hide",
            list[str],
            "--hide",
            "GLOB",
            "Leave out meshes or nodes by name. Can be repeated.",
        ),
        (
            "flat",
            bool,
            "--flat/--solid",
            "",
            "On one plane, or with depth. Default: contour is flat.",
        ),
        ("steady", bool, "--steady/--no-steady", "", "Keep strokes from blinking. Default: on."),
        ("hidden_lines", bool, "--hidden-lines/--no-hidden-lines", "", "For wire. Default: drawn."),
        ("linger", int, "--linger", "N", "How many frames each picture stays. Default: 1."),
        ("skinning", str, "--skinning", "METHOD", "linear or dual_quaternion. Default: linear."),
    ],
    "Placing": [
        (
            "place",
            str,
            "--place",
            "PLACE",
            "center, left, right, or stage for no fitting. Default: center.",
        ),
        ("size", float, "--size", "X", "Relative to the size that fits. Default: 1."),
        ("yaw", float, "--yaw", "DEG", "0 faces the viewer. Default: a three-quarter view."),
        ("depth", float, "--depth", "D", "Stage units behind the judgement line."),
        ("mirror", bool, "--mirror", "", "Flip the figure left to right."),
        ("position", str, "--position", "X,Y,Z", "Where its feet stand, in stage space."),
    ],
    "Chart": [
        (
            "into",
            Path,
            "--into",
            "CHART.aff",
            "Your chart. The output is that chart plus the animation.",
        ),
        (
            "name",
            str,
            "--name",
            "NAME",
            "Re-running replaces the groups of this name. Default: the input's.",
        ),
        ("audio", Path, "--audio", "FILE", "The song, for its length and for an .arcpkg."),
        (
            "dialect",
            str,
            "--dialect",
            "DIALECT",
            "portable, or arccreate for its flags and finer lines.",
        ),
        ("trace_color", str, "--trace-color", "#RRGGBBAA", "The colour of traces in an .arcpkg."),
        (
            "reuse",
            bool,
            "--reuse/--no-reuse",
            "",
            "Whether equal poses share one group. Default: they do.",
        ),
        ("base_bpm", float, "--base-bpm", "B", "The project's base bpm. Default: the tempo."),
        (
            "note_speed",
            float,
            "--note-speed",
            "S",
            "The note speed at which depth is true. Default: 4.5.",
        ),
        ("scheme", str, "--scheme", "parked|near", "Where arcs are written. Default: parked."),
        ("total_budget", int, "--total-budget", "N", "Fit the whole animation into N arcs."),
        ("max_arcs", int, "--max-arcs", "N", "Refuse to write more arcs. Default: 500,000."),
    ],
    "Running": [
        (
            "set",
            list[str],
            "--set",
            "KEY=VALUE",
            "Override a scene value, in TOML. Can be repeated.",
        ),
        ("threads", int, "--threads", "N", "Default: all cores. The output does not depend on it."),
        (
            "allow_outside",
            bool,
            "--allow-outside",
            "",
            "Let a model use files outside its own folder.",
        ),
    ],
}


def keywords(options: dict[str, Any]) -> dict[str, Any]:
    """The options as the Python API takes them."""
    try:
        position = options.get("position") and [
            float(each) for each in options["position"].split(",")
        ]
    except ValueError:
        raise RigError("--position: give three numbers, such as 0,0,-5") from None
    return {**options, "position": position}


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
