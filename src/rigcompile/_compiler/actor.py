"""One actor of a scene, with its model loaded and its names resolved."""

from functools import cached_property

import numpy as np

from rigcompile._arrays import Bools, Floats
from rigcompile._compiler.frames import Frames
from rigcompile._compiler.placing import Sweep, pivot, three_quarter_yaw
from rigcompile._deform.deformer import rest_vertices
from rigcompile._errors import RigError
from rigcompile._graph.clips import Loop
from rigcompile._maths import transforms
from rigcompile._rig.clip import STILL
from rigcompile._rig.model import Model
from rigcompile._scene.source import Source
from rigcompile._stage.fitting import Fit, fit
from rigcompile._tempo import Tempo


class Actor:
    def __init__(self, source: Source, name: str, model: Model) -> None:
        self.source, self.name, self.model, self.spec = source, name, model, source.scene.actor[name]
        song, spec = source.scene.song, self.spec
        with source.at("actor", name, "play"):
            clip = model.find_clip(spec.play or 0) if model.clips or spec.play is not None else STILL
        self.clip = clip
        cycle = spec.beats * 60 / song.bpm if spec.beats else clip.duration or 1.0
        self.pose = Loop(clip, model.skeleton.rest, cycle).pose
        self.span = (0.0, cycle)
        self.rate = max(1, round(cycle * song.fps)) / cycle if song.reuse else song.fps
        window = (0.0, song.duration / 1000 if song.duration else cycle)
        self.frames = Frames.of(Tempo([(0, 60)]), self.rate, window, song.start)
        self.loops_whole = song.reuse and window[1] >= cycle
        self.mesh = model.mesh
        if model.mesh:
            hidden = np.zeros(len(model.mesh.parts), bool)
            with source.at("actor", name, "hide"):
                for glob in spec.hide:
                    hidden |= model.find_parts(glob)
                if hidden.all():
                    raise RigError("that hides the whole model. Narrow the pattern.")
            self.mesh = model.mesh.only(~hidden)

    def parts(self, key):
        found = np.zeros(len(self.model.mesh.parts), bool)
        for glob in getattr(self.spec, key):
            found |= self.model.find_parts(glob)
        return found

    @property
    def scale(self):
        return self._placement[0].scale

    def shown(self, seconds: Floats) -> Bools:
        return np.ones((len(seconds), len(self.mesh.parts) if self.mesh else 0), bool)

    @cached_property
    def rest_vertices(self) -> Floats:
        skeleton = self.model.skeleton
        if not self.mesh:
            return skeleton.rest_world[:, :3, 3]
        return rest_vertices(self.mesh.points, skeleton.rest_world, skeleton.rest.morphs)

    @cached_property
    def _placement(self) -> tuple[Fit, Floats]:
        yaw = self.spec.yaw
        if yaw is None:
            yaw = three_quarter_yaw(self.rest_vertices) * (-1 if self.spec.place == "right" else 1)
        turn = transforms.affine(transforms.turn(np.radians(yaw) + self.model.facing))
        sweep = Sweep(self.model.skeleton, self.mesh and self.mesh.points, self.pose, self.span)
        hull = sweep.hull(lambda seconds: np.tile(turn, (len(seconds), 1, 1)))
        found = fit(transforms.apply(pivot(hull), hull), self.spec.place, self.spec.depth, self.spec.size)
        return found, transforms.affine(found.scale * found.tilt, found.position) @ pivot(hull) @ turn

    def to_stage(self, seconds: Floats) -> Floats:
        return np.tile(self._placement[1], (len(seconds), 1, 1))

    def plane(self, seconds: Floats) -> Floats:
        return np.full(len(seconds), -self._placement[0].position[2])
