"""Building with pens, and playing the written files back."""

import numpy as np

import rigcompile
from rigcompile._chart.channels import PlayerContext
from rigcompile._chart.packages import open_chart
from rigcompile._chart.pen_loading import load_pens
from rigcompile._chart.pen_playback import PenPlayback


class Played:
    """A build with pens, as a player shows it."""

    def __init__(self, folder, source, **options):
        build = rigcompile.build(source, scheme="pens", **options)
        self.report = build.report
        self.chart = build.write(folder / "out.aff")
        pens = load_pens(open_chart(self.chart)).pens
        self.playback = PenPlayback(pens, PlayerContext(4.5, 16 / 9))

    def pens(self, *times):
        return self.playback.visible_pens(np.array(times, float))

    def lines(self, *times):
        """The (P, 2, 3) centre lines. A tent's eaves are as low as its ridge is high."""
        weights = np.array([0.25, 0.5, 0.25])[:, None]
        return [(pens.corners * weights).sum(axis=2) for pens in self.pens(*times)]
