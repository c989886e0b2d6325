"""Telling which kernels a scene will need, so that a first build can compile them side by side."""

from rigcompile._bind.models import Models
from rigcompile._jit.crew import CREW
from rigcompile._jit.threads import available_cores
from rigcompile._rig.model import Model
from rigcompile._scene.scene import Scene

_MIN_CONTOUR_FACES = 100  # With fewer, `auto` is likely to choose a wireframe.


def expect_kernels(scene: Scene, models: Models) -> None:
    """Name the kinds of work of _jit/signatures.json. A wrong guess only costs time."""
    kinds = {"any", "pens" if scene.song.uses_pens else "flipbook"}
    has_contour = False
    for actor, (_, model) in zip(scene.actors, models.by_actor, strict=True):
        if isinstance(model, Model):
            is_detailed = model.mesh is not None and len(model.mesh.faces) >= _MIN_CONTOUR_FACES
            has_contour |= actor.spec.style in ("auto", "contour") and is_detailed
            if model.controls:
                kinds.add("mmd")
            if model.physics.chains and actor.spec.physics:
                kinds.add("physics")
    kinds = kinds | {"contour"} if has_contour else kinds - {"pens"}
    CREW.expect(frozenset(kinds), scene.song.threads or available_cores())
