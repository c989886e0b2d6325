"""Make the pictures in docs/images with the product itself.

python dev.py run docs/make_pictures.py
"""

import tempfile
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont, ImageOps

import rigcompile

IMAGES = Path(__file__).with_name("images")
ASSETS = Path(__file__).parents[1] / "assets"
CELL = (260, 330)

STYLES: dict[str, dict[str, Any]] = {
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


SOLVERS: dict[str, dict[str, Any]] = {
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
            {"solver": "jacobian", "tip": "LeftHand", "root": "Spine", "target": [0.55, 0.55, 0.1]},
            {
                "solver": "jacobian",
                "tip": "RightHand",
                "root": "Spine",
                "target": [-0.3, 1.15, 0.15],
            },
        ]
    },
    "plant_feet, on a slope": {"plant_feet": True, "floor": {"slope": [30, 0]}},
    "spring, in a jump": {"clip": "Jump", "spring": [{"joint": ["Tail1", "LeftEar", "RightEar"]}]},
}


def cell(scratch: Path, label: str, source: Path, time: float, **options: Any) -> Image.Image:
    chart = rigcompile.build(source, **options).write(scratch / "cell.aff")
    with Image.open(
        rigcompile.preview(chart, scratch / "cell.png", time=time, crop=True, width=600)
    ) as picture:
        image = Image.new("RGB", (CELL[0], CELL[1] + 26), "white")
        image.paste(
            ImageOps.pad(picture, (CELL[0] - 8, CELL[1]), Image.Resampling.LANCZOS, "white"), (4, 0)
        )
    ImageDraw.Draw(image).text(
        (CELL[0] / 2, CELL[1] + 12), label, "#55506a", ImageFont.load_default(15), "mm"
    )
    return image


def save_row(cells: list[Image.Image], name: str, columns: int) -> None:
    width, height = cells[0].size
    sheet = Image.new("RGB", (columns * width, -(-len(cells) // columns) * height), "white")
    for index, image in enumerate(cells):
        sheet.paste(image, (index % columns * width, index // columns * height))
    sheet.quantize(64).save(IMAGES / name, optimize=True)


def main(scratch: Path) -> None:
    rigcompile.preview(
        rigcompile.build(ASSETS / "demo.toml").write(scratch / "demo.aff"),
        IMAGES / "demo.gif",
        width=560,
    )
    pose = {"clip": "Wave", "yaw": 12, "fps": 8}
    save_row(
        [
            cell(scratch, label, ASSETS / "mia.glb", 300, **pose, **each)
            for label, each in STYLES.items()
        ],
        "styles.png",
        6,
    )
    pose = {"clip": "Idle", "yaw": 8, "fps": 8, "place": "left"}
    save_row(
        [
            cell(scratch, label, ASSETS / "mia.glb", 400, **pose | each)
            for label, each in SOLVERS.items()
        ],
        "ik.png",
        4,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
