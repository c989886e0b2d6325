"""The `pens` scheme: a few hundred groups of one arc each, which ArcCreate's scenecontrol moves."""

from dataclasses import dataclass

from rigcompile._backends.interface import Backend, ChartSettings, Output
from rigcompile._backends.pens.assemble import assemble_pens
from rigcompile._backends.pens.encoding import encode_actor
from rigcompile._backends.pens.pen import PenActor
from rigcompile._backends.target_chart import TargetChart
from rigcompile._draw.drawings import Drawings, Progress
from rigcompile._draw.strokes import Medium
from rigcompile._stage.camera import PHONE

# The default width for each stage unit between the eye and the figure. It is about 3 pixels at
# 1080p: phones draw without antialiasing, so a thinner line would break up.
_WIDTH_A_DISTANCE = 0.003
_MIN_DISTANCE = 1.0
_CLEARANCE = 1.8  # line widths. Thick lines that run side by side merge, but thin ones scribble.


@dataclass(frozen=True)
class Pens(Backend[PenActor]):
    """Draws with lines of any width and colour, at a cost that hardly grows with the song."""

    settings: ChartSettings

    def medium(self, line_width: float | None, depth: float) -> Medium:
        """Give the width that was asked for or else a thin one, and no lattice."""
        distance = max(PHONE.eye[2] + depth, _MIN_DISTANCE)
        width = line_width or round(_WIDTH_A_DISTANCE * float(distance), 3)
        return Medium(
            width,
            origin=(0.0, 0.0),
            resolution=(0.0, 0.0),
            clearance=_CLEARANCE,
            needs_anchors=True,
        )

    def encode(self, drawings: Drawings, threads: int, progress: Progress) -> PenActor:
        """Key the pens that draw an actor."""
        return encode_actor(drawings, self.settings, threads=threads, progress=progress)

    def assemble(self, actors: dict[str, PenActor], target_chart: TargetChart) -> Output:
        """Write the pens' groups, their keys and the editor's script."""
        return assemble_pens(actors, self.settings, target_chart)
