"""A loaded model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Protocol

import numpy as np

from rigcompile._arrays import Bools, Floats
from rigcompile._errors import RigError, unknown
from rigcompile._maths import transforms
from rigcompile._rig.clip import Clip
from rigcompile._rig.mesh import Mesh
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton


class Constraint(Protocol):
    """A rule in a model's file that drives some joints from others.

    It is applied to each clip and again after blending, so applying it twice must change nothing.
    """

    def apply(self, skeleton: Skeleton, pose: Pose) -> Pose:
        """Return the pose with the driven joints set."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Everything read from one file."""

    name: str
    skeleton: Skeleton
    mesh: Mesh | None  # a motion file has none
    clips: tuple[Clip, ...]
    morph_names: tuple[str, ...] = ()  # (M,); meshes may use the same name
    morph_nodes: tuple[int, ...] = ()  # (M,)
    facing: float = 0.0  # the turn about y, in radians, after which the character looks along +z
    humanoid: Mapping[str, int] = field(default_factory=dict)  # VRM 1.0 bone name -> joint
    expressions: Mapping[str, Mapping[int, float]] = field(
        default_factory=dict
    )  # name -> morph -> weight
    expression_nodes: Mapping[str, int] = field(
        default_factory=dict
    )  # In a .vrma, a node's x is a weight.
    z_up: bool = False  # whether it stands along +z, not +y
    # False where the stored pose may be no pose at all, as a capture's zero angles often are.
    rest_is_pose: bool = True
    # False where its clips play anywhere in a room, so that only the feet can tell the floor.
    clips_start_at_rest: bool = True
    constraints: tuple[Constraint, ...] = ()  # in the order in which they apply
    warnings: tuple[str, ...] = ()
    gltf_path: Path | None = None  # the document that `bake` copies to write a .glb

    @property
    def to_y_up(self) -> Floats:
        """The (3, 3) rotation after which it stands along +y."""
        if self.z_up:
            return np.array([[1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, -1.0, 0.0]])
        return np.eye(3)

    @property
    def upright(self) -> Floats:
        """The (3, 3) rotation after which it stands along +y and looks along +z."""
        return np.asarray(transforms.rotation_y(self.facing) @ self.to_y_up)

    def evaluate(self, clip: Clip, times: Floats) -> Pose:
        """Pose the model at (F,) times on a clip's own time line, with its constraints applied."""
        return self.constrained(clip.sample(self.skeleton.rest, times))

    def constrained(self, pose: Pose) -> Pose:
        """Apply the model's own constraints to a pose."""
        for constraint in self.constraints:
            pose = constraint.apply(self.skeleton, pose)
        return pose

    def clips_like(self, name: str) -> list[Clip]:
        """The first clip of this name, in any letter case if need be, or else all that contain it."""
        wanted = name.casefold()
        exact = [clip for clip in self.clips if clip.name == name]
        folded = [clip for clip in self.clips if clip.name.casefold() == wanted]
        if name.isdecimal() and not exact:
            return list(self.clips[int(name[:9]) :][:1])
        return (exact or folded)[:1] or [
            clip for clip in self.clips if wanted in clip.name.casefold()
        ]

    def find_clip(self, clip: str | int) -> Clip:
        """A clip by its index, its name, or a part of its name that no other has."""
        if isinstance(clip, str):
            found = self.clips_like(clip)
            if len(found) > 1:
                names = ", ".join(each.name for each in found)
                raise RigError(f'"{clip}" matches several clips. Choose one of: {names}')
            if not found:
                raise unknown("clip", clip, self.clip_labels, self.name)
            return found[0]
        if not 0 <= clip < len(self.clips):
            has = (
                f"clips 0 to {len(self.clips) - 1}"
                if self.clips
                else "no clips. Leave the clip out"
            )
            raise RigError(f"no clip {clip}: {self.name} has {has}.")
        return self.clips[clip]

    @property
    def clip_labels(self) -> list[str]:
        """Each clip's name, or its index where it has none."""
        return [clip.name or str(index) for index, clip in enumerate(self.clips)]

    def find_parts(self, glob: str) -> Bools:
        """The parts whose mesh, node or parent node matches, in any letter case."""
        parts = self.mesh.parts if self.mesh else ()

        def matches(name: str) -> bool:
            return name == glob or fnmatchcase(name.casefold(), glob.casefold())

        names, skeleton = self.skeleton.names, self.skeleton
        # A group node stands for all beneath it. A joint does not: its name often repeats a mesh's.
        groups = [
            node for node, name in enumerate(names) if matches(name) and not skeleton.in_skin[node]
        ]
        holders = {part.node for part in parts}
        inside = skeleton.subtree([node for node in groups if node not in holders])
        found = [
            inside[part.node] or matches(names[part.node]) or matches(part.mesh_name)
            for part in parts
        ]
        if not any(found):
            choices = [name for part in parts for name in (names[part.node], part.mesh_name)]
            raise unknown("mesh or node", glob, choices, self.name)
        return np.array(found)
