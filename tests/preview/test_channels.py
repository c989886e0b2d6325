"""The readers of .sc.json in Python and in the browser, against one list of cases."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pytest

from rigcompile import RigError
from rigcompile._chart.channels import PlayerContext
from rigcompile._chart.reader import parse_chart
from rigcompile._chart.scenecontrol import Scenecontrol

CHART = "AudioOffset:0\n-\ntiming(0,100.00,4.00);\ntiming(1000,50.00,3.00);\n"
CASES = tomllib.loads((Path(__file__).parents[1] / "data/channels.toml").read_text("utf-8"))
CASES |= {
    "deep": {
        "units": [*(f"negate [{index + 1}]" for index in range(5000)), "const [1.0]"],
        "error": "nested more than 128 deep",
    },
    "doubling": {
        "units": [*(f"sum [{index + 1}, {index + 1}]" for index in range(60)), "const [1.0]"],
        "error": "more than 2,000 channels",
    },
    "branches that meet again are cheap": {
        "units": [
            *(f"condition [61, 60, {i + 1}, {i + 1}, {i + 1}]" for i in range(60)),
            "const [1.0]",
            "context.currenttiming null",
        ],
        "values": [[0, 1], [1, 1], [2, 1]],
    },
    "cut short": {"text": '[{"Type": "channel.co', "error": "not JSON"},
    "empty": {"text": "", "error": "not JSON"},
    "no list": {"text": "{}", "error": "not a list"},
    "no type": {"text": "[null]", "error": "unit 0 has no Type"},
    "no channel": {"text": '[{"Type": "camera"}]', "error": "used as a channel"},
}

READ_IN_BROWSER = """async ([chart, text, times]) => {
  const { channelValue } = await import("/channels.js");
  const { GroupPlayback } = await import("/playback.js");
  const { parseChart } = await import("/reader.js");
  const { Scenecontrol } = await import("/scenecontrol.js");
  const timings = parseChart(chart).groups.map((group) => new GroupPlayback(group).timings);
  try {
    const channel = new Scenecontrol(text, timings).channel(0);
    return times.map((time) => channelValue(channel, { time, noteSpeed: 4.5, aspect: 4 / 3 }));
  } catch (error) {
    return error.message;
  }
}"""


def read_in_python(text, times):
    try:
        channel = Scenecontrol(text, parse_chart(CHART.encode()).all_groups).channel(0)
    except RigError as error:
        return str(error)
    return channel.at(np.array(times, float), PlayerContext(4.5, 4 / 3)).tolist()


@pytest.fixture(params=["python", "browser"])
def read(request):
    if request.param == "python":
        return read_in_python
    page = request.getfixturevalue("page")
    return lambda text, times: page.evaluate(READ_IN_BROWSER, [CHART, text, times])


def file_text(case):
    if "text" in case:
        return case["text"]
    parts = [unit.split(" ", 1) for unit in case["units"]]
    return json.dumps(
        [{"Type": f"channel.{kind}", "Properties": json.loads(rest)} for kind, rest in parts]
    )


@pytest.mark.parametrize("name", CASES)
def test_a_channel_has_its_values_or_is_refused(read, name):
    case = CASES[name]
    if "error" in case:
        assert case["error"] in read(file_text(case), [0])
    else:
        times, values = zip(*case["values"], strict=True)
        assert read(file_text(case), list(times)) == pytest.approx(values, abs=1e-7)


def test_a_whole_number_is_no_constant_since_arccreate_throws_on_it():
    assert "decimal point" in read_in_python(file_text({"units": ["const [1]"]}), [0])
