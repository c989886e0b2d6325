"""Writing base colours and their textures."""

import io
from functools import cache

import numpy as np
import pygltflib
from PIL import Image

from rigcompile._arrays import Ints
from rigcompile._formats.gltf.export.builder import GlbBuilder, append
from rigcompile._formats.gltf.materials import WRAP_CODES
from rigcompile._rig.material import Material, Wrap

_OPAQUE = 255


class MaterialWriter:
    """Adds materials to a document. Each is stored once, and so is each picture."""

    def __init__(self, builder: GlbBuilder) -> None:
        self._builder = builder
        self._gltf = builder.gltf
        self._images: dict[tuple[tuple[int, ...], bytes], int] = {}  # by shape and pixels
        self.add = cache(self._add_material)

    def _add_material(self, material: Material) -> int:
        colour = np.nan_to_num(material.colour).clip(0, 1).tolist()
        # glTF's default is bare metal, which is black in a viewer with no surroundings to mirror.
        pbr = pygltflib.PbrMetallicRoughness(baseColorFactor=colour, metallicFactor=0.0)
        alpha_mode = pygltflib.OPAQUE

        pixels = material.texture()
        if pixels is not None:
            texture = self._add_texture(pixels, material.wraps)
            pbr.baseColorTexture = pygltflib.TextureInfo(index=texture)
            if pixels[..., 3].min() < _OPAQUE:
                # Viewers sort blended parts as wholes, so layers of hair look better cut out.
                alpha_mode = pygltflib.MASK
        if colour[3] < 1:
            alpha_mode = pygltflib.BLEND

        written = pygltflib.Material(
            name=material.name, pbrMetallicRoughness=pbr, alphaMode=alpha_mode, doubleSided=True
        )
        return append(self._gltf.materials, written)

    def _add_texture(self, pixels: Ints, wraps: tuple[Wrap, Wrap]) -> int:
        wrap_u, wrap_v = [WRAP_CODES[wrap] for wrap in wraps]
        sampler = append(self._gltf.samplers, pygltflib.Sampler(wrapS=wrap_u, wrapT=wrap_v))
        texture = pygltflib.Texture(sampler=sampler, source=self._add_image(pixels))
        return append(self._gltf.textures, texture)

    def _add_image(self, pixels: Ints) -> int:
        key = (pixels.shape, pixels.tobytes())
        if key not in self._images:
            png = io.BytesIO()
            Image.fromarray(pixels).save(png, "PNG")
            view = self._builder.add_view(png.getvalue())
            image = pygltflib.Image(mimeType="image/png", bufferView=view)
            self._images[key] = append(self._gltf.images, image)
        return self._images[key]
