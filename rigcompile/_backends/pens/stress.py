"""A test chart whose count of moving pens doubles every few seconds, to find a device's limit."""

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._backends.interface import ChartSettings, Output
from rigcompile._backends.pens.assemble import assemble_pens
from rigcompile._backends.pens.pen import MAX_PENS, Channel, Keys, Pen, PenActor
from rigcompile._backends.stress_pattern import (
    DEPTH,
    START,
    STEP_DURATION,
    choose_steps,
    draw_number,
    draw_spirals,
)
from rigcompile._backends.target_chart import TargetChart
from rigcompile._errors import RigError
from rigcompile._tempo import Tempo

_KEY_INTERVAL = 80  # ms; four channels then have about as many keys as a dancer's pen
_MS_PER_TURN = 4000
_WIDTH = 0.08  # stage units
_TINT = (255.0, 255.0, 255.0, 533.0)  # opaque under ArcCreate's own trace colour


def stress_pens(max_pens: int, bpm: float) -> tuple[Output, list[tuple[int, int]]]:
    """Make a chart of steps, each of which shows its count of pens above a turning spiral.

    Returns:
        The chart with its files, and each step's start in milliseconds with its pens on screen.
    """
    if max_pens > MAX_PENS:
        raise RigError(f"--most: a chart can have {MAX_PENS} pens at most, not {max_pens:,}.")
    steps = choose_steps(max_pens)
    end = START + STEP_DURATION * len(steps)
    times = np.arange(START, end + 1, _KEY_INTERVAL)
    spirals = draw_spirals(steps[-1][1], spins=2 * np.pi * times / _MS_PER_TURN)

    # Each step's new pens are an actor of their own, since only a pen that is switched off is free.
    actors = []
    dashes_shown = 0
    for start, count in steps:
        label = draw_number(count)
        label_pens = _pens(label[None], np.array([start]))
        actors.append(_actor(f"label {count}", label_pens, start, start + STEP_DURATION))

        new_dashes = slice(dashes_shown, count - len(label))
        is_shown = times >= start
        dash_pens = _pens(spirals[is_shown, new_dashes], times[is_shown])
        actors.append(_actor(f"spiral {count}", dash_pens, start, end))
        dashes_shown = new_dashes.stop

    by_name = {actor.name: actor for actor in actors}
    return assemble_pens(by_name, _settings(bpm), TargetChart(None, None, None)), steps


def _pens(segments_stage: Floats, times: Ints) -> tuple[Pen, ...]:
    """Key a flat pen for each of (K, P, 2, 2) segments of stage x and y, at (K,) times."""
    starts = segments_stage[:, :, 0]
    directions = segments_stage[:, :, 1] - starts
    angles = np.unwrap(np.arctan2(directions[..., 0], directions[..., 1]), axis=0)
    values: dict[Channel, Floats] = {
        "tx": -starts[..., 0],  # ArcCreate's x runs the other way.
        "ty": starts[..., 1],
        "tz": np.full_like(angles, -DEPTH),
        "rz": np.degrees(angles),
        "length": np.linalg.norm(directions, axis=-1),
    }
    holds = np.zeros(len(times), bool)
    pens = []
    for pen in range(angles.shape[1]):
        channels = {name: Keys(times, table[:, pen], holds) for name, table in values.items()}
        pens.append(Pen(_TINT, _WIDTH, channels))
    return tuple(pens)


def _actor(name: str, pens: tuple[Pen, ...], start: int, end: int) -> PenActor:
    return PenActor(
        name=name,
        pens=pens,
        solid=False,
        start=start,
        end=end,
        loop=None,
        max_on_screen=len(pens),
        warnings=(),
    )


def _settings(bpm: float) -> ChartSettings:
    return ChartSettings(
        scene_name="stress",
        tempo=Tempo([(0, bpm)]),
        beat_zero=0,
        base_bpm=round(bpm, 2),
        note_speed=_limits.DEFAULT_NOTE_SPEED,
        dialect="arccreate",
        reuse=False,
        max_arcs=MAX_PENS,
    )
