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
    "wire, no hidden lines": {"style": "wire", "budget": 300, "hidden_lines": False, "flat": True, "place": "left"},
    "bones": {"style": "bones", "flat": True},
}


def cell(scratch: Path, label: str, source: Path, time: float, **options: Any) -> Image.Image:
    chart = rigcompile.build(source, **options).write(scratch / "cell.aff")
    with Image.open(rigcompile.preview(chart, scratch / "cell.png", time=time, crop=True, width=600)) as picture:
        image = Image.new("RGB", (CELL[0], CELL[1] + 26), "white")
        image.paste(ImageOps.pad(picture, (CELL[0] - 8, CELL[1]), Image.Resampling.LANCZOS, "white"), (4, 0))
    ImageDraw.Draw(image).text((CELL[0] / 2, CELL[1] + 12), label, "#55506a", ImageFont.load_default(15), "mm")
    return image


def save_row(cells: list[Image.Image], name: str, columns: int) -> None:
    width, height = cells[0].size
    sheet = Image.new("RGB", (columns * width, -(-len(cells) // columns) * height), "white")
    for index, image in enumerate(cells):
        sheet.paste(image, (index % columns * width, index // columns * height))
    sheet.quantize(64).save(IMAGES / name, optimize=True)


def main(scratch: Path) -> None:
    rigcompile.preview(
        rigcompile.build(ASSETS / "demo.toml").write(scratch / "demo.aff"), IMAGES / "demo.gif", width=560
    )
    pose = {"clip": "Wave", "yaw": 12, "fps": 8}
    save_row(
        [cell(scratch, label, ASSETS / "mia.glb", 300, **pose, **each) for label, each in STYLES.items()],
        "styles.png",
        6,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
