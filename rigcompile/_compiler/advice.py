"""Warnings about a figure that builds, but probably not as its author meant."""

from collections.abc import Iterator

import numpy as np

from rigcompile._compiler.actor import Actor

_ROAMING = 0.75  # of the figure's size


def advice(actor: Actor) -> Iterator[str]:
    spec, model = actor.spec, actor.model
    if spec.root_motion == "pin" and spec.place != "stage" and not model.z_up:
        places = model.skeleton.world_of(actor.motion.samples, actor.motion.body)[:, :3:2, 3]
        if np.ptp(places, axis=0).max() > _ROAMING * np.ptp(actor.rest_vertices, axis=0).max() > 0:
            yield (
                f"{actor.name} roams far, so it is drawn small to stay on screen. "
                'To keep it on one spot at full size, give --root-motion stay, or root_motion = "stay".'
            )
    if (
        not (actor.source.is_scene_file or model.clips or spec.motion)
        and model.skeleton.in_skin.any()
    ):
        yield f"{model.name} has no clips, so it stands still. Give it a dance with --motion FILE."
