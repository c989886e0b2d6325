"""The commands that take a model or a scene. A function's docstring is its help.

Those that take the scene's options find them in `context.obj`: see `SceneCommand`.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

import rigcompile
from rigcompile._cli import printing
from rigcompile._cli.arguments import (
    AsJson,
    ModelPath,
    SourcePath,
    argument,
    option,
    output_option,
)
from rigcompile._cli.chart_commands import preview
from rigcompile._errors import RigError
from rigcompile._io.saving import chart_path_for, check_output, plain_file, save
from rigcompile._io.seals import sealed_file


def demo(
    folder: Annotated[Path, argument("[DIR]", "Default: demo.")] = Path("demo"),
) -> None:
    """Write the bundled scene, as a flipbook and as pens, each with an animated preview."""
    from rigcompile._cli.demo import PENS_OPTIONS, copy_demo

    scene = copy_demo(folder)
    for name, options in (("demo", {}), ("pens", PENS_OPTIONS)):
        chart = folder / f"{name}.aff"
        _build(scene, chart, options, as_json=False)
        preview(chart, chart.with_suffix(".gif"))


def inspect(
    model: ModelPath,
    as_json: AsJson = False,
    allow_outside: Annotated[
        bool, typer.Option("--allow-outside", help="Let it use files outside its folder.")
    ] = False,
    tempo: Annotated[
        bool, typer.Option("--tempo", help="Find each clip's own tempo and first beat.")
    ] = False,
) -> None:
    """List a model's clips, meshes, morph targets and joints."""
    facts = rigcompile.load(model, allow_outside=allow_outside).describe(tempo=tempo)
    printing.warn(facts["warnings"])
    print(json.dumps(facts, indent=2) if as_json else printing.model_summary(facts))


def build(
    context: typer.Context,
    source: SourcePath,
    output: Annotated[Path, output_option("An .aff chart, or an .arcpkg for ArcCreate.")],
    as_json: AsJson = False,
) -> None:
    """Compile a chart."""
    _build(source, output, context.obj, as_json=as_json)


def _build(source: Path, output: Path, options: Mapping[str, Any], *, as_json: bool) -> None:
    check_output(output, ".aff", ".arcpkg")
    with printing.progress_bars() as progress:
        result = rigcompile.build(source, progress=progress, **options)
    result.write(output)
    report = result.report
    printing.warn(report["warnings"])
    print(json.dumps(report, indent=2) if as_json else printing.build_summary(report, output))


def bake(
    context: typer.Context,
    source: SourcePath,
    output: Annotated[
        Path, output_option("An .npz of arrays, or a .glb with the motion as one clip.")
    ],
    *,
    at: Annotated[
        str | None, option("T,T,...", "Beats for a scene; seconds of the clip for a model.")
    ] = None,
    rest: Annotated[
        bool, typer.Option("--rest", help="The pose stored in the file, with no clip.")
    ] = False,
    space: Annotated[str, option("model|stage", "The space of the results.")] = "model",
    actor: Annotated[str | None, option("NAME", "Which of a scene's actors.")] = None,
) -> None:
    """Write the posed vertices and joints."""
    from rigcompile._api.bake import bake_to_file  # `--help` must not wait for NumPy.

    times = None if at is None else at.split(",")
    frames, vertices, joints = bake_to_file(
        source, output, at=times, rest=rest, space=space, actor=actor, **context.obj
    )
    print(f"Wrote {output}: {frames:,} frames of {vertices:,} vertices and {joints:,} joints")


def compare(
    context: typer.Context,
    source: SourcePath,
    output: Annotated[Path, output_option("A .png.")],
    *,
    time: Annotated[float | None, option("MS", "Draw this one instant. Default: six.")] = None,
    width: Annotated[int, option("PIXELS", "Of the whole picture.")] = 1600,
    track: Annotated[str, option("light|dark", "The side that it is played on.")] = "light",
) -> None:
    """Set the drawings beside the model's true look."""
    rigcompile.compare(source, output, time=time, width=width, track=track, **context.obj)
    print(f"Wrote {output}")


def init(
    model: ModelPath,
    output: Annotated[Path, output_option("Default: scene.toml.")] = Path("scene.toml"),
) -> None:
    """Write a commented scene file that already builds."""
    from rigcompile._cli.starter import starter_scene

    if check_output(output, ".toml").exists():
        raise RigError(f"{output} is there already. Delete it, or choose another name with -o.")
    text = starter_scene(rigcompile.load(model).describe(), model, output)
    save([plain_file(output, text.encode("utf-8", "replace"))])
    chart = chart_path_for(output, [model])
    print(f"Wrote {output}. Build it with: rigcompile build {output} -o {chart}")


def explain(context: typer.Context, source: SourcePath, as_json: AsJson = False) -> None:
    """Show when each state plays, how joints were matched, and where IK misses."""
    facts = rigcompile.explain(source, **context.obj)
    print(json.dumps(facts, indent=2) if as_json else printing.explanation_summary(facts))


def schema() -> None:
    """Print the JSON Schema of scene files, for an editor to check and complete them."""
    from rigcompile._scene.schema import json_schema

    print(json.dumps(json_schema(), indent=2))


def studio(
    scene: Annotated[
        Path | None, argument("[INPUT]", "A scene, a model or a folder. Default: this folder.")
    ] = None,
    port: Annotated[int, option("N", "0 takes any free one.", min=0, max=65535)] = 0,
    browser: Annotated[bool, typer.Option(help="Whether to open the page.")] = True,
) -> None:
    """Make a chart in the browser: drop a model, a dance, a chart and a song."""
    from rigcompile._studio.server import serve

    serve(scene, port, browser)


def bench(
    model: Annotated[Path | None, argument("[MODEL]", "Default: synthetic meshes.")] = None,
    plot: Annotated[Path | None, option("OUT.png", "Also draw the results.")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure skinning and posing on this computer."""
    from rigcompile._cli import bench

    if plot:
        check_output(plot, ".png")
    facts = bench.measure(model)
    if plot:
        picture = bench.draw_bar_chart(facts)
        save(
            [sealed_file(plot, lambda file: picture.save(file, "PNG"))],
            inputs=[model] if model else [],
        )
    print(json.dumps(facts, indent=2) if as_json else printing.bench_table(facts))
