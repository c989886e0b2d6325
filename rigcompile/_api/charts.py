"""Checking a chart, and taking animations out of it."""

from os import PathLike
from pathlib import Path
from typing import Any

from rigcompile._chart import merge
from rigcompile._chart.check import check_chart
from rigcompile._chart.mark import Mark
from rigcompile._chart.reader import read_chart
from rigcompile._chart.saving import save_chart
from rigcompile._chart.syntax import PLAYERS
from rigcompile._errors import RigError, in_range, unknown
from rigcompile._io.saving import check_output
from rigcompile._reports import CheckReport


def check(
    chart: str | PathLike[str],
    *,
    player: str | None = None,
    note_speed: float = 4.5,
    base_bpm: float | None = None,
) -> CheckReport:
    """A chart's syntax by player, its cost, and its gaps and ghosts: what `rigcompile check --json` prints."""
    if player is not None and player not in PLAYERS:
        raise RigError(f"--player: {unknown('player', player, PLAYERS)}")
    in_range("--note-speed", note_speed, 1, 10)
    in_range("--base-bpm", base_bpm, 1, 10_000)
    parsed = read_chart(Path(chart))
    return check_chart(
        parsed, Path(chart).stat().st_size, base_bpm or parsed.base_bpm, note_speed, player
    )


def remove(
    chart: str | PathLike[str], output: str | PathLike[str], *, name: str | None = None
) -> dict[str, Any]:
    """Write the chart without its generated groups, or without those of the scene of this name.

    Returns the number of `groups` that went, the `backup` if one was made, and `warnings`.
    """
    parsed = read_chart(Path(chart))
    text, count = merge.remove(parsed, None if name is None else Mark.of(name, "").scene)
    if name is not None and not count:
        raise RigError(
            f'{chart} has no groups of a scene named "{name}". A scene is named after its file, without the suffix.'
        )
    warnings = merge.edited_groups(parsed)
    first = min((group.line for group in parsed.groups if group.mark), default=len(parsed.text))
    if any(group.line > first and not group.mark for group in parsed.groups):
        warnings.append(
            "groups of your own came after the generated ones, so their numbers are now lower."
        )
    backup = save_chart(check_output(output, ".aff"), text, Path(chart))
    return {"groups": count, "backup": backup and str(backup), "warnings": warnings}
