"""Taking animations out of a chart."""

from os import PathLike
from pathlib import Path

from rigcompile._chart import merge
from rigcompile._chart.mark import Mark
from rigcompile._chart.reader import Chart, read_chart
from rigcompile._chart.saving import save_chart
from rigcompile._errors import RigError
from rigcompile._io.saving import check_output
from rigcompile._reports import RemoveReport


def remove(
    chart: str | PathLike[str], output: str | PathLike[str], *, name: str | None = None
) -> RemoveReport:
    """Write the chart without its generated groups, or without those of the scene of this name.

    Returns:
        The number of `groups` that went, the `backup` if one was made, and `warnings`.
    """
    parsed = read_chart(Path(chart))
    scene = None if name is None else Mark.of(name, "").scene
    text, count = merge.remove(parsed, scene)
    if name is not None and not count:
        raise RigError(
            f'{chart} has no groups of a scene named "{name}". '
            "A scene is named after its file, without the suffix."
        )
    warnings = merge.edited_groups(parsed)
    if _has_own_groups_after_ours(parsed):
        warnings.append(
            "groups of your own came after the generated ones, so their numbers are now lower."
        )
    backup = save_chart(check_output(output, ".aff"), text, Path(chart))
    return RemoveReport(groups=count, backup=str(backup) if backup else None, warnings=warnings)


def _has_own_groups_after_ours(chart: Chart) -> bool:
    generated = [group.line for group in chart.groups if group.mark]
    own = [group.line for group in chart.groups if not group.mark]
    return bool(generated) and max(own) > min(generated)
