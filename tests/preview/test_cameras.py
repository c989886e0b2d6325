"""The camera in Python and in the browser, against the editors' rules in Unity's own axes."""

import base64
import io
import tomllib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy.spatial.transform import Rotation

import rigcompile
from rigcompile._chart.cameras import CameraTrack
from rigcompile._chart.reader import parse_chart
from rigcompile._stage.camera import Camera

HEADER = "AudioOffset:0\n-\ntiming(0,100.00,4.00);\n"
CHARTS = tomllib.loads((Path(__file__).parents[1] / "data/cameras.toml").read_text("utf-8"))
CASES = [
    pytest.param(HEADER + case["text"], state, id=f"{name}.{state['time']}")
    for name, case in CHARTS.items()
    for state in case["at"]
]
ASPECTS = [21 / 9, 16 / 9, 1.7, 16 / 10, 4 / 3, 1]
POINTS = np.array([[0, 0, -20], [-4.25, 5.5, -8], [6, 1, -12], [2, 3, -60]])
STAGE_TO_UNITY = np.array([-1, 1, 1])
WIDTH, HEIGHT = 640, 360
SKY = (238, 240, 248)

PROJECT_IN_BROWSER = """async ([text, time, aspect, points]) => {
  const { Chart } = await import("/chart.js");
  const { Camera } = await import("/camera.js");
  const move = new Chart(text, 100).cameras.at(time);
  const camera = new Camera({ width: 2 * aspect, height: 2 }, aspect, move);
  const pixels = points.map(([x, y, z]) => camera.project({ x, y, z }));
  return pixels.map(({ x, y }) => [x / aspect - 1, 1 - y]);
}"""
PAINT_IN_BROWSER = """async ([text, width, height]) => {
  const { Chart } = await import("/chart.js");
  const { Painter } = await import("/render.js");
  const chart = new Chart(text, 100);
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const painter = new Painter(canvas, width / height, chart.cameras.at(100));
  painter.paintTrack();
  painter.paintNotes(chart.visibleNotes(100, 4.5));
  return canvas.toDataURL().split(",")[1];
}"""


def unity_camera(state, aspect):
    """Find the camera's position, rotation and tangents of half its fields of view, in Unity."""
    tablet = np.clip((16 / aspect - 9) / 3, 0, 1)
    at_rest = np.array([0, 9, 9 - tablet])
    enwidening = np.array([0, 4.5, 4.5 if 16 / 9 - aspect < 0.1 else 3])
    move = np.array(state.get("move", [0, 0, 0])) * STAGE_TO_UNITY / 100
    position = at_rest + state.get("wide", 0) * enwidening + move

    # A positive angle takes x to y, y to z and z to x, in Unity's left-handed axes as in scipy's.
    yaw, pitch, roll = state.get("turn", [0, 0, 0])
    down = np.degrees(np.arctan2(at_rest[1] + 5.5, at_rest[2] + 20))
    rotation = Rotation.from_euler("ZYX", [roll, 180 - yaw, down - pitch], degrees=True)
    tangents = np.tan(np.radians(50 + 15 * tablet) / 2) * np.array([aspect, 1])
    return position, rotation, tangents


def on_screen(points, state, aspect=16 / 9):
    position, rotation, tangents = unity_camera(state, aspect)
    points_view = rotation.inv().apply(points * STAGE_TO_UNITY - position)
    return points_view[:, :2] / points_view[:, 2:] / tangents


def colour_at(picture, point, state):
    ((x, y),) = on_screen(np.array([point]), state)
    return picture[int((1 - y) / 2 * HEIGHT), int((1 + x) / 2 * WIDTH)]


def camera(start, duration, ease="l", *, x=0, z=0, yaw=0, pitch=0, roll=0):
    numbers = ",".join(f"{value:.2f}" for value in (x, 0, z, yaw, pitch, roll))
    return f"camera({start},{numbers},{ease},{duration});\n"


def enwiden(start, duration, on):
    return f"scenecontrol({start},enwidencamera,{duration},{on});\n"


@pytest.fixture(params=["png", "browser"])
def paint(request, tmp_path):
    """Paint a chart's statements at 100 ms, in either previewer."""

    def in_python(text):
        chart = tmp_path / "a.aff"
        chart.write_text(HEADER + text)
        path = rigcompile.preview(chart, tmp_path / "a.png", time=100, width=WIDTH)
        return np.asarray(Image.open(path), int)

    def in_browser(text):
        page = request.getfixturevalue("page")
        encoded = page.evaluate(PAINT_IN_BROWSER, [HEADER + text, WIDTH, HEIGHT])
        file = io.BytesIO(base64.b64decode(encoded))
        return np.asarray(Image.open(file).convert("RGB"), int)

    return in_python if request.param == "png" else in_browser


@pytest.mark.parametrize(("text", "state"), CASES)
def test_python_projects_as_arccreate_does(text, state):
    track = CameraTrack(parse_chart(text.encode()))
    times = np.array([state["time"]])
    (move,) = track.at(times)
    (enwidening,) = track.enwidening_at(times)
    for aspect in ASPECTS:
        projected = Camera.default(aspect).enwidened(enwidening).moved(move).project(POINTS)
        assert_allclose(projected, on_screen(POINTS, state, aspect), atol=1e-9)


@pytest.mark.parametrize(("text", "state"), CASES)
def test_the_browser_projects_as_arccreate_does(page, text, state):
    for aspect in ASPECTS:
        arguments = [text, state["time"], aspect, POINTS.tolist()]
        projected = page.evaluate(PROJECT_IN_BROWSER, arguments)
        assert_allclose(projected, on_screen(POINTS, state, aspect), atol=1e-9)


@pytest.mark.parametrize(
    ("text", "state"),
    [
        (camera(0, 1, roll=30), {"turn": [0, 0, 30]}),
        (enwiden(0, "1.00", 1), {"wide": 1}),
        (camera(0, 1, z=-4000), {"move": [0, 0, -4000]}),
        (camera(0, 1, z=-4000, yaw=80, pitch=-20), {"move": [0, 0, -4000], "turn": [80, -20, 0]}),
        (camera(0, 1, z=-4000, yaw=170, roll=9), {"move": [0, 0, -4000], "turn": [170, 0, 9]}),
    ],
)
def test_the_track_is_where_rays_hit_it_even_if_part_is_behind_the_camera(paint, text, state):
    position, rotation, tangents = unity_camera(state, WIDTH / HEIGHT)
    rows, columns = np.indices((HEIGHT, WIDTH)).reshape(2, -1) + 0.5
    pixels_screen = np.column_stack([2 * columns / WIDTH - 1, 1 - 2 * rows / HEIGHT])
    rays = rotation.apply(np.column_stack([pixels_screen * tangents, np.ones(len(rows))]))
    distances = -position[1] / rays[:, 1]
    x, _, z = (position + distances[:, None] * rays).T
    hits_track = (distances > 0) & (np.abs(x) < 8.5) & (z > -100) & (z < 6)

    is_painted = (paint(text) != SKY).any(axis=-1).ravel()
    assert hits_track.mean() > 0.1
    assert (is_painted != hits_track).mean() < 0.01


def test_enwidening_lifts_the_sky_line(paint):
    picture = paint(enwiden(0, "1.00", 1))
    ((x, y),) = on_screen(np.array([[8, 5.5 + 2.745, 0]]), {"wide": 1})
    column = picture[:, int((1 + x) / 2 * WIDTH)]
    first_painted = np.argmax((column != SKY).any(axis=-1))
    assert first_painted == pytest.approx((1 - y) / 2 * HEIGHT, abs=1.5)


@pytest.mark.parametrize(("is_trace", "beside"), [("true", 255), ("false", 229)])
def test_an_arc_casts_a_shadow_as_wide_as_itself(paint, is_trace, beside):
    picture = paint(f"arc(100,400,0.75,0.75,s,1.00,1.00,0,none,{is_trace});")
    # Grey 90 at alpha 0.16 over white is 229.
    assert_allclose(colour_at(picture, [2.125, 0, -3], {}), 229, atol=2)
    assert_allclose(colour_at(picture, [2.425, 0, -3], {}), beside, atol=2)


@pytest.mark.parametrize(("colour", "rounded"), [(0.4, 0), (0.5, 0), (0.6, 1), (1.5, 2), (2.5, 2)])
def test_a_fractional_colour_is_rounded(paint, colour, rounded):
    arc = "arc(100,400,0.75,0.75,s,1.00,1.00,{},none,false);"
    assert np.array_equal(paint(arc.format(colour)), paint(arc.format(rounded)))


def test_an_arctap_is_centred_on_its_trace(paint):
    arc = "arc(100,400,0.50,0.50,s,0.00,0.00,0,none,true)"
    changed = paint(arc + "[arctap(120)];") != paint(arc + ";")
    # 20 ms ahead at note speed 4.5 is 2.7 units deep.
    for height, is_covered in [(0.6, False), (0.8, True), (1.2, True), (1.4, False)]:
        assert colour_at(changed, [0.8, height, -2.7], {}).any() == is_covered


def test_a_gif_follows_the_camera_while_a_drawing_stands_still(cube, tmp_path):
    def count_frames(text):
        (tmp_path / "own.aff").write_text(HEADER + text)
        result = rigcompile.build(cube, into=tmp_path / "own.aff", fps=1, duration=1000)
        chart = result.write(tmp_path / "a.aff")
        with Image.open(rigcompile.preview(chart, tmp_path / "a.gif", width=160)) as gif:
            return gif.n_frames

    assert count_frames("") == 1
    assert count_frames(enwiden(0, "1000.00", 1)) > 15


WIDE = enwiden(0, "1.00", 1)
MOVED = camera(0, 1, x=100)

# The start of the warning for an animation from 1000 until 2000 ms. The first statement is line 4.
WARNINGS = {
    "enwidened before": (WIDE, "the enwidencamera at line 4"),
    "enwidened during": (enwiden(1900, "500.00", 1), "the enwidencamera at line 4"),
    "enwidened after": (enwiden(2000, "500.00", 1), None),
    "narrowed in time": (WIDE + enwiden(500, "500.00", 0), None),
    "narrowed too late": (WIDE + enwiden(500, "600.00", 0), "the enwidencamera at line 5"),
    "wide for a moment": (enwiden(1200, 0, 1) + enwiden(1202, 0, 0), "the enwidencamera"),
    "off within on": (enwiden(0, "900.00", 1) + enwiden(9, "9.00", 0), "the enwidencamera"),
    "on within off": (enwiden(0, "900.00", 0) + enwiden(9, "9.00", 1), "in Arcade-plus, the enw"),
    "a needless off": (enwiden(1200, "100.00", 0), "in Arcade-plus, the enwidencamera at line 4"),
    "an off without decimals": (WIDE + enwiden(500, 1, 0), "in Arcade-plus, the enwidencamera"),
    "reset": (MOVED + camera(500, 1, "reset"), None),
    "reset with a move": (camera(500, 1, "reset", x=100), "earlier events"),
    "reset at rest": (camera(1500, 100, "reset"), None),
    "cut short": (camera(0, 5000, x=100) + camera(1000, 1, "reset"), None),
    "moved back": (MOVED + camera(100, 1, x=-100), None),
    "there and back": (camera(1100, 9, x=9) + camera(1200, 9, x=-9), "the camera event at line 4"),
    "a full roll": (camera(0, 500, roll=360), None),
    "half a roll": (camera(0, 500, roll=180), "earlier events"),
    "an unknown ease": (MOVED + camera(500, 1, "b"), "in Arcade-plus, earlier events"),
    "a reset without decimals": (MOVED + "camera(500,0,0,0,0,0,0,reset,1);", "in Arcade-plus"),
    "a negative duration": (camera(0, -1, x=100), "in Arcade-plus, earlier events"),
    "a long reset first": (camera(0, 50, "reset") + MOVED, "in Arcade-plus, earlier events"),
    "a short reset last": (camera(0, 50, x=100) + camera(0, 1, "reset"), "earlier events"),
}


@pytest.mark.parametrize(("text", "expected"), WARNINGS.values(), ids=WARNINGS)
def test_it_is_a_warning_if_either_editor_moves_the_camera(text, expected):
    chart = parse_chart((HEADER + text).encode())
    warnings = CameraTrack(chart).warnings(1000, 2000)
    if expected is None:
        assert not warnings
    else:
        (warning,) = warnings
        assert warning.startswith(expected)
