"""What a test chart shows: in steps, a count that doubles, above a turning spiral."""

import numpy as np

from rigcompile._arrays import Floats

START = 1000  # ms
STEP_DURATION = 4000  # ms
DEPTH = 8.0  # stage units

_FIRST_ARC_COUNT = 50

# A digit is a seven-segment display, whose segments join these corners of a 1 by 2 box.
_CORNERS = np.array([(0, 2), (1, 2), (1, 1), (1, 0), (0, 0), (0, 1)])
_SEGMENTS = _CORNERS[[(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 0), (5, 2)]]
_LIT_SEGMENTS = {
    "0": [0, 1, 2, 3, 4, 5],
    "1": [1, 2],
    "2": [0, 1, 3, 4, 6],
    "3": [0, 1, 2, 3, 6],
    "4": [1, 2, 5, 6],
    "5": [0, 2, 3, 5, 6],
    "6": [0, 2, 3, 4, 5, 6],
    "7": [0, 1, 2],
    "8": [0, 1, 2, 3, 4, 5, 6],
    "9": [0, 1, 2, 3, 5, 6],
}
_DIGIT_PITCH = 1.7  # box widths from one digit to the next
_LABEL_SCALE = 0.7  # stage units to a box width
_LABEL_BOTTOM = 6.2  # stage y

# The spiral is a sunflower pattern of short dashes, in an ellipse on the stage.
_GOLDEN_ANGLE_OVER_PI = 3 - np.sqrt(5)
_SPIRAL_HALF_WIDTH = 5
_SPIRAL_HALF_HEIGHT = 2.3
_SPIRAL_CENTRE_Y = 2.8
_DASH_RADII = (0, 0.2)  # added at a dash's two ends, as a fraction of the spiral's radius
_DASH_ANGLES = (0, 0.2)  # added at a dash's two ends, in radians


def choose_steps(max_arcs: int) -> list[tuple[int, int]]:
    """List each step's start in milliseconds, with its arcs on screen."""
    step_count = (max_arcs // _FIRST_ARC_COUNT).bit_length()
    return [
        (START + step * STEP_DURATION, _FIRST_ARC_COUNT * 2**step) for step in range(step_count)
    ]


def draw_number(number: int) -> Floats:
    """Draw a number above the spiral, as (S, 2, 2) segments of stage x and y."""
    text = str(number)
    digits = [
        _SEGMENTS[_LIT_SEGMENTS[digit]] + (_DIGIT_PITCH * index, 0)
        for index, digit in enumerate(text)
    ]
    half_width = _DIGIT_PITCH / 2 * len(text)
    centred = np.concatenate(digits) - (half_width, 0)
    return np.asarray(_LABEL_SCALE * centred + (0, _LABEL_BOTTOM))


def draw_spirals(dash_count: int, spins: Floats) -> Floats:
    """Draw the spiral at (F,) angles, as (F, dash_count, 2, 2) segments of stage x and y."""
    dashes = np.arange(dash_count)
    dash_angles = dashes * np.pi * _GOLDEN_ANGLE_OVER_PI
    start_angles = dash_angles + spins[:, None]
    # The square root gives each dash an equal area.
    start_radii = np.sqrt((dashes + 1) / dash_count)

    angles = start_angles[..., None] + _DASH_ANGLES
    radii = start_radii[:, None] + _DASH_RADII
    x = _SPIRAL_HALF_WIDTH * radii * np.cos(angles)
    y = _SPIRAL_CENTRE_Y + _SPIRAL_HALF_HEIGHT * radii * np.sin(angles)
    return np.stack([x, y], axis=-1)
