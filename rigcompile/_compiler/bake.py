"""A scene to arrays, or to a glTF clip."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, chunks
from rigcompile._compiler.actor import Actor
from rigcompile._compiler.cast import cast
from rigcompile._deform.deformer import Deformer
from rigcompile._errors import RigError, unknown
from rigcompile._formats.gltf.writer import GlbWriter
from rigcompile._graph.clips import ClipNode
from rigcompile._jit.threads import available_cores
from rigcompile._rig.pose import Pose
from rigcompile._scene.source import Source

_BLOCK = 256


@dataclass(frozen=True)
class Baking:
    """Some instants of one actor."""

    actor: Actor
    seconds: Floats
    pose: Callable[[Floats], Pose]
    on_stage: bool
    end: float | None  # where its frames end, if they are those of a build

    @staticmethod
    def of(
        source: Source, name: str | None, at: Floats | None, rest: bool, on_stage: bool
    ) -> "Baking":
        actors = cast(source)
        if name is None and len(actors) > 1:
            raise RigError(
                f"the scene has several actors. Choose one with --actor: {', '.join(actors)}"
            )
        if name is not None and name not in actors:
            raise RigError(f"--actor: {unknown('actor', name, actors, source.path.name)}")
        actor = actors[name or next(iter(actors))]
        stored, base = actor.model.skeleton.rest, actor.motion.base
        if rest:
            return Baking(
                actor,
                np.array([-actor.song.start / 1000]),
                lambda times: stored.repeated(len(times)),
                on_stage,
                None,
            )
        if at is None:
            if actor.window[1] <= actor.window[0]:
                raise RigError(
                    f"the span of {actor.name} lies outside the song's, so it has no frames. Give --at."
                )
            return Baking(actor, actor.frames.seconds, actor.pose, on_stage, actor.window[1])
        if source.is_scene_file or not isinstance(base, ClipNode):
            seconds = actor.tempo.seconds(at)
            _limits.check(
                np.abs(seconds).max(), _limits.SECONDS, "seconds", "Give an earlier beat."
            )
            return Baking(actor, seconds, actor.pose, on_stage, None)
        return Baking(
            actor, at, lambda times: actor.model.evaluate(base.clip, times), on_stage, None
        )

    def arrays(self) -> dict[str, Any]:
        """The fields of `Baked`."""
        actor, seconds = self.actor, self.seconds
        skeleton, mesh = actor.model.skeleton, actor.mesh
        count = len(mesh.vertices) if mesh else 0
        size = len(seconds) * (12 * count + 128 * len(skeleton))
        _limits.check(
            size,
            _limits.BAKED_BYTES,
            "bytes of baked frames",
            "Lower --fps, or bake a part at a time.",
        )
        joints = np.empty((len(seconds), len(skeleton), 4, 4))
        vertices = np.empty((len(seconds), count, 3), np.float32)
        for block in chunks(len(seconds), _BLOCK):
            pose = self.pose(seconds[block])
            joints[block] = skeleton.world(pose)
            if self.on_stage:
                joints[block] = actor.placement.matrices(seconds[block])[:, None] @ joints[block]
            if mesh:
                deformer, palette = (
                    Deformer.of(mesh.vertices, pose.morphs),
                    mesh.vertices.palette(joints[block]),
                )
                _limits.check_bounded(
                    deformer(
                        palette,
                        pose.morphs,
                        vertices[block],
                        actor.song.threads or available_cores(),
                    )
                )
        return {
            "times": np.round(actor.song.start + 1000 * seconds, 9),
            "vertices": vertices,
            "faces": mesh.faces if mesh else np.zeros((0, 3), int),
            "joints": joints,
            "joint_names": np.array(skeleton.names, str),
            "parents": skeleton.parents.copy(),
        }

    def glb(self) -> bytes:
        """The model, with these instants as the keys of its only clip, which starts at 0."""
        actor, model = self.actor, self.actor.model
        if self.on_stage:
            raise RigError(
                "a .glb holds the motion in model space. Leave out --space stage, or write an .npz."
            )
        if not model.gltf_path:
            raise RigError(
                f"only a glTF model can be baked to .glb, and {model.name} is none. Write an .npz."
            )
        # One more key, at the end of the last frame, gives the clip its full length.
        seconds = np.unique(self.seconds if self.end is None else np.append(self.seconds, self.end))
        writer = GlbWriter(model.gltf_path, actor.song.allow_outside)
        if model.mesh and actor.mesh:
            shown = {actor.mesh.parts[part].node for part in np.unique(actor.mesh.vertex_parts)}
            writer.drop_meshes({part.node for part in model.mesh.parts} - shown)
        sampled = seconds if self.end is None else np.minimum(seconds, self.end - 1e-7)
        writer.set_clip(actor.source.name, model, seconds - seconds[0], self.pose(sampled))
        return writer.to_bytes()
