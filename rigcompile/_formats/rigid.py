"""Models without a skeleton: polygons, STL meshes, boxes, and bare lines."""

import io
import warnings
from itertools import product

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._errors import RigError
from rigcompile._formats.polygons import triangulate
from rigcompile._maths import quaternions
from rigcompile._rig.material import Material
from rigcompile._rig.mesh import Mesh, MorphDeltas, Part, SkinnedVertices
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton
from rigcompile._rig.weld import weld

MODEL_NODE = 1  # It holds the geometry. Node 0 is the root above it.

_MAX_COORDINATE = 1e30  # It still fits a float32.
_BOX_QUADS = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))
_QUAD_TRIANGLES = [0, 1, 2, 0, 2, 3]

# A binary STL file is a comment, a 32-bit count, and that many triangles. Sizes are in bytes.
_STL_COMMENT_SIZE = 80
_STL_HEADER_SIZE = 84
_STL_TRIANGLE_SIZE = 50


def rigid_model(
    name: str, positions: Floats, *, faces: Ints | None = None, lines: Ints | None = None
) -> Model:
    """Make a model whose geometry is on the node "Model", beneath a node "Root".

    Args:
        name: The model's name in messages.
        positions: (V, 3) vertices in model space.
        faces: (T, 3) vertex indices of triangles.
        lines: (L, 2) vertex indices of lines.
    """
    if faces is None:
        faces = np.zeros((0, 3), int)
    if lines is None:
        lines = np.zeros((0, 2), int)
    _check_vertices(positions, faces)

    mesh = rigid_mesh(positions, faces, lines)
    mesh = mesh.only(np.ones(1, bool))  # Keeping its one part drops the vertices that are unused.
    return Model(name=name, skeleton=rigid_skeleton(), mesh=weld(mesh), clips=())


def rigid_skeleton(morph_count: int = 0) -> Skeleton:
    """Make the two nodes of a model without bones, with its morph targets at 0."""
    rest = Pose(
        translation=np.zeros((1, 2, 3)),
        rotation=np.tile(quaternions.IDENTITY, (1, 2, 1)),
        scale=np.ones((1, 2, 3)),
        morphs=np.zeros((1, morph_count)),
    )
    return Skeleton(
        names=("Root", "Model"), parents=np.array([-1, 0]), rest=rest, in_skin=np.zeros(2, bool)
    )


def _check_vertices(positions: Floats, indices: Ints) -> None:
    _limits.check(len(positions), _limits.VERTICES, "vertices", "Simplify the model.")
    is_finite = (np.abs(positions) < _MAX_COORDINATE).all()
    vertices_exist = ((indices >= 0) & (indices < len(positions))).all()
    if not (is_finite and vertices_exist):
        raise RigError("it holds NaN, infinity or a vertex that does not exist. Export it again.")


def rigid_mesh(positions: Floats, faces: Ints, lines: Ints) -> Mesh:
    """Make a white mesh of one part, which is bound wholly to MODEL_NODE."""
    vertices = SkinnedVertices(
        positions=positions.astype(np.float32),
        bindings=np.zeros((len(positions), 1), int),
        weights=np.ones((len(positions), 1), np.float32),
        deltas=MorphDeltas.none(),
        bound_joints=np.array([MODEL_NODE]),
        inverse_binds=np.eye(4)[None],
    )
    return Mesh(
        vertices=vertices,
        parts=(Part(MODEL_NODE, "Model", Material()),),
        faces=faces,
        face_parts=np.zeros(len(faces), int),
        corner_uvs=np.zeros((len(faces), 3, 2), np.float32),
        corner_colours=np.ones((len(faces), 3, 3), np.float32),
        lines=lines,
        line_parts=np.zeros(len(lines), int),
    )


def box(name: str, extents: list[float]) -> Model:
    """Make a box about the origin, with these lengths along x, y and z."""
    unit_corners = np.array(list(product((-0.5, 0.5), repeat=3)))
    faces = np.array(_BOX_QUADS)[:, _QUAD_TRIANGLES].reshape(-1, 3)
    return rigid_model(name, unit_corners * extents, faces=faces)


def is_binary_stl(data: bytes) -> bool:
    """Recognise a binary STL file by its size, since it has no magic number."""
    triangles = int.from_bytes(data[_STL_COMMENT_SIZE:_STL_HEADER_SIZE], "little")
    return triangles > 0 and len(data) == _STL_HEADER_SIZE + triangles * _STL_TRIANGLE_SIZE


def read_stl(name: str, data: bytes) -> Model:
    """Read the faces of a binary or text STL file, through trimesh."""
    import trimesh  # It is slow to import, and most models do not need it.

    if not is_binary_stl(data):
        data = data.replace(b"\r", b"\n")  # trimesh knows no other line end.
    try:
        with warnings.catch_warnings(action="ignore"):
            mesh = trimesh.load_mesh(io.BytesIO(data), "stl", process=False)
        positions = np.asarray(mesh.vertices, float)
        faces = np.asarray(mesh.faces, int)
    except Exception:  # trimesh's readers raise whatever their input makes them.
        raise no_faces("STL") from None
    if not len(faces):
        raise no_faces("STL")
    return rigid_model(name, positions, faces=faces)


def polygon_model(
    name: str, format_name: str, *, positions: Floats, corners: Ints, counts: Ints
) -> Model:
    """Make a model of polygons.

    Args:
        name: The model's name in messages.
        format_name: What an error calls its format.
        positions: (V, 3) vertices in model space.
        corners: (C,) the vertex at each corner, polygon after polygon.
        counts: (N,) how many corners each polygon has.
    """
    _check_vertices(positions, corners)
    faces = corners[triangulate(positions[corners], counts)]
    if not len(faces):
        raise no_faces(format_name)
    return rigid_model(name, positions, faces=faces)


def no_faces(format_name: str) -> RigError:
    """Make the error for a file that gives no mesh."""
    return RigError(f"no faces can be read from it as {format_name}. Export it again as a mesh.")
