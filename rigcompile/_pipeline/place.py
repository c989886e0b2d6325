"""The place stage: fitting each actor's blended motion to its place on the stage.

Props are only given their grip here. They are put on their joints once those are constrained.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._bind.actors import BoundActor
from rigcompile._cache import Cache
from rigcompile._deform.figure import Figure
from rigcompile._graph.motion import Motion
from rigcompile._maths import transforms
from rigcompile._maths.curves import Curve
from rigcompile._pipeline.draw import is_flat
from rigcompile._pipeline.framing import follow_body, frame_actor, roams
from rigcompile._pipeline.pen_budgets import pen_budget
from rigcompile._pipeline.schedule import Schedule
from rigcompile._pipeline.sweep import Glance, Hull, Sweep
from rigcompile._scene.scene import Scene
from rigcompile._stage.fitting import Fit, Place, Viewing, fit
from rigcompile._stage.placement import Facing, Placement, Staging, WholePlacement
from rigcompile._stage.shots import BystanderPlacement

_PIVOT_STRIDE = 6  # The pivot needs only every so many samples.
_FOLLOWED_ROAMING = 0.4  # of the figure's size
_THREE_QUARTER_YAW = 25.0  # degrees
_LONG_ANIMAL_YAW = 60.0


@dataclass(frozen=True, eq=False)
class _Room:
    """The room that one actor takes."""

    staging: Staging
    facing: Facing
    hull: Hull  # as it faces


class Placed(NamedTuple):
    """Some actors' places, by name."""

    placements: dict[str, Placement]
    wholes: dict[str, WholePlacement]  # as they are fitted, before any close shot


def place_actors(
    names: Iterable[str],
    cast: dict[str, BoundActor],
    schedules: dict[str, Schedule],
    scene: Scene,
    *,
    cache: Cache,
    glances: Mapping[str, Glance] | None = None,
) -> Placed:
    """Place the named actors, and all that share their stage. With glances, it is done roughly."""
    placed = Placed({}, {})
    for name in names:
        if name not in placed.placements:
            company = _company_of(cast[name], cast, scene)
            follows = may_be_followed(cast[name], cast, scene)
            sweeps = {
                actor.name: _sweep(actor, schedules[actor.name], (glances or {}).get(actor.name))
                for actor in company
            }
            placements, wholes = _place_company(company, sweeps, scene, cache, follows=follows)
            placed.placements.update(placements)
            placed.wholes.update(wholes)
    return placed


def may_be_followed(actor: BoundActor, cast: dict[str, BoundActor], scene: Scene) -> bool:
    """Tell whether an actor is followed if it roams. Those that share a place keep their paths."""
    is_alone = len(_company_of(actor, cast, scene)) == 1
    return scene.song.uses_pens and actor.staging.may_follow and is_alone


def _company_of(actor: BoundActor, cast: dict[str, BoundActor], scene: Scene) -> list[BoundActor]:
    """List the actors that are fitted together with one, in the scene's order."""
    place = actor.staging.place
    if place == "stage" or not scene.song.shared_stage:
        return [actor]
    return [other for other in cast.values() if other.staging.place == place]


def _sweep(actor: BoundActor, schedule: Schedule, glance: Glance | None) -> Sweep:
    return Sweep(actor.figure, actor.motion, schedule.fit_window, schedule.period, glance)


def _place_company(
    company: list[BoundActor],
    sweeps: dict[str, Sweep],
    scene: Scene,
    cache: Cache,
    *,
    follows: bool,
) -> Placed:
    """Fit some actors to one place. The first that has shots or a camera frames them all."""
    lead = next((actor for actor in company if actor.staging.is_framed), company[0])
    if lead.staging.place == "stage":
        unfitted = cache(_place_unfitted)(lead.staging, lead.figure, lead.motion)
        return Placed({lead.name: unfitted}, {lead.name: unfitted})

    viewing = Viewing()
    if scene.song.uses_pens:
        budget = lead.spec.budget or pen_budget(scene)
        viewing = Viewing(depth_follows_speed=False, level=is_flat(lead, budget, cache))
    rooms = [cache(_find_room)(actor.staging, sweeps[actor.name], follows) for actor in company]
    wholes = dict(zip(sweeps, cache(_fit_rooms)(tuple(rooms), viewing, cache), strict=True))
    if not lead.staging.is_framed:
        return Placed(dict(wholes), wholes)

    lead_whole = wholes[lead.name]
    framed = cache(frame_actor)(lead.staging, sweeps[lead.name], lead_whole, viewing)
    bystanders = {
        name: BystanderPlacement(whole=whole, lead_whole=lead_whole, lead=framed)
        for name, whole in wholes.items()
        if name != lead.name
    }
    return Placed({lead.name: framed, **bystanders}, wholes)


def _place_unfitted(staging: Staging, figure: Figure, motion: Motion) -> WholePlacement:
    """Take model space for stage space."""
    as_stored = Fit(np.array([0, 0, -(staging.depth or 0)]), _max_size(staging), np.eye(3))
    return _place(staging, _initial_facing(staging, figure, motion), np.eye(4), as_stored)


def _find_room(staging: Staging, sweep: Sweep, follows: bool) -> _Room:
    """Turn an actor to face the viewer, and find all the space that it then passes through."""
    facing = _initial_facing(staging, sweep.figure, sweep.motion)
    if follows and roams(sweep.figure, sweep.motion) > _FOLLOWED_ROAMING:
        facing = replace(facing, roaming=follow_body(sweep))
    if facing.yaw.varies and not staging.camera:  # It spins about the middle of its own footprint.
        footprint = sweep.hull(facing.tumble, stride=_PIVOT_STRIDE)
        facing = replace(facing, to_pivot=_move_to_feet(footprint.points))
    return _Room(staging, facing, sweep.hull(facing.matrices))


def _fit_rooms(rooms: tuple[_Room, ...], viewing: Viewing, cache: Cache) -> list[WholePlacement]:
    """Fit actors at one scale. Those without a `position` stay as they are to each other."""
    together = [room.hull.points for room in rooms if not room.staging.position]
    moves = [
        _move_to_feet(room.hull.points if room.staging.position else np.concatenate(together))
        for room in rooms
    ]
    hulls = [
        transforms.apply(move, room.hull.points) for move, room in zip(moves, rooms, strict=True)
    ]
    first = rooms[0].staging
    assert first.place != "stage"
    size = _max_size(first)
    hull = np.concatenate(hulls).astype(float).tobytes()
    fitted = cache(_fit_hull)(hull, first.place, first.depth, size, viewing=viewing)

    placements = []
    for room, move in zip(rooms, moves, strict=True):
        staging = room.staging
        x, y, z = fitted.position
        own = Fit(
            position=np.array([x, y, -staging.depth if staging.depth else z]),
            scale=fitted.scale * (_max_size(staging) / size),
            tilt=fitted.tilt,
        )
        placement = _place(staging, room.facing, move, own)
        placements.append(replace(placement, extreme_times=room.hull.extreme_times))
    return placements


def _fit_hull(
    hull: bytes, place: Place, depth: float | None, size: float, *, viewing: Viewing
) -> Fit:
    """Fit a hull that a cache can compare by value: most changes to a scene leave it as it is."""
    return fit(np.frombuffer(hull).reshape(-1, 3), place, depth, size, viewing=viewing)


def _place(staging: Staging, facing: Facing, to_feet: Floats, fitted: Fit) -> WholePlacement:
    return WholePlacement(
        facing=facing,
        to_feet=to_feet,
        size=staging.size,
        max_size=_max_size(staging),
        max_scale=fitted.scale,
        tilt=fitted.tilt,
        position=staging.position or Curve.constant(fitted.position),
        fitted=staging.place != "stage",
    )


def _max_size(staging: Staging) -> float:
    return float(staging.size.values.max()) or 1.0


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
    if staging.place == "stage" or staging.camera:
        return 0.0
    width, height, depth = np.ptp(rest_upright, axis=0)
    is_long = depth > 1.25 * max(width, 0.8 * height)
    yaw = _LONG_ANIMAL_YAW if is_long else _THREE_QUARTER_YAW
    # A figure beside the track looks towards it.
    side_that_looks_back = "left" if staging.mirror else "right"
    return -yaw if staging.place == side_that_looks_back else yaw


def _move_to_feet(hull: Floats) -> Floats:
    """Give the move that puts the origin under a hull's middle, level with its lowest point."""
    feet = (hull.min(0) + hull.max(0)) / 2
    feet[1] = hull[:, 1].min()
    return transforms.affine(np.eye(3), -feet)
