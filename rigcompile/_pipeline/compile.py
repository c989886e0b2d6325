"""A scene to a chart: the stages, in order.

Each stage takes frozen values and gives frozen values, by actor's name. docs/architecture.md
tells where a new format, style, solver or back end goes.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rigcompile._backends.interface import Output
from rigcompile._backends.target_chart import TargetChart
from rigcompile._bind.actors import BoundActor
from rigcompile._cache import Cache
from rigcompile._draw.drawings import Drawings, Progress, no_progress
from rigcompile._ik.stack import ConstraintStack
from rigcompile._jit.threads import posing_on
from rigcompile._pipeline.bind import bind_actors, song_tempo
from rigcompile._pipeline.budgets import choose_budgets
from rigcompile._pipeline.constrain import constrain_actors
from rigcompile._pipeline.draw import draw_actors
from rigcompile._pipeline.emit import emit_chart, open_backend
from rigcompile._pipeline.frames import Frames
from rigcompile._pipeline.kernels import expect_kernels
from rigcompile._pipeline.key_frames import choose_key_frames
from rigcompile._pipeline.pen_budgets import choose_pen_budgets
from rigcompile._pipeline.place import place_actors
from rigcompile._pipeline.read import read_models, read_target_chart
from rigcompile._pipeline.report import report_build
from rigcompile._pipeline.sample import StagedActor, sample_actors, stage_actors
from rigcompile._pipeline.schedule import Schedule, choose_frames, schedule_actors, shown_actors
from rigcompile._pipeline.shortcuts import Shortcuts
from rigcompile._reports import BuildReport
from rigcompile._sample.excerpt import excerpt_at
from rigcompile._scene.scene import Scene
from rigcompile._stage.placement import Placement, WholePlacement
from rigcompile._tempo import Tempo


@dataclass(frozen=True, eq=False, kw_only=True)
class Drawn:
    """A scene's drawings, with the values on the way that the studio shows, by actor's name."""

    tempo: Tempo
    actors: dict[str, BoundActor]
    frames: dict[str, Frames]  # of the actors that were drawn
    placements: dict[str, Placement]
    wholes: dict[str, WholePlacement]
    stacks: dict[str, ConstraintStack]
    drawings: dict[str, Drawings]


@dataclass(frozen=True, eq=False, kw_only=True)
class Compilation(Drawn):
    """A compiled scene. None of it is on disk yet."""

    output: Output
    report: BuildReport
    inputs: set[Path]  # every file that was read, which saving must not replace
    target_chart: TargetChart
    schedules: dict[str, Schedule]
    staged: dict[str, StagedActor]
    shortcuts: Shortcuts  # for a rough frame of a scene that is nearly the same


def compile_scene(
    scene: Scene,
    *,
    cache: Cache,
    progress: Progress = no_progress,
    excerpt: tuple[float, float] | None = None,
) -> Compilation:
    """Compile a scene into a chart. The last stage, in `save.py`, then writes it.

    Args:
        scene: What the author asked for.
        cache: Remembers each stage's results, so that the studio redoes only what has changed.
        progress: Told how many of an actor's poses have been drawn.
        excerpt: For the studio's drafts, two chart milliseconds: only the frames shown from one to
            the other are drawn. With a total budget, the two must be the same.
    """
    with posing_on(scene.song.threads):
        return _run_stages(scene, cache, progress, excerpt)


def _run_stages(
    scene: Scene, cache: Cache, progress: Progress, excerpt: tuple[float, float] | None
) -> Compilation:
    # Read: files to models, through the table of formats.
    models = read_models(scene, cache)
    expect_kernels(scene, models)
    target_chart = read_target_chart(scene, cache)

    # Bind: the scene's names to graphs and goals.
    tempo = song_tempo(scene, target_chart.chart, cache)
    cast = bind_actors(scene, models, tempo, cache, chart=target_chart.chart)

    # Schedule: cues and conditions to exact spans, and the times of frames.
    schedules = schedule_actors(cast, scene.song, tempo, cache)
    all_frames = choose_frames(schedules, None, cache)
    frames = choose_frames(schedules, excerpt, cache)
    actors = shown_actors(cast, schedules)  # the cast, without those whose span is not compiled

    # Place: before IK, so that IK can aim at the camera or at another actor.
    placements, wholes = place_actors(actors, cast, schedules, scene, cache=cache)

    # Constrain: blended poses to final poses, through the list of modifiers.
    posed_frames = all_frames if scene.song.total_budget else frames  # A total concerns them all.
    stacks, placements = constrain_actors(actors, schedules, posed_frames, placements, cache=cache)

    # Sample: frames to distinct poses, so that each is skinned and drawn once.
    staged = stage_actors(actors, schedules, placements, stacks, shared=scene.song.shared_stage)
    sample = partial(sample_actors, staged, cache=cache)

    # Key: if a total budget is too small for every frame, fewer frames that hold key poses.
    keys = choose_key_frames(scene.song, actors, all_frames, sample, cache=cache)
    key_frames = {name: each.frames for name, each in keys.items()}
    all_frames |= key_frames
    if scene.song.uses_pens:
        budgets = choose_pen_budgets(scene, actors)
    else:
        budgets = choose_budgets(scene.song, actors, lambda: sample(all_frames), cache)
    shown_frames = {name: all_frames[name] for name in frames} if keys else frames
    poses = sample(shown_frames)
    if keys and excerpt:
        poses = {name: cache(excerpt_at)(each, excerpt[0]) for name, each in poses.items()}

    # Draw: poses to strokes, through the table of styles. They are made as `emit_chart` reads them.
    backend = open_backend(scene, target_chart, tempo, cache)
    drawings = draw_actors(actors, poses, budgets, backend, cache=cache)

    # Emit: strokes to a chart, through the table of back ends, which `scheme` chooses from.
    output = emit_chart(
        backend, drawings, target_chart, threads=scene.song.threads, progress=progress, cache=cache
    )

    report = report_build(
        scene,
        output,
        actors,
        cast=cast,
        target_chart=target_chart,
        drawings=drawings,
        frames=frames,
        keys=keys,
        stacks=stacks,
        cache=cache,
    )
    inputs = scene.files | models.disk_paths | target_chart.included_paths
    return Compilation(
        output=output,
        report=report,
        inputs={path.absolute() for path in inputs},
        target_chart=target_chart,
        tempo=tempo,
        actors=actors,
        schedules=schedules,
        frames=shown_frames,
        placements=placements,
        stacks=stacks,
        staged=staged,
        wholes=wholes,
        drawings=drawings,
        shortcuts=Shortcuts(
            extreme_times={name: whole.extreme_times for name, whole in wholes.items()},
            key_frames=key_frames,
            budgets=budgets,
        ),
    )
