"""Reading animations as clips."""

import re
from collections import defaultdict
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats
from rigcompile._errors import located
from rigcompile._formats.gltf import schema
from rigcompile._formats.gltf.accessors import AccessorReader
from rigcompile._formats.gltf.morph_targets import MorphTable
from rigcompile._formats.gltf.schema import damaged, lookup
from rigcompile._maths import quaternions
from rigcompile._rig.clip import Clip, Interpolation, Track
from rigcompile._rig.pose import Channel

# By a glTF channel's path: the channel of a pose that it sets, and the components in one value.
_POSE_CHANNELS: dict[str, Channel] = {
    "translation": "translation",
    "rotation": "rotation",
    "scale": "scale",
    "weights": "morphs",
}
_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3, "weights": 1}

_VALUES_PER_CUBIC_KEY = 3  # in tangent, value, out tangent

# KHR_animation_pointer's way to name a node's property, such as /nodes/4/weights/0.
_NODE_POINTER = re.compile(r"/nodes/(?P<node>\d{1,9})/(?P<path>\w+)(?:/(?P<element>\d{1,9}))?")


class _TrackKey(NamedTuple):
    """What glTF channels must have in common to be merged into one track."""

    channel: Channel
    interpolation: Interpolation
    times: bytes  # float64 seconds, as bytes so that they can be hashed


class _Curve(NamedTuple):
    """The keys of one glTF channel."""

    targets: range  # N joints or morphs
    values: Floats  # (K, N, C), or (K, 3, N, C) if cubic


class AnimationReader:
    """Reads the animations of one file."""

    def __init__(self, accessors: AccessorReader, morphs: MorphTable, file_name: str) -> None:
        self._accessors = accessors
        self._document = accessors.document
        self._morphs = morphs
        self._file_name = file_name
        self._key_times = cache(self._read_key_times)  # Many samplers share one accessor.

    def read_clips(self) -> tuple[Clip, ...]:
        """Make a clip of each animation. Its values are read only when it is first played."""
        clips = []
        for index, animation in enumerate(self._document.animations):
            start, end = self._time_range(animation)
            label = f"{self._file_name}: clip {animation.name or index}"
            decode = partial(self._read_tracks, animation, label)
            clips.append(Clip(animation.name, start, end, decode))
        return tuple(clips)

    def _time_range(self, animation: schema.Animation) -> tuple[float, float]:
        """Find the times of an animation's first and last keys, or zeros if it has none."""
        time_accessors = {
            lookup(animation.samplers, channel.sampler, "sampler").input
            for channel in animation.channels
        }
        all_times = [self._key_times(accessor) for accessor in time_accessors]
        start = min((times[0] for times in all_times if len(times)), default=0.0)
        end = max((times[-1] for times in all_times if len(times)), default=0.0)
        return float(start), float(end)

    def _read_key_times(self, accessor: int) -> Floats:
        times = self._accessors.read_floats(accessor, 1)[:, 0].astype(float)
        if (np.diff(times) < 0).any():
            raise damaged(f"the key times in accessor {accessor} are not in order")
        return times

    def _read_tracks(self, animation: schema.Animation, label: str) -> list[Track]:
        """Read an animation's keys. `label` goes in front of any error.

        Channels with the same key times become one track, and are then sampled in one step.
        """
        curves: dict[_TrackKey, list[_Curve]] = defaultdict(list)
        with located(label):
            samplers = [animation.samplers[channel.sampler] for channel in animation.channels]
            total_keys = sum(self._accessors.count(sampler.output) for sampler in samplers)
            _limits.check(total_keys, _limits.KEYS, "keys", "Trim the clip.")

            for channel, sampler in zip(animation.channels, samplers, strict=True):
                times = self._key_times(sampler.input)
                path, targets = self._resolve_target(channel.target)
                if len(times) == 0 or not targets:
                    continue
                values = self._read_values(sampler, path, len(times), len(targets))
                key = _TrackKey(_POSE_CHANNELS[path], sampler.interpolation, times.tobytes())
                curves[key].append(_Curve(targets, values))
        return [_merge_curves(key, members) for key, members in curves.items()]

    def _resolve_target(self, target: schema.ChannelTarget) -> tuple[str, range]:
        """Find a channel's path, and the joints or morphs that it sets.

        The range is empty for a channel that moves no vertex, such as one on a material.
        """
        node = target.node
        path = target.path
        element = None
        if target.extensions and target.extensions.pointer:
            match = _NODE_POINTER.fullmatch(target.extensions.pointer.pointer)
            if match:
                node = int(match["node"])
                path = match["path"]
                element = match["element"]

        if node is None or path not in _POSE_CHANNELS:
            return path, range(0)
        lookup(self._document.nodes, node, "node")
        if path != "weights":
            return path, range(node, node + 1)

        morphs = self._morphs.of_node(node)
        if element is None:
            return path, morphs
        first = int(element)
        return path, morphs[first : first + 1]

    def _read_values(
        self, sampler: schema.AnimationSampler, path: str, key_count: int, target_count: int
    ) -> Floats:
        """Read a sampler's output as (K, N, C) values, or (K, 3, N, C) if it is cubic."""
        width = _WIDTHS[path]
        is_cubic = sampler.interpolation == "CUBICSPLINE"
        shape: tuple[int, ...] = (key_count, target_count, width)
        if is_cubic:
            shape = (key_count, _VALUES_PER_CUBIC_KEY, target_count, width)

        values = self._accessors.read_floats(sampler.output, width).astype(float)
        if values.size != np.prod(shape):
            raise damaged(f"a {path} channel has {key_count} key times but {len(values)} values")
        values = values.reshape(shape)

        # Neighbouring keys of opposite sign would swing a limb the long way round. Cubic keys are
        # left as they are, because their tangents belong to the stored signs and lengths.
        if path == "rotation" and not is_cubic:
            values = quaternions.unwound(quaternions.normalize(values))
        return values


def _merge_curves(key: _TrackKey, curves: list[_Curve]) -> Track:
    return Track(
        channel=key.channel,
        targets=np.concatenate([curve.targets for curve in curves]),
        times=np.frombuffer(key.times),
        values=np.concatenate([curve.values for curve in curves], axis=-2),
        interpolation=key.interpolation,
    )
