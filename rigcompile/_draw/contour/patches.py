"""Finding the patches of a portrait that might be an eye or a mouth.

There are three cues: islands that are darker than their surroundings, small separate pieces of
mesh, and regions that a blink or a lip morph moves.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats, Ints, distinct_rows
from rigcompile._draw.contour.portrait import Portrait
from rigcompile._draw.contour.views import SurfacePoints
from rigcompile._draw.edges import half_edges
from rigcompile._draw.regions import BACKGROUND, connected_components, image_regions
from rigcompile._maths.vectors import length
from rigcompile._rig.mesh import Mesh

# The cues.
_LUMA_THRESHOLDS = (0.1, 0.16, 0.23, 0.31, 0.42, 0.55, 0.7)  # Each gives its own dark islands.
_BLINK_MORPH = re.compile(r"blink|eye.?close|まばたき", re.IGNORECASE)
_LIP_MORPH = re.compile(
    r"pucker|kiss|mouth.?(close|funnel)|mth_[uo]$|(^|[._ ])(ou|oh)$|^[うお]$", re.IGNORECASE
)
_MIN_MORPH_MOTION = 0.4  # of the largest that is seen
_UV_STEPS = 1024  # UVs that round to the same step are welded.
_MAX_UV = 99  # keeps wild UVs within the range of an integer
_GEOMETRIC_STRENGTH = 0.15  # what a piece or a morph counts for, even with no contrast to show

# What a region needs in order to be a patch.
_MIN_PIXELS = 6
_MAX_EXTENT = (0.7, 0.6)  # of the head's width and height
_MIN_FRONTALITY = 0.55
_RIM_DISTANCE = 3  # pixels from a region to the surroundings that it is compared with
_MAX_EMPTY_RIM = 0.35  # the fraction of those that may be off the figure
_MIN_CONTRAST = 0.15
_CONTRAST_DAMPING = 0.3  # added to the rim's luma, or any speck on a dark rim would stand out
_MAX_PATCHES = 300  # Every pair of them is tried as eyes.


@dataclass(frozen=True, eq=False)
class Patch:
    """A connected region of a portrait."""

    pixels: Ints
    centre: Floats  # x and y in pixels
    extent: Floats  # width and height in pixels
    strength: float  # how clearly it stands out


def find_patches(portrait: Portrait, mesh: Mesh, morph_names: Sequence[str]) -> list[Patch]:
    """Find the most prominent patches that any cue shows, best first."""
    patches = []
    for labels, base_strength in _cues(portrait, mesh, morph_names):
        regions = image_regions(labels).ravel()
        for pixels in _largest_regions(regions):
            patch = _measure_patch(portrait, regions, pixels, base_strength)
            if patch is not None:
                patches.append(patch)
    patches.sort(key=lambda patch: -patch.strength * len(patch.pixels) ** 0.5)
    return patches[:_MAX_PATCHES]


def _cues(
    portrait: Portrait, mesh: Mesh, morph_names: Sequence[str]
) -> Iterator[tuple[Ints, float]]:
    """Yield images of labels, each with the strength that its patches have without contrast."""
    for threshold in _LUMA_THRESHOLDS:
        yield np.where(portrait.luma < threshold, 0, BACKGROUND), 0.0

    pieces = _separate_pieces(mesh, portrait.points.faces)
    yield portrait.image(pieces, BACKGROUND), _GEOMETRIC_STRENGTH

    for pattern in (_BLINK_MORPH, _LIP_MORPH):
        morphs = [index for index, name in enumerate(morph_names) if pattern.search(name)]
        motion = _morph_motion(mesh, morphs, portrait.points)
        moves = motion > _MIN_MORPH_MOTION * motion.max(initial=0)
        yield portrait.image(np.where(moves, 0, BACKGROUND), BACKGROUND), _GEOMETRIC_STRENGTH


def _separate_pieces(mesh: Mesh, faces: Ints) -> Ints:
    """Number some faces, which may repeat, by the connected piece of them that each belongs to.

    Where a texture is missing, UV islands count as pieces: an eye painted from a palette is one.
    """
    distinct_faces, repeats = np.unique(faces, return_inverse=True)
    parts = mesh.face_parts[distinct_faces]
    untextured = np.array([part.material.texture() is None for part in mesh.parts])
    uvs = mesh.corner_uvs[distinct_faces].clip(-_MAX_UV, _MAX_UV)
    uvs = np.where(untextured[parts, None, None], uvs, 0)
    uv_steps = np.rint(uvs * _UV_STEPS).astype(np.int64).reshape(-1, 2)

    # Corners are welded if they agree in vertex, part and UV.
    corner_keys = np.column_stack([mesh.faces[distinct_faces].ravel(), parts.repeat(3), uv_steps])
    welded_vertices, welded_corners = distinct_rows(corner_keys)
    welded_faces = welded_corners.reshape(-1, 3)
    vertex_pieces = connected_components(len(welded_vertices), half_edges(welded_faces))
    return np.asarray(vertex_pieces[welded_faces[repeats, 0]])


def _morph_motion(mesh: Mesh, morphs: list[int], points: SurfacePoints) -> Floats:
    """Measure the furthest that any of some morphs moves each point, in model units."""
    deltas = mesh.vertices.deltas
    deltas = deltas[np.isin(deltas.morphs, morphs)]
    vertex_motion = np.zeros(len(mesh.vertices))
    np.maximum.at(vertex_motion, deltas.vertices, length(deltas.offsets))
    corner_motion = vertex_motion[mesh.faces.take(points.faces, axis=0)]
    return np.asarray((corner_motion * points.weights).sum(axis=1))


def _largest_regions(regions: Ints) -> list[Ints]:
    """List the pixels of each region that is large enough, given every pixel's region."""
    pixels = np.flatnonzero(regions != BACKGROUND)
    pixels = pixels[np.argsort(regions[pixels], kind="stable")]
    boundaries = np.flatnonzero(np.diff(regions[pixels])) + 1
    groups = [group for group in np.split(pixels, boundaries) if len(group) >= _MIN_PIXELS]
    groups.sort(key=len)
    return groups[-_MAX_PATCHES:]


def _measure_patch(
    portrait: Portrait, regions: Ints, pixels: Ints, base_strength: float
) -> Patch | None:
    """Make a patch of one region's pixels, or None if it cannot be a facial feature."""
    xy = portrait.pixel_xy.take(pixels, axis=0)
    extent = np.array([np.ptp(coordinates) + 1 for coordinates in xy.T])
    if (extent > portrait.head_size * _MAX_EXTENT).any():
        return None
    if portrait.frontality.ravel()[pixels].mean() < _MIN_FRONTALITY:
        return None

    width = portrait.luma.shape[1]
    around = (pixels[:, None] + _RIM_DISTANCE * np.array([1, -1, width, -width])).ravel()
    rim = around[regions[around] != regions[pixels[0]]]
    luma = portrait.luma.ravel()
    # An eye lies within the face. An ear or a hand sticks out.
    if np.isnan(luma[rim]).mean() >= _MAX_EMPTY_RIM:
        return None

    rim_luma = np.nanmean(luma[rim])
    contrast = float((rim_luma - luma[pixels].mean()) / (rim_luma + _CONTRAST_DAMPING))
    strength = base_strength
    if contrast > _MIN_CONTRAST:
        strength += contrast
    if strength == 0:
        return None
    return Patch(pixels, xy.mean(axis=0), extent, strength)
