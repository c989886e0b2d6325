"""Taking animations out of a chart."""

from os import PathLike
from pathlib import Path

from rigcompile._chart import merge
from rigcompile._chart.companions import read_companions
from rigcompile._chart.mark import Mark
from rigcompile._chart.project_saving import Source, save_project
from rigcompile._chart.reader import Chart, read_chart
from rigcompile._errors import RigError, located
from rigcompile._io.saving import check_output, is_same_file, plain_file
from rigcompile._reports import RemoveReport


def remove(
    chart: str | PathLike[str], output: str | PathLike[str], *, name: str | None = None
) -> RemoveReport:
    """Write the chart without its generated groups, or without those of the scene of this name.

    Its .sc.json and its scripts lose what belonged to those groups too.

    Returns:
        The number of `groups` that went, the `backup` if one was made, and `warnings`.
    """
    parsed = read_chart(Path(chart))
    scene = None if name is None else Mark.of(name)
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
    path = check_output(output, ".aff")
    edits = parsed.data if is_same_file(path, Path(chart)) else None
    source = Source(Path(chart), read_companions(Path(chart)))
    with located(str(chart)):
        companions = source.companions.updated(parsed, scene, None)
    warnings += companions.warnings
    file = plain_file(path, text, edits=edits)
    backups = save_project(
        file, companions, source=source, scene=None, inputs=parsed.included_paths
    )
    backup = backups.get(path)
    return RemoveReport(groups=count, backup=str(backup) if backup else None, warnings=warnings)


def _has_own_groups_after_ours(chart: Chart) -> bool:
    generated = [group.line for group in chart.groups if group.mark]
    own = [group.line for group in chart.groups if not group.mark]
    return bool(generated) and max(own) > min(generated)
