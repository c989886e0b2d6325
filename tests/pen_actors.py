"""Pens made by hand, and the files that they come to."""

import numpy as np

from rigcompile._backends.interface import ChartSettings
from rigcompile._backends.pens.assemble import assemble_pens
from rigcompile._backends.pens.pen import Keys, Pen, PenActor
from rigcompile._backends.target_chart import TargetChart
from rigcompile._chart.companions import read_companions
from rigcompile._chart.mark import Mark
from rigcompile._chart.project_saving import Source, save_project
from rigcompile._chart.reader import read_chart
from rigcompile._chart.sealing import chart_file
from rigcompile._tempo import Tempo


def keys(times, values, holds=False):
    return Keys(np.array(times), np.array(values, float), np.broadcast_to(holds, len(times)))


def pen(width=0.06, tint=(10, 20, 30, 533), **channels):
    return Pen(tint, width, {"length": keys([0], [2]), **channels})


def actor(*pens, solid=False, start=1000, end=5000, loop=None):
    return PenActor(
        name="a",
        pens=pens,
        solid=solid,
        start=start,
        end=end,
        loop=loop,
        max_on_screen=len(pens),
        warnings=(),
    )


def movers(count, x=1.0, **options):
    """An actor whose pen i is at x + i at 2000 ms."""
    return actor(*(pen(tx=keys([1000, 3000], [0, 2 * (x + i)])) for i in range(count)), **options)


def write(path, *actors, into=None, name="dance", max_arcs=1000):
    """Assemble and save actors as a build does."""
    target = TargetChart(None, None, None)
    if into:
        target = TargetChart(read_chart(into), into, None, read_companions(into))
    settings = ChartSettings(
        scene_name=name,
        tempo=Tempo([(0, 120)]),
        beat_zero=0,
        base_bpm=120,
        note_speed=4.5,
        dialect="portable",
        reuse=True,
        max_arcs=max_arcs,
    )
    output = assemble_pens({str(n): each for n, each in enumerate(actors)}, settings, target)
    edits = target.chart.data if into == path else None
    chart = chart_file(path, output.chart, Mark.of(name), edits=edits)
    source = Source(into, target.companions) if into else None
    save_project(chart, output.companions, source=source, scene=Mark.of(name), inputs=[])
    return output
