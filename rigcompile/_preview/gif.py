"""Writing a GIF a frame at a time. Pillow's own `save` would hold them all."""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image

_UNCHANGED = 255  # the transparent index, which no palette here reaches
_KEEP_FRAME = 1  # the disposal method
_LONGEST_DURATION = 655_350  # ms
_TRAILER = b";"


def choose_palette(samples: Iterable[Image.Image], colour_count: int) -> Image.Image:
    """Choose one palette, of up to 255 colours, for all the frames. That keeps the file small."""
    pixels = np.concatenate([np.asarray(sample) for sample in samples])
    return Image.fromarray(pixels).quantize(colour_count)


def write_gif(
    file: BinaryIO, frames: Iterable[Image.Image], durations: list[int], palette: Image.Image
) -> None:
    """Write frames, each with its duration in milliseconds, as a GIF that loops for ever."""
    shown = None
    patch = None  # the last one, which waits in case the next frames are the same
    offset = (0, 0)
    held = 0
    for frame, duration in zip(frames, durations, strict=True):
        picture = frame.quantize(palette=palette, dither=Image.Dither.NONE)
        indices = np.asarray(picture)
        if shown is None:
            _write_header(file, picture)
        elif np.array_equal(indices, shown) and held + duration <= _LONGEST_DURATION:
            held += duration
            continue
        if patch:
            _write_patch(file, patch, offset, held)

        # Only what has changed is written. A frame needs at least one pixel.
        changed = np.ones(indices.shape, bool) if shown is None else indices != shown
        box = Image.fromarray(changed).getbbox() or (0, 0, 1, 1)
        patch = Image.fromarray(np.where(changed, indices, np.uint8(_UNCHANGED))).crop(box)
        offset = box[:2]
        held = min(duration, _LONGEST_DURATION)
        shown = indices
    assert patch
    _write_patch(file, patch, offset, held)
    file.write(_TRAILER)


def _write_header(file: BinaryIO, picture: Image.Image) -> None:
    colours = bytes(picture.getpalette() or ())
    picture.putpalette(colours.ljust(3 * (_UNCHANGED + 1), b"\0"))
    header, _ = GifImagePlugin.getheader(picture, info={"loop": 0})
    file.writelines(header)


def _write_patch(
    file: BinaryIO, patch: Image.Image, offset: tuple[int, int], duration: int
) -> None:
    options = {"duration": duration, "transparency": _UNCHANGED, "disposal": _KEEP_FRAME}
    file.writelines(GifImagePlugin.getdata(patch, offset, **options))
