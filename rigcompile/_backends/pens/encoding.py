"""One actor's drawings to pens: the steps, in order."""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Bools, Ints
from rigcompile._backends.interface import ChartSettings
from rigcompile._backends.pens.allocation import allocate_pens
from rigcompile._backends.pens.cels import (
    Cels,
    join_strokes,
    make_cels,
    measure_figure,
    unlinked,
    without_blurred,
    without_last_frame,
)
from rigcompile._backends.pens.channels import FlatSpace, PenSpace, SolidSpace
from rigcompile._backends.pens.handover import hand_over
from rigcompile._backends.pens.inks import Palette, choose_palette
from rigcompile._backends.pens.keying import Keyer
from rigcompile._backends.pens.pacing import measure_pacing
from rigcompile._backends.pens.pen import MANY_KEYS, MAX_PENS, Pen, PenActor
from rigcompile._backends.pens.recutting import recut
from rigcompile._backends.pens.timeline import Timeline, choose_timeline
from rigcompile._backends.pens.tracks import find_tracks
from rigcompile._draw.drawings import Drawings, Progress, nothing_to_draw, off_screen_warnings
from rigcompile._draw.strokes import Strokes
from rigcompile._errors import RigError
from rigcompile._interruption import checkpoint
from rigcompile._jit.threads import ordered_map
from rigcompile._stage.hull import outermost
from rigcompile._stage.visibility import is_on_screen

# The most pens for each line on screen. The spare ones have inks that are not needed just now.
_PENS_A_LINE = 1.5
_MAX_KEYS_A_SECOND = 11.8  # on average, in each moving channel of a line
_MAX_SQUEEZE = 0.75  # of those, if that keeps a long song quick to load
_QUICK_KEYS = 0.97 * MANY_KEYS
_FULL_FRAME = 0.985  # the quantile of the frames whose lines are counted, which no freak one sways
_MIN_LINES_CHARGED = 40  # Fewer lines cost too little to be worth saving on.
# How far a line may be from its stroke, as a fraction of the figure's size. The first is taken that
# keeps to that many keys. Traced strokes are too rough for the finest to be worth trying.
_WIRE_TOLERANCES = (0.002, 0.004)
_STROKE_TOLERANCES = (0.004, 0.008)
_THRIFTY_TOLERANCES = (0.008, 0.012)
# How many times a second traced strokes are taken up anew, at most and at least.
_MAX_RATE = 20.0
_MIN_RATE = 12.0
_RATE_EXPONENT = 1.15  # The number of keys falls more slowly than the rate does.
_RATE_MARGIN = 0.97
_SHORT_LOOP_SECONDS = 8.0
_LOW_THRIFT = 0.15  # as `recut` takes it
# Below this rate a fast turn buckles the outline. It is better to lose more of its inner lines.
_BUCKLING_RATE = 16.0
_HIGH_THRIFT = 2.0
# A long song is first tried in one stretch of frames out of every few. If that takes clearly too
# many keys, keying it all with little thrift is not worth the time.
_TRIAL_FRAMES = 32
_TRIAL_SPACING = 10
_MIN_TRIALS = 4
_HOPELESS_LOAD = 1.1  # On real dances the estimate is within about 3 %.


@dataclass(frozen=True, eq=False, kw_only=True)
class _Performance:
    """What pens are to draw."""

    drawings: Drawings
    strokes: Strokes  # of every pose
    figure_size: float
    palette: Palette
    settings: ChartSettings
    threads: int


@dataclass(frozen=True, eq=False)
class _Keyed:
    """Pens, and what they cost."""

    pens: tuple[Pen, ...]
    lines: int  # the most on screen
    load: float  # their keys, as a fraction of the most that they should have


def encode_actor(
    drawings: Drawings, settings: ChartSettings, *, threads: int, progress: Progress
) -> PenActor:
    """Draw an actor, follow its lines from frame to frame, and key a few pens to draw them."""
    if drawings.linger > 1:
        raise RigError(
            f"{drawings.actor} has `linger`, but pens cannot leave a trail. Leave it out, or use "
            "--scheme parked."
        )
    strokes = _draw(drawings, threads, progress)
    assert strokes.anchors is not None
    palette = choose_palette(drawings.ink, strokes.anchors, settings.trace_colour)
    performance = _Performance(
        drawings=drawings,
        strokes=strokes,
        figure_size=measure_figure(strokes),
        palette=palette,
        settings=settings,
        threads=threads,
    )
    timeline = choose_timeline(drawings.sampled, reuse=settings.reuse)
    if not timeline.seconds:
        raise RigError(
            f"{drawings.actor} would be shown for less than a millisecond. Lengthen its span, or "
            "the --duration, which is in milliseconds."
        )
    keyed = _pace_and_key(performance, timeline)
    points = strokes.ends.reshape(-1, 3)
    on_screen = is_on_screen(points[outermost(points)].astype(float))
    return PenActor(
        name=drawings.actor,
        pens=keyed.pens,
        solid=not drawings.flat,
        start=int(drawings.sampled.edges[0]),
        end=int(drawings.sampled.edges[-1]),
        loop=timeline.loop,
        max_on_screen=keyed.lines,
        on_screen=on_screen,
        warnings=palette.warnings + (() if on_screen else off_screen_warnings(drawings)),
    )


def _draw(drawings: Drawings, threads: int, progress: Progress) -> Strokes:
    """Draw every pose, and stop as soon as one has too many lines."""
    blocks = []
    for block in drawings.blocks(threads, progress):
        if block.counts.max() > MAX_PENS:
            raise RigError(
                f"{drawings.actor} has {block.counts.max():,} lines in a frame, and a chart can "
                f"have {MAX_PENS} pens. Give a smaller --budget."
            )
        blocks.append(join_strokes([block]))
    strokes = join_strokes(blocks)
    if not np.any(strokes.ends[:, 0] != strokes.ends[:, 1]):
        raise nothing_to_draw(drawings)
    return strokes


def _pace_and_key(performance: _Performance, timeline: Timeline) -> _Keyed:
    """Key pens for as many of the frames as a fair number of keys allows."""
    strokes = performance.strokes
    settings = performance.settings
    assert strokes.anchors is not None
    if not settings.tween:
        all_cuts = np.ones(len(timeline.times) - 1, bool)
        return _key(performance, timeline, _lay_out(performance, timeline, all_cuts))
    poses = performance.drawings.sampled.poses
    pacing = measure_pacing(poses, strokes.anchors, timeline, performance.figure_size)
    # A wire's edges cost no more in more frames, a short loop's keys are few, and an author who
    # gave a rate is taken at it.
    is_short_loop = timeline.loop is not None and timeline.seconds <= _SHORT_LOOP_SECONDS
    is_one_frame = len(performance.drawings.sampled.sequence) == 1
    if strokes.anchors.nodes is not None or is_short_loop or is_one_frame or settings.rate_is_given:
        return _key(performance, timeline, _lay_out(performance, timeline, pacing.cuts))

    # Fine corners are given up first, and then frames. A close shot gives up only frames.
    rate = _MAX_RATE
    thrift = _LOW_THRIFT
    may_save = not performance.drawings.is_close
    frames = pacing.choose_frames(rate * timeline.seconds)
    if may_save and _foresee_load(performance, timeline, frames, pacing.cuts) > _HOPELESS_LOAD:
        thrift = 1
    cels = _lay_out(performance, timeline.only(frames), pacing.cuts[frames[:-1]])
    while True:
        keyed = _key(performance, timeline.only(frames), cels, thrift=thrift)
        if keyed.load <= 1 or rate == _MIN_RATE:
            return keyed
        kept_rate = min(rate, (len(frames) - 1) / timeline.seconds)
        affordable = max(_RATE_MARGIN * kept_rate / keyed.load**_RATE_EXPONENT, _MIN_RATE)
        if may_save and thrift == _LOW_THRIFT:
            thrift = 1
        elif may_save and thrift == 1 and affordable < _BUCKLING_RATE:
            thrift = _HIGH_THRIFT
        else:
            rate = affordable
            frames = pacing.choose_frames(rate * timeline.seconds)
            cels = _lay_out(performance, timeline.only(frames), pacing.cuts[frames[:-1]])


def _foresee_load(
    performance: _Performance, timeline: Timeline, frames: Ints, cuts: Bools
) -> float:
    """Estimate the load of keying some frames with little thrift, from a few stretches of them.

    It is 0 if they are too few to judge, and so are soon keyed in full.
    """
    stretches = np.arange(len(frames) - 1) // _TRIAL_FRAMES
    if stretches[-1] < _MIN_TRIALS * _TRIAL_SPACING:
        return 0.0
    tried = np.flatnonzero(stretches % _TRIAL_SPACING == 0)
    trial = timeline.only(np.append(frames[tried], frames[-1]))
    ends_stretch = np.diff(tried, append=-1) != 1
    cels = _lay_out(performance, trial, cuts[frames[tried]] | ends_stretch)
    if not np.median(np.diff(cels.starts)):  # The figure is mostly out of sight.
        return 0.0
    return _key(performance, trial, cels, share=len(tried) / len(stretches)).load


def _lay_out(performance: _Performance, timeline: Timeline, cuts: Bools) -> Cels:
    return make_cels(
        performance.drawings,
        performance.strokes,
        performance.palette.inks,
        timeline.sequence,
        cuts=cuts,
        figure_size=performance.figure_size,
        threads=performance.threads,
    )


def _key(
    performance: _Performance,
    timeline: Timeline,
    cels: Cels,
    *,
    thrift: float = _LOW_THRIFT,
    share: float = 1.0,
) -> _Keyed:
    """Follow the lines through some frames, share them out between pens, and key those.

    They may have a `share` of the keys that the whole timeline should.
    """
    checkpoint()
    drawings = performance.drawings
    palette = performance.palette
    is_traced = cels.nodes is None
    if is_traced and cels.cuts.all():
        cels = unlinked(cels)
    elif is_traced:
        cels = without_blurred(cels, thrift)
        cels = hand_over(recut(cels, min(thrift, 1)), performance.threads)
    checkpoint()
    cels = without_last_frame(cels)
    tracks = find_tracks(cels, nodes_slide=is_traced)

    line_counts = np.diff(cels.starts)
    lines = int(line_counts.max())
    max_pens = max(lines, min(int(_PENS_A_LINE * lines), performance.settings.pens_an_actor))
    track_pens, pen_inks = allocate_pens(tracks, palette.distances, max_pens)

    width = drawings.medium.line_width
    space: PenSpace = FlatSpace() if drawings.flat else SolidSpace()
    keyer = Keyer(
        tracks=tracks, pens=track_pens, frame_times=timeline.times, space=space, width=width
    )
    max_keys = share * _max_keys(line_counts, timeline, space, performance.settings)
    stroke_tolerances = _THRIFTY_TOLERANCES if thrift >= 1 else _STROKE_TOLERANCES
    tolerances = stroke_tolerances if is_traced else _WIRE_TOLERANCES
    distances = [tolerance * cels.figure_size for tolerance in tolerances]
    for all_channels in ordered_map(keyer.key, distances, performance.threads):
        key_count = sum(len(keys) for channels in all_channels for keys in channels.values())
        if key_count <= max_keys:
            break
    tints = palette.tints[pen_inks].tolist()
    widths = (width * palette.widths[pen_inks]).tolist()
    pens = [
        Pen(tuple(tint), pen_width, channels)
        for tint, pen_width, channels in zip(tints, widths, all_channels, strict=True)
    ]
    return _Keyed(tuple(pens), lines, key_count / max_keys)


def _max_keys(
    line_counts: Ints, timeline: Timeline, space: PenSpace, settings: ChartSettings
) -> float:
    """Give the most keys that an actor should have, from how many lines each frame has."""
    # A flat pen moves in x and y, turns and stretches. A second angle comes with a third axis.
    moving_channels = 2 + 2 * len(space.angle_channels)
    lines_charged = max(float(np.quantile(line_counts, _FULL_FRAME)), _MIN_LINES_CHARGED)
    fair = _MAX_KEYS_A_SECOND * moving_channels * lines_charged * timeline.seconds
    quick = _QUICK_KEYS * settings.pens_an_actor / MAX_PENS
    return quick if _MAX_SQUEEZE * fair < quick < fair else fair
