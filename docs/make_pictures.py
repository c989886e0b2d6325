"""Make the pictures in docs/images with the product itself.

python dev.py run docs/make_pictures.py
"""

import math
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

import rigcompile
from rigcompile._cli.demo import PENS_OPTIONS

IMAGES = Path(__file__).with_name("images")
ASSETS = Path(__file__).parents[1] / "assets"

# One cell of a sheet, in pixels: a picture with a margin on each side, and a caption below.
CELL_WIDTH = 260
MARGIN = 4
PICTURE_HEIGHT = 330
CAPTION_HEIGHT = 26
CELL_HEIGHT = PICTURE_HEIGHT + CAPTION_HEIGHT
SHOT_HEIGHT = 300

# Each table gives the build options of its cells, by caption.
STYLES = {
    "contour": {},
    "contour, budget 60": {"budget": 60},
    "contour, beside the track": {"place": "left"},
    "wire, budget 150": {"style": "wire", "budget": 150, "flat": True},
    "wire, no hidden lines": {
        "style": "wire",
        "budget": 300,
        "hidden_lines": False,
        "flat": True,
        "place": "left",
    },
    "bones": {"style": "bones", "flat": True},
}
SOLVERS = {
    "no IK": {},
    "two_bone": {
        "ik": [{"tip": "RightHand", "target": [-0.2, 0.68, 0.08], "pole": [-1, 0.8, -0.3]}]
    },
    "aim": {"ik": [{"solver": "aim", "tip": "Head", "root": "Chest", "target": [-1, 1.7, 1]}]},
    "ccd": {"ik": [{"solver": "ccd", "tip": "TailTip", "target": [-0.6, 0.75, -0.1]}]},
    "fabrik": {
        "ik": [{"solver": "fabrik", "tip": "LeftHand", "root": "Spine", "target": [0.5, 1.05, 0.1]}]
    },
    "jacobian, both hands": {
        "ik": [
            {"solver": "jacobian", "tip": tip, "root": "Spine", "target": target}
            for tip, target in [("LeftHand", [0.55, 0.55, 0.1]), ("RightHand", [-0.3, 1.15, 0.15])]
        ]
    },
    "plant_feet, on a slope": {"plant_feet": True, "floor": {"slope": [30, 0]}},
    "spring, in a jump": {"clip": "Jump", "spring": [{"joint": ["Tail1", "LeftEar", "RightEar"]}]},
}


def draw_cell(caption, options, *, time, scratch):
    """Build Mia with some options, and draw the chart's millisecond `time` above a caption."""
    chart = rigcompile.build(ASSETS / "mia.glb", **options).write(scratch / "cell.aff")
    preview = rigcompile.preview(chart, scratch / "cell.png", time=time, crop=True, width=600)
    size = (CELL_WIDTH - 2 * MARGIN, PICTURE_HEIGHT)
    with Image.open(preview) as picture:
        fitted = ImageOps.pad(picture, size, Image.Resampling.LANCZOS, color="white")

    cell = Image.new("RGB", (CELL_WIDTH, CELL_HEIGHT), "white")
    cell.paste(fitted, (MARGIN, 0))
    caption_centre = (CELL_WIDTH / 2, PICTURE_HEIGHT + 12)
    font = ImageFont.load_default(15)
    ImageDraw.Draw(cell).text(caption_centre, caption, fill="#55506a", font=font, anchor="mm")
    return cell


def draw_sheet(table, shared_options, *, time, columns, scratch):
    """Draw a grid with a cell for each entry of a table."""
    rows = math.ceil(len(table) / columns)
    sheet = Image.new("RGB", (columns * CELL_WIDTH, rows * CELL_HEIGHT), "white")
    for index, (caption, options) in enumerate(table.items()):
        cell = draw_cell(caption, shared_options | options, time=time, scratch=scratch)
        row, column = divmod(index, columns)
        sheet.paste(cell, (column * CELL_WIDTH, row * CELL_HEIGHT))
    return sheet.quantize(64)  # A small palette keeps the file small.


def draw_shots(scratch):
    """Set Mia's true look beside her drawing, in each shot."""
    options = {"clip": "Wave", "scheme": "pens", "trace_color": "#FFFFFFFF", "yaw": 12, "time": 300}
    pairs = []
    for shot in ("full", "waist", "face"):
        path = rigcompile.compare(ASSETS / "mia.glb", scratch / "pair.png", shot=shot, **options)
        with Image.open(path) as pair:
            pairs.append(
                ImageOps.contain(pair, (pair.width, SHOT_HEIGHT), Image.Resampling.LANCZOS)
            )
    sheet = Image.new("RGB", (sum(pair.width for pair in pairs), SHOT_HEIGHT))
    for index, pair in enumerate(pairs):
        sheet.paste(pair, (sum(earlier.width for earlier in pairs[:index]), 0))
    return sheet


def main(scratch):
    """Write every picture, with the charts that they show going to a scratch folder."""
    for name, options in (("demo", {}), ("pens", PENS_OPTIONS)):
        chart = rigcompile.build(ASSETS / "demo.toml", **options).write(scratch / f"{name}.aff")
        rigcompile.preview(chart, IMAGES / f"{name}.gif", width=560)

    draw_shots(scratch).save(IMAGES / "shots.png", optimize=True)

    waving = {"clip": "Wave", "yaw": 12, "fps": 8}
    styles = draw_sheet(STYLES, waving, time=300, columns=6, scratch=scratch)
    styles.save(IMAGES / "styles.png", optimize=True)

    standing = {"clip": "Idle", "yaw": 8, "fps": 8, "place": "left"}
    solvers = draw_sheet(SOLVERS, standing, time=400, columns=4, scratch=scratch)
    solvers.save(IMAGES / "ik.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
