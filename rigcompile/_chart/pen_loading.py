"""Finding a chart's pens, and joining each to its unit in the .sc.json beside the chart."""

import posixpath
from dataclasses import dataclass, field
from pathlib import Path

from rigcompile._chart.complaints import Complaint
from rigcompile._chart.notes import plays_as_pen
from rigcompile._chart.pen_playback import PlayedPen
from rigcompile._chart.reader import Chart
from rigcompile._chart.scenecontrol import Scenecontrol, UnplayedUnitError
from rigcompile._errors import RigError, first_few
from rigcompile._io.text import decode_text

_UNMOVED = "an upright line 1,000 units tall"
_WAY_OUT = "Build again, or press Rebuild in ArcCreate's editor and save"


@dataclass(frozen=True, kw_only=True)
class ChartPens:
    """A chart's pens, and what is wrong with their file.

    Attributes:
        pens: Those that can be played, in the chart's order.
        text: The .sc.json, or an empty list if it is missing.
        paths: The file that was read, if any.
        faults: Why ArcCreate would show them wrongly.
        is_broken: Whether the fault is that the file cannot be read, so that no pen can be played.
        warnings: What previews leave out.
    """

    pens: list[PlayedPen] = field(default_factory=list)
    text: str = "[]"
    paths: tuple[Path, ...] = ()
    faults: tuple[Complaint, ...] = ()
    is_broken: bool = False
    warnings: tuple[str, ...] = ()


def load_pens(chart: Chart) -> ChartPens:
    """Load a chart's pens. If it has none, its .sc.json is not read."""
    groups = {number: group for number, group in enumerate(chart.all_groups) if plays_as_pen(group)}
    warnings = _edited_pen_warnings(chart)
    if not groups:
        return ChartPens(warnings=tuple(warnings))
    # The author's own groups of this shape need no file.
    generated = [group for group in groups.values() if group.signed]
    first = (generated or list(groups.values()))[0]
    stem, _ = posixpath.splitext(chart.name)
    name = f"{stem}.sc.json"

    if not chart.folder or not chart.folder.has(name):
        message = (
            f"{name!r} is missing, so every pen is {_UNMOVED}. "
            "Keep that file beside the chart, and rename the two together; or build again"
        )
        return ChartPens(
            pens=[PlayedPen(group, None) for group in groups.values()],
            faults=(Complaint(first.line, message, first.file),) if generated else (),
            warnings=tuple(warnings),
        )

    pens = []
    unplayed = []
    try:
        text = decode_text(chart.folder.read(name))
        scenecontrol = Scenecontrol(text, chart.all_groups)
        for number, group in groups.items():
            unit = scenecontrol.unit_of_group.get(number)
            try:
                controller = None if unit is None else scenecontrol.controller(unit)
            except UnplayedUnitError as error:
                unplayed.append(error)
            else:
                pens.append(PlayedPen(group, controller))
    except RigError as error:
        message = f"{name!r} is broken: {str(error).rstrip('.')}. {_WAY_OUT}"
        fault = Complaint(first.line, message, first.file)
        return ChartPens(faults=(fault,), is_broken=True, warnings=tuple(warnings))

    faults = []
    if generated and (mismatch := _find_mismatch(pens, scenecontrol, len(chart.all_groups))):
        message = f"{name!r} is out of step with the chart's groups: {mismatch}. {_WAY_OUT}"
        faults.append(Complaint(first.line, message, first.file))
    if unplayed:
        count = f"{len(unplayed):,} of {len(groups):,}"
        warnings.append(f"{count} pens are left out: {unplayed[0]} of {name!r}.")
    return ChartPens(
        pens=pens,
        text=text,
        paths=(chart.folder.path_of(name),),
        faults=tuple(faults),
        warnings=tuple(warnings),
    )


def _edited_pen_warnings(chart: Chart) -> list[str]:
    """Warn of generated pens that the author has made into something else."""
    generated = [group for group in chart.all_groups if group.is_pen and group.of("arc")]
    lines = [str(group.line) for group in generated if not plays_as_pen(group)]
    if not lines:
        return []
    return [
        f"the pens at lines {first_few(lines)} have been edited, so previews do not move them. "
        "Put your own notes in another group, and build again."
    ]


def _find_mismatch(pens: list[PlayedPen], scenecontrol: Scenecontrol, group_count: int) -> str:
    """Describe a sign that the file was written for other groups than these, if there is one."""
    unmoved = [pen for pen in pens if pen.group.signed and _is_unscaled(pen)]
    if unmoved:
        others = f" and {len(unmoved) - 1:,} more" if len(unmoved) > 1 else ""
        return f"it leaves the pen at line {unmoved[0].group.line}{others} as {_UNMOVED}"
    last = max(scenecontrol.unit_of_group, default=0)
    if last >= group_count:
        return f"it moves group {last}, and the chart has only {group_count - 1}"
    return ""


def _is_unscaled(pen: PlayedPen) -> bool:
    """Tell whether a pen keeps its written length, as under a unit that was meant for another."""
    if not pen.controller or not pen.controller.transform:
        return True
    *_, scale_y, _ = pen.controller.transform
    return scale_y.kind == "const" and scale_y.value == 1
