"""Carrying a clip from one skeleton to another.

Each of our joints turns away from its aligned reference pose just as theirs turns away from its own, measured in
the world. Joint axes, bone rolls and unmatched joints therefore do not matter, and our bone lengths stay.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, in_blocks
from rigcompile._humanoid.shape import LEG, SIDES
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.vectors import length
from rigcompile._retarget.hands import join_hands
from rigcompile._retarget.matching import Match
from rigcompile._retarget.morphs import morph_tracks
from rigcompile._retarget.reference import Reference, alignments, reference_pose
from rigcompile._rig.clip import Clip, Track
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Channel, Pose

_LEAST_RATE = (
    30  # keys a second: joints that turn steadily apart do not turn steadily against each other
)


@dataclass(frozen=True, eq=False)
class Retargeter:
    ours: Model
    theirs: Model
    match: Match
    gain: float = 1.0  # on morphs and expressions
    hands: bool = False  # whether hands that meet in the source are made to meet

    def clip(self, source: Clip) -> Clip:
        """It keeps the source's name and its time line."""
        move = self._copied if self.match.identical else self._transferred
        return Clip(
            source.name,
            source.start,
            source.end,
            lambda: (
                move(source)
                + morph_tracks(self.ours, self.theirs, source, _key_times(source), self.gain)
            ),
        )

    def _copied(self, source: Clip) -> list[Track]:
        ours = np.full(len(self.theirs.skeleton), -1)
        ours[list(self.match.pairs.values())] = list(self.match.pairs)
        tracks = [
            (track, ours[track.targets]) for track in source.tracks if track.channel != "morphs"
        ]
        return [
            replace(track, targets=targets[targets >= 0], values=track.values[..., targets >= 0, :])
            for track, targets in tracks
            if (targets >= 0).any()
        ]

    def _transferred(self, source: Clip) -> list[Track]:
        times, theirs, rest = _key_times(source), self.theirs.skeleton, self.ours.skeleton.rest
        _limits.check(
            len(times) * 16 * max(len(theirs), len(self.ours.skeleton)),
            4 * _limits.ACCESSOR_VALUES,
            "values",
            "Trim the motion.",
        )
        turn = transforms.affine(self.theirs.upright)
        world = in_blocks(
            lambda block: turn @ theirs.world(self.theirs.evaluate(source, block)), times
        )
        pose = self._turned(world)
        self._stand(pose, world[..., :3, 3])
        if self.hands:
            join_hands(self.ours, pose, self.match, world[..., :3, 3] @ self.ours.upright)
        channels: dict[Channel, tuple[Floats, Floats]] = {
            "translation": (pose.translation, rest.translation),
            "rotation": (quaternions.unwound(pose.rotation), rest.rotation),
        }
        changed = {
            name: np.flatnonzero((values != still).any((0, 2)))
            for name, (values, still) in channels.items()
        }
        return [
            Track(name, joints, times, channels[name][0][:, joints])
            for name, joints in changed.items()
            if len(joints)
        ]

    @cached_property
    def _references(self) -> tuple[Reference, Reference, Floats]:
        poses = (
            reference_pose(self.ours, self.match.our_roles),
            reference_pose(self.theirs, self.match.their_roles),
        )
        return *poses, alignments(self.ours, self.theirs, self.match, *poses)

    def _turned(self, world: Floats) -> Pose:
        """Our rest pose with every matched joint turned as in their (F, J, 4, 4) upright matrices."""
        (ours, theirs, aligned), skeleton = self._references, self.ours.skeleton

        def change(joint: int) -> Floats:
            return quaternions.multiply(
                transforms.orientation(world[:, joint]),
                quaternions.inverse(theirs.orientations[joint]),
            )

        changes = {joint: change(other) for joint, other in self.match.pairs.items()}
        changes |= {
            joint: quaternions.slerp(change(a), change(b), np.array(share))
            for joint, (a, b, share) in self.match.blends.items()
        }
        pose = skeleton.rest.repeated(len(world))
        total = {
            -1: quaternions.from_matrix(self.ours.upright @ ours.turn.T)
        }  # It may lie down at rest.
        frames = np.vstack([ours.orientations, quaternions.from_matrix(ours.turn)])
        for joint in np.concatenate(skeleton.levels).tolist():
            parent = int(skeleton.parents[joint])
            total[joint] = (
                quaternions.multiply(changes[joint], aligned[joint])
                if joint in changes
                else total[parent]
            )
            if joint in changes:
                before, after = (
                    quaternions.multiply(total[each], frames[parent]) for each in (parent, joint)
                )
                local = quaternions.multiply(quaternions.inverse(before), after)
                pose.rotation[:, joint] = quaternions.multiply(
                    local, skeleton.rest.rotation[0, joint]
                )
        return pose

    def _stand(self, pose: Pose, places: Floats) -> None:
        """Move our hips as theirs move in (F, J, 3) upright places, scaled to our size."""
        (ours, theirs, _), found, skeleton = self._references, self.match, self.ours.skeleton
        (our_hips, their_hips), upright = found.hips, self.ours.upright
        legs = [[side + bone for bone in LEG] for side in SIDES]
        legged = all(
            bone in found.our_roles and bone in found.their_roles for leg in legs for bone in leg
        )
        sides = ((ours, found.our_roles, our_hips), (theirs, found.their_roles, their_hips))
        our_height, their_height = (
            _hip_height(each, [[roles[bone] for bone in leg] for leg in legs if legged], hips)
            for each, roles, hips in sides
        )
        scale = our_height / their_height if their_height else 1.0

        # A capture starts anywhere in its room, whose floor only the feet can tell.
        origin = theirs.places[their_hips].copy()
        floor = 0.0
        if not self.theirs.clips_start_at_rest:
            floor = np.quantile(places[..., 1].min(1), 0.2) - theirs.places[:, 1].min()
            origin = np.array(
                [places[0, their_hips, 0], origin[1] + floor, places[0, their_hips, 2]]
            )
        self._put(
            pose,
            our_hips,
            (ours.places[our_hips] + scale * (places[:, their_hips] - origin)) @ upright,
        )
        if not legged:
            return

        feet = []
        for _, knee, foot in ([found.our_roles[bone] for bone in leg] for leg in legs):
            # Some rigs hang their feet from the root, as IK targets. Those must be carried by hand.
            on_shin = transforms.apply(
                transforms.inverse(skeleton.rest_world[knee]), skeleton.rest_world[foot, :3, 3]
            )
            feet.append((knee, foot, on_shin))
        our_lift = np.min(
            [
                transforms.apply(skeleton.world_of(pose, knee), at) @ upright[1]
                - ours.places[foot, 1]
                for knee, foot, at in feet
            ],
            0,
        )
        their_feet = [found.their_roles[leg[2]] for leg in legs]
        their_lift = (places[:, their_feet, 1] - theirs.places[their_feet, 1] - floor).min(1)
        # Our legs have other proportions, so set the height by the lower foot. It then neither floats nor sinks.
        hips = skeleton.world_of(pose, our_hips)[:, :3, 3]
        self._put(pose, our_hips, hips + np.outer(scale * their_lift - our_lift, upright[1]))
        for knee, foot, at in feet:
            if knee not in skeleton.lineage(foot):
                self._put(pose, foot, transforms.apply(skeleton.world_of(pose, knee), at))

    def _put(self, pose: Pose, joint: int, places: Floats) -> None:
        parent = self.ours.skeleton.world_of(pose, int(self.ours.skeleton.parents[joint]))
        pose.translation[:, joint] = transforms.apply(transforms.inverse(parent), places)


def _hip_height(pose: Reference, legs: list[list[int]], hips: int) -> float:
    """From the ankles to the hip joints, with straight legs. Without legs, from the lowest joint to the hips."""
    if legs:
        return float(length(np.diff(pose.places[legs], axis=1)).sum(1).mean())
    return float(pose.places[hips, 1] - min(pose.places[:, 1].min(), 0))


def _key_times(source: Clip) -> Floats:
    keys = np.unique(
        np.concatenate([[source.start, source.end], *(track.times for track in source.tracks)])
    )
    _limits.check(source.duration, _limits.SECONDS, "seconds of motion", "Trim it.")
    if len(keys) > 1 and np.diff(keys).max() > 1.05 / _LEAST_RATE:
        keys = np.union1d(
            keys, np.linspace(source.start, source.end, ceil(source.duration * _LEAST_RATE) + 1)
        )
    return keys
