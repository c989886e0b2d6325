"""The commands that work on charts alone. A function's docstring is its help."""

import json
from pathlib import Path
from typing import Annotated

import typer

import rigcompile
from rigcompile._cli import printing
from rigcompile._cli.arguments import AsJson, BaseBpm, ChartPath, NoteSpeed, option, output_option
from rigcompile._errors import RigError, unknown
from rigcompile._io.saving import check_output
from rigcompile._limits import DEFAULT_NOTE_SPEED, FASTEST_BPM, SLOWEST_BPM

ChartOutput = Annotated[Path, output_option("The .aff chart to write.")]

_STRESS_ARCS = {"parked": 1600, "pens": 400}  # the most on screen by default, by scheme


def preview(
    chart: ChartPath,
    output: Annotated[
        Path, output_option("A .gif, an .html player, or a .png: a sheet, unless --time is given.")
    ],
    *,
    time: Annotated[float | None, option("MS", "Draw this one instant.")] = None,
    start: Annotated[float | None, option("MS", "Default: the first frame.")] = None,
    duration: Annotated[float | None, option("MS", "Default: all, or 20 s for a GIF.")] = None,
    aspect: Annotated[str, option("W:H", "The screen's shape; a tablet is 4:3.")] = "16:9",
    note_speed: NoteSpeed = DEFAULT_NOTE_SPEED,
    base_bpm: BaseBpm = None,
    width: Annotated[int | None, option("PIXELS", "Of the whole picture.")] = None,
    crop: Annotated[
        bool | None, typer.Option(help="Show only the part with ink. Default: for a sheet.")
    ] = None,
    track: Annotated[str, option("light|dark", "The side that it is played on.")] = "light",
    trace_color: Annotated[
        str | None, option("#RRGGBBAA", "The project's, which tints pens. Default: from its file.")
    ] = None,
    audio: Annotated[
        Path | None, option("FILE", "The song for an .html player. Default: a package's own.")
    ] = None,
    mute: Annotated[bool, typer.Option("--mute", help="Leave a package's song out.")] = False,
    click: Annotated[
        bool, typer.Option("--click", help="In an .html player, click on each beat.")
    ] = False,
) -> None:
    """Draw what a player shows, from the written files alone."""
    rigcompile.preview(
        chart,
        output,
        time=time,
        start=start,
        duration=duration,
        aspect=aspect,
        note_speed=note_speed,
        base_bpm=base_bpm,
        width=width,
        crop=crop,
        track=track,
        trace_color=trace_color,
        audio=audio,
        mute=mute,
        click=click,
    )
    print(f"Wrote {output}")


def check(
    chart: ChartPath,
    *,
    player: Annotated[
        str | None, option("NAME", "Fail on what official, arccreate or arcade rejects.")
    ] = None,
    note_speed: NoteSpeed = DEFAULT_NOTE_SPEED,
    base_bpm: BaseBpm = None,
    as_json: AsJson = False,
) -> None:
    """Check a chart's syntax, cost, gaps and ghosts. Exits with 1 on a fault."""
    facts = rigcompile.check(chart, player=player, note_speed=note_speed, base_bpm=base_bpm)
    printing.warn(facts["warnings"])
    print(json.dumps(facts, indent=2) if as_json else printing.check_summary(facts))
    raise typer.Exit(0 if facts["ok"] else 1)


def remove(
    chart: ChartPath,
    output: ChartOutput,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Only this scene's. Default: all.")
    ] = None,
) -> None:
    """Take generated groups out of a chart."""
    facts = rigcompile.remove(chart, output, name=name)
    printing.warn(facts["warnings"])
    print(f"Wrote {output}, without {facts['groups']:,} generated groups")


def stress(
    output: ChartOutput,
    most: Annotated[
        int | None,
        option("N", "The most arcs on screen. Default: 1600, or 400 pens.", min=50, max=25_600),
    ] = None,
    bpm: Annotated[
        float, option("B", "The project's base bpm.", min=SLOWEST_BPM, max=FASTEST_BPM)
    ] = 120,
    scheme: Annotated[str, option("parked|pens", "How the arcs are moved.")] = "parked",
) -> None:
    """Write a test chart with rising arc counts, to find a device's limit."""
    from rigcompile._backends.flipbook.stress import MARK, stress_chart
    from rigcompile._backends.pens.stress import stress_pens
    from rigcompile._chart.companions import Companions
    from rigcompile._chart.project_saving import save_project
    from rigcompile._chart.sealing import chart_file

    check_output(output, ".aff")
    if scheme not in _STRESS_ARCS:
        raise RigError(f"--scheme: {unknown('scheme', scheme, _STRESS_ARCS)}")
    max_arcs = most or _STRESS_ARCS[scheme]
    if scheme == "pens":
        made, steps = stress_pens(max_arcs, bpm)
        text = made.chart
        companions = made.companions
        advice = "Keep its .sc.json and the Scenecontrol folder beside it."
    else:
        text, steps = stress_chart(max_arcs, bpm)
        companions = Companions()
        advice = f"Set the base bpm to {bpm:g}."

    save_project(chart_file(output, text, MARK), companions, source=None, scene=MARK, inputs=())
    print(f"Wrote {output}, with {text.count(b'arc('):,} arcs. {advice}")
    for start, count in steps:
        print(f"  from {start:6,} ms  {count:6,} arcs a frame")
