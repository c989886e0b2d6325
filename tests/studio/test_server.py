import json
import re
from http.client import HTTPConnection
from urllib.parse import quote
from urllib.request import urlopen

import pytest

from benchmarks.studio import running_studio
from rigcompile import RigError
from rigcompile._studio.session import Session

SCENE = """# Comments stay.
[actor.p]
model = "puppet.glb"
play = [[0, "One"], [1, "Half", { fade = 0.5 }]]  # and this
param.x = [[0, 0], [4, 1, "smooth"]]

[[actor.p.layer]]
play = "At80"
"""


@pytest.fixture
def path(scene):
    (path := scene("")).write_text(SCENE, newline="")
    return path


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_saving_keeps_the_layout_and_the_encoding(path, encoding, newline):
    path.write_bytes(SCENE.replace("\n", newline).encode(encoding))
    edits = {
        "play.1.2.fade": (0.5, 2),
        "param.x.1.1": (1, 0.25),
        "layer.0.weight": (1, 0.5),
        "place": ("center", "left"),
    }
    Session(path).save(
        {f"actor.p.{key}": {"was": was, "value": value} for key, (was, value) in edits.items()}
    )
    expected = SCENE.replace("0.5 }", "2 }").replace("[4, 1,", "[4, 0.25,") + "weight = 0.5\n"
    assert path.read_bytes().decode(encoding).replace(
        f'place = "left"{newline}', ""
    ) == expected.replace("\n", newline)


def test_saving_keeps_an_edit_made_meanwhile_and_refuses_a_clash(path):
    edit = {"actor.p.play.1.2.fade": {"was": 0.5, "value": 2}}
    path.write_text(SCENE.replace("At80", "At40"))
    Session(path).save(edit)
    assert path.read_text() == SCENE.replace("At80", "At40").replace("0.5 }", "2 }")
    path.write_text(text := SCENE.replace("0.5 }", "0.75 }"))
    with pytest.raises(RigError, match="edited meanwhile"):
        Session(path).save(edit)
    assert path.read_text() == text


def test_only_controls_can_be_set(path):
    with pytest.raises(RigError, match="cannot be set"):
        Session(path).build({"actor.p.model": {"value": "other.glb"}})


def test_a_warm_rebuild_equals_a_cold_one(path, cube):
    warm, edit = Session(path), {"actor.p.yaw": {"value": 80}}
    first = warm.build({})
    assert first != warm.build(edit) == Session(path).build(edit)
    path.write_text('[actor.p]\nmodel = "puppet.glb"')
    before = warm.build({})
    path.with_name("puppet.glb").write_bytes(cube.read_bytes())
    assert before != warm.build({}) == Session(path).build({})


def test_it_answers_only_its_own_page(path):
    with running_studio(path) as address:

        def ask(method, url, **headers):
            connection = HTTPConnection(address.split("/")[2])
            connection.request(
                method,
                url,
                "{}" if method == "POST" else None,
                {key.replace("_", "-"): value for key, value in headers.items()},
            )
            response = connection.getresponse()
            return response.status, response.read().decode()

        token = json.loads(re.search(r'json">(.*?)<', ask("GET", "/")[1])[1])["token"]
        assert ask("POST", "/api/controls", X_Token=token)[0] == 200
        assert ask("POST", "/api/export")[0] == 403
        assert ask("POST", "/api/export", X_Token=token, Origin="http://example.invalid")[0] == 403
        assert ask("GET", "/", Host="example.invalid")[0] == 403
        assert [
            ask("GET", url)[0]
            for url in ("/web/chart.js", "/web/..%2Fpage.py", "/scene.toml", "/audio")
        ] == [
            200,
            404,
            404,
            404,
        ]
    assert not path.with_suffix(".aff").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_draft_holds_the_chart_and_one_frame(cube, encoding):
    cube.with_name("2.aff").write_text("AudioOffset:0\n-\ntiming(0,120.00,4.00);\n", encoding)
    path = cube.with_name("scene.toml")
    path.write_text('song.chart = "2.aff"\nactor.cube.model = "cube.glb"')
    chart = Session(path).draft({}, 100)["chart"]
    assert "AudioOffset:0" in chart
    assert chart.count("arc(") == 12


def test_a_draft_gets_only_its_frames_part_of_a_total_budget(mia, tmp_path):
    path = tmp_path / "scene.toml"
    song = "song = { fps = 5, duration = 2000, reuse = false, total_budget = 100 }"
    path.write_text(f"{song}\nactor.mia = {{ model = '{mia}', style = 'bones' }}")
    assert Session(path).draft({}, 500)["chart"].count("arc(") == 100 // 10


def test_a_warm_build_keeps_to_the_limit_on_all_actors_arcs(mia, tmp_path):
    path = tmp_path / "scene.toml"
    actor = f"{{ model = '{mia}', style = 'bones', budget = 10 }}"
    path.write_text(
        f"song = {{ duration = 10, max_arcs = 22 }}\nactor.a = {actor}\nactor.b = {actor}"
    )
    session = Session(path)
    assert session.build({})["report"]["arcs"] == 20
    with pytest.raises(RigError, match="the limit is 22"):
        session.build({"actor.a.budget": {"value": 15}})


@pytest.fixture
def post(path):
    """Sends a request to a running studio, as its page would."""
    with running_studio(path) as address:
        host = address.split("/")[2]
        page = urlopen(address).read().decode()
        token = json.loads(re.search(r'json">(.*?)<', page)[1])["token"]

        def send(url, body, **headers):
            connection = HTTPConnection(host)
            content = json.dumps(body) if isinstance(body, dict) else body
            connection.request("POST", url, content, {"X-Token": token, **headers})
            response = connection.getresponse()
            return response.status, response.read().decode()

        yield send


def test_uploads_need_the_token_a_plain_name_and_a_fair_size(post, path):
    assert post("/upload?name=a.txt", b"x", **{"X-Token": "wrong"})[0] == 403
    assert post("/upload?name=a.txt", b"x", Origin="http://example.invalid")[0] == 403
    for name in ("../a.txt", "/a.txt", "a/../../b", "..\\a", "C:a", "a\0", "", "nul.txt", "a."):
        assert post(f"/upload?name={quote(name)}", b"x")[0] == 422, name
    status, message = post("/upload?name=a.txt", b"", **{"Content-Length": str(2**30 + 1)})
    assert (status, "past the limit" in message) == (422, True)

    (outside := path.parent.parent / f"{path.parent.name}-outside").mkdir()
    (path.parent / "link").symlink_to(outside)
    assert post("/upload?name=link/a.txt", b"x")[0] == 200
    assert post("/page/add", {})[0] == 200
    assert list(outside.iterdir()) == []
    assert (path.parent / "added 2" / "link" / "a.txt").read_bytes() == b"x"


def test_the_page_cannot_name_a_file_outside_the_project(post, mia):
    edits = [
        (["song", "audio"], "../song.ogg"),
        (["actor", "p", "model"], str(mia)),
        (["actor", "p", "clip", "x"], {"file": "sub/../../a.bvh"}),
        (["song", "allow_outside"], True),
    ]
    for key, value in edits:
        for action in ("edit", "passage"):
            status, message = post(f"/page/{action}", {"edits": [{"path": key, "value": value}]})
            assert (status, "outside" in message) == (422, True)


def test_the_routes_for_programs_still_answer(post):
    edits = {"actor.p.yaw": {"value": 80}}
    for action in ("controls", "draft", "build", "overlay", "export", "save", "wait"):
        assert post(f"/api/{action}", {"edits": edits, "time": 100, "mesh": True})[0] == 200
