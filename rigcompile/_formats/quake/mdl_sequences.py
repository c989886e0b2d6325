"""Reading the sequences of a GoldSrc model as clips."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._errors import RigError, located, printable
from rigcompile._formats.input_file import InputFile
from rigcompile._formats.quake import mdl_layout
from rigcompile._formats.quake.records import TO_GLTF_AXES, damaged, read_name, read_table
from rigcompile._jit.kernel import checked_kernel
from rigcompile._maths import quaternions
from rigcompile._rig.clip import Clip, Track

_CHANNELS = 6
# For each channel of a bone: how far on from this record its runs start, or 0 if it has none.
_RUN_OFFSETS = np.dtype(("<u2", _CHANNELS))
_DEFAULT_FPS = 30.0  # the compiler's
_MIN_FPS = 1e-3
_MAX_FPS = 1e6
_MAX_GROUP = 99  # A group's file is numbered with two digits.
_LOCKED_AXIS_FLAGS = np.array([0x1, 0x2, 0x4])  # x, y and z


@dataclass(frozen=True, eq=False)
class BoneChannels:
    """How each of B bones' six stored integers become a translation and Euler angles."""

    defaults: Floats  # (B, 6)
    scales: Floats  # (B, 6)


def to_transforms(channels: Floats) -> tuple[Floats, Floats]:
    """Convert (..., 6) channels to translations and quaternions, in glTF's axes."""
    rotation = quaternions.from_euler(channels[..., 3:], "xyz")
    return channels[..., TO_GLTF_AXES], rotation[..., [*TO_GLTF_AXES, 3]]


def read_clips(
    file: InputFile, header: np.void, bones: BoneChannels
) -> tuple[list[Clip], list[str]]:
    """Make a clip of each sequence's first blend, and after them all, one of each middle blend.

    Blends sweep an aim from one extreme to the other, so it is the middle that looks ahead.

    Returns:
        The clips, and the names of the files of sequences that are missing.
    """
    sequences = read_table(file.data, mdl_layout.SEQUENCE, header["sequences"], "sequences")
    _limits.check(len(sequences), _limits.MDL_SEQUENCES, "sequences", "Compile it with fewer.")
    read_group = cache(partial(_read_group, file))

    clips = []
    middle_clips = []
    missing = set()
    for sequence in sequences:
        name = read_name(sequence["name"])
        group_name, data = read_group(int(sequence["group"]))
        if data is None:
            missing.add(group_name)
        source = _Sequence(name=name, record=sequence, bones=bones, file_name=group_name, data=data)
        clips.append(source.clip(name, blends=(0, 0)))
        count = int(sequence["blend_count"])
        if count > 1:
            middle = ((count - 1) // 2, count // 2)
            middle_clips.append(source.clip(f"{name}_middle", blends=middle))
    return clips + middle_clips, sorted(missing)


def _read_group(file: InputFile, group: int) -> tuple[str, bytes | None]:
    """Find the name and content of a sequence group's file. The stored path is the game's."""
    if not 0 <= group <= _MAX_GROUP:
        raise damaged("it names a sequence group that does not exist")
    if group == 0:
        return file.name, file.data
    name = f"{file.path.stem}{group:02}.mdl"
    data = file.sibling(name)
    # Another model may happen to have that name.
    return name, data if data and data.startswith(mdl_layout.SEQUENCE_GROUP_MAGIC) else None


@dataclass(frozen=True, eq=False, kw_only=True)
class _Sequence:
    """A sequence's record, and the file that holds its keys."""

    name: str
    record: np.void
    bones: BoneChannels
    file_name: str
    data: bytes | None  # None if the file is missing

    @property
    def frame_count(self) -> int:
        """How many frames it has. Some tools give a still none."""
        return max(int(self.record["frame_count"]), 1)

    @property
    def fps(self) -> float:
        """Its frames a second. One that the game steps by hand may state 0."""
        stored = float(self.record["fps"])
        return stored if _MIN_FPS <= stored <= _MAX_FPS else _DEFAULT_FPS

    def clip(self, name: str, blends: tuple[int, int]) -> Clip:
        """Make the clip that is half way between two blends."""
        return Clip(name, 0.0, (self.frame_count - 1) / self.fps, partial(self._tracks, blends))

    def _tracks(self, blends: tuple[int, int]) -> list[Track]:
        with located(self.file_name):
            translation, rotation = self._read_blend(blends[0])
            if blends[1] != blends[0]:
                other_translation, other_rotation = self._read_blend(blends[1])
                translation = (translation + other_translation) / 2
                rotation = quaternions.slerp(rotation, other_rotation, np.array(0.5))
        joints = np.arange(len(self.bones.defaults))
        times = np.arange(self.frame_count) / self.fps
        return [
            Track("translation", joints, times, translation),
            Track("rotation", joints, times, rotation),
        ]

    def _read_blend(self, blend: int) -> tuple[Floats, Floats]:
        """Decode one blend to (F, B, 3) translations and (F, B, 4) rotations."""
        if self.data is None:
            raise RigError(
                f'this file is missing, and the clip "{printable(self.name)}" is in it. '
                "Put it beside the model."
            )
        bone_count = len(self.bones.defaults)
        key_count = 2 * self.frame_count * bone_count
        _limits.check(key_count, _limits.KEYS, "keys in a clip", "Compile a shorter sequence.")

        first = int(self.record["offset"]) + blend * bone_count * _RUN_OFFSETS.itemsize
        offsets = read_table(self.data, _RUN_OFFSETS, (bone_count, first), "keys")
        record_starts = first + _RUN_OFFSETS.itemsize * np.arange(bone_count)
        run_starts = np.where(offsets > 0, record_starts[:, None] + offsets, 0)
        stored = np.zeros((run_starts.size, self.frame_count), np.int16)
        if not _expand_runs(np.frombuffer(self.data, np.uint8), run_starts.ravel(), stored):
            raise damaged(f'the keys of "{printable(self.name)}" end early')

        by_frame = stored.T.reshape(self.frame_count, bone_count, _CHANNELS)
        channels = self.bones.defaults + by_frame * self.bones.scales
        # The engine zeroes these axes of one bone, as it moves the whole character itself.
        locked_axes = np.flatnonzero(self.record["motion_flags"] & _LOCKED_AXIS_FLAGS)
        if 0 <= self.record["motion_bone"] < bone_count:
            channels[:, self.record["motion_bone"], locked_axes] = 0
        return to_transforms(channels)


@checked_kernel
def _expand_runs(data: Ints, starts: Ints, values: Ints) -> bool:
    """Fill (C, F) values from C channels' runs, and tell whether they were all whole.

    A run is a byte that counts its 16-bit values, a byte that counts its frames, and the values.
    The last value holds for the frames that are left. A channel that starts at 0 has no runs.
    """
    frame_count = values.shape[1]
    for channel in range(len(starts)):
        position = starts[channel]
        frame = 0
        while position > 0 and frame < frame_count:
            if position + 2 > len(data):
                return False
            value_count = int(data[position])
            run_frames = min(int(data[position + 1]), frame_count - frame)
            run_end = position + 2 + 2 * value_count
            if value_count == 0 or run_frames == 0 or run_end > len(data):
                return False
            for step in range(run_frames):
                low = position + 2 + 2 * min(step, value_count - 1)
                values[channel, frame + step] = np.int16(data[low] + 256 * data[low + 1])
            frame += run_frames
            position = run_end
    return True
