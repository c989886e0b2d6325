"""A loaded model: what every file format is read into."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Protocol

import numpy as np

from rigcompile._arrays import Bools, Floats
from rigcompile._errors import RigError, unknown
from rigcompile._interruption import checkpoint
from rigcompile._maths import transforms
from rigcompile._rig.clip import Clip
from rigcompile._rig.face import ExpressionRules, Gaze
from rigcompile._rig.material import MIN_OPACITY
from rigcompile._rig.mesh import Mesh
from rigcompile._rig.physics import Physics
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton

NO_NODE = -1

# No clip's index is longer, and `int` refuses a string of thousands of digits.
_MAX_INDEX_DIGITS = 9


class Constraint(Protocol):
    """A rule in a model's file that drives some joints from others.

    It is applied to each clip and again after blending, so applying it twice must change nothing.
    """

    def apply(self, skeleton: Skeleton, pose: Pose) -> Pose:
        """Return the pose with the driven joints set."""


class ControlRig(Protocol):
    """Goals and helper bones that a format's own motions key, and rules that pose the rest.

    Unlike a `Constraint`, its rules add to the keys, so they are applied once, within a clip.
    """

    def play(self, source: "Model", gain: float) -> Clip | None:
        """Play a motion keyed for such a rig, with a factor on its morphs. Others give None."""

    def add_morphs(self, pose: Pose, weights: Floats) -> Pose:
        """Move the joints that its morphs move, by (F, M) weights beyond those of the clips."""

    def follow(self, pose: Pose) -> None:
        """Set the helper bones, in place, in a pose that was retargeted to the humanoid's bones."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model:
    """Everything read from one file: a skeleton, the mesh that it moves, and animation clips.

    Only the first four fields are required. With the others a reader says what is special about
    its file, so that no later stage has to ask which format a model came from.
    """

    # What messages call it.
    name: str
    # Every node of the file, with the rest pose.
    skeleton: Skeleton
    # All of its geometry. A motion file has none.
    mesh: Mesh | None
    # Its animations, in the file's order.
    clips: tuple[Clip, ...]

    # (M,) the name of each morph target. Several meshes may use the same name.
    morph_names: tuple[str, ...] = ()
    # (M,) the node whose mesh each morph target deforms, or NO_NODE if it only changes materials.
    morph_nodes: tuple[int, ...] = ()

    # The angle about y, in radians, after which the character looks along +z.
    facing: float = 0.0
    # The joint for each VRM 1.0 bone name, such as "leftHand", where the file declares them.
    humanoid: Mapping[str, int] = field(default_factory=dict)
    # For each named facial expression, the weight that it gives to each of its morph targets.
    expressions: Mapping[str, Mapping[int, float]] = field(default_factory=dict)
    # How those affect each other.
    expression_rules: ExpressionRules = field(default_factory=ExpressionRules)
    # How its eyes follow a gaze, where the file says.
    gaze: Gaze | None = None
    # In a motion, the nodes whose mean rotation is the gaze.
    gaze_nodes: tuple[int, ...] = ()
    # If those are eyes, the radians at which they look as far aside as eyes can.
    full_gaze: float | None = None
    # In a .vrma, the node whose x translation is the weight of each named expression.
    expression_nodes: Mapping[str, int] = field(default_factory=dict)

    # Whether it stands along +z, not +y.
    z_up: bool = False
    # False where the stored pose may be no pose at all, as a capture's zero angles often are.
    rest_is_pose: bool = True
    # False for a capture, whose clips may start anywhere in its room and at any height.
    clips_start_at_rest: bool = True
    # The indices of clips that have no keys, such as the "Take 001" of many FBX files.
    empty_clips: frozenset[int] = frozenset()
    # False for a motion of the face alone, whose skeleton only stands in.
    moves_body: bool = True
    # Whether its skin was made for dual quaternions, not for linear blending.
    dual_quaternions: bool = False
    # The file's own constraints, in the order in which they apply.
    constraints: tuple[Constraint, ...] = ()
    # The file's own IK and helper bones.
    controls: ControlRig | None = None
    # The file's own spring bones and colliders.
    physics: Physics = field(default_factory=Physics)

    # What the reader has to tell the user about the file.
    warnings: tuple[str, ...] = ()
    # The files that it was read from, which saving must not replace.
    disk_paths: frozenset[Path] = frozenset()
    # If it was glTF, the document that `bake` copies to write a .glb.
    gltf_path: Path | None = None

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

    @property
    def clip_labels(self) -> list[str]:
        """Each clip's name, or its index where it has none."""
        return [clip.name or str(index) for index, clip in enumerate(self.clips)]

    @property
    def keyed_clips(self) -> list[int]:
        """The indices of the clips that may play unasked: the empty ones only if all are."""
        indices = list(range(len(self.clips)))
        return [index for index in indices if index not in self.empty_clips] or indices

    def evaluate(self, clip: Clip, times: Floats) -> Pose:
        """Pose the model at (F,) times on a clip's own time line, with its constraints applied."""
        checkpoint()
        keyed = clip.sample(self.skeleton.rest, times)
        return self.constrained(keyed)

    def constrained(self, pose: Pose) -> Pose:
        """Apply the model's own constraints to a pose."""
        for constraint in self.constraints:
            pose = constraint.apply(self.skeleton, pose)
        return pose

    def shown_parts(self, morphs: Floats) -> Bools:
        """Tell which parts are visible at (F, M) morph weights: (F, P)."""
        if self.mesh is None:
            return np.ones((len(morphs), 0), bool)
        return self.mesh.opacities(morphs) >= MIN_OPACITY

    def clips_like(self, name: str) -> list[Clip]:
        """List the clips that a name could mean, by the first of these rules that applies.

        1. The first clip of exactly this name.
        2. If the name is a number, the clip with that index, or none.
        3. The first clip of this name in another letter case.
        4. Every clip whose name contains it, in any letter case.
        """
        for clip in self.clips:
            if clip.name == name:
                return [clip]

        if name.isdecimal():
            index = int(name[:_MAX_INDEX_DIGITS])
            return [self.clips[index]] if index < len(self.clips) else []

        folded = name.casefold()
        for clip in self.clips:
            if clip.name.casefold() == folded:
                return [clip]

        return [clip for clip in self.clips if folded in clip.name.casefold()]

    def find_clip(self, clip: str | int) -> Clip:
        """Find a clip by its index, its name, or a part of its name that no other has.

        Raises:
            RigError: No clip matches, or several do.
        """
        if not isinstance(clip, str):
            return self._clip_at(clip)

        matches = self.clips_like(clip)
        if not matches:
            raise unknown("clip", clip, self.clip_labels, self.name)
        if len(matches) > 1:
            names = ", ".join(match.name for match in matches)
            raise RigError(f'"{clip}" matches several clips. Choose one of: {names}')
        return matches[0]

    def _clip_at(self, index: int) -> Clip:
        if not self.clips:
            raise RigError(f"no clip {index}: {self.name} has no clips. Leave the clip out.")
        if not 0 <= index < len(self.clips):
            raise RigError(f"no clip {index}: {self.name} has clips 0 to {len(self.clips) - 1}.")
        return self.clips[index]

    def find_parts(self, glob: str) -> Bools:
        """Find the parts whose mesh, node or group, or else material, matches a glob in any case.

        Returns:
            A (P,) mask over the mesh's parts.

        Raises:
            RigError: No part matches.
        """
        parts = self.mesh.parts if self.mesh else ()
        node_names = self.skeleton.names

        def matches(name: str) -> bool:
            # As a glob, a name such as "Hair[1]" does not match itself.
            return name == glob or fnmatchcase(name.casefold(), glob.casefold())

        # A group is a node that neither holds a mesh nor is a skin's joint, and it stands for all
        # beneath it. A joint does not, because its name often repeats a mesh's.
        mesh_nodes = {part.node for part in parts}
        groups = [
            node
            for node, name in enumerate(node_names)
            if matches(name) and node not in mesh_nodes and not self.skeleton.in_skin[node]
        ]
        in_group = self.skeleton.subtree(groups)

        found = [
            in_group[part.node] or matches(node_names[part.node]) or matches(part.mesh_name)
            for part in parts
        ]
        # A glob that names a mesh means only that, whatever the materials are called.
        if not any(found):
            found = [matches(part.material.name) for part in parts]
        if not any(found):
            choices = [name for part in parts for name in (node_names[part.node], part.mesh_name)]
            choices += [part.material.name for part in parts if part.material.name]
            raise unknown("mesh, node or material", glob, choices, self.name)
        return np.array(found)
