"""Decoding KHR_draco_mesh_compression, through DracoPy."""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._errors import RigError
from rigcompile._formats.gltf.schema import damaged


class DracoMesh:
    """The decoded content of one Draco stream."""

    def __init__(self, stream: bytes) -> None:
        try:
            import DracoPy
        except ImportError:
            raise RigError(
                "it requires KHR_draco_mesh_compression, and DracoPy is not installed "
                "(it has no build for Windows on Arm). "
                "Run `pip install DracoPy`, or export the model without compression."
            ) from None
        try:
            self._decoded = DracoPy.decode(stream)
        except Exception:  # DracoPy's errors share no narrower base.
            raise damaged("a Draco stream cannot be decoded") from None

    def faces(self) -> Ints:
        """Return the (T, 3) triangles. A point cloud has none."""
        faces = getattr(self._decoded, "faces", ())
        return np.asarray(faces, np.int64).reshape(-1, 3)

    def attribute(self, unique_id: int, name: str) -> Floats:
        """Return the (V, C) values of an attribute. Its glTF `name` is for the error message."""
        attribute = self._decoded.get_attribute_by_unique_id(unique_id)
        if attribute is None or attribute["data"] is None:
            raise damaged(f"a Draco stream lacks its {name} attribute")
        values = np.asarray(attribute["data"])
        return values.reshape(len(values), -1)
