"""The test chart of pens."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import rigcompile
from rigcompile._backends.pens.stress import stress_pens
from rigcompile._chart.channels import PlayerContext
from rigcompile._chart.packages import open_chart
from rigcompile._chart.pen_loading import load_pens
from rigcompile._chart.pen_playback import PenPlayback
from rigcompile._cli.app import app


def stress(chart, *options):
    result = CliRunner().invoke(app, ["stress", "-o", str(chart), *options])
    assert result.exit_code == 0, result.output


def test_moving_pens_double_and_the_rest_are_switched_off(tmp_path):
    chart = tmp_path / "a.aff"
    stress(chart, "--scheme", "pens")
    assert rigcompile.check(chart)["ok"]

    context = PlayerContext(4.5, 16 / 9)
    playback = PenPlayback(load_pens(open_chart(chart)).pens, context)
    times = np.array([999.0, 1000, 5000, 9000, 13_000, 17_000])
    switched_on = sum(pen.controller.active.at(times, context) for pen in playback.pens)
    assert playback.counts(times).tolist() == switched_on.tolist() == [0, 50, 100, 200, 400, 0]

    # All but the 11 strokes of "50" are dashes, which half a turn mirrors through the centre.
    before, after = playback.visible_pens(np.array([1000.0, 3000]))
    middles = (before.corners[:-11, :, 1] + after.corners[:-11, :, 1]) / 2
    assert_allclose(middles, np.broadcast_to((0, 2.8, -8), middles.shape), atol=2e-3)


def test_changing_scheme_leaves_nothing_behind(tmp_path):
    stress(tmp_path / "a.aff", "--scheme", "pens", "--most", "50")
    stress(tmp_path / "a.aff", "--most", "50")
    assert [path.name for path in tmp_path.iterdir()] == ["a.aff"]


def test_too_many_pens_are_refused():
    with pytest.raises(rigcompile.RigError, match="510 pens at most"):
        stress_pens(800, 120)
