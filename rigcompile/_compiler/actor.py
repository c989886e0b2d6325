"""One actor of a scene, with its model loaded and its names resolved."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import cached_property
from math import ceil

import numpy as np

from rigcompile._arrays import Bools, Floats
from rigcompile._compiler.correcting import Corrected, Rules
from rigcompile._compiler.frames import Frames
from rigcompile._compiler.placing import Placement, Staging, Sweep, fitting_grid
from rigcompile._deform.deformer import skin_one_pose
from rigcompile._errors import RigError
from rigcompile._graph.clips import ClipNode
from rigcompile._graph.clock import time_of
from rigcompile._maths import transforms
from rigcompile._rig.mesh import Mesh
from rigcompile._rig.pose import Pose
from rigcompile._scene.context import Context
from rigcompile._scene.motion import Motion, assemble
from rigcompile._stage.camera import PHONE
from rigcompile._tempo import Tempo

_DEFAULT_FPS = 24.0
_BAR = 4  # beats


class Actor:
    """Its times are seconds from beat 0. It is usable only if the scene turned out to have no mistakes."""

    song_span: tuple[float, float]  # These two are set once the whole cast is known.
    song_end: float

    def __init__(self, context: Context, cast: Mapping[str, "Actor"]) -> None:
        self._cast = cast
        self.source, self.name, self.model, self.spec = (
            context.source,
            context.name,
            context.model,
            context.spec,
        )
        self.song, self.tempo = context.source.scene.song, context.tempo
        self.favoured = context.parts(self.spec.favor, "favor")
        self._switches = [
            (context.parts([glob], "show", glob), context.curve(value, ("show", glob), True))
            for glob, value in self.spec.show.items()
        ]
        self.mesh = self._visible_mesh(context)
        self._staging = Staging(context)
        self._motion = assemble(context)
        self.rules = Rules(
            context, self._motion.samples if self._motion else self.model.skeleton.rest, self
        )
        self.matches = context.matches
        self._last_beat, self._keyed = context.last_beat, context.keyed

    def _visible_mesh(self, context: Context) -> Mesh | None:
        hidden = np.zeros(len(self.favoured), bool)
        for parts, curve in self._switches:
            hidden[parts] = not curve.values.any()
        hidden |= context.parts(self.spec.hide, "hide")
        if not (mesh := self.model.mesh):
            return None
        with context.at("hide" if self.spec.hide else "show"):
            if hidden.all():
                raise RigError("that hides the whole model. Narrow the pattern.")
        dual = self.spec.skinning == "dual_quaternion"

        def visible() -> Mesh:
            shown = mesh.only(~hidden)
            return replace(shown, vertices=replace(shown.vertices, dual=dual))

        return self.source.remember((mesh, hidden.tobytes(), dual), visible)

    @property
    def identity(self) -> Hashable:
        """Equal for two builds in which this actor is sure to come out the same."""
        tables = repr(
            (self.source.tree.get("song"), self.source.tree["actor"][self.name], self.tempo.changes)
        )
        files = [self.spec.motion, *(clip.file for clip in self.spec.clip.values())]
        models = tuple(
            self.source.models.get(self.source.path.parent / file) for file in files if file
        )
        followed = tuple(self._cast[name].identity for name in self.rules.follows)
        return self.name, tables, self.window, self.song_end, self.model, models, followed

    @property
    def motion(self) -> Motion:
        assert self._motion
        return self._motion

    def pose(self, seconds: Floats) -> Pose:
        return self.corrected.pose(seconds)

    @cached_property
    def corrected(self) -> Corrected:
        cycle = self.cycle if self._repeats and not self.rules.follows else None
        window = self.window[0], float(self.frames.seconds[-1])
        return self.rules.apply(self.motion, window, cycle, float(self.rest_vertices[:, 1].min()))

    def camera(self, seconds: Floats) -> Floats:
        return transforms.apply(transforms.inverse(self.placement.matrices(seconds)), PHONE.eye)

    def joint(self, actor: str, joint: int, seconds: Floats) -> Floats:
        other = self._cast[actor]
        on_stage = other.placement.matrices(seconds) @ other.model.skeleton.world_of(
            other.pose(seconds), joint
        )
        return np.asarray(transforms.inverse(self.placement.matrices(seconds)) @ on_stage)

    def shown(self, seconds: Floats) -> Bools:
        """(F, parts)."""
        shown = np.ones((len(seconds), len(self.favoured)), bool)
        for parts, curve in self._switches:
            shown[:, parts] = curve(self.tempo.beats(seconds))[:, None]
        return shown

    @cached_property
    def cycle(self) -> float | None:
        """The length of its cycle, if all that it plays is one looping clip."""
        base = self.motion.base
        return (
            base.cycle
            if isinstance(base, ClipNode) and base.timing.loop and not self.spec.layer
            else None
        )

    @property
    def _repeats(self) -> bool:
        return bool(self.cycle) and not self._keyed and self.spec.root_motion != "accumulate"

    @cached_property
    def natural_end(self) -> float:
        """When it has shown all that it has: after one cycle, or at the end of the bar after its last key."""
        if self.cycle and not self._keyed:
            return self.cycle
        nodes = [node for node, _ in self.motion.tracks.values()]
        once = max(time_of(node.phase_from(0), 1, 0) if node.cyclic else np.inf for node in nodes)
        if not self._keyed and once < np.inf:
            return once
        return float(self.tempo.seconds(_BAR * ceil(self._last_beat / _BAR + 1)))

    @cached_property
    def window(self) -> tuple[float, float]:
        """The stretch that is compiled."""
        if not self.spec.span:
            return self.song_span
        start, end = self.tempo.seconds(self.spec.span).tolist()
        return max(start, self.song_span[0]), min(end, self.song_span[1])

    @cached_property
    def frames(self) -> Frames:
        song = self.song
        if song.frames_per_beat:
            return Frames.of(self.tempo, song.frames_per_beat, self.window, song.start)
        rate = song.fps or _DEFAULT_FPS
        if (
            song.reuse and self.cycle
        ):  # A whole number of frames in a cycle makes every cycle the same.
            rate = max(1, round(self.cycle * rate)) / self.cycle
        return Frames.of(Tempo([(0, 60)]), rate, self.window, song.start)

    @property
    def closes_loop(self) -> bool:
        """Whether its frames are exactly one cycle, so that the last leads to the first."""
        return (
            self._repeats
            and self.song.reuse
            and abs(self.window[1] - self.window[0] - (self.cycle or 0)) < 1e-6
        )

    @cached_property
    def rest_vertices(self) -> Floats:
        """(V, 3) in model space; the joints, if it has no mesh."""
        skeleton = self.model.skeleton
        if not self.mesh:
            return np.asarray(skeleton.rest_world[skeleton.figure_joints, :3, 3])
        return skin_one_pose(self.mesh.vertices, skeleton.rest_world, skeleton.rest.morphs)

    @cached_property
    def placement(self) -> Placement:
        """It is fitted before IK, so that IK can aim at the camera or at another actor."""
        if self.spec.span:
            start, end = self.tempo.seconds(self.spec.span).tolist()
        else:
            start, end = min(0, self.window[0]), max(self.song_end, self.window[1])
        grid = fitting_grid(start, end, self.cycle if self._repeats else None)
        sweep = Sweep(
            self.model.skeleton, self.mesh.vertices if self.mesh else None, self.motion.pose, grid
        )
        return Placement(self._staging, sweep, self.rest_vertices)
