"""Whether each editor takes the whole of a chart, as its own reader decides."""

import json

import pytest

import rigcompile

HEADER = "AudioOffset:0\n-\n"
TIMING = "timing(0,100.00,4.00);\n"
ARC = "arc(100,200,0.00,1.00,s,0.00,1.00,0,none,true)"
GROUP = "timinggroup(){\n" + TIMING
BOTH = "arccreate arcade"

BODIES = {
    ARC + "[arctap(100),arctap(200)];": BOTH,
    "( 100 , 1 );": BOTH,
    "timinggroup(NoInput)\n{\n" + TIMING + "};": BOTH,
    "timinggroup(noinput,noclip){\n" + TIMING + "};": BOTH,
    "timinggroup(){\ntiming(50,1.00,4.00);\n};": BOTH,
    GROUP + GROUP + "};\n};": BOTH,
    "scenecontrol(5,hidegroup,0.00,1);": BOTH,
    "(100,1);(200,2);": "arcade",
    "hold (100,200,1);": "arcade",
    "hold(100,\n200,1);": "arcade",
    "hold(100,100,1);": "arcade",
    "hold(200,100,1);": "arcade",
    ARC + " ;": "arcade",
    ARC + "[];": "arcade",
    ARC + "[arctap(120), arctap(150)];": "arcade",
    ARC + "[arctap(120) ,arctap(150)];": "arcade",
    ARC.replace(",0,", ",-1,") + ";": "arcade",
    ARC.replace("true", "true,2.00") + ";": "arcade",
    "camera(0,0.00,0.00,0.00,0.00,0.00,0.00,l,-1);": "arcade",
    "scenecontrol(5,name,word);": "arcade",
    "timinggroup(){\n};": "arcade",
    GROUP + "(5,1);};\n(9,1);\n" + GROUP + "};": "arcade",
    "(100,1)": "arccreate",
    "(0100,1);": "arccreate",
    "(100,6);": "arccreate",
    "(100.4,1);": "arccreate",
    "((1+2)*50,1);": "arccreate",
    "timing(5,100,4);": "arccreate",
    "some words (of mine)": "arccreate",
    "(100,1); // was (200,2);": "arccreate",
    "};": "arccreate",
    'scenecontrol(5,name,"a, b",2*3);': "arccreate",
    "scenecontrol(5,hidegroup,0,1);": "arccreate",
    ARC + "[arctap(150,2.00)];": "arccreate",
    ARC.replace("true", "True") + ";": "arccreate",
    ARC + "[arctap(300)];": "",
    ARC: "",
    "(100,(1+1));": "",
    "(3000000000,1);": "",
    "Hold(100,200,1);": "",
    "hold\uff08100,200,1\uff09;": "",
    "flick(100,0.00,0.00,1.00,1.00);": "",
    "timing(5,100.00,-4.00);": "",
    "timingroup(noinput){\n" + TIMING + "};": "",
    GROUP + "}": "",
}
HEADERS = {
    "AudioOffset:-5\nTimingPointsDensityFactor:2\n-\n": BOTH,
    "-\n": BOTH,
    "AudioOffset:0\n\n-\n": "arcade",
    "AudioOffset:0\nTitle:mine\n-\n": "arcade",
    "AudioOffset:5*2\n-\n": "arccreate",
    "AudioOffset:0\n- \n": "arccreate",
    "AudioOffset:0\n": "",
}
CHARTS = {HEADER + TIMING + body: players for body, players in BODIES.items()}
CHARTS |= {header + TIMING: players for header, players in HEADERS.items()}
CHARTS[HEADER + "(5,1);"] = "arcade"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("text", "players"), CHARTS.items())
def test_each_editor_takes_the_chart_or_not(tmp_path, text, players, newline):
    chart = tmp_path / "a.aff"
    chart.write_text(text, "utf-8", newline=newline)
    taking = [name for name in BOTH.split() if rigcompile.check(chart, player=name)["ok"]]
    assert taking == players.split()


def test_the_recorded_verdicts_of_the_editors_readers(shared, tmp_path):
    chart = tmp_path / "a.aff"
    for name, case in json.loads((shared / "cases/chart-syntax.json").read_text()).items():
        chart.write_text(case.pop("text"))
        assert {who: rigcompile.check(chart, player=who)["ok"] for who in case} == case, name


def test_a_fault_among_many_arcs_has_its_own_line(tmp_path):
    chart = tmp_path / "a.aff"
    arcs = (ARC + ";\n") * 1500
    chart.write_text(HEADER + TIMING + arcs + "hold(5);\n" + arcs)
    assert [fault["line"] for fault in rigcompile.check(chart)["faults"]] == [1504]
