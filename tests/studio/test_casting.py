"""Adding dropped files to a scene."""

import tomllib

import numpy as np
import soundfile

from rigcompile._cache import Cache
from rigcompile._studio.casting import Casting
from rigcompile._studio.downloads import Download


def test_the_span_follows_a_new_song_though_a_model_beside_it_is_refused(scene, tmp_path):
    path = scene('play = "One"\nspan = [0, 2]')
    soundfile.write(tmp_path / "song.wav", np.zeros(5 * 8000), 8000)
    (tmp_path / "broken.glb").write_bytes(b"glTF")
    casting = Casting(path, path.read_text(), "p", Cache())
    added = casting.add_all([Download("song.wav", "song"), Download("broken.glb", "model")])
    assert [each["kind"] for each in added] == ["song", "refused"]
    assert str(path) not in added[1]["reason"]
    # Five seconds at 60 bpm are five beats.
    actors = tomllib.loads(casting.text)["actor"]
    assert {name: actor["span"] for name, actor in actors.items()} == {"p": [0, 5]}
