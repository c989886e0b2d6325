"""Animations to clips."""

import re
from collections import defaultdict
from functools import cache, partial

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats
from rigcompile._errors import located
from rigcompile._formats.gltf import schema
from rigcompile._formats.gltf.accessors import Accessors
from rigcompile._formats.gltf.nodes import Morphs
from rigcompile._formats.gltf.schema import damaged, item
from rigcompile._maths import quaternions
from rigcompile._rig.clip import Clip, Interpolation, Track
from rigcompile._rig.pose import Channel

_CHANNELS: dict[str, tuple[Channel, int]] = {
    "translation": ("translation", 3),
    "rotation": ("rotation", 4),
    "scale": ("scale", 3),
    "weights": ("morphs", 1),
}
_POINTER = re.compile(r"/nodes/(\d{1,9})/(\w+)(?:/(\d{1,9}))?")


class Animations:
    def __init__(self, accessors: Accessors, morphs: Morphs, file_name: str) -> None:
        self._accessors, self._morphs, self._file_name = accessors, morphs, file_name
        self._times = cache(self._read_times)

    def clips(self) -> tuple[Clip, ...]:
        clips = []
        for index, animation in enumerate(self._accessors.document.animations):
            inputs = {
                item(animation.samplers, each.sampler, "sampler").input
                for each in animation.channels
            }
            keys = [times for each in inputs if len(times := self._times(each))] or [np.zeros(1)]
            start, end = min(times[0] for times in keys), max(times[-1] for times in keys)
            decode = partial(
                self._tracks, animation, f"{self._file_name}: clip {animation.name or index}"
            )
            clips.append(Clip(animation.name, float(start), float(end), decode))
        return tuple(clips)

    def _read_times(self, accessor: int) -> Floats:
        times = self._accessors.floats(accessor, 1)[:, 0].astype(float)
        if (np.diff(times) < 0).any():
            raise damaged(f"the key times in accessor {accessor} are not in order")
        return times

    def _tracks(self, animation: schema.Animation, label: str) -> list[Track]:
        """Channels with the same key times become one track, and are then sampled in one step."""
        bundles: dict[tuple[Channel, Interpolation, bytes], list[tuple[range, Floats]]] = (
            defaultdict(list)
        )
        with located(label):
            keys = sum(
                self._accessors.count(animation.samplers[each.sampler].output)
                for each in animation.channels
            )
            _limits.check(keys, _limits.KEYS, "keys", "Trim the clip.")
            for channel in animation.channels:
                sampler = animation.samplers[channel.sampler]
                times, (path, targets) = self._times(sampler.input), self._targets(channel.target)
                if len(times) and targets:
                    key = (_CHANNELS[path][0], sampler.interpolation, times.tobytes())
                    bundles[key].append(
                        (targets, self._values(sampler, len(times), path, len(targets)))
                    )
        return [
            Track(
                channel,
                np.concatenate([targets for targets, _ in members]),
                np.frombuffer(times),
                np.concatenate([values for _, values in members], axis=-2),
                interpolation,
            )
            for (channel, interpolation, times), members in bundles.items()
        ]

    def _targets(self, target: schema.ChannelTarget) -> tuple[str, range]:
        """The path, and the joints or morphs that it sets: none if it moves no vertex."""
        node, path, element = target.node, target.path, None
        pointer = target.extensions and target.extensions.pointer
        if pointer and (match := _POINTER.fullmatch(pointer.pointer)):
            node, path, element = int(match[1]), match[2], match[3]
        if node is None or path not in _CHANNELS:
            return path, range(0)
        item(self._accessors.document.nodes, node, "node")
        if path != "weights":
            return path, range(node, node + 1)
        morphs = self._morphs.of_node.get(node, range(0))
        return path, morphs if element is None else morphs[int(element) : int(element) + 1]

    def _values(
        self, sampler: schema.AnimationSampler, keys: int, path: str, targets: int
    ) -> Floats:
        width, cubic = _CHANNELS[path][1], sampler.interpolation == "CUBICSPLINE"
        shape = (keys, 3, targets, width) if cubic else (keys, targets, width)
        values = self._accessors.floats(sampler.output, width).astype(float)
        if values.size != np.prod(shape):
            raise damaged(f"a {path} channel has {keys} key times but {len(values)} values")
        values = values.reshape(shape)
        return (
            quaternions.unwound(quaternions.normalize(values))
            if path == "rotation" and not cubic
            else values
        )
