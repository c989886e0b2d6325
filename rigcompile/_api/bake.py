"""Baking posed vertices and joints."""

from contextlib import suppress
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rigcompile._api.inputs import Input, open_input
from rigcompile._compiler.bake import Baking
from rigcompile._errors import RigError, unknown
from rigcompile._io.saving import check_output, replacing
from rigcompile._scene.library import REST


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
    _baking: Baking = field(repr=False)

    def write(self, path: str | PathLike[str]) -> Path:
        """Write the arrays as .npz, or the model with this motion as its one clip as .glb; whole or not at all."""
        target, actor = check_output(path, ".npz", ".glb"), self._baking.actor
        if actor.model.gltf_path and target.resolve() == actor.model.gltf_path.resolve():
            raise RigError(
                f"{path} is the model itself, which would lose its other clips. Choose another name."
            )
        with replacing(target) as file:
            if target.suffix.lower() == ".glb":
                file.write(self._baking.glb())
            else:
                np.savez(
                    file, **{name: value for name, value in vars(self).items() if name != "_baking"}
                )
        return target


def bake(
    source: Input,
    *,
    at: ArrayLike | None = None,
    rest: bool = False,
    space: str = "model",
    actor: str | None = None,
    **options: Any,
) -> Baked:
    """Pose and skin one actor. The other keywords are the options of `rigcompile build`.

    `at` picks instants: beats for a scene, and for a model seconds on its clip's own time line. By default
    they are the frames of `build`. `rest` gives the stored pose. `space` is "model" or "stage".
    """
    if space not in ("model", "stage"):
        raise RigError(f"--space: {unknown('space', space, ['model', 'stage'])}")
    if rest and (at is not None or options.get("clip") is not None):
        raise RigError("--rest plays no clip, so it goes with neither --at nor --clip.")
    if rest:
        options["clip"] = REST
    baking = Baking.of(open_input(source, options), actor, _instants(at), rest, space == "stage")
    return Baked(**baking.arrays(), _baking=baking)


def _instants(at: ArrayLike | None) -> NDArray[np.float64] | None:
    if at is None:
        return None
    with suppress(TypeError, ValueError):
        times = np.atleast_1d(np.array(at, float))
        if times.ndim == 1 and len(times) and np.isfinite(times).all():
            return times
    raise RigError("--at: give one or more numbers, such as 0,0.5,1")
