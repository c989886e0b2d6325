"""What the animation goes into: the author's chart, or a new one."""

from collections.abc import Iterable

from rigcompile._backends.flipbook.groups import PARKING
from rigcompile._backends.flipbook.text import write_header
from rigcompile._chart.cameras import CameraTrack
from rigcompile._chart.mark import Mark
from rigcompile._chart.merge import edited_groups, merge
from rigcompile._chart.notes import read_notes
from rigcompile._errors import RigError, located
from rigcompile._io.audio import audio_length
from rigcompile._scene.source import Source

_PAST_THE_EVENTS, _PAST_THE_AUDIO = 60_000, 10_000  # ms


class Host:
    def __init__(self, source: Source, base_bpm: float) -> None:
        self._source, self._chart, self._base_bpm = source, source.chart, base_bpm
        self._mark = Mark.of(source.name, "")
        marked = [group for group in self._chart.groups if group.mark] if self._chart else []
        self._others = [
            group for group in marked if group.mark and group.mark.scene != self._mark.scene
        ]
        self.replaced = len(marked) - len(self._others)  # this scene's earlier groups
        self._audio_end = None
        if source.audio:
            with source.problems.at("song", "audio"), located(str(source.audio)):
                self._audio_end = 1000 * audio_length(source.audio) - self._offset()
            source.problems.stop_if_any()

    def _offset(self) -> float:
        text, line = self._chart.header.get("AudioOffset", ("0", 0)) if self._chart else ("0", 0)
        try:
            return float(int(text))
        except ValueError:
            raise RigError(
                f"the chart's AudioOffset, at line {line}, is not a whole number."
            ) from None

    def parking(self, end: int) -> int:
        """A time that the song never reaches."""
        if self._audio_end is not None:
            return round(max(self._audio_end, end) + _PAST_THE_AUDIO)
        # An author can park groups too, and some park them further off than our arcs could follow.
        last = min(self._chart.last_event, 10 * PARKING) if self._chart else 0
        return round(max(PARKING, max(last, end) + _PAST_THE_EVENTS))

    def taken(self) -> list[tuple[int, int]]:
        """The stretches in which other scenes have written their arcs."""
        others = (read_notes(group).arcs[..., 0] for group in self._others)
        return sorted((int(times.min()), int(times.max())) for times in others if len(times))

    def receive(self, pieces: Iterable[bytes]) -> bytes:
        """The whole file."""
        song, tempo = self._source.scene.song, self._source.tempo
        if self._chart:
            with located(str(self._source.chart_path)):
                return merge(self._chart, b"".join(pieces), self._mark, self._base_bpm)
        tempos = [
            (round(song.start + 1000 * float(tempo.seconds(beat))), bpm)
            for beat, bpm in tempo.changes
        ]
        return b"".join([write_header(self._base_bpm, tempos), *pieces])

    def warnings(self, start: int, end: int) -> list[str]:
        found = (
            [*CameraTrack(self._chart).warnings(start, end), *edited_groups(self._chart)]
            if self._chart
            else []
        )
        if others := {group.timings[0][1] for group in self._others} - {self._base_bpm}:
            found.append(
                f"another animation in this chart was built for a base bpm of {min(others):g}, and this one for "
                f"{self._base_bpm:g}. A project has only one: build both with the same --base-bpm."
            )
        if self._audio_end is not None and end > self._audio_end + 1:
            found.append(f"the audio ends at {self._audio_end:,.0f} ms, before the animation does.")
        return found
