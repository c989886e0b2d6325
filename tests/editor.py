"""A stand-in for ArcCreate: its editor's Lua interface and saving, and its app's channels.

It has only the members that ArcCreate has, so a script that names another fails here too.
"""

import json
import re
from bisect import bisect_right
from pathlib import Path

import numpy as np
from lupa.lua52 import LuaRuntime  # ArcCreate's MoonSharp is Lua 5.2.

POSITION = [part + axis for part in ("translation", "rotation", "scale") for axis in "XYZ"]
COLOUR = ["color" + part for part in "RGBAHSV"]
AT_REST = {"active": 1} | dict.fromkeys(POSITION[6:], 1) | dict.fromkeys(COLOUR[:4], 255)
f32 = np.float32


class Channel:
    def __init__(self, kind, *properties):
        self.kind, self.properties = "channel." + kind, list(properties)

    def addKey(self, time, value, easing):
        assert self.kind == "channel.key" and time == int(time)
        self.properties.append(f"{int(time)},{value:.7G},{easing}")
        return self


class Builder:
    def keyframe(self):
        return Channel("key")

    def constant(self, value):
        return Channel("const", float(f32(value)))

    def condition(self, control, threshold, above, equal, below):
        return Channel("condition", control, threshold, above, equal, below)

    def saw(self, easing, period, low, high, offset):
        return Channel("saw", period, offset, low, high, easing)


class Context:
    @property
    def currentTiming(self):
        return Channel("context.currenttiming")


class NoteGroup:
    def __init__(self, number):
        names = ["active", *POSITION, *COLOUR]
        channels = {name: Channel("const", float(AT_REST.get(name, 0))) for name in names}
        vars(self).update(channels, kind=f"tg.{number}", parent=None, changed=set())

    def __setattr__(self, name, channel):
        assert isinstance(vars(self)[name], Channel) and isinstance(channel, Channel)
        vars(self)[name] = channel
        self.changed.add(name)

    def setParent(self, parent):
        vars(self)["parent"] = parent

    @property
    def properties(self):
        result = [self.parent, self.active]
        for module in (POSITION, COLOUR):
            result += [not self.changed.isdisjoint(module), *(vars(self)[n] for n in module)]
        return [*result, False, *(Channel("const", 0.0) for _ in range(13))]


class Scene(dict):
    def note_group(self, number):
        return self.setdefault(number, NoteGroup(number))


def events_of(chart):
    """Each scenecontrol event's group, name and numbers. Included groups come last."""
    text = chart.read_text("utf-8-sig")
    for name in re.findall(r"include\((.*)\)", text):
        included = (chart.parent / name).read_text()
        text += included[included.index("timinggroup") :]
    count = current = 0
    for word, inside in re.findall(r"^\s*(\w+|\})(?:\(([^)]*)\))?", text, re.MULTILINE):
        if word == "timinggroup":
            current = count = count + 1
        elif word == "}":
            current = 0
        elif word == "scenecontrol":
            time, name, *numbers = inside.split(",")
            yield current, name, [int(time), *map(float, numbers)]


def editor_units(chart, *, backwards=False):
    """Run a chart's scripts and events, and give the .sc.json that saving would write."""
    folder, scene, handlers = chart.parent / "Scenecontrol", Scene(), {}

    def add_scenecontrol(name, _argument_names, handler):
        assert name not in handlers
        handlers[name] = handler

    lua = LuaRuntime()

    def run(name):
        return lua.execute((folder / f"{name}.lua").read_text("utf-8-sig"))

    names = lua.globals()
    names.Channel, names.Context = Builder(), Context()
    names.Scene = lua.table(getNoteGroup=scene.note_group)
    names.addScenecontrol, names.require = add_scenecontrol, run
    for name in ("init", chart.stem):
        if (folder / f"{name}.lua").exists():
            run(name)

    for group, name, (time, *numbers) in list(events_of(chart))[:: -1 if backwards else 1]:
        if name == "hidegroup":
            hiding = Channel("key").addKey(-999999, 1, "cnsti").addKey(time, 0, "cnsti")
            scene.note_group(group).active = hiding
        elif name in handlers:
            handlers[name](lua.table(timingGroup=group, args=lua.table(*numbers)))

    units, indices = [{"Type": "versioning", "Properties": [1]}], {}

    def add(unit):
        if not isinstance(unit, Channel | NoteGroup):
            return unit
        if unit not in indices:
            indices[unit] = len(units)
            units.append({"Type": unit.kind})
            units[indices[unit]]["Properties"] = [add(each) for each in unit.properties] or None
        return indices[unit]

    for group in scene.values():
        add(group)
    return units


def save_in_editor(chart):
    text = json.dumps(editor_units(chart), separators=(",", ":"))
    chart.with_suffix(".sc.json").write_text(text)


class App:
    """The values of a .sc.json's channels, in float32."""

    def __init__(self, units):
        if isinstance(units, Path):
            units = json.loads(units.with_suffix(".sc.json").read_bytes())
        self.units = [(unit["Type"], unit["Properties"]) for unit in units]
        self.groups = {int(kind[3:]): p for kind, p in self.units if kind.startswith("tg.")}
        assert len(self.groups) == sum(kind.startswith("tg.") for kind, _ in self.units)

    def parent(self, group):
        index = self.groups[group][0]
        return None if index is None else int(self.units[index][0][3:])

    def at(self, group, name, time):
        properties = self.groups[group]
        assert len(properties) == 34
        for switch, module in ((2, POSITION), (12, COLOUR)):
            if name in module and properties[switch]:
                return self.value(properties[switch + 1 + module.index(name)], time)
        return self.value(properties[1], time) if name == "active" else AT_REST.get(name, 0)

    def value(self, index, time):
        kind, p = self.units[index]
        if kind == "channel.const":
            assert type(p[0]) is float
            return f32(p[0])
        if kind == "channel.context.currenttiming":
            return f32(time)
        if kind == "channel.condition":
            side = int(np.sign(self.value(p[0], time) - self.value(p[1], time)))
            return self.value(p[3 - side], time)
        if kind == "channel.saw":
            period, offset, low, high = (self.value(each, time) for each in p[:4])
            return low + (high - low) * (np.fmod(f32(time) + offset, period) / period)
        assert kind == "channel.key"
        after = bisect_right(p, time, key=lambda key: int(key.split(",")[0]))
        start, value, easing = p[max(after - 1, 0)].split(",")
        if after in (0, len(p)) or easing == "cnsti":
            return f32(value)
        assert easing == "l"
        end, next_value, _ = p[after].split(",")
        return np.interp(time, [int(start), int(end)], [float(value), float(next_value)])
