"""Checking a chart."""

from os import PathLike
from pathlib import Path

from rigcompile import _limits
from rigcompile._chart.check import check_chart
from rigcompile._chart.packages import open_chart
from rigcompile._chart.syntax import PLAYERS
from rigcompile._errors import RigError, in_range, unknown
from rigcompile._reports import CheckReport


def check_player_settings(note_speed: float, base_bpm: float | None) -> None:
    """Refuse settings that no player can have."""
    in_range("--note-speed", note_speed, _limits.SLOWEST_NOTE_SPEED, _limits.FASTEST_NOTE_SPEED)
    in_range("--base-bpm", base_bpm, _limits.SLOWEST_BPM, _limits.FASTEST_BPM)


def check(
    chart: str | PathLike[str],
    *,
    player: str | None = None,
    note_speed: float = _limits.DEFAULT_NOTE_SPEED,
    base_bpm: float | None = None,
) -> CheckReport:
    """Check a chart's syntax, cost, gaps and ghosts: what `rigcompile check --json` prints.

    `chart` is an .aff file or an .arcpkg package.
    """
    if player is not None and player not in PLAYERS:
        raise RigError(f"--player: {unknown('player', player, PLAYERS)}")
    check_player_settings(note_speed, base_bpm)
    parsed = open_chart(Path(chart))
    base_bpm = base_bpm or parsed.base_bpm
    return check_chart(parsed, base_bpm=base_bpm, note_speed=note_speed, player=player)
