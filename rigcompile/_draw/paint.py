"""A mesh's materials and textures as flat arrays, and looking up a point's colour in them."""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._jit.kernel import inlined
from rigcompile._rig.material import GAMMA, Wrap
from rigcompile._rig.mesh import Mesh

ALPHA = 3  # after red, green and blue
MIN_SOLID_ALPHA = 0.5  # With less, a surface has no outline and hides no line.

_FULL_ALPHA = 250  # of 255
_MAX_UV = 1e4  # keeps a texel's number within the range of an integer
_BLENDS = -1.0  # in place of a cutoff
_CLAMP = int(Wrap.CLAMP)
_MIRROR = int(Wrap.MIRROR)
_FIRST_TEXEL, _WIDTH, _HEIGHT, _WRAP_U, _WRAP_V = range(5)
_WHITE = np.full((1, 1, 4), 255, np.uint8)


class Paint(NamedTuple):
    """The colours of T faces in P parts. All are sRGB and alpha, and multiply each other."""

    parts: Ints  # (T,)
    uvs: Floats  # (T, 3, 2)
    corner_colours: Floats  # (T, 3, 4)
    part_colours: Floats  # (P, 4)
    cutoffs: Floats  # (P,)
    textures: Ints  # (P, 5): the first texel, width, height, and wrap in u and in v
    texels: Ints  # (N, 4) bytes: every texture, row by row
    least_alphas: Floats  # (T,): that its texture and its corners may give a face


def lay_out_paint(mesh: Mesh) -> Paint:
    """Decode the textures that a mesh's faces use, and lay them end to end."""
    is_used = np.bincount(mesh.face_parts, minlength=len(mesh.parts)) > 0
    images = []
    first_texels: dict[int, int] = {}  # by the identity of an image, which parts may share
    textures = []
    texel_count = 0
    for part, used in zip(mesh.parts, is_used, strict=True):
        image = part.material.texture() if used else None
        image = _WHITE if image is None else image
        height, width = image.shape[:2]
        if id(image) not in first_texels:
            first_texels[id(image)] = texel_count
            images.append(image)
            texel_count += height * width
        textures.append((first_texels[id(image)], width, height, *part.material.wraps))

    slides = np.isin(np.arange(len(mesh.faces)), mesh.uv_deltas.corners // 3)
    face_first_texels = np.array(textures, np.int64)[mesh.face_parts, _FIRST_TEXEL]
    texture_alphas = np.ones(len(mesh.faces))
    for image in images:
        if image[..., ALPHA].min() < _FULL_ALPHA:
            faces = face_first_texels == first_texels[id(image)]
            texture_alphas[faces] = _is_all_opaque(image, mesh.corner_uvs[faces]) & ~slides[faces]

    corner_colours = np.ones((len(mesh.faces), 3, 4), np.float32)
    corner_colours[..., :ALPHA] = _to_srgb(mesh.corner_colours)
    if mesh.corner_alphas is not None:
        corner_colours[..., ALPHA] = mesh.corner_alphas.clip(0, 1)

    materials = [part.material for part in mesh.parts]
    part_colours = np.array([material.colour for material in materials], float)
    part_colours[:, :ALPHA] = _to_srgb(part_colours[:, :ALPHA])
    cutoffs = [_BLENDS if each.cutoff is None else each.cutoff for each in materials]
    return Paint(
        parts=mesh.face_parts.astype(np.int32),
        uvs=_bounded(mesh.corner_uvs),
        corner_colours=corner_colours,
        part_colours=part_colours,
        cutoffs=np.array(cutoffs, float),
        textures=np.array(textures, np.int64),
        texels=np.concatenate([image.reshape(-1, 4) for image in images]),
        least_alphas=texture_alphas * corner_colours[..., ALPHA].min(axis=1),
    )


def repaint(paint: Paint, mesh: Mesh, morphs: Floats, opacities: Floats) -> Paint:
    """Slide the textures by (M,) morph weights, and give the parts these (P,) opacities."""
    part_colours = paint.part_colours.copy()
    part_colours[:, ALPHA] = opacities
    uvs = mesh.morphed_uvs(morphs)
    if uvs is not mesh.corner_uvs:
        paint = paint._replace(uvs=_bounded(uvs))
    return paint._replace(part_colours=part_colours)


def least_alphas(paint: Paint) -> Floats:
    """Give the (T,) alpha that each face has at least, all over."""
    alphas = paint.least_alphas * paint.part_colours[paint.parts, ALPHA]
    cutoffs = paint.cutoffs[paint.parts]
    return np.asarray(np.where(cutoffs == _BLENDS, alphas, alphas >= cutoffs))


def _is_all_opaque(image: Ints, uvs: Floats) -> Bools:
    """Tell for (T, 3, 2) triangles whether all the texels in the box round each are opaque."""
    height, width = image.shape[:2]
    clear_counts = np.zeros((height + 1, width + 1), np.int32)  # a summed-area table
    clear_counts[1:, 1:] = (image[..., ALPHA] < _FULL_ALPHA).cumsum(axis=0).cumsum(axis=1)
    texels = _bounded(uvs) * (width, height)
    low = np.floor(texels.min(axis=1) - 0.5).astype(int)
    high = np.floor(texels.max(axis=1) + 1.5).astype(int)
    is_inside = (low >= 0).all(axis=1) & (high <= (width, height)).all(axis=1)
    left, top = low.clip(0, (width, height)).T
    right, bottom = high.clip(0, (width, height)).T
    in_rows = clear_counts[bottom, right] - clear_counts[top, right]
    to_the_left = clear_counts[bottom, left] - clear_counts[top, left]
    return np.asarray(is_inside & (in_rows == to_the_left))


def _to_srgb(linear: Floats) -> Floats:
    return np.asarray(np.nan_to_num(linear).clip(0, 1) ** (1 / GAMMA))


def _bounded(uvs: Floats) -> Floats:
    return np.ascontiguousarray(np.nan_to_num(uvs).clip(-_MAX_UV, _MAX_UV), np.float32)


@inlined
def channel_at(paint: Paint, face: int, u: float, v: float, channel: int) -> float:  # noqa: PLR0917
    """Look up red, green, blue or alpha where a face's second and third corners weigh u and v."""
    part = paint.parts[face]
    w = 1 - u - v
    uvs = paint.uvs
    x = w * uvs[face, 0, 0] + u * uvs[face, 1, 0] + v * uvs[face, 2, 0]
    y = w * uvs[face, 0, 1] + u * uvs[face, 1, 1] + v * uvs[face, 2, 1]
    corners = paint.corner_colours
    value = w * corners[face, 0, channel]
    value += u * corners[face, 1, channel] + v * corners[face, 2, channel]
    value *= paint.part_colours[part, channel] * _filter_texture(paint, part, x, y, channel)
    if channel == ALPHA and paint.cutoffs[part] != _BLENDS:
        return 1.0 if value >= paint.cutoffs[part] else 0.0
    return float(value)


@inlined
def _filter_texture(paint: Paint, part: int, x: float, y: float, channel: int) -> float:  # noqa: PLR0917
    """Interpolate between the four texels round a point of a part's texture, from 0 to 1."""
    textures = paint.textures
    width, height = textures[part, _WIDTH], textures[part, _HEIGHT]
    column, row = x * width - 0.5, y * height - 0.5
    left, top = int(np.floor(column)), int(np.floor(row))
    total = 0.0
    for texel_row in range(top, top + 2):
        wrapped_row = _wrap(texel_row, height, textures[part, _WRAP_V])
        first = textures[part, _FIRST_TEXEL] + wrapped_row * width
        for texel_column in range(left, left + 2):
            texel = first + _wrap(texel_column, width, textures[part, _WRAP_U])
            weight = (1 - abs(row - texel_row)) * (1 - abs(column - texel_column))
            total += weight * paint.texels[texel, channel]
    return total / 255


@inlined
def _wrap(index: int, size: int, wrap: int) -> int:
    if 0 <= index < size:
        return index
    if wrap == _CLAMP:
        return min(max(index, 0), size - 1)
    if wrap == _MIRROR:
        index %= 2 * size
        return min(index, 2 * size - 1 - index)
    return index % size
