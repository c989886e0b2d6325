"""The first timing, included files, packages, and arcs as models."""

import zipfile

import pytest

import rigcompile
from rigcompile import RigError
from rigcompile._chart.packages import open_chart
from rigcompile._chart.reader import read_chart
from rigcompile._cli.printing import check_summary

HEADER = "AudioOffset:0\n-\n"
START = HEADER + "timing(0,100.00,4.00);\n"
ARC = "arc(100,200,0.00,1.00,s,0.00,1.00,0,none,true);\n"


@pytest.fixture
def write(tmp_path):
    def write(name, body, start=START):
        path = tmp_path / "song" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(start + body, "utf-8")
        return path

    return write


def group(flags):
    return f"timinggroup({flags}){{\ntiming(0,100.00,4.00);\n}};\n"


@pytest.mark.parametrize(
    "first",
    [
        "timing(0,87*2,4.00);",
        "timing(0,174.00,4.00)",
        "timing(0,\n174.00,4.00);",
        "// timing(0,1.00,4.00);\ntiming(0,174.00,4.00);",
        "timing(900,oops,4.00);\ntiming(0,174.00,4.00);",
    ],
)
def test_a_first_timing_that_an_editor_reads_gives_the_base_bpm(write, cube, first):
    chart = write("a.aff", first + "\ntiming(500,60.00,4.00);\n", HEADER)
    assert rigcompile.build(cube, into=chart, fps=1).report["base_bpm"] == 174


@pytest.mark.parametrize("later", ["", "timing(500,60.00,4.00);\n", group("")])
@pytest.mark.parametrize(
    "first",
    [
        "timing(0,17A,4.00);",
        "timing(O,174.00,4.00);",
        "timing(0,174,50,4,00);",
        "timing(0,174.00,4.00;",
        "timing\uff080,174.00,4.00\uff09;",
        "Timing(0,174.00,4.00);",
        "timming(0,174.00,4.00);",
    ],
)
def test_an_unreadable_first_timing_needs_both_bpms(write, cube, first, later):
    chart = write("a.aff", f"{first}\n{later}", HEADER)
    for options in ({}, {"bpm": 90}, {"base_bpm": 90}):
        with pytest.raises(RigError, match="line 3: cannot read the first timing"):
            rigcompile.build(cube, into=chart, fps=1, **options)
    assert rigcompile.build(cube, into=chart, fps=1, bpm=90, base_bpm=80).report["base_bpm"] == 80
    assert not rigcompile.check(chart, player="arcade")["ok"]


def test_included_groups_are_numbered_after_the_charts_own(write):
    chart = write("a.aff", "include(parts\\b.aff);\n" + group("light") + "fragment(5,d.aff);")
    included = [
        write("parts/b.aff", "include(c.aff);\n" + group("noclip")),
        write("parts/c.aff", group("nohead")),  # Its body has only a timing, and gets no number.
        write("d.aff", "(1,1);"),
    ]
    parsed = read_chart(chart)
    assert len(parsed.groups) == 2
    assert [(each.file, each.flags) for each in parsed.all_groups] == [
        ("", ""),
        ("", "light"),
        ("parts/b.aff", ""),
        ("parts/b.aff", "noclip"),
        ("parts/c.aff", "nohead"),
        ("d.aff", ""),
    ]
    assert parsed.included_paths == included
    assert rigcompile.check(chart, player="arccreate")["ok"]


def test_the_offsets_of_fragments_add_up(write):
    write("c.aff", "timing(10,50.00,4.00);\n" + ARC)
    write("b.aff", "fragment(30,c.aff);")
    chart = write("a.aff", "fragment(1000,b.aff);\nfragment(2000*2,b.aff);")
    parsed = read_chart(chart)
    assert [timing.time for timing in parsed.all_groups[2].timings] == [0, 1040]
    assert parsed.last_event == 4230
    assert rigcompile.check(chart)["arcs"] == 2


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("include(none.aff);", "no such file"),
        ("include(../outside.aff);", "outside"),
        ("include(C:\\b.aff);", "outside"),
        ("fragment(5,a.aff);", "itself"),
        ("fragment(soon,b.aff);", "not a number"),
        ("fragment(5,b.aff);\ninclude(b.aff);", "only once"),
    ],
)
def test_a_broken_reference_is_a_fault_that_stops_nothing(write, cube, body, cause):
    write("../outside.aff", ARC)
    write("b.aff", "")
    chart = write("a.aff", body)
    report = rigcompile.check(chart)
    (fault,) = report["faults"]
    assert cause in fault["message"]
    assert (fault["line"], report["arcs"]) == (4 + body.count("\n"), 0)
    assert rigcompile.build(cube, into=chart, fps=1).report["arcs"]
    assert rigcompile.preview(chart, chart.with_suffix(".png"), time=0, width=64).exists()


def test_a_link_out_of_the_folder_is_not_followed(write):
    chart = write("a.aff", "include(b.aff);")
    try:
        chart.with_name("b.aff").symlink_to(write("../outside.aff", ARC))
    except OSError:
        pytest.skip("links cannot be made here")
    assert "outside" in rigcompile.check(chart)["faults"][0]["message"]


@pytest.mark.parametrize(("levels", "uses", "limit"), [(20, 1, "16"), (12, 9, "10,000")])
def test_fragments_cannot_nest_or_multiply_without_end(write, levels, uses, limit):
    write(f"{levels}.aff", "")
    for level in reversed(range(levels)):
        chart = write(f"{level}.aff", f"fragment(0,{level + 1}.aff);\n" * uses)
    assert f"limit of {limit}" in rigcompile.check(chart)["faults"][0]["message"]


def test_a_fault_in_an_included_file_names_it(write):
    write("b.aff", "(1,1);\nhold(9,9,1);")
    report = rigcompile.check(write("a.aff", "include(b.aff);"))
    assert [(fault["file"], fault["line"]) for fault in report["faults"]] == [("b.aff", 5)]
    assert "line 5 of 'b.aff': a hold of no length" in check_summary(report)


def test_animations_for_different_base_bpms_are_a_fault(write, cube):
    chart = write("a.aff", "")
    rigcompile.build(cube, into=chart, fps=1, name="one").write(chart)
    assert rigcompile.check(chart)["ok"]
    line = chart.read_text().count("\n") + 1
    rigcompile.build(cube, into=chart, fps=1, name="two", base_bpm=150).write(chart)
    report = rigcompile.check(chart)
    assert not report["ok"]
    assert [fault["line"] for fault in report["base_bpm_clashes"]] == [line]
    assert "150, and an earlier one for 100" in check_summary(report)


PROJECT = """lastOpenedChartPath: 3.aff
charts:
- {chartPath: 2.aff, baseBpm: 120}
- {chartPath: 3.aff, baseBpm: 222.5}
"""
LEVEL = {
    "index.yml": "- {directory: 007, settingsFile: p.arcproj, type: level}",
    "007/p.arcproj": PROJECT,
    "007/2.aff": START,
    "007/3.aff": START + "include(more/b.aff);\ninclude(../other.aff);",
    "007/3.sc.json": "[]",
    "007/more/b.aff": START + ARC,
    "other.aff": START + ARC,
}


def package(folder, files):
    path = folder / "a.arcpkg"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            if text is not None:
                archive.writestr(name, text)
    return path


def test_a_package_is_opened_at_its_projects_base_bpm(tmp_path):
    path = package(tmp_path, LEVEL)
    report = rigcompile.check(path)
    assert (report["base_bpm"], report["arcs"]) == (222.5, 1)
    assert [fault["line"] for fault in report["faults"]] == [5]
    assert rigcompile.check(path / "2.aff")["base_bpm"] == 120
    assert rigcompile.preview(path, tmp_path / "a.png", time=0, width=64).exists()
    folder = open_chart(path).folder
    assert (folder.read("3.sc.json"), folder.has("2.sc.json")) == (b"[]", False)
    with pytest.raises(RigError, match="this is a package"):
        rigcompile.remove(path, tmp_path / "b.aff")


def test_an_animation_for_another_base_bpm_than_its_packages_is_a_fault(tmp_path, cube):
    text = rigcompile.build(cube, fps=1, base_bpm=120).write(tmp_path / "a.aff").read_text()
    path = package(tmp_path, LEVEL | {"007/2.aff": text, "007/3.aff": text})
    assert rigcompile.check(path / "2.aff")["ok"]
    assert "the package has 222.5" in rigcompile.check(path)["faults"][0]["message"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"index.yml": None}, "no ArcCreate package"),
        ({"index.yml": "[{"}, "YAML"),
        ({"007/p.arcproj": "charts: 5"}, "no level"),
        ({"007/p.arcproj": " " * 2**21}, "past the limit"),
        ({"007/3.aff": None}, "no such file"),
    ],
)
def test_a_bad_package_is_refused(tmp_path, change, cause):
    with pytest.raises(RigError, match=cause):
        rigcompile.check(package(tmp_path, LEVEL | change))


@pytest.mark.parametrize("frame", ["{}", "150\n{}#\n0 10 100 0 1\n2,100\n0"])
@pytest.mark.parametrize("before", ["", ARC])
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("(", "\uff08"),
        (",", "\uff0c"),
        (")", ""),
        ("(", ""),
        ("arc", "acr"),
        ("arc", "Arc"),
        (",s,", ",z,"),
        ("s,0.00", "s,0,00"),
    ],
)
def test_a_mistyped_arc_in_a_model_is_an_error_with_its_line(tmp_path, frame, before, right, wrong):
    mistyped = ARC.replace(right, wrong)
    text = frame.format(before + mistyped + ARC)
    path = tmp_path / "model.txt"
    path.write_text(text, "utf-8")
    line = text.splitlines().index(mistyped.strip()) + 1
    with pytest.raises(RigError, match=f"line {line}: cannot read"):
        rigcompile.build(path)


def test_a_chart_as_a_model_may_have_other_events_and_comments(write):
    camera = "camera(0,0.00,0.00,0.00,0.00,0.00,0.00,s,10);\n"
    model = write("a.aff", camera + ARC + "// arc(1,2,\n" + ARC.replace("0.00,1.00,s", "1/2,2,s"))
    assert rigcompile.build(model, fps=1).report["arcs_per_frame"] == 2
