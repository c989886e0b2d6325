"""The place stage: fitting each actor's blended motion to its place on the stage.

The fit looks at a fixed grid of times over all that the actor does, so it depends on neither the
frame rate nor the part that is built. Only each joint's outermost vertices are skinned for it.
"""

from collections.abc import Callable
from dataclasses import replace
from math import ceil, floor

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, chunks
from rigcompile._bind.actors import BoundActor
from rigcompile._deform.deformer import Deformer
from rigcompile._deform.figure import Figure
from rigcompile._graph.motion import Motion
from rigcompile._maths import transforms
from rigcompile._maths.curves import Curve
from rigcompile._pipeline.cache import Cache
from rigcompile._pipeline.draw import is_flat
from rigcompile._pipeline.frames import Interval
from rigcompile._pipeline.pen_budgets import pen_budget
from rigcompile._pipeline.schedule import Schedule
from rigcompile._scene.scene import Scene
from rigcompile._stage.fitting import Fit, Viewing, fit
from rigcompile._stage.hull import outermost
from rigcompile._stage.placement import Facing, Placement, Staging

_SAMPLES_A_SECOND = 30
_MIN_SAMPLES_A_CYCLE = 120  # Short clips are often the fast ones.
_MAX_SAMPLES = 20_000
_PIVOT_STRIDE = 6  # The pivot needs only every so many samples.
_JUST_SHORT = 1e-7  # of a stretch, whose very end belongs to what comes next
_POSES_A_BLOCK = 256
_THREE_QUARTER_YAW = 25.0  # degrees
_LONG_ANIMAL_YAW = 60.0


def place_actors(
    actors: dict[str, BoundActor], schedules: dict[str, Schedule], scene: Scene, cache: Cache
) -> dict[str, Placement]:
    """Place each of these actors."""
    placements = {}
    for name, actor in actors.items():
        schedule = schedules[name]
        viewing = Viewing()
        if scene.song.uses_pens:
            budget = actor.spec.budget or pen_budget(scene)
            viewing = Viewing(depth_follows_speed=False, level=is_flat(actor, budget, cache))
        placements[name] = cache(place_actor)(
            actor.staging,
            actor.figure,
            actor.motion,
            schedule.fit_window,
            period=schedule.period,
            viewing=viewing,
        )
    return placements


def place_actor(
    staging: Staging,
    figure: Figure,
    motion: Motion,
    window: Interval,
    *,
    period: float | None,
    viewing: Viewing,
) -> Placement:
    """Fit all the space that a figure passes through, in a window or one period, to its place."""
    facing = _initial_facing(staging, figure, motion)
    max_size = float(staging.size.values.max()) or 1.0
    if staging.place == "stage":
        to_feet = np.eye(4)
        fitted = Fit(np.array([0, 0, -(staging.depth or 0)]), max_size, np.eye(3))
    else:
        times = _fitting_times(window, period)
        if facing.yaw.varies:  # It spins about the middle of its own footprint.
            footprint = _swept_hull(figure, motion, times[::_PIVOT_STRIDE], facing.tumble)
            facing = replace(facing, to_pivot=_move_to_feet(footprint))
        hull = _swept_hull(figure, motion, times, facing.matrices)
        to_feet = _move_to_feet(hull)
        hull = transforms.apply(to_feet, hull)
        fitted = fit(hull, staging.place, staging.depth, max_size, viewing=viewing)
    return Placement(
        facing=facing,
        to_feet=to_feet,
        size=staging.size,
        max_size=max_size,
        max_scale=fitted.scale,
        tilt=fitted.tilt,
        position=staging.position or Curve.constant(fitted.position),
        fitted=staging.place != "stage",
    )


def _initial_facing(staging: Staging, figure: Figure, motion: Motion) -> Facing:
    rest = figure.rest_vertices
    upright = figure.model.upright
    return Facing(
        tempo=motion.tempo,
        upright=upright,
        middle=(rest.min(0) + rest.max(0)) / 2,
        rotation=staging.rotation,
        yaw=staging.yaw or Curve.constant(_default_yaw(staging, rest @ upright.T)),
        mirror=staging.mirror,
    )


def _default_yaw(staging: Staging, rest_upright: Floats) -> float:
    """Choose a three-quarter view, in degrees. A long animal shows more of its side."""
    if staging.place == "stage":
        return 0.0
    width, height, depth = np.ptp(rest_upright, axis=0)
    is_long = depth > 1.25 * max(width, 0.8 * height)
    yaw = _LONG_ANIMAL_YAW if is_long else _THREE_QUARTER_YAW
    # A figure beside the track looks towards it.
    side_that_looks_back = "left" if staging.mirror else "right"
    return -yaw if staging.place == side_that_looks_back else yaw


def _fitting_times(window: Interval, period: float | None) -> Floats:
    """List the seconds to fit over: one cycle of a motion that only repeats, or else the window."""
    if period:
        count = max(ceil(period * _SAMPLES_A_SECOND), _MIN_SAMPLES_A_CYCLE)
        return period * np.linspace(0, 1 - _JUST_SHORT, min(count, _MAX_SAMPLES) + 1)
    start, end = window
    steps = np.arange(floor(start * _SAMPLES_A_SECOND), ceil(end * _SAMPLES_A_SECOND) + 1)
    stride = ceil(len(steps) / _MAX_SAMPLES)
    times = steps[::stride] / _SAMPLES_A_SECOND
    return np.asarray(times.clip(start, end - _JUST_SHORT * (end - start)))


def _swept_hull(
    figure: Figure, motion: Motion, times: Floats, transform: Callable[[Floats], Floats]
) -> Floats:
    """Find the (N, 3) outermost points that a figure reaches at these times.

    `transform` takes (F,) seconds to the (F, 4, 4) matrices that it is moved by first.
    """
    skeleton = figure.model.skeleton
    proxy = None
    if figure.mesh:
        vertices = figure.mesh.vertices
        proxy = vertices.subset(outermost(vertices.positions, vertices.main_joints))

    hulls = []
    for block in chunks(len(times), _POSES_A_BLOCK):
        pose = motion.pose(times[block])
        world = transform(times[block])[:, None] @ skeleton.world(pose)
        if proxy:
            points = Deformer.of(proxy, pose.morphs)(proxy.palette(world), pose.morphs)
        else:
            points = world[:, skeleton.figure_joints, :3, 3]
        points = _limits.check_bounded(points).reshape(-1, 3)
        hulls.append(points[outermost(points)])
    points = np.concatenate(hulls).astype(float)
    return np.asarray(points[outermost(points)])


def _move_to_feet(hull: Floats) -> Floats:
    """Give the move that puts the origin under a hull's middle, level with its lowest point."""
    feet = (hull.min(0) + hull.max(0)) / 2
    feet[1] = hull[:, 1].min()
    return transforms.affine(np.eye(3), -feet)
