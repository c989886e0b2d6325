import io

import numpy as np
from PIL import Image, ImageSequence

from rigcompile._preview.gif import choose_palette, write_gif


def test_frames_are_read_back_whole_and_equal_ones_are_joined():
    colours = np.array([[0, 0, 0], [255, 0, 0], [0, 255, 0], [255, 255, 255]], np.uint8)
    pictures = np.zeros((4, 20, 30), int)
    pictures[1:3, 4:9, 10:20] = np.random.default_rng(0).integers(0, 4, (5, 10))
    pictures[3, -1, -1] = 3
    frames = [Image.fromarray(colours[picture]) for picture in pictures]
    file = io.BytesIO()
    write_gif(file, iter(frames), [20, 30, 40, 50], choose_palette(frames, 64))

    gif = Image.open(file)
    read = [
        (np.asarray(each.convert("RGB")), each.info["duration"])
        for each in ImageSequence.Iterator(gif)
    ]
    assert [duration for _, duration in read] == [20, 70, 50]
    np.testing.assert_array_equal([pixels for pixels, _ in read], colours[pictures[[0, 1, 3]]])
    assert gif.info["loop"] == 0
