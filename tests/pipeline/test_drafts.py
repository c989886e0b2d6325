"""The studio's rough frames and passages, against the whole build that they stand for."""

import numpy as np
import pytest

from rigcompile._cache import Cache
from rigcompile._interruption import UnwantedError, interruptible
from rigcompile._pipeline.compile import compile_scene
from rigcompile._pipeline.rough import draw_roughly
from rigcompile._scene.scene import open_scene

OPTIONS = {"clip": [[0, "Walk"], [4, "Jump", {"fade": 1}]], "style": "bones", "fps": 10}


def joints_at(drawn, time):
    sampled = drawn.drawings["mia"].sampled
    frame = np.searchsorted(sampled.edges, time, side="right") - 1
    return sampled.poses.joints[sampled.sequence[frame]]


def test_a_rough_frame_and_a_passage_stand_where_the_whole_build_does(mia):
    scene = open_scene(mia, OPTIONS)
    whole = compile_scene(scene, cache=Cache())
    rough = draw_roughly(scene, 2250, whole.shortcuts, Cache())
    passage = compile_scene(scene, cache=Cache(), excerpt=(2000, 2550))
    assert passage.frames["mia"].edges.tolist() == list(range(2000, 2700, 100))
    for drawn in (rough, passage):
        np.testing.assert_allclose(joints_at(drawn, 2250), joints_at(whole, 2250), atol=1e-4)


@pytest.mark.parametrize("checkpoints", [0, 3, 10, 20])
def test_a_build_that_was_given_up_leaves_the_cache_sound(mia, checkpoints):
    scene = open_scene(mia, OPTIONS | {"threads": 1})
    cache = Cache()
    answers = iter([False] * checkpoints + [True])
    with interruptible(lambda: next(answers)), pytest.raises(UnwantedError):
        compile_scene(scene, cache=cache)
    fresh = compile_scene(scene, cache=Cache())
    assert compile_scene(scene, cache=cache).output.chart == fresh.output.chart
