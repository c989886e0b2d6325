"""Reading diffuse colours and their textures, which may be embedded or beside the file.

They only guide the drawing, so a fault in them means "no colour", and is never an error.
"""

import base64
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import PureWindowsPath

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._errors import RigError
from rigcompile._formats.fbx.document import Document, Element
from rigcompile._formats.fbx.records import Record
from rigcompile._formats.images import decode_image
from rigcompile._formats.input_file import InputFile
from rigcompile._rig.material import Material, Wrap

_WHITE = (1.0, 1.0, 1.0)
# What the standard, Maya and 3ds Max materials call the property that takes the colour's texture.
_COLOUR_PROPERTIES = ("DiffuseColor", "baseColor", "TEX_color_map", "base_color_map")
_ALPHA_PROPERTIES = ("TransparentColor", "TransparencyFactor")
_MAX_UV_COEFFICIENT = 1e6


@dataclass(frozen=True, eq=False)
class PlacedMaterial:
    """A material, with the (2,) scale and offset by which its texture is laid on a surface."""

    material: Material
    uv_scale: Floats = field(default_factory=lambda: np.ones(2))
    uv_offset: Floats = field(default_factory=lambda: np.zeros(2))

    def image_uvs(self, uvs: Floats) -> Floats:
        """Map stored (..., 2) coordinates, whose v runs upwards, to the image's."""
        placed = uvs * self.uv_scale + self.uv_offset
        placed[..., 1] = 1 - placed[..., 1]
        return np.asarray(placed, np.float32)


class MaterialLibrary:
    """Reads the materials of one file, each once. An image is decoded only when it is drawn."""

    def __init__(self, file: InputFile, document: Document) -> None:
        self._file = file
        self._sibling = cache(file.sibling)
        self._decode = cache(decode_image)
        self.read = cache(self._read)
        # An image that several textures use is embedded in only one of their videos.
        self._embedded = {
            _base_name(video.record).casefold(): video.record.child("Content")
            for video in document.all("Video")
            if any(video.record.child("Content").values)
        }

    def _read(self, element: Element) -> PlacedMaterial:
        """Read a material, which is plain white if it is malformed."""
        with suppress(RigError):
            texture = _find_texture(element, _COLOUR_PROPERTIES)
            content = self._find_image(texture) if texture else None
            if texture and content:
                return self._textured(element, texture, content)
            colour = element.vector("DiffuseColor", _WHITE).clip(0, 1)
            return PlacedMaterial(Material(element.name, (*colour.tolist(), 1.0)))
        return PlacedMaterial(Material())

    def _textured(self, element: Element, texture: Element, content: bytes) -> PlacedMaterial:
        """Make a material whose texture takes the place of its colour."""
        is_opaque = _find_texture(element, _ALPHA_PROPERTIES) is None
        material = Material(
            name=element.name,
            texture=partial(self._decode, content, opaque=is_opaque),
            wraps=(_wrap(texture, "WrapModeU"), _wrap(texture, "WrapModeV")),
        )
        placement = np.array([texture.vector("Scaling", (1, 1, 1)), texture.vector("Translation")])
        scale, offset = placement[:, :2].clip(-_MAX_UV_COEFFICIENT, _MAX_UV_COEFFICIENT)
        return PlacedMaterial(material, scale, offset)

    def _find_image(self, texture: Element) -> bytes | None:
        videos = [video.record for video in texture.attached("Video")]
        for video in videos:
            if any(video.child("Content").values):
                return _content_bytes(video.child("Content"))

        for record in [texture.record, *videos]:
            name = _base_name(record)
            if not name:
                continue
            if name.casefold() in self._embedded:
                return _content_bytes(self._embedded[name.casefold()])
            # The stored path is often of the author's machine, so the usual folders are tried too.
            folders = ("", f"{self._file.path.stem}.fbm/", "textures/", "../textures/")
            stored = record.child("RelativeFilename").text()
            for path in [stored or name, *(folder + name for folder in folders)]:
                if content := self._sibling(path):
                    return content
        return None


def _find_texture(material: Element, properties: tuple[str, ...]) -> Element | None:
    """Find the texture on any of these properties. Of a layered one, it is the lowest."""
    for source, target in material.sources:
        if target.rpartition("|")[2] not in properties:
            continue
        textures = [source] if source.kind == "Texture" else source.attached("Texture")
        if textures:
            return textures[0]
    return None


def _base_name(record: Record) -> str:
    """Find the name, without its folder, of a texture's or a video's image."""
    paths = [record.child(key).text() for key in ("RelativeFilename", "FileName", "Filename")]
    return PureWindowsPath(next(filter(None, paths), "")).name


def _content_bytes(content: Record) -> bytes | None:
    """Read an embedded file, which ASCII files hold as pieces of Base64."""
    first = content.values[0]
    if isinstance(first, bytes):
        return first
    with suppress(ValueError):
        return b"".join(base64.b64decode(content.text(i)) for i in range(len(content.values)))
    return None


def _wrap(texture: Element, name: str) -> Wrap:
    return Wrap.CLAMP if texture.number(name) else Wrap.REPEAT
