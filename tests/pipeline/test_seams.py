"""A style, a back end or a model's own constraint plugs in without touching the stages."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import rigcompile
from rigcompile._backends.interface import ActorCost, Output
from rigcompile._backends.table import BACKENDS
from rigcompile._cache import Cache
from rigcompile._draw.strokes import Medium, Strokes, Style
from rigcompile._draw.styles import STYLES
from rigcompile._pipeline import sample
from rigcompile._pipeline.compile import compile_scene
from rigcompile._scene.options import COMMAND_OPTIONS
from rigcompile._scene.scene import open_scene
from tests.documents import Document, turn


@dataclass(frozen=True)
class Ruler:
    """Draws one level line, as long as the medium's lines are wide."""

    length: float

    def draw(self, poses, threads):
        ends = np.tile([[0, 1, -5], [self.length, 1, -5]], (len(poses), 1, 1))
        yield Strokes(ends, np.ones(len(poses), int))


RULER = Style(
    analyse=lambda figure: None,
    configure=lambda _, options: Ruler(options.medium.line_width),
    flat=False,
    needs_budget=False,
    draws_from="skeleton",
)


@dataclass(frozen=True)
class Listing:
    """Writes each segment's length."""

    settings: object

    def medium(self, line_width, depth):
        return Medium(3.0, (0, 0), (1, 1))

    def encode(self, drawings, threads, progress):
        ends = np.concatenate([block.ends for block in drawings.blocks(threads, progress)])
        return np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)

    def assemble(self, actors, target_chart):
        cost = ActorCost(arcs=0, groups=0, arcs_per_frame=0, note_speeds=None, warnings=())
        return Output(
            chart=repr({name: lengths.tolist() for name, lengths in actors.items()}).encode(),
            base_bpm=120,
            needs_hidegroup=False,
            start=0,
            end=1,
            arcs_per_frame=0,
            replaced=0,
            actors=dict.fromkeys(actors, cost),
            warnings=(),
        )


def test_a_style_and_a_back_end_are_one_row_each(cube, tmp_path, monkeypatch):
    monkeypatch.setitem(STYLES, "wire", f"{__name__}:RULER")
    monkeypatch.setitem(BACKENDS, "near", f"{__name__}:Listing")
    chart = rigcompile.build(cube, style="wire", scheme="near", fps=2).write(tmp_path / "a.aff")
    assert chart.read_text() == "{'cube': [3.0, 3.0]}"


class Follow:
    """Gives joint 1 the translation of joint 0, doubled."""

    def apply(self, skeleton, pose):
        pose.translation[:, 1] = 2 * pose.translation[:, 0]
        return pose


def test_a_models_own_constraints_hold_in_a_clip_and_after_blending(tmp_path):
    doc = Document()
    driver = doc.node("Driver")
    doc.node("Driven", mesh=doc.mesh())
    doc.clip("Rise", (driver, "translation", [0, 2], [[0, 0, 0], [0, 2, 0]]))
    rig = rigcompile.load(doc.save(tmp_path / "a.glb"))
    rig._model = replace(rig._model, constraints=(Follow(),))
    assert rigcompile.bake(rig, at=[0.5]).joints[0, :, 1, 3] == pytest.approx([0.5, 1])
    # This layer moves the driver alone, so only a constraint applied afterwards can keep up.
    layer = [{"play": "Rise", "mask": "Driver"}]
    baked = rigcompile.bake(rig, clip="rest", layer=layer, fps=2, duration=1000)
    assert baked.joints[1, :, 1, 3] == pytest.approx([0.5, 1])


@pytest.mark.parametrize(
    "options",
    [
        {"spring": [{"joint": "Tail1", "gravity": 30}]},
        {"plant_feet": True, "floor": {"height": 0.05, "slope": [5, 10]}},
    ],
)
def test_feet_and_springs_know_which_way_is_up(mia, options):
    upright = rigcompile.load(mia)
    skeleton = upright._model.skeleton
    rest = skeleton.rest.repeated(1)
    rest.rotation[0, skeleton.parents < 0] = turn("x", 90)
    lying = rigcompile.load(mia)
    lying._model = replace(lying._model, skeleton=replace(skeleton, rest=rest), z_up=True)
    common = {"clip": "Dance", "root_motion": "keep", "fps": 4}
    expected = rigcompile.bake(upright, **common, **options).vertices
    x, y, z = np.moveaxis(rigcompile.bake(lying, **common, **options).vertices, -1, 0)
    assert np.abs(expected - rigcompile.bake(upright, **common).vertices).max() > 0.02
    np.testing.assert_allclose(np.stack([x, z, -y], -1), expected, atol=1e-4)


def test_only_the_actor_that_changed_is_posed_again(cube, monkeypatch):
    path = cube.with_name("scene.toml")
    path.write_text('actor.a.model = "cube.glb"\nactor.b.model = "cube.glb"')
    posed = []
    sample_actor = sample.sample_actor

    def counting(actor, frames):
        posed.append(actor.placement.max_size)
        return sample_actor(actor, frames)

    monkeypatch.setattr(sample, "sample_actor", counting)
    cache = Cache(100)
    for size in (1, 1, 0.5):
        compile_scene(open_scene(path, {"set": {"actor.b.size": size}}), cache=cache)
    assert posed == [1, 1, 0.5]


@pytest.mark.parametrize("option", [each for each in COMMAND_OPTIONS if each.flag.opposite])
def test_an_opposite_flag_is_a_keyword_and_a_key(cube, option):
    opposite = option.flag.opposite
    path = cube.with_name("scene.toml")
    in_song = option.option.key in ("reuse", "tween")
    path.write_text(
        f'actor.a.model = "cube.glb"\n{"song" if in_song else "actor.a"}.{opposite} = true'
    )
    for scene in (open_scene(path, {}), open_scene(cube, {opposite: True})):
        assert getattr(scene.song if in_song else scene.actors[0].spec, option.option.key) is False
