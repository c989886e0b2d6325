"""Offering the scene's options on the command line. They are checked where the scene is."""

import inspect
from functools import cache
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from rigcompile._errors import RigError


class SceneCommand(TyperCommand):
    """A command that takes the scene's options after its own.

    They come from the schema, which is slow to import, so they are made only for the command that
    is run.
    """

    def get_params(self, ctx: Any) -> list[Any]:
        """List the command's own parameters, and the scene's options."""
        return [*super().get_params(ctx), *_scene_parameters()]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        """Describe the scene's options too. That is slow, and only help needs it."""
        from rigcompile._scene.options import COMMAND_OPTIONS

        parameters = {each.name: each for each in _scene_parameters()}
        for option in COMMAND_OPTIONS:
            parameters[option.name].help = option.help
        super().format_help(ctx, formatter)

    def invoke(self, ctx: Any) -> Any:
        """Run the command, with the options that were given as the dict `ctx.obj`."""
        options = {each.name: ctx.params.pop(each.name) for each in _scene_parameters()}
        ctx.obj = _as_keywords(options)
        return super().invoke(ctx)


def _as_keywords(options: dict[str, object]) -> dict[str, object]:
    """Give options as the Python API takes them, without those that were left out."""
    from rigcompile._scene.options import COMMAND_OPTIONS
    from rigcompile._scene.tables import NumberOrAuto

    keywords = {name: value for name, value in options.items() if value not in (None, (), [])}
    for option in COMMAND_OPTIONS:
        if option.flag.kind is tuple and option.name in keywords:
            keywords[option.name] = _parse_point(option.name, str(keywords[option.name]))
        if option.flag.kind is NumberOrAuto and option.name in keywords:
            keywords[option.name] = _parse_number(option.spellings[0], str(keywords[option.name]))
    return keywords


def _parse_number(flag: str, text: str) -> float | str:
    try:
        return text if text == "auto" else float(text)
    except ValueError:
        raise RigError(f"{flag}: give a number, or auto.") from None


def _parse_point(name: str, text: str) -> list[float]:
    try:
        return [float(coordinate) for coordinate in text.split(",")]
    except ValueError:
        raise RigError(f"--{name}: give three numbers, such as 0,0,-5") from None


@cache
def _scene_parameters() -> list[Any]:
    """Have Typer make a parameter of each option, from a function that is never called."""
    from rigcompile._scene.options import COMMAND_OPTIONS
    from rigcompile._scene.tables import NumberOrAuto, Panel

    annotations = {}
    for option in COMMAND_OPTIONS:
        declaration = typer.Option(
            "/".join(option.spellings),
            metavar=option.metavar or None,
            rich_help_panel=option.flag.panel,
            show_default=False,
        )
        kind = str if option.flag.kind in (tuple, NumberOrAuto) else option.flag.kind
        annotations[option.name] = Annotated[kind | None, declaration]
    annotations["set"] = Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE",
            help="Override a scene value, in TOML. Can be repeated.",
            rich_help_panel=Panel.RUNNING,
            show_default=False,
        ),
    ]

    def declarations() -> None:
        pass

    keyword_only = inspect.Parameter.KEYWORD_ONLY
    parameters = [
        inspect.Parameter(name, keyword_only, default=None, annotation=annotation)
        for name, annotation in annotations.items()
    ]
    declarations.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    declarations.__annotations__ = annotations
    app = typer.Typer(add_completion=False)
    app.command()(declarations)
    return typer.main.get_command(app).params
