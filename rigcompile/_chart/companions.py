"""The files that ArcCreate keeps beside a chart: its .sc.json for the app, and the editor's Lua."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from rigcompile._chart import chart_script, merge, unit_merge
from rigcompile._chart.mark import Mark
from rigcompile._chart.reader import Chart, parse_chart
from rigcompile._chart.unit_file import UnitFile
from rigcompile._errors import located
from rigcompile._io.files import read_bytes

SCRIPT_FOLDER = "Scenecontrol"


@dataclass(frozen=True)
class PenFiles:
    """What one scene's pens add beside a chart.

    Attributes:
        write_units: Writes their units, given the index of the first and their groups' numbers.
        module: The Lua that makes the same in the editor.
    """

    write_units: Callable[[int, list[int]], bytes]
    module: bytes


@dataclass(frozen=True, kw_only=True)
class Companions:
    """The contents of one chart's files. None stands for a file that is not there.

    Attributes:
        scenecontrol: `<chart>.sc.json`.
        script: `Scenecontrol/<chart>.lua`.
        modules: Our own files in `Scenecontrol/` that the script requires, by name without `.lua`.
        warnings: What the author should know of the change that led to these.
    """

    scenecontrol: bytes | None = None
    script: bytes | None = None
    modules: dict[str, bytes] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()

    def updated(
        self,
        chart: Chart | None,
        scene: Mark | None,
        group_count: int | None,
        pens: PenFiles | None = None,
    ) -> "Companions":
        """Give the files that suit the chart once a scene's groups are replaced or removed.

        Args:
            chart: The chart as it is now. None for a new one.
            scene: None for every scene.
            group_count: How many groups are merged in. None if the old ones are only removed.
            pens: What those groups need, if they are pens.
        """
        prefix = scene.pen_event if scene else ""
        modules = {name: text for name, text in self.modules.items() if not name.startswith(prefix)}
        if pens and scene:
            modules[chart_script.module_name(scene, pens.module)] = pens.module
        script = self.script
        if modules or chart_script.named_modules(script):
            script = chart_script.with_modules(script, list(modules))

        chart = chart or parse_chart(b"")
        renumbering = merge.renumbering(chart, scene, group_count)
        has_includes = bool(chart.includes.groups or chart.includes.broken)
        # Then none of the file's numbers can change, so it need not even be readable.
        only_appends = None not in renumbering.kept and not has_includes
        if not pens and (not self.scenecontrol or (only_appends and not self.modules)):
            return Companions(scenecontrol=self.scenecontrol, script=script, modules=modules)

        before = UnitFile.parse(self.scenecontrol or unit_merge.NEW_FILE)
        after, warnings = unit_merge.without_scene(before, chart, scene, renumbering)
        scenecontrol = None
        if pens:
            if unit_merge.was_only_ours(before, after):
                after = UnitFile.parse(unit_merge.NEW_FILE)
            units = pens.write_units(len(after.units), renumbering.generated)
            scenecontrol = after.to_bytes(units.decode())
        elif not unit_merge.was_only_ours(before, after):
            scenecontrol = after.to_bytes()
        return Companions(
            scenecontrol=scenecontrol, script=script, modules=modules, warnings=tuple(warnings)
        )

    def has_authors_units(self, chart: Chart) -> bool:
        """Tell whether the .sc.json holds more than the units of generated groups."""
        if not self.modules:
            return bool(self.scenecontrol)
        return bool(self.updated(chart, None, None).scenecontrol)


def scenecontrol_path(chart: Path) -> Path:
    """Give the path of a chart's .sc.json."""
    return chart.with_name(f"{chart.stem}.sc.json")


def script_path(chart: Path, name: str | None = None) -> Path:
    """Give the path of a Lua file of a chart's project, by default the chart's own."""
    return chart.parent / SCRIPT_FOLDER / f"{name or chart.stem}.lua"


def read_companions(chart: Path) -> Companions:
    """Read the files that are beside a chart."""
    script = _read_if_there(script_path(chart))
    names = chart_script.named_modules(script)
    found = {name: _read_if_there(script_path(chart, name)) for name in names}
    return Companions(
        scenecontrol=_read_if_there(scenecontrol_path(chart)),
        script=script,
        modules={name: text for name, text in found.items() if text is not None},
    )


def _read_if_there(path: Path) -> bytes | None:
    try:
        is_there = path.is_file()
    except OSError:  # The chart's name may be as long as a name can be.
        return None
    with located(str(path)):
        return read_bytes(path) if is_there else None
