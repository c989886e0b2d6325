"""Baking takes into clips: Euler curves are evaluated at every frame and key, then made tracks."""

from dataclasses import dataclass
from functools import partial
from pathlib import PurePath

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats
from rigcompile._errors import located
from rigcompile._formats.fbx.blend_shapes import BlendShapeTable
from rigcompile._formats.fbx.document import Document
from rigcompile._formats.fbx.layers import Take
from rigcompile._formats.fbx.nodes import NodeTree
from rigcompile._rig.clip import Clip, Track
from rigcompile._rig.pose import Channel

_MIXAMO_TAKE = "mixamo.com"  # Every one of its motions has this name.
_SAME_TIME = 1e-6
_CHANNELS_PER_NODE = 3
_SHORTEN_HINT = "Export a shorter take, or one at a lower frame rate."


@dataclass(frozen=True, eq=False, kw_only=True)
class TakeBaker:
    """Makes the clips of one file. Each is baked when it is first played."""

    file_name: str
    document: Document
    tree: NodeTree
    blend_shapes: BlendShapeTable

    def clip(self, take: Take) -> Clip:
        """Make a take's clip, which spans the take's own range, or else its keys."""
        name = take.stack.name
        if _MIXAMO_TAKE in name:
            name = PurePath(self.file_name).stem
        start, end = self._time_range(take)
        # A take without keys is a still, however long it says that it is.
        shown_end = start if take.is_empty else end
        return Clip(name, start, shown_end, partial(self._bake, take, start, end))

    def _time_range(self, take: Take) -> tuple[float, float]:
        for prefix in ("Local", "Reference"):
            start = take.stack.number(f"{prefix}Start") / self.document.ticks_per_second
            end = take.stack.number(f"{prefix}Stop") / self.document.ticks_per_second
            if 0 < end - start <= _limits.SECONDS:
                return start, end
        curves = list(take.curves())
        start = min((curve.times[0] for curve in curves), default=0)
        end = max((curve.times[-1] for curve in curves), default=0)
        return float(start), float(end)

    def _bake(self, take: Take, start: float, end: float) -> list[Track]:
        with located(self.file_name):
            times = self._bake_times(take, start, end)
            source = partial(take.sample, times=times)
            joints = self.tree.local_transforms(source)
            morphs = self.blend_shapes.weights(source)
        by_channel: dict[Channel, list[Floats]] = {
            "translation": [joint.translation for joint in joints],
            "rotation": [joint.rotation for joint in joints],
            "scale": [joint.scale for joint in joints],
            "morphs": morphs,
        }
        tracks = [_track(channel, values, times) for channel, values in by_channel.items()]
        return [track for track in tracks if track is not None]

    def _bake_times(self, take: Take, start: float, end: float) -> Floats:
        """Choose at least two times: the file's frames, and whatever keys fall between them."""
        _limits.check(end - start, _limits.SECONDS, "seconds in a take", _SHORTEN_HINT)
        rate = self.document.frame_rate
        frames = np.arange(np.floor(start * rate), np.ceil(end * rate) + 2) / rate
        by_curve = [curve.corners() for curve in take.curves()]
        corners = np.concatenate([[start, end], *by_curve])
        corners = corners[(corners >= start) & (corners <= end)]

        times = np.union1d(frames, corners)
        times = times[np.diff(times, prepend=-np.inf) > _SAME_TIME]
        # Scale may be handed down to nodes that have no curves, so all of them count.
        channel_count = _CHANNELS_PER_NODE * len(self.tree.names) + len(self.blend_shapes.names)
        _limits.check(len(times) * channel_count, _limits.KEYS, "keys in a take", _SHORTEN_HINT)
        return np.asarray(times)


def _track(channel: Channel, values: list[Floats], times: Floats) -> Track | None:
    """Join the (K, C) values of the targets that a take drives. The others have a single row."""
    driven = [target for target, rows in enumerate(values) if len(rows) > 1]
    if not driven:
        return None
    keys = np.stack([values[target] for target in driven], axis=1)
    return Track(channel, np.array(driven), times, keys)
