"""Skinning vertices in an actor's poses on the stage."""

from rigcompile._arrays import Floats, Ints
from rigcompile._deform.deformer import Deformer
from rigcompile._draw.strokes import StagePoses
from rigcompile._maths.transforms import affine
from rigcompile._rig.mesh import SkinnedVertices


class StageSkinner:
    """Skins one set of vertices in any of the poses."""

    def __init__(self, vertices: SkinnedVertices, poses: StagePoses) -> None:
        self._vertices = vertices
        self._poses = poses
        self._deformer = Deformer.of(vertices, poses.morphs)

    def skin(self, which: Ints | slice) -> Floats:
        """Skin the vertices in n of the poses, giving (n, V, 3) positions in stage space."""
        joints = self._poses.joints[which]
        matrices = affine(joints[..., :3], joints[..., 3])
        palette = self._vertices.palette(matrices)
        return self._deformer(palette, self._poses.morphs[which])
