"""The text of a whole chart, round the groups that a back end has written."""

from rigcompile._backends.interface import ChartSettings
from rigcompile._backends.target_chart import TargetChart
from rigcompile._chart.mark import Mark
from rigcompile._chart.sealing import sealed_chart


def whole_chart(groups: bytes, settings: ChartSettings, target_chart: TargetChart) -> bytes:
    """Put a scene's groups into the author's chart, or else beneath a header of our own."""
    if target_chart.chart:
        return target_chart.merged_with(groups, settings.scene_name, settings.base_bpm)
    timings = []
    for beat, bpm in settings.tempo.changes:
        second = float(settings.tempo.seconds(beat))
        timings.append((round(settings.beat_zero + 1000 * second), bpm))
    header = write_header(settings.base_bpm, timings)
    return sealed_chart(header, groups, Mark.of(settings.scene_name))


def write_header(base_bpm: float, tempos: list[tuple[int, float]]) -> bytes:
    """Write the start of a new chart: its header, and a timing for each change of tempo.

    Args:
        base_bpm: The bpm of the first timing, which editors take as the base bpm.
        tempos: The time in milliseconds and the bpm of each tempo, in order.
    """
    bpm_at_time = {0: base_bpm}
    for time, exact_bpm in tempos:
        bpm = round(exact_bpm, 2)
        current_bpm = bpm_at_time[max(bpm_at_time)]
        if bpm != current_bpm:
            bpm_at_time[max(time, 1)] = bpm  # Time 0 is kept for the base bpm.

    timings = [f"timing({time},{bpm:.2f},4.00);\n" for time, bpm in bpm_at_time.items()]
    return "".join(["AudioOffset:0\n-\n", *timings]).encode()
