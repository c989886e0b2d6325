"""Baking posed vertices and joints."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rigcompile._api.inputs import Input, open_input
from rigcompile._compiler.bake import bake_arrays
from rigcompile._compiler.cast import cast
from rigcompile._files import check_output, replacing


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

    def write(self, path: str | PathLike[str]) -> Path:
        """Write the arrays as an .npz file, whole or not at all."""
        with replacing(check_output(path, ".npz")) as file:
            np.savez(file, **vars(self))
        return Path(path)


def bake(
    source: Input,
    *,
    at: Sequence[float] | None = None,
    rest: bool = False,
    space: Literal["model", "stage"] = "model",
    **options: Any,
) -> Baked:
    (actor,) = cast(open_input(source, options)).values()
    seconds, stored = actor.frames.seconds, actor.model.skeleton.rest
    if rest:
        seconds, actor.pose = np.zeros(1), lambda times: stored.repeated(len(times))
    elif at is not None:
        seconds, actor.pose = np.array(at, float), lambda times: actor.clip.sample(stored, times)
    return Baked(**bake_arrays(actor, seconds, space == "stage"))
