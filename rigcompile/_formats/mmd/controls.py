"""Playing motions on a model's control rig: its morphs, twist bones, appends and IK."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Bools, Floats, Ints, chunks
from rigcompile._errors import RigError
from rigcompile._formats.mmd import solver
from rigcompile._formats.mmd.cursor import finite
from rigcompile._formats.mmd.curves import sample_bone
from rigcompile._formats.mmd.document import NO_BONE, Bone, Morph
from rigcompile._formats.mmd.keys import FRAME_RATE, NAME_BYTES, SWITCH_NAME_BYTES, KeyedMotion
from rigcompile._formats.mmd.names import match_names
from rigcompile._maths import quaternions
from rigcompile._maths.vectors import dot, length, unit
from rigcompile._rig.clip import Clip, Track
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Channel, Pose
from rigcompile._rig.skeleton import Skeleton

_FRAME_SLACK = 1e-4  # A time that rounding has put this close before a switch has reached it.
_FRAMES_A_BLOCK = 512
_CHANNELS: tuple[Channel, ...] = ("translation", "rotation", "morphs")


@dataclass(frozen=True, eq=False, kw_only=True)
class MmdRig:
    """The `ControlRig` of an MMD model, or of the standard skeleton that a motion is shown on.

    Attributes:
        name: What messages call the model.
        roles: The bone of each humanoid role.
        motion: The keys of the motion file that it was made for, if it was.
    """

    name: str
    skeleton: Skeleton
    bones: list[Bone]
    morphs: list[Morph]
    rules: solver.Rules
    roles: dict[str, int]
    motion: KeyedMotion | None = None

    def play(self, source: Model, gain: float) -> Clip | None:
        """Play a VMD or a VPD as it is. Any other motion gives None."""
        if not isinstance(source.controls, MmdRig) or source.controls.motion is None:
            return None
        motion = source.controls.motion
        player = MotionPlayer(self, motion, gain)
        if (motion.bones or motion.morphs) and not (player.bones or player.morphs):
            raise RigError(
                f"{source.name} moves no bone or morph that {self.name} has. "
                "It was made for another kind of model: choose another motion."
            )
        return player.clip(source.clips[0].name)

    def follow(self, pose: Pose) -> None:
        """Run the appends and the IK that hang off a body whose humanoid bones are posed."""
        appends = self.rules.appends.copy()
        posed = list(self.roles.values())
        # A D-bone was posed in place of the bone that it copies, which has colliders of its own.
        for role, bone in self.roles.items():
            source = int(appends["source"][bone])
            if source != NO_BONE and role.endswith(("Leg", "Foot")):
                pose.rotation[:, source] = pose.rotation[:, bone]
                posed.append(source)

        in_body = np.zeros(len(self.skeleton), bool)
        for bone in posed:
            in_body[self.skeleton.lineage(bone)] = True
        appends["source"][in_body] = NO_BONE
        paths = [self.rules.paths[chain["top"] : chain["end_path"]] for chain in self.rules.chains]
        is_free = np.array([not in_body[path[:-1]].any() for path in paths], bool)

        offsets = self.rules.offsets
        pose.translation[:] -= offsets
        enabled = np.tile(is_free, (len(pose), 1))
        solver.solve(self.rules._replace(appends=appends), pose.translation, pose.rotation, enabled)
        pose.translation[:] += offsets

    def add_morphs(self, pose: Pose, weights: Floats) -> Pose:
        """Move a solved pose's bones, and their appends, by further (F, M) morph weights."""
        moves_bones = np.array([len(morph.bones) > 0 for morph in self.morphs], bool)
        if not self.morph_weights(weights)[:, moves_bones].any():
            return pose
        added = replace(self.skeleton.rest.repeated(len(pose)), morphs=weights)
        added.translation[:] = 0
        self.apply_bone_morphs(added)
        no_chains = np.zeros((len(pose), len(self.rules.chains)), bool)
        solver.solve(self.rules, added.translation, added.rotation, no_chains)
        return replace(
            pose,
            translation=pose.translation + added.translation,
            rotation=quaternions.multiply(added.rotation, pose.rotation),
        )

    def apply_bone_morphs(self, pose: Pose) -> None:
        """Move a pose's bones, in place, by its own morph weights."""
        weights = self.morph_weights(pose.morphs)
        for index in np.flatnonzero(weights.any(axis=0)):
            morph = self.morphs[index]
            weight = weights[:, index, None]
            for bone, offset, rotation in zip(
                morph.bones, morph.translations, morph.rotations, strict=True
            ):
                shortest = quaternions.aligned(rotation, quaternions.IDENTITY)
                scaled = quaternions.from_rotvec(weight * quaternions.to_rotvec(shortest))
                pose.translation[:, bone] += weight * offset
                pose.rotation[:, bone] = quaternions.multiply(scaled, pose.rotation[:, bone])

    def morph_weights(self, weights: Floats) -> Floats:
        """Add what the groups give their members to (F, M) weights."""
        totals = weights.copy()
        for group in np.flatnonzero(weights.any(axis=0)):
            for member, ratio in self.morphs[group].members:
                totals[:, member] += ratio * weights[:, group]
        return totals


class MotionPlayer:
    """One motion's keys, matched to one rig's bones, morphs and chains."""

    def __init__(self, rig: MmdRig, motion: KeyedMotion, gain: float = 1.0) -> None:
        self._gain = gain
        self._rig = rig
        self._last_frame = motion.last_frame
        names = rig.skeleton.names
        self.bones = match_names(motion.bones, names, NAME_BYTES)
        self.morphs = match_names(motion.morphs, [morph.name for morph in rig.morphs], NAME_BYTES)
        self._switches = match_names(motion.switches, names, SWITCH_NAME_BYTES)

    def clip(self, name: str) -> Clip:
        """Make the clip, which is solved at the very times that are asked for."""
        end = self._last_frame / FRAME_RATE
        return Clip(name, 0.0, end, decode=self._tracks, solve=self.pose)

    def pose(self, times: Floats) -> Pose:
        """Pose the rig at (F,) seconds."""
        rig = self._rig
        frames = np.asarray(times, float) * FRAME_RATE
        pose = rig.skeleton.rest.repeated(len(frames))
        pose.translation[:] = 0  # The solver works in offsets from the rest position.
        for bone, keys in self.bones.items():
            translations, rotations = sample_bone(keys, frames)
            axis = rig.bones[bone].fixed_axis
            pose.translation[:, bone] = translations
            pose.rotation[:, bone] = rotations if axis is None else _about_axis(rotations, axis)
        for morph, weights in self.morphs.items():
            keyed = self._gain * np.interp(frames, weights.frames, weights.values)
            # Gain may not go further outside 0 to 1 than the keys do.
            bounds = (weights.values.min(initial=0), weights.values.max(initial=1))
            pose.morphs[:, morph] = keyed.clip(*bounds)

        rig.apply_bone_morphs(pose)
        solver.solve(rig.rules, pose.translation, pose.rotation, self._enabled_chains(frames))
        pose.translation[:] += rig.rules.offsets
        return pose

    def _enabled_chains(self, frames: Floats) -> Bools:
        """Find which chains are on, (F, C). Each is on until its first key."""
        goals = self._rig.rules.chains["goal"].tolist()
        enabled = np.ones((len(frames), len(goals)), bool)
        for chain, goal in enumerate(goals):
            if goal in self._switches:
                keys = self._switches[goal]
                reached = np.searchsorted(keys.frames, frames + _FRAME_SLACK)
                enabled[:, chain] = np.append(True, keys.values)[reached]
        return enabled

    def _tracks(self) -> list[Track]:
        """Make a key of every frame, for whatever leaves its rest."""
        times = np.arange(self._last_frame + 1) / FRAME_RATE
        movable = self._movable
        key_count = len(times) * sum(len(targets) for targets in movable.values())
        _limits.check(key_count, _limits.KEYS, "solved keys", "Use a shorter motion.")
        blocks: dict[Channel, list[Floats]] = {channel: [] for channel in _CHANNELS}
        for block in chunks(len(times), _FRAMES_A_BLOCK):
            pose = self.pose(times[block])
            for channel, targets in movable.items():
                blocks[channel].append(getattr(pose, channel)[:, targets])

        tracks = []
        for channel, targets in movable.items():
            values = np.atleast_3d(np.concatenate(blocks.pop(channel)))
            rest = np.atleast_3d(getattr(self._rig.skeleton.rest, channel)[:, targets])
            moves = (values != rest).any(axis=(0, 2))
            if moves.any():
                tracks.append(Track(channel, targets[moves], times, values[:, moves]))
        return tracks

    @cached_property
    def _movable(self) -> dict[Channel, Ints]:
        """The bones and morphs that this motion may move, by channel."""
        rules = self._rig.rules
        translates = rules.appends["translation"] != 0
        rotates = rules.appends["rotation"] != 0
        rotates[rules.paths] = True
        for morph in self._rig.morphs:
            translates[morph.bones] = True
            rotates[morph.bones] = True
        for bone, keys in self.bones.items():
            translates[bone] |= keys.translations.any()
            rotates[bone] = True
        return {
            "translation": np.flatnonzero(translates),
            "rotation": np.flatnonzero(rotates),
            "morphs": np.array(sorted(self.morphs), int),
        }


def _about_axis(rotations: Floats, axis: Floats) -> Floats:
    """Keep the angles of (F, 4) rotations, but make them about one axis."""
    if not axis.any():
        return np.broadcast_to(quaternions.IDENTITY, rotations.shape)
    xyz = rotations[:, :3]
    sines = np.where(dot(xyz, axis) < 0, -length(xyz), length(xyz))
    return np.column_stack([np.outer(sines, unit(axis)), rotations[:, 3]])


def checked_morphs(morphs: list[Morph], bone_count: int) -> list[Morph]:
    """Drop the entries that name no bone or morph, as editors leave them, and flatten groups."""
    checked = []
    entry_count = 0
    for index, morph in enumerate(morphs):
        known = (morph.bones >= 0) & (morph.bones < bone_count)
        entry_count += len(morph.bones) + len(morph.alphas)
        members = []
        # Each is a morph, its ratio, and the groups that led to it, which it may not lead back to.
        pending: list[tuple[int, float, tuple[int, ...]]] = [(index, 1.0, ())]
        while pending:
            current, ratio, above = pending.pop()
            entries = morphs[current].members
            entry_count += len(entries)
            _limits.check(entry_count, _limits.MMD_LIST_ENTRIES, "morph entries", "Delete some.")
            if above and not entries:
                members.append((current, float(finite(ratio, "group morphs"))))
            path = (*above, current)
            _limits.check(len(path), _limits.NESTING, "nested group morphs", "Flatten them.")
            for member, factor in entries:
                if 0 <= member < len(morphs) and member not in path:
                    pending.append((member, ratio * factor, path))
        kept = replace(
            morph,
            bones=morph.bones[known],
            translations=morph.translations[known],
            rotations=quaternions.normalize(morph.rotations[known]),
            members=members,
        )
        checked.append(kept)
    return checked
