"""Models without a skeleton: OBJ, STL and PLY meshes, and bare lines."""

import io
import warnings

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._errors import RigError
from rigcompile._io.text import decode_text
from rigcompile._maths import quaternions
from rigcompile._rig.mesh import Material, Mesh, MorphDeltas, Part, SkinnedVertices
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton
from rigcompile._rig.weld import weld

SUFFIXES = (".obj", ".stl", ".ply")


def rigid_model(
    name: str, positions: Floats, faces: Ints | None = None, lines: Ints | None = None
) -> Model:
    """Geometry on the node "Model", beneath a node "Root"."""
    faces, lines = (
        np.zeros((0, 3), int) if faces is None else faces,
        np.zeros((0, 2), int) if lines is None else lines,
    )
    _limits.check(len(positions), _limits.VERTICES, "vertices", "Simplify the model.")
    if not (np.abs(positions) < 1e30).all() or not ((faces >= 0) & (faces < len(positions))).all():
        raise RigError("it holds NaN, infinity or a vertex that does not exist. Export it again.")
    ones = np.ones((len(positions), 1), np.float32)
    points = SkinnedVertices(
        positions.astype(np.float32),
        0 * ones.astype(int),
        ones,
        MorphDeltas.none(),
        np.array([1]),
        np.eye(4)[None],
    )
    corners = np.ones((len(faces), 3, 3), np.float32)
    mesh = Mesh(
        points,
        (Part(1, "Model", Material()),),
        faces,
        0 * faces[:, 0],
        0 * corners[..., :2],
        corners,
        lines,
        0 * lines[:, 0],
    )
    rest = Pose(
        np.zeros((1, 2, 3)),
        np.tile(quaternions.IDENTITY, (1, 2, 1)),
        np.ones((1, 2, 3)),
        np.zeros((1, 0)),
    )
    return Model(
        name,
        Skeleton(("Root", "Model"), np.array([-1, 0]), rest, np.zeros(2, bool)),
        weld(mesh.only(np.ones(1, bool))),
        (),
    )


def box(name: str, extents: list[float]) -> Model:
    corners = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
    quads = np.array(
        [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    )
    return rigid_model(name, corners * extents, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def read_static(name: str, data: bytes, suffix: str) -> Model:
    import trimesh

    if suffix == ".obj":  # Names and comments may be in any encoding; the geometry is ASCII.
        # Not splitlines(): a stray byte in a comment may decode as one of Unicode's line ends.
        lines = io.StringIO(decode_text(data), newline=None)
        data = "\n".join(" ".join(line.split()) for line in lines).encode()
    try:
        with warnings.catch_warnings(action="ignore"):
            mesh = trimesh.load_mesh(
                io.BytesIO(data), suffix[1:], process=False, skip_materials=True
            )
        positions, faces = np.asarray(mesh.vertices, float), np.asarray(mesh.faces, int)
    except Exception:  # trimesh's readers raise whatever their input makes them.
        positions, faces = np.zeros((0, 3)), np.zeros((0, 3), int)
    if not len(faces):
        raise RigError(
            f"no faces can be read from it as {suffix[1:].upper()}. Export it again as a mesh."
        )
    return rigid_model(name, positions, faces)
