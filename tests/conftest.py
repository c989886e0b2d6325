from pathlib import Path

import pytest
import trimesh
from hypothesis import settings

import rigcompile
from tests.documents import Document, puppet, turn
from tests.played_pens import Played
from tests.player import Player

ROOT = Path(__file__).parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def mia():
    return ROOT / "assets" / "mia.glb"


@pytest.fixture(scope="session")
def shared():
    """Other people's models and charts, which are not part of the project."""
    if not (folder := ROOT.parent / "shared").is_dir():
        pytest.skip("the third-party corpus is not beside the checkout")
    return folder


@pytest.fixture
def cube(tmp_path):
    """A unit cube that makes one turn a second."""
    doc, box = Document(), trimesh.creation.box()
    node = doc.node("Cube", mesh=doc.mesh(box.triangles.reshape(-1, 3)))
    doc.clip(
        "Turn",
        (node, "rotation", [0, 0.25, 0.5, 0.75, 1], [turn("y", 90 * step) for step in range(5)]),
    )
    return doc.save(tmp_path / "cube.glb")


@pytest.fixture
def play(tmp_path):
    """Build and write a chart, and give its report and a player's view of it."""

    def build(source, **options):
        result = rigcompile.build(source, **options)
        return result.report, Player(result.write(tmp_path / "out.aff"))

    return build


@pytest.fixture
def pens(tmp_path):
    return lambda source, **options: Played(tmp_path, source, **options)


@pytest.fixture
def scene(tmp_path):
    """Write a scene whose actor `p` is the puppet. At 60 bpm, beats are seconds."""
    puppet().save(tmp_path / "puppet.glb")

    def write(actor, song="bpm = 60"):
        path = tmp_path / "scene.toml"
        path.write_text(
            f'[song]\n{song}\n[actor.p]\nmodel = "puppet.glb"\n{actor}', encoding="utf-8"
        )
        return path

    return write


@pytest.fixture
def joint(scene):
    """One joint's (F, 4, 4) matrices at some beats of a puppet scene."""

    def matrices(name, actor, at, **more):
        baked = rigcompile.bake(scene(actor, **more), at=at)
        return baked.joints[:, list(baked.joint_names).index(name)]

    return matrices
