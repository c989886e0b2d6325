"""The pipeline for one frame of a long scene, which is quick and only nearly right.

It has the stages of `compile.py` as far as drawing, but takes `Shortcuts` through those that
concern the whole song.
"""

from rigcompile._cache import Cache
from rigcompile._pipeline.bind import bind_actors, song_tempo
from rigcompile._pipeline.compile import Drawn
from rigcompile._pipeline.constrain import constrain_actors
from rigcompile._pipeline.draw import draw_actors
from rigcompile._pipeline.emit import open_backend
from rigcompile._pipeline.kernels import expect_kernels
from rigcompile._pipeline.pen_budgets import choose_pen_budgets
from rigcompile._pipeline.place import place_actors
from rigcompile._pipeline.read import read_models, read_target_chart
from rigcompile._pipeline.sample import sample_actors, stage_actors
from rigcompile._pipeline.schedule import choose_frames, schedule_actors, shown_actors
from rigcompile._pipeline.shortcuts import Shortcuts
from rigcompile._pipeline.sweep import Glance
from rigcompile._scene.scene import Scene


def draw_roughly(scene: Scene, instant: float, shortcuts: Shortcuts, cache: Cache) -> Drawn:
    """Draw the frame that is shown at a chart millisecond."""
    song = scene.song
    models = read_models(scene, cache)
    expect_kernels(scene, models)
    target_chart = read_target_chart(scene, cache)
    tempo = song_tempo(scene, target_chart.chart, cache)
    cast = bind_actors(scene, models, tempo, cache, chart=target_chart.chart)

    schedules = schedule_actors(cast, song, tempo, cache)
    even_frames = choose_frames(schedules, (instant, instant), cache)
    frames = shortcuts.frames_at(song, even_frames, instant)
    actors = shown_actors(cast, schedules)

    second = (instant - song.start) / 1000
    glances = {name: Glance(second, shortcuts.extreme_times.get(name, ())) for name in cast}
    placements, wholes = place_actors(actors, cast, schedules, scene, cache=cache, glances=glances)
    stacks, placements = constrain_actors(
        actors, schedules, frames, placements, cache=cache, is_rough=True
    )
    staged = stage_actors(actors, schedules, placements, stacks, shared=song.shared_stage)
    poses = sample_actors(staged, frames, cache=cache)

    if song.uses_pens:
        budgets = choose_pen_budgets(scene, actors)
    else:
        budgets = shortcuts.share_budget(song, actors)
    backend = open_backend(scene, target_chart, tempo, cache)
    return Drawn(
        tempo=tempo,
        actors=actors,
        frames=frames,
        placements=placements,
        wholes=wholes,
        stacks=stacks,
        drawings=draw_actors(actors, poses, budgets, backend, cache=cache),
    )
