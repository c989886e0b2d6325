"""The commands."""

import gc
import io
import json
import logging
import os
import sys
from pathlib import Path
from typing import Annotated, Any, cast

import typer

import rigcompile
from rigcompile._cli import printing
from rigcompile._cli.options import keywords, with_shared_options
from rigcompile._io.saving import check_output, replacing
from rigcompile._reports import BuildReport, Explanation, ModelFacts

app = typer.Typer(
    help="Compile rigged glTF characters into line animations for Arcaea charts. Start with `rigcompile demo`.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_INTERRUPTED = 130  # how Typer exits on Ctrl-C

Input = Annotated[
    Path,
    typer.Argument(metavar="INPUT", help="A model, a .toml scene or a script.", show_default=False),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def _output(text: str) -> Any:
    return typer.Option("--output", "-o", metavar="FILE", help=text, show_default=False)


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("rigcompile", version("rigcompile"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write it.")] = Path(
        "demo"
    ),
) -> None:
    """Write the bundled scene, its chart and an animated preview."""
    from rigcompile._cli.demo import copy_demo

    chart = folder / "demo.aff"
    build(copy_demo(folder), chart)
    preview(chart, folder / "demo.gif")


@app.command()
def inspect(
    model: Annotated[Path, typer.Argument(metavar="MODEL", show_default=False)],
    as_json: AsJson = False,
    allow_outside: Annotated[
        bool, typer.Option("--allow-outside", help="Let it use files outside its folder.")
    ] = False,
) -> None:
    """List a model's clips, meshes, morph targets and joints."""
    facts = rigcompile.load(model, allow_outside=allow_outside).describe()
    printing.warn(facts["warnings"])
    print(
        json.dumps(facts, indent=2) if as_json else printing.model_summary(cast(ModelFacts, facts))
    )


@app.command()
@with_shared_options
def build(
    source: Input,
    output: Annotated[Path, _output("An .aff chart, or an .arcpkg for ArcCreate.")],
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Compile a chart."""
    check_output(output, ".aff", ".arcpkg")
    with printing.progress_bars() as progress:
        result = rigcompile.build(source, progress=progress, **keywords(options))
    result.write(output)
    printing.warn(result.report["warnings"])
    printing.tell_backup(result.backup)
    print(
        json.dumps(result.report, indent=2)
        if as_json
        else printing.build_summary(cast(BuildReport, result.report), output)
    )


@app.command()
@with_shared_options
def bake(
    source: Input,
    output: Annotated[Path, _output("An .npz of arrays, or a .glb with the motion as one clip.")],
    at: Annotated[
        str | None,
        typer.Option(metavar="T,T,...", help="Beats for a scene; seconds of the clip for a model."),
    ] = None,
    rest: Annotated[
        bool, typer.Option("--rest", help="The pose stored in the file, with no clip.")
    ] = False,
    space: Annotated[
        str, typer.Option(metavar="model|stage", help="The space of the results.")
    ] = "model",
    actor: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which of a scene's actors.")
    ] = None,
    **options: Any,
) -> None:
    """Write the posed vertices and joints."""
    times: Any = None if at is None else at.split(",")
    baked = rigcompile.bake(
        source, at=times, rest=rest, space=space, actor=actor, **keywords(options)
    )
    baked.write(output)
    frames, vertices, _ = baked.vertices.shape
    print(
        f"Wrote {output}: {frames:,} frames of {vertices:,} vertices and {len(baked.parents):,} joints"
    )


@app.command()
def init(
    model: Annotated[Path, typer.Argument(metavar="MODEL", show_default=False)],
    output: Annotated[Path, _output("Default: scene.toml.")] = Path("scene.toml"),
) -> None:
    """Write a commented scene file that already builds."""
    from rigcompile._cli.starter import starter_scene

    if check_output(output, ".toml").exists():
        raise rigcompile.RigError(
            f"{output} is there already. Delete it, or choose another name with -o."
        )
    text = starter_scene(cast(ModelFacts, rigcompile.load(model).describe()), model, output)
    with replacing(output) as file:
        file.write(text.encode("utf-8", "replace"))
    print(
        f"Wrote {output}. Build it with: rigcompile build {output} -o {output.with_suffix('.aff')}"
    )


@app.command()
@with_shared_options
def explain(source: Input, as_json: AsJson = False, **options: Any) -> None:
    """Show when each state plays, how joints were matched, and where IK misses."""
    facts = rigcompile.explain(source, **keywords(options))
    print(json.dumps(facts, indent=2) if as_json else printing.timeline(cast(Explanation, facts)))


@app.command()
def schema() -> None:
    """Print the JSON Schema of scene files, for an editor to check and complete them."""
    from rigcompile._scene.schema import json_schema

    print(json.dumps(json_schema(), indent=2))


@app.command()
def preview(
    chart: Annotated[Path, typer.Argument(metavar="CHART.aff", show_default=False)],
    output: Annotated[
        Path, _output("A .gif, an .html player, or a .png: a sheet, unless --time is given.")
    ],
    time: Annotated[float | None, typer.Option(metavar="MS", help="Draw this one instant.")] = None,
    start: Annotated[
        float | None, typer.Option(metavar="MS", help="Default: the first frame.")
    ] = None,
    duration: Annotated[
        float | None, typer.Option(metavar="MS", help="Default: all, or 20 s for a GIF.")
    ] = None,
    aspect: Annotated[
        str, typer.Option(metavar="W:H", help="The screen's shape; a tablet is 4:3.")
    ] = "16:9",
    note_speed: Annotated[float, typer.Option(metavar="S", help="The player's setting.")] = 4.5,
    base_bpm: Annotated[
        float | None, typer.Option(metavar="B", help="Default: from the chart.")
    ] = None,
    width: Annotated[
        int | None, typer.Option(metavar="PIXELS", help="Of the whole picture.")
    ] = None,
    crop: Annotated[
        bool | None, typer.Option(help="Show only the part with ink. Default: for a sheet.")
    ] = None,
) -> None:
    """Draw what a player shows, from the chart alone."""
    rigcompile.preview(
        chart, output, time=time, start=start, duration=duration,
        aspect=aspect, note_speed=note_speed, base_bpm=base_bpm, width=width, crop=crop,
    )  # fmt: skip
    print(f"Wrote {output}")


@app.command()
def check(
    chart: Annotated[Path, typer.Argument(metavar="CHART.aff", show_default=False)],
    player: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Fail on what official, arccreate or arcade rejects."),
    ] = None,
    note_speed: Annotated[float, typer.Option(metavar="S", help="The player's setting.")] = 4.5,
    base_bpm: Annotated[
        float | None, typer.Option(metavar="B", help="Default: from the chart.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check a chart's syntax, cost, gaps and ghosts. Exits with 1 on a fault."""
    facts = rigcompile.check(chart, player=player, note_speed=note_speed, base_bpm=base_bpm)
    print(json.dumps(facts, indent=2) if as_json else printing.check_summary(facts))
    raise typer.Exit(0 if facts["ok"] else 1)


@app.command()
def remove(
    chart: Annotated[Path, typer.Argument(metavar="CHART.aff", show_default=False)],
    output: Annotated[Path, _output("The .aff chart to write.")],
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Only this scene's. Default: all.")
    ] = None,
) -> None:
    """Take generated groups out of a chart."""
    facts = rigcompile.remove(chart, output, name=name)
    printing.warn(facts["warnings"])
    printing.tell_backup(facts["backup"])
    print(f"Wrote {output}, without {facts['groups']:,} generated groups")


@app.command()
def stress(
    output: Annotated[Path, _output("The .aff chart to write.")],
    most: Annotated[
        int, typer.Option(metavar="N", min=50, max=25_600, help="The most arcs a frame.")
    ] = 1600,
    bpm: Annotated[
        float, typer.Option(metavar="B", min=1, max=10_000, help="The project's base bpm.")
    ] = 120,
) -> None:
    """Write a test chart with rising arc counts, to find a device's limit."""
    from rigcompile._backends.flipbook.stress import stress_chart
    from rigcompile._chart.saving import save_chart

    text, steps = stress_chart(most, bpm)
    printing.tell_backup(save_chart(check_output(output, ".aff"), text, None))
    print(f"Wrote {output}, with {text.count(b'arc('):,} arcs. Set the base bpm to {bpm:g}.")
    print(*(f"  from {start:6,} ms  {count:6,} arcs a frame" for start, count in steps), sep="\n")


@app.command()
def studio(
    scene: Annotated[Path, typer.Argument(metavar="SCENE.toml", show_default=False)],
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free one.")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Whether to open the page.")] = True,
) -> None:
    """Tune a scene live in the browser."""
    from rigcompile._studio.server import serve

    serve(scene, port, browser)


@app.command()
def bench(
    model: Annotated[
        Path | None, typer.Argument(metavar="[MODEL]", help="Default: synthetic meshes.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="OUT.png", help="Also draw the results.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure skinning throughput on this computer."""
    from rigcompile._cli import bench

    target = plot and check_output(plot, ".png")
    facts = bench.measure(model)
    if target:
        with replacing(target) as file:
            bench.chart(facts).save(file, "PNG")
    print(json.dumps(facts, indent=2) if as_json else printing.bench_table(facts))


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(
            stream, io.TextIOWrapper
        ):  # A console's code page may lack a name's characters.
            stream.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("rigcompile")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    # Imports and large documents make many objects and no garbage. Collecting less saves a fifth of start-up.
    gc.set_threshold(200_000)
    try:
        try:
            app(prog_name="rigcompile")
        finally:
            print(end="", flush=True)  # A full disk shows only now, when it can still be reported.
    except rigcompile.RigError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except SystemExit as leaving:
        if leaving.code == _INTERRUPTED:
            print("Stopped. No file was left half written.", file=sys.stderr)
        raise
    except OSError as error:  # Most likely, the output is redirected to a full disk.
        if not isinstance(error, BrokenPipeError):
            print(
                f"error: {error.strerror or error}. Check that the disk has room.", file=sys.stderr
            )
        os.dup2(
            os.open(os.devnull, os.O_WRONLY), 1
        )  # Python would try to flush it again on leaving.
        sys.exit(2)
    except MemoryError:
        print(
            "error: out of memory. Shorten the animation, or simplify the model.", file=sys.stderr
        )
        sys.exit(2)
