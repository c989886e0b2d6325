"""Reading the faces of a Wavefront OBJ file."""

import io
from collections.abc import Iterator

import numpy as np

from rigcompile import _limits
from rigcompile._errors import RigError
from rigcompile._formats import rigid
from rigcompile._rig.model import Model

_VERTEX_FORM = "a vertex needs three numbers, as in `v 0 1.5 0`. Export it again."
_FACE_FORM = "a face needs the numbers of its vertices, as in `f 1 2 3`. Export it again."


def read_obj(name: str, text: str) -> Model:
    """Read all the objects and groups of an OBJ file as one mesh."""
    positions: list[tuple[float, float, float]] = []
    corners: list[int] = []
    counts: list[int] = []
    for line, (keyword, *words) in _statements(text):
        if keyword == "v":
            positions.append(_read_vertex(words, line))
            _limits.check(len(positions), _limits.VERTICES, "vertices", "Simplify the model.")
        elif keyword == "f":
            corners += _read_face(words, len(positions), line)
            counts.append(len(words))
            _limits.check(len(counts), _limits.TRIANGLES, "faces", "Simplify the model.")

    return rigid.polygon_model(
        name,
        "OBJ",
        positions=np.array(positions, float).reshape(-1, 3),
        corners=np.array(corners, int),
        counts=np.array(counts, int),
    )


def _statements(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each statement's last line number and words. A final backslash joins two lines."""
    words: list[str] = []
    number = 0
    # Not splitlines(): a stray byte in a comment may decode as one of Unicode's line ends.
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        content = line.partition("#")[0].rstrip()
        words += content.removesuffix("\\").split()
        # A name may end in a backslash too, as a folder or as half of a Shift-JIS character.
        continues = content.endswith("\\") and words[:1] in (["v"], ["f"])
        if words and not continues:
            yield number, words
            words = []
    if words:
        yield number, words


def _read_vertex(words: list[str], line: int) -> tuple[float, float, float]:
    """Read a position. A weight or a colour may follow it."""
    try:
        x, y, z = map(float, words[:3])
    except ValueError:
        raise RigError(f"line {line}: {_VERTEX_FORM}") from None
    return x, y, z


def _read_face(words: list[str], vertices_so_far: int, line: int) -> list[int]:
    """Read a face's vertex indices, from 0. A negative number counts back from this line."""
    try:
        numbers = [int(word.partition("/")[0]) for word in words]
    except ValueError:
        raise RigError(f"line {line}: {_FACE_FORM}") from None
    indices = [number - 1 if number >= 0 else vertices_so_far + number for number in numbers]
    if not all(0 <= index < _limits.VERTICES for index in indices):
        raise RigError(f"line {line}: a face has a vertex that does not exist. Export it again.")
    return indices
