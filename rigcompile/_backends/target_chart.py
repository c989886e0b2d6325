"""What an animation goes into: the author's chart, or a new one."""

from dataclasses import dataclass, field
from pathlib import Path

from rigcompile._chart.cameras import CameraTrack
from rigcompile._chart.companions import Companions, PenFiles
from rigcompile._chart.mark import Mark
from rigcompile._chart.merge import edited_groups
from rigcompile._chart.reader import Chart, Group
from rigcompile._chart.sealing import sealed_merge
from rigcompile._errors import located


@dataclass(frozen=True, eq=False)
class TargetChart:
    """The author's chart and song, as far as they are given."""

    chart: Chart | None
    path: Path | None  # absolute, since it is saved later, perhaps from another folder
    audio_end: float | None  # in chart milliseconds
    companions: Companions = field(default_factory=Companions)  # the files beside the chart

    @property
    def included_paths(self) -> set[Path]:
        """The files that the chart includes."""
        return set(self.chart.included_paths) if self.chart else set()

    def groups_of(self, scene_name: str) -> list[Group]:
        """List the groups that an earlier build of a scene left."""
        mark = Mark.of(scene_name)
        groups = self.chart.groups if self.chart else []
        return [group for group in groups if group.mark and mark.same_scene(group.mark)]

    def groups_of_others(self, scene_name: str) -> list[Group]:
        """List the flipbook groups of every other scene."""
        mark = Mark.of(scene_name)
        groups = self.chart.groups if self.chart else []
        frames = [group for group in groups if not group.is_pen]
        return [group for group in frames if group.mark and not mark.same_scene(group.mark)]

    def pens_that_stay(self, scene_name: str) -> list[Group]:
        """List the pens that a build of this scene does not replace, in included files too."""
        replaced_lines = {group.line for group in self.groups_of(scene_name)}
        groups = self.chart.all_groups if self.chart else []
        pens = [group for group in groups if group.is_pen and group.of("arc")]
        return [group for group in pens if group.file or group.line not in replaced_lines]

    def companions_with(
        self, scene_name: str, group_count: int, pens: PenFiles | None = None
    ) -> Companions:
        """Give the files that go beside the chart once a scene has this many groups in it."""
        with located(str(self.path)):
            return self.companions.updated(self.chart, Mark.of(scene_name), group_count, pens)

    def merged_with(self, groups_text: bytes, scene_name: str, base_bpm: float) -> bytes:
        """Give the author's chart with these groups in place of the scene's earlier ones."""
        assert self.chart
        with located(str(self.path)):
            return sealed_merge(self.chart, groups_text, Mark.of(scene_name), base_bpm)

    def warnings(self, start: int, end: int) -> list[str]:
        """Find what in the chart does not suit an animation between two chart milliseconds."""
        if not self.chart:
            return []
        return [*CameraTrack(self.chart).warnings(start, end), *edited_groups(self.chart)]

    def audio_warnings(self, end: int) -> list[str]:
        """Warn if the song is over before an animation is."""
        if self.audio_end is not None and end > self.audio_end + 1:
            return [f"the audio ends at {self.audio_end:,.0f} ms, before the animation does."]
        return []
