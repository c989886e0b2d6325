"""Base colours and their textures. They only guide the drawing, so a fault here means "no colour"."""

import io
import warnings
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._errors import RigError
from rigcompile._formats.gltf.accessors import Accessors
from rigcompile._rig.mesh import Material

# What malformed JSON of unchecked shape raises when it is used.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, OverflowError)

_CLAMP_TO_EDGE = 33071
_TEXTURE_SIDE = 1024


class Materials:
    def __init__(self, accessors: Accessors) -> None:
        self._accessors, self._document = accessors, accessors.document
        self._image = cache(self._decode)
        self.read = cache(self._read)

    def _read(self, index: int | None) -> tuple[Material, int, Floats]:
        """The material, the UV set of its texture, and a (3, 2) affine map for row vectors of those UVs."""
        plain = np.eye(3, 2, dtype=np.float32)
        with suppress(*MALFORMED):
            material = self._document.materials[index]
            name, surface = str(material.get("name", "")), material.get("pbrMetallicRoughness", {})
            surface = material.get("extensions", {}).get(
                "KHR_materials_pbrSpecularGlossiness", surface
            )
            factor = surface.get("baseColorFactor", surface.get("diffuseFactor", (1, 1, 1, 1)))
            colour = tuple(np.nan_to_num(np.array(factor, float).reshape(4)).clip(0, 1).tolist())
            if not (link := surface.get("baseColorTexture", surface.get("diffuseTexture"))):
                return Material(name, colour), 0, plain
            texture = self._document.textures[link["index"]]
            sampler = self._document.samplers[texture["sampler"]] if "sampler" in texture else {}
            clamped = (
                sampler.get("wrapS") == _CLAMP_TO_EDGE,
                sampler.get("wrapT") == _CLAMP_TO_EDGE,
            )
            source = (
                texture.get("extensions", {}).get("EXT_texture_webp", texture).get("source", -1)
            )
            change = link.get("extensions", {}).get("KHR_texture_transform", {})
            uv_set = int(change.get("texCoord", link.get("texCoord", 0)))
            opaque = material.get("alphaMode", "OPAQUE") == "OPAQUE"
            image = partial(self._image, int(source), opaque)
            return Material(name, colour, image, clamped), uv_set, _uv_transform(change)
        return Material(), 0, plain

    def _decode(self, index: int, opaque: bool) -> Ints | None:
        from PIL import Image

        with suppress(RigError, OSError, SyntaxError, Image.DecompressionBombError, *MALFORMED):
            source = self._document.images[index] if index >= 0 else {}
            data = (
                self._accessors.container.fetch(source["uri"])
                if "uri" in source
                else self._accessors.view(source["bufferView"])
            )
            with warnings.catch_warnings(action="ignore"):
                image = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP"))
                if image.width * image.height > _limits.TEXTURE_PIXELS:
                    return None
                pixels = image.convert("RGB" if opaque else "RGBA")
            return np.asarray(
                pixels.reduce(max(max(image.size) // _TEXTURE_SIDE, 1)).convert("RGBA")
            )
        return None


def _uv_transform(change: dict[str, Any]) -> Floats:
    angle = float(change.get("rotation", 0))
    with np.errstate(all="ignore"):
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear = np.array(change.get("scale", (1, 1)), float).reshape(2, 1) * turn
        rows = np.vstack([linear, change.get("offset", (0, 0))]).astype(float)
    return np.asarray(np.nan_to_num(rows).clip(-1e6, 1e6))
