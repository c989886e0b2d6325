"""Baking posed vertices and joints."""

from contextlib import suppress
from dataclasses import dataclass, field, fields
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rigcompile._api.inputs import Input, open_input
from rigcompile._bind.clips import REST
from rigcompile._errors import RigError, unknown
from rigcompile._io.saving import check_output, save
from rigcompile._io.seals import sealed_file
from rigcompile._pipeline.bake import BakePlan, bake_arrays, bake_glb, plan_bake
from rigcompile._scene.scene import Scene

_SPACES = ("model", "stage")


class BakedSize(NamedTuple):
    """How much a baked file holds."""

    frames: int
    vertices: int
    joints: int


@dataclass(frozen=True, eq=False)
class Baked:
    """One actor's frames, as `bake` returns them."""

    __module__ = "rigcompile"

    times: NDArray[np.float64]
    """(F,): the chart millisecond at which each frame starts, unrounded."""
    vertices: NDArray[np.float32]
    """(F, V, 3): the whole visible mesh, welded."""
    faces: NDArray[np.int64]
    """(T, 3)."""
    joints: NDArray[np.float64]
    """(F, J, 4, 4): every node's matrix, in the file's order, acting on column vectors."""
    joint_names: NDArray[np.str_]
    """(J,)."""
    parents: NDArray[np.int64]
    """(J,): the parent's index, or -1."""
    _scene: Scene = field(repr=False)
    _plan: BakePlan = field(repr=False)
    _inputs: set[Path] = field(repr=False)

    def write(self, path: str | PathLike[str]) -> Path:
        """Write the arrays as .npz, or the model with this clip as .glb; whole or not at all."""
        target = check_output(path, ".npz", ".glb")
        write = self._write_glb if target.suffix.lower() == ".glb" else self._write_npz
        save([sealed_file(target, write)], inputs=self._inputs)
        return target

    def _write_glb(self, file: BinaryIO) -> None:
        file.write(bake_glb(self._plan, self._scene))

    def _write_npz(self, file: BinaryIO) -> None:
        keys = [each.name for each in fields(self) if not each.name.startswith("_")]
        np.savez(file, **{key: getattr(self, key) for key in keys})


def bake(
    source: Input,
    *,
    at: ArrayLike | None = None,
    rest: bool = False,
    space: str = "model",
    actor: str | None = None,
    **options: Any,
) -> Baked:
    """Pose and skin one actor.

    Args:
        source: A path or a `Rig`.
        at: The instants: beats for a scene, and for a model seconds on its clip's own time line.
            By default they are the frames of `build`.
        rest: Give the pose that is stored in the file.
        space: "model" or "stage".
        actor: Needed if the scene has several.
        **options: Those of `rigcompile build`, with `_` for `-`.
    """
    scene, plan = _plan(source, at=at, rest=rest, space=space, actor=actor, **options)
    joints, vertices = bake_arrays(plan, scene.song.threads)
    skeleton = plan.figure.model.skeleton
    mesh = plan.figure.mesh
    return Baked(
        times=np.round(scene.song.start + 1000 * plan.seconds, 9),
        vertices=vertices,
        faces=mesh.faces if mesh else np.zeros((0, 3), int),
        joints=joints,
        joint_names=np.array(skeleton.names, str),
        parents=skeleton.parents.copy(),
        _scene=scene,
        _plan=plan,
        _inputs=_input_paths(scene, plan),
    )


def bake_to_file(source: Input, path: Path, **arguments: Any) -> BakedSize:
    """Do as `bake(source, **arguments).write(path)`, but skin no vertices for a .glb.

    A .glb holds only joints and morphs, so a whole song fits where its vertices would not.
    """
    target = check_output(path, ".npz", ".glb")
    if target.suffix.lower() == ".npz":
        baked = bake(source, **arguments)
        baked.write(target)
        plan = baked._plan
    else:
        scene, plan = _plan(source, **arguments)
        content = bake_glb(plan, scene)
        file = sealed_file(target, lambda stream: stream.write(content))
        save([file], inputs=_input_paths(scene, plan))
    mesh = plan.figure.mesh
    return BakedSize(
        frames=len(plan.seconds),
        vertices=len(mesh.vertices) if mesh else 0,
        joints=len(plan.figure.model.skeleton),
    )


def _plan(
    source: Input,
    *,
    at: ArrayLike | None,
    rest: bool,
    space: str,
    actor: str | None,
    **options: Any,
) -> tuple[Scene, BakePlan]:
    if space not in _SPACES:
        raise RigError(f"--space: {unknown('space', space, _SPACES)}")
    if rest:
        if at is not None or options.get("clip") is not None:
            raise RigError("--rest plays no clip, so it goes with neither --at nor --clip.")
        options["clip"] = REST

    scene = open_input(source, options)
    instants = None if at is None else _check_instants(at)
    return scene, plan_bake(scene, actor, at=instants, rest=rest, on_stage=space == "stage")


def _input_paths(scene: Scene, plan: BakePlan) -> set[Path]:
    return {path.absolute() for path in scene.files | plan.figure.model.disk_paths}


def _check_instants(at: ArrayLike) -> NDArray[np.float64]:
    with suppress(TypeError, ValueError):
        times = np.atleast_1d(np.array(at, float))
        if times.ndim == 1 and len(times) and np.isfinite(times).all():
            return times
    raise RigError("--at: give one or more numbers, such as 0,0.5,1")
