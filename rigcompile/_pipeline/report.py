"""The report of a build: what was written, and what may not be as its author meant."""

from rigcompile._backends.interface import Output
from rigcompile._backends.target_chart import TargetChart
from rigcompile._bind.actors import BoundActor
from rigcompile._cache import Cache
from rigcompile._chart.load_time import load_warnings
from rigcompile._draw.drawings import Drawings
from rigcompile._ik.modifiers import Review
from rigcompile._ik.stack import ConstraintStack
from rigcompile._pipeline.beat_report import dance_warnings, review_beat
from rigcompile._pipeline.frames import Frames
from rigcompile._pipeline.framing import roams
from rigcompile._pipeline.key_frames import KeyFrames
from rigcompile._pipeline.load_cost import estimate_output_load
from rigcompile._pipeline.place import may_be_followed
from rigcompile._pipeline.timing_warnings import timing_warnings
from rigcompile._reports import ActorReport, BuildReport
from rigcompile._scene.scene import Scene

_FAR_ROAMING = 0.75  # of the figure's size


def report_build(
    scene: Scene,
    output: Output,
    actors: dict[str, BoundActor],
    *,
    cast: dict[str, BoundActor],
    target_chart: TargetChart,
    drawings: dict[str, Drawings],
    frames: dict[str, Frames],
    keys: dict[str, KeyFrames],
    stacks: dict[str, ConstraintStack],
    cache: Cache,
) -> BuildReport:
    """Gather the costs and the warnings of all the stages."""
    reports = {}
    warnings: list[str] = []
    for name, cost in output.actors.items():
        actor = actors[name]
        review = cache(review_frames)(stacks[name], frames[name])
        shown = keys[name].frames if keys else frames[name]
        reports[name] = ActorReport(
            plays=actor.motion.base.name,
            style=drawings[name].style,
            fps=shown.rate,
            frames=len(shown),
            key_poses=keys[name].facts.copy() if keys else None,
            dances={clip: facts.copy() for clip, facts in actor.dances.items()},
            arcs_per_frame=cost.arcs_per_frame,
            arcs=cost.arcs,
            groups=cost.groups,
            note_speeds=list(cost.note_speeds) if cost.note_speeds else None,
            misses=[miss.copy() for miss in review.misses],
        )
        warnings += actor.figure.model.warnings
        warnings += _motion_warnings(actor, cast, scene)
        warnings += dance_warnings(actor)
        warnings += _unused_option_warnings(actor, scene)
        warnings += [*review.warnings, *cost.warnings]
    for entry in scene.actors:
        warnings += timing_warnings(scene, entry)
    beat, off_beat = review_beat(scene, actors, target_chart.chart, (output.start, output.end))
    warnings += [*off_beat, *output.warnings, *output.companions.warnings]
    load_seconds = estimate_output_load(output, target_chart, scene.name)
    warnings += load_warnings(load_seconds)

    return BuildReport(
        frames=max(report["frames"] for report in reports.values()),
        arcs_per_frame=output.arcs_per_frame,
        arcs=sum(report["arcs"] for report in reports.values()),
        groups=sum(report["groups"] for report in reports.values()),
        keys=output.keys,
        replaced=output.replaced,
        bytes=len(output.chart),
        load_seconds=load_seconds,
        base_bpm=output.base_bpm,
        note_speed=scene.song.note_speed,
        scheme=scene.song.scheme,
        start=output.start,
        end=output.end,
        beat=beat,
        actors=reports,
        warnings=list(dict.fromkeys(warnings)),
        notes=list(output.notes),
    )


def review_frames(stack: ConstraintStack, frames: Frames) -> Review:
    """Find where an actor's modifiers go wrong in these frames."""
    return stack.review(frames.seconds)


def _motion_warnings(actor: BoundActor, cast: dict[str, BoundActor], scene: Scene) -> list[str]:
    model = actor.figure.model
    warnings = [warning for match in actor.matches.values() for warning in match.warnings]
    if _is_drawn_small_for_roaming(actor, cast, scene):
        warnings.append(
            f"{actor.name} roams far, so it is drawn small to stay on screen. To keep it on one "
            'spot at full size, give --root-motion stay, or root_motion = "stay".'
        )
    has_clips = model.clips or actor.spec.motion
    if not has_clips and not scene.origin.is_scene_file and model.skeleton.in_skin.any():
        warnings.append(
            f"{model.name} has no clips, so it stands still. Give it a dance with --motion FILE."
        )
    return warnings


def _unused_option_warnings(actor: BoundActor, scene: Scene) -> list[str]:
    if scene.song.uses_pens or (
        actor.spec.line_width is None and actor.spec.ink in (None, "trace")
    ):
        return []
    return [
        f"{actor.name} is drawn in plain traces. Only --scheme pens gives lines a width or an ink."
    ]


def _is_drawn_small_for_roaming(
    actor: BoundActor, cast: dict[str, BoundActor], scene: Scene
) -> bool:
    staging = actor.staging
    is_followed = staging.is_framed or may_be_followed(actor, cast, scene)
    if actor.spec.root_motion != "pin" or staging.place == "stage" or is_followed:
        return False
    return roams(actor.figure, actor.motion) > _FAR_ROAMING
