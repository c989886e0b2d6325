"""Finding a character's eyes and mouth, once, in a portrait of it at rest.

Patches come from three cues: islands darker than their surroundings, small separate pieces of mesh, and
regions that a blink or mouth morph moves. The eyes are the best mirrored pair, and the mouth is a wide
patch centred below them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints, distinct_rows, offsets
from rigcompile._draw.colours import colours_at
from rigcompile._draw.contour.marks import Marks
from rigcompile._draw.edges import sides
from rigcompile._draw.raster import EMPTY, MARGIN, rasterize
from rigcompile._draw.regions import components, image_regions
from rigcompile._maths.vectors import length, unit
from rigcompile._rig.mesh import Mesh
from rigcompile._rig.model import Model

_PIXELS = 256
_DARK_LEVELS = (0.1, 0.16, 0.23, 0.31, 0.42, 0.55, 0.7)
_LEAST_CONTRAST = 0.15
_LEAST_ROUNDNESS = 0.25
_LEAST_SYMMETRY = 0.7
_PLAIN_CUE = 0.15  # the strength of a cue that has no contrast to show
_MOST_PATCHES = 300
_SAMPLES = 96
_HEAD = re.compile(r"head(?!.*(end|top|tip|leaf|nub))|頭|头", re.IGNORECASE)
_BLINK = re.compile(r"blink|eye.?close|まばたき", re.IGNORECASE)
_LIPS = re.compile(
    r"pucker|kiss|mouth.?(close|funnel)|mth_[uo]$|(^|[._ ])(ou|oh)$|^[うお]$", re.IGNORECASE
)


@dataclass(frozen=True, eq=False)
class Face:
    """Patches as (faces, barycentric weights), and distances in model units."""

    eyes: list[tuple[Ints, Floats]]
    mouth: list[tuple[Ints, Floats]]  # one, or none
    eye_gap: float
    mouth_drop: float

    def marks(self, with_mouth: bool) -> Marks:
        faces, weights = zip(*self.eyes, *(self.mouth if with_mouth else ()), strict=True)
        return Marks(
            np.concatenate(faces),
            np.concatenate(weights),
            offsets(np.array([len(each) for each in faces])),
        )


@dataclass(frozen=True, eq=False)
class _Patch:
    pixels: Ints  # flat indices
    centre: Floats  # (x, y)
    extent: Floats  # (width, height)
    strength: float


def find_face(model: Model, mesh: Mesh, upright: Floats, opaque: Bools) -> Face | None:
    """`upright` is the (V, 3) mesh at rest, facing +z. Faces that are not `opaque` hide nothing."""
    names = model.skeleton.names
    heads = [joint for joint, name in enumerate(names) if _HEAD.search(name)]
    head = model.skeleton.subtree(model.humanoid.get("head", heads))[mesh.vertices.main_joints]
    if not head.any():  # Without a head joint, the face may be anywhere but on the legs.
        head = upright[:, 1] >= upright[:, 1].min() + 0.3 * np.ptp(upright[:, 1])
    if np.ptp(upright[head, :2], axis=0).min() == 0:
        return None
    return _Portrait(model, mesh, upright, head, opaque).face()


def _pieces(mesh: Mesh, faces: Ints) -> Ints:
    """Number these faces by the separate piece that they belong to.

    Where a texture is missing, its UV islands count as pieces: an eye painted from a palette is one.
    """
    distinct, inverse = np.unique(faces, return_inverse=True)
    parts = mesh.face_parts[distinct]
    lost = np.array([part.material.texture() is None for part in mesh.parts])[parts, None, None]
    cells = (
        np.rint(mesh.corner_uvs[distinct].clip(-99, 99) * lost * 1024)
        .astype(np.int64)
        .reshape(-1, 2)
    )
    firsts, corners = distinct_rows(
        np.column_stack([mesh.faces[distinct].ravel(), parts.repeat(3), cells])
    )
    return np.asarray(components(len(firsts), sides(corners.reshape(-1, 3)))[corners[::3]][inverse])


class _Portrait:
    """A front view of some of the mesh, without perspective."""

    def __init__(
        self, model: Model, mesh: Mesh, upright: Floats, region: Bools, opaque: Bools
    ) -> None:
        self._model, self._mesh = model, mesh
        low, extent = upright[region].min(0), np.ptp(upright[region], axis=0)
        self._scale = _PIXELS / extent[:2].max()
        screen = (upright - low) * self._scale * (1, 1, -1) + MARGIN
        width, height = (extent[:2] * self._scale).astype(int) + 2 * MARGIN + 2
        _, self._ids = rasterize(screen, mesh.faces.astype(np.int32), opaque, height, width)
        self._size = extent[:2] * self._scale
        self._covered = np.flatnonzero(self._ids != EMPTY)
        self._faces = self._ids.ravel()[self._covered].astype(np.int64)
        corners = upright[mesh.faces[self._faces]]
        normals = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
        self._frontal = self._image(np.abs(normals[:, 2]) * region[mesh.faces[self._faces, 0]], 0.0)
        self._xy = np.stack(np.divmod(np.arange(self._ids.size), width)[::-1], 1)
        a, b, c = (
            screen[mesh.faces[self._faces, corner], :2] - self._xy[self._covered]
            for corner in range(3)
        )
        areas = np.stack(
            [p[:, 0] * q[:, 1] - p[:, 1] * q[:, 0] for p, q in ((b, c), (c, a), (a, b))], 1
        )
        self._weights = areas / areas.sum(1, keepdims=True)
        colours = colours_at(mesh, self._faces, self._weights)
        self._light = self._image(
            1 - colours[:, 3] * (1 - colours[:, :3] @ (0.3, 0.55, 0.15)), np.nan
        )

    def face(self) -> Face | None:
        filled = self._ids != EMPTY
        if (filled & filled[:, ::-1]).sum() <= _LEAST_SYMMETRY * filled.sum():
            return None  # It is not seen from the front.
        patches = [
            patch for labels, least in self._cues() for patch in self._patches(labels, least)
        ]
        patches = sorted(patches, key=lambda patch: -patch.strength * len(patch.pixels) ** 0.5)[
            :_MOST_PATCHES
        ]
        if not (eyes := self._eyes(patches)):
            return None
        gap, middle = eyes[1].centre[0] - eyes[0].centre[0], (eyes[0].centre + eyes[1].centre) / 2
        mouths = [
            patch
            for patch in patches
            if abs(patch.centre[0] - middle[0]) < 0.15 * gap
            and 0.25 * gap < middle[1] - patch.centre[1] < 1.5 * gap
            and max(1.3 * patch.extent[1], 0.2 * gap) < patch.extent[0] < 2 * gap
        ]
        mouths = sorted(
            mouths,
            key=lambda patch: -patch.strength * patch.extent[0] ** 2 / patch.extent[1] ** 0.5,
        )[:1]
        drop = middle[1] - mouths[0].centre[1] if mouths else 0
        return Face(
            list(map(self._sample, eyes)),
            list(map(self._sample, mouths)),
            gap / self._scale,
            drop / self._scale,
        )

    def _image(self, values: Floats, blank: float) -> Floats:
        image = np.full(self._ids.shape, blank, np.result_type(values, blank))
        image.ravel()[self._covered] = values
        return image

    def _cues(self) -> Iterator[tuple[Ints, float]]:
        """Images of labels, and the strength that their patches have even without contrast."""
        mesh = self._mesh
        for level in _DARK_LEVELS:
            yield np.where(self._light < level, 0, -1), 0.0
        yield self._image(_pieces(mesh, self._faces), -1), _PLAIN_CUE
        for pattern in (_BLINK, _LIPS):
            named = [bool(pattern.search(name)) for name in self._model.morph_names]
            deltas = mesh.vertices.deltas[np.array(named, bool)[mesh.vertices.deltas.morphs]]
            moved = np.zeros(len(mesh.vertices))
            np.maximum.at(moved, deltas.vertices, length(deltas.offsets))
            shown = (moved[mesh.faces[self._faces]] * self._weights).sum(1)
            yield self._image(np.where(shown > 0.4 * shown.max(initial=0), 0, -1), -1), _PLAIN_CUE

    def _patches(self, labels: Ints, least: float) -> Iterator[_Patch]:
        regions = image_regions(labels).ravel()
        pixels = np.flatnonzero(regions >= 0)
        pixels = pixels[np.argsort(regions[pixels], kind="stable")]
        groups = np.split(pixels, np.flatnonzero(np.diff(regions[pixels])) + 1)
        for group in sorted((group for group in groups if len(group) >= 6), key=len)[
            -_MOST_PATCHES:
        ]:
            xy = self._xy[group]
            extent = np.ptp(xy, axis=0) + 1
            if (extent > self._size * (0.7, 0.6)).any() or self._frontal.ravel()[
                group
            ].mean() < 0.55:
                continue
            around = (
                group[:, None] + 3 * np.array([1, -1, labels.shape[1], -labels.shape[1]])
            ).ravel()
            rim = self._light.ravel()[around[regions[around] != regions[group[0]]]]
            if (
                np.isnan(rim).mean() < 0.35
            ):  # An eye lies within the face. An ear or a hand sticks out.
                contrast = float(
                    (np.nanmean(rim) - self._light.ravel()[group].mean()) / (np.nanmean(rim) + 0.3)
                )
                if strength := least + contrast * (contrast > _LEAST_CONTRAST):
                    yield _Patch(group, xy.mean(0), extent, strength)

    def _eyes(self, patches: list[_Patch]) -> tuple[_Patch, _Patch] | None:
        if not patches:
            return None
        x, y = np.array([patch.centre for patch in patches]).T
        width, height = np.array([patch.extent for patch in patches]).T
        area, strength = np.array([(len(patch.pixels), patch.strength) for patch in patches]).T
        gap = x - x[:, None]
        mirrored = (
            (gap > np.maximum(0.55 * (width + width[:, None]), 0.05 * self._size[0]))
            & (gap < 10 * np.maximum(width, height))
            & (np.abs(y - y[:, None]) < np.minimum(0.12 * gap, 0.7 * height))
            & (np.abs((x + x[:, None]) / 2 - MARGIN - self._size[0] / 2) < 0.15 * self._size[0])
            & (area < 2 * area[:, None])
            & (area[:, None] < 2 * area)
        )
        # Eyebrows are flatter than eyes, and cracks and seams fill less of their box.
        roundness = (
            np.minimum(1.3 * height / width, 1)
            * np.minimum(2.5 * width / height, 1)
            * area
            / (width * height)
        )
        merit = strength * area**0.35 * roundness * (roundness > _LEAST_ROUNDNESS) * (area > 20)
        merit *= np.exp(-((((y - MARGIN) / self._size[1] - 0.45) / 0.35) ** 2))  # about halfway up
        merits = mirrored * merit * merit[:, None] * np.minimum(gap / (0.25 * self._size[0]), 1)
        left, right = np.unravel_index(merits.argmax(), gap.shape)
        return (patches[left], patches[right]) if merits.any() else None

    def _sample(self, patch: _Patch) -> tuple[Ints, Floats]:
        pixels = np.random.default_rng(0).permutation(patch.pixels)[:_SAMPLES]
        rows = np.searchsorted(self._covered, pixels)
        return self._faces[rows], self._weights[rows]
