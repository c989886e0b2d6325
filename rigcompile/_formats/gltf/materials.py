"""Reading base colours and their textures.

They only guide the drawing, so a fault in them means "no colour", and is never an error.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._errors import RigError
from rigcompile._formats.gltf.accessors import AccessorReader
from rigcompile._formats.gltf.schema import MALFORMED_JSON_ERRORS
from rigcompile._formats.images import decode_image
from rigcompile._rig.material import Material, Wrap

_WHITE = (1, 1, 1, 1)
WRAP_CODES = {Wrap.REPEAT: 10497, Wrap.CLAMP: 33071, Wrap.MIRROR: 33648}  # OpenGL's constants
_NO_IMAGE = -1
_IMAGE_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF")
_MAX_UV_COEFFICIENT = 1e6


@dataclass(frozen=True, eq=False)
class MappedMaterial:
    """A material, and how its texture is laid on a primitive."""

    material: Material
    is_opaque: bool = True  # whether it ignores every alpha, that of its vertices too
    uv_set: int = 0  # the n of the TEXCOORD_n attribute that the texture uses
    # (3, 2), for row vectors of UVs: two rows of a linear map, then an offset
    uv_transform: Floats = field(default_factory=lambda: np.eye(3, 2, dtype=np.float32))


class MaterialReader:
    """Reads the materials of one file, each once. An image is decoded only when it is drawn."""

    def __init__(self, accessors: AccessorReader) -> None:
        self._accessors = accessors
        self._document = accessors.document
        self._materials: dict[int | None, MappedMaterial] = {}
        self._image = cache(self._decode_image)

    def read(self, index: int | None) -> MappedMaterial:
        """Return a material, or a plain white one if it is absent or malformed."""
        if index not in self._materials:
            try:
                self._materials[index] = self._parse(self._document.materials[index])
            except MALFORMED_JSON_ERRORS:
                self._materials[index] = MappedMaterial(Material())
        return self._materials[index]

    def _parse(self, material: dict[str, Any]) -> MappedMaterial:
        name = str(material.get("name", ""))
        # The older specular-glossiness model says "diffuse" for "base colour".
        metallic_roughness = material.get("pbrMetallicRoughness", {})
        pbr = _extension(material, "KHR_materials_pbrSpecularGlossiness", metallic_roughness)
        alpha_mode = material.get("alphaMode", "OPAQUE")
        is_opaque = alpha_mode == "OPAQUE"
        colour = _base_colour(pbr)
        plain = Material(
            name=name,
            colour=(*colour[:3], 1.0) if is_opaque else colour,
            cutoff=float(material.get("alphaCutoff", 0.5)) if alpha_mode == "MASK" else None,
            double_sided=bool(material.get("doubleSided")),
        )
        texture_info = pbr.get("baseColorTexture", pbr.get("diffuseTexture"))
        if not texture_info:
            return MappedMaterial(plain, is_opaque)

        texture = self._document.textures[texture_info["index"]]
        image_holder = _extension(texture, "EXT_texture_avif", texture)
        image_holder = _extension(texture, "EXT_texture_webp", image_holder)
        decode = partial(self._image, int(image_holder.get("source", _NO_IMAGE)), is_opaque)

        transform = _extension(texture_info, "KHR_texture_transform", {})
        uv_set = transform.get("texCoord", texture_info.get("texCoord", 0))
        return MappedMaterial(
            material=replace(plain, texture=decode, wraps=self._wraps(texture)),
            is_opaque=is_opaque,
            uv_set=int(uv_set),
            uv_transform=_uv_transform(transform),
        )

    def _wraps(self, texture: dict[str, Any]) -> tuple[Wrap, Wrap]:
        """Tell what u and v do past the texture's edge."""
        sampler = self._document.samplers[texture["sampler"]] if "sampler" in texture else {}
        by_code = {code: wrap for wrap, code in WRAP_CODES.items()}
        wrap_u = by_code.get(sampler.get("wrapS", 0), Wrap.REPEAT)
        wrap_v = by_code.get(sampler.get("wrapT", 0), Wrap.REPEAT)
        return wrap_u, wrap_v

    def _decode_image(self, index: int, is_opaque: bool) -> Ints | None:
        """Decode an image to (H, W, 4) sRGB bytes, or to None if it is missing, bad or huge."""
        if index < 0:
            return None
        with suppress(RigError, OSError, *MALFORMED_JSON_ERRORS):
            content = bytes(self._image_bytes(index))
            return decode_image(content, opaque=is_opaque, formats=_IMAGE_FORMATS)
        return None

    def _image_bytes(self, index: int) -> bytes | memoryview:
        image = self._document.images[index]
        if "uri" in image:
            return self._accessors.container.read_uri(image["uri"])
        return self._accessors.read_view(image["bufferView"])


def _extension(owner: dict[str, Any], name: str, default: object) -> Any:
    return owner.get("extensions", {}).get(name, default)


def _base_colour(pbr: dict[str, Any]) -> tuple[float, ...]:
    """Read a material's colour factor as linear RGBA, each from 0 to 1."""
    factor = pbr.get("baseColorFactor", pbr.get("diffuseFactor", _WHITE))
    rgba = np.array(factor, float).reshape(4)
    rgba = np.nan_to_num(rgba).clip(0, 1)
    return tuple(rgba.tolist())


def _uv_transform(transform: dict[str, Any]) -> Floats:
    """Build the (3, 2) matrix of a KHR_texture_transform: scale, then rotate, then offset."""
    angle = float(transform.get("rotation", 0))
    scale = np.array(transform.get("scale", (1, 1)), float).reshape(2, 1)
    offset = transform.get("offset", (0, 0))
    # These numbers are unchecked. Whatever they give is made finite below, so that UVs stay so.
    with np.errstate(all="ignore"):
        cos = np.cos(angle)
        sin = np.sin(angle)
        rotation = np.array([[cos, -sin], [sin, cos]])
        matrix = np.vstack([scale * rotation, offset]).astype(float)
    finite = np.nan_to_num(matrix)
    return np.asarray(finite.clip(-_MAX_UV_COEFFICIENT, _MAX_UV_COEFFICIENT))
