import numpy as np
import pytest
from PIL import Image

import rigcompile
from rigcompile import _limits
from tests.player import on_screen

HEADER = "AudioOffset:0\n-\ntiming(0,100.00,4.00);\n"


def pixels(chart, **options):
    return np.asarray(
        Image.open(rigcompile.preview(chart, chart.with_suffix(".png"), **options)), int
    )


@pytest.mark.parametrize(("aspect", "tablet"), [("16:9", False), ("4:3", True)])
def test_a_trace_is_where_the_camera_sees_it_and_as_thick(tmp_path, aspect, tablet):
    chart = tmp_path / "a.aff"
    chart.write_text(HEADER + "arc(1040,1040,0.90,0.90,s,0.00,1.00,0,none,true);\n")
    inked = (
        np.abs(
            pixels(chart, time=1000, aspect=aspect) - pixels(chart, time=5000, aspect=aspect)
        ).sum(-1)
        > 60
    )
    rows, columns = np.nonzero(inked)
    # 40 ms ahead at note speed 4.5 is 5.4 units deep. The tent is 0.3 wide and 0.15 tall.
    corners = np.array([[3.25, 0.925, -5.4], [3.55, 5.425, -5.4], [3.4, 5.575, -5.4]])
    x, y = ((on_screen(corners, tablet) * (1, -1) + 1) / 2 * inked.shape[::-1]).T
    assert [columns.min(), columns.max(), rows.min(), rows.max()] == pytest.approx(
        [x[0], x[1], y[2], y[0]], abs=2
    )


def test_a_gif_has_every_frame_and_keeps_time(mia, tmp_path):
    chart = rigcompile.build(mia, clip="Walk", style="bones", fps=12, start=1000).write(
        tmp_path / "a.aff"
    )
    with Image.open(rigcompile.preview(chart, tmp_path / "a.gif")) as gif:
        durations = [gif.seek(index) or gif.info["duration"] for index in range(gif.n_frames)]
    assert (len(durations), sum(durations)) == (12, 1000)


def test_a_sheet_shows_a_loop_once(mia, tmp_path):
    once, long = (
        rigcompile.build(mia, clip="Walk", style="bones", duration=each).write(
            tmp_path / f"{each}.aff"
        )
        for each in (1000, 30_000)
    )
    assert np.array_equal(pixels(once), pixels(long))


@pytest.mark.parametrize(("text", "message"), [("hello", "not a chart"), ("", "not a chart")])
def test_a_bad_chart_leaves_no_picture(tmp_path, text, message):
    (tmp_path / "a.aff").write_text(text)
    with pytest.raises(rigcompile.RigError, match=message):
        rigcompile.preview(tmp_path / "a.aff", tmp_path / "a.png")
    assert not (tmp_path / "a.png").exists()


def test_a_time_between_milliseconds_shows_the_frame_of_the_earlier(cube, tmp_path):
    chart = rigcompile.build(cube, fps=10).write(tmp_path / "a.aff")
    assert (pixels(chart, time=199.5) == pixels(chart, time=150)).all()


@pytest.mark.parametrize("ends", ["0.50,0.50,s,0.00,1.00", "0.40,0.60,s,0.50,0.50"])
def test_the_limit_counts_the_pixels_of_the_cropped_picture(tmp_path, monkeypatch, ends):
    chart = tmp_path / "a.aff"
    chart.write_text(HEADER + f"arc(1040,1040,{ends},0,none,true);\n")
    options = {"time": 1000, "crop": True, "width": 100}
    height, width, _ = pixels(chart, **options).shape
    monkeypatch.setattr(_limits, "PREVIEW_PIXELS", height * width)
    pixels(chart, **options)
    monkeypatch.setattr(_limits, "PREVIEW_PIXELS", height * width - 1)
    with pytest.raises(rigcompile.RigError, match=f"{height * width:,} pixels"):
        pixels(chart, **options)
