"""One actor's drawings, as a back end is given them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from rigcompile._arrays import Ints
from rigcompile._draw.strokes import Drawer, Medium, StagePoses, Strokes
from rigcompile._errors import RigError

Progress: TypeAlias = Callable[[str, int, int], None]  # an actor's name, poses drawn, poses in all


def no_progress(actor: str, done: int, total: int) -> None:
    """Tell no one."""


@dataclass(frozen=True, eq=False)
class SampledPoses:
    """An actor's N distinct poses, and when each is shown."""

    poses: StagePoses
    sequence: Ints  # (F,): the pose that each frame shows
    edges: Ints  # (F + 1,) chart milliseconds: frame n lasts from edge n until edge n + 1
    is_cropped: bool = False  # whether its author means part of it to be out of sight


@dataclass(frozen=True, kw_only=True)
class Drawings:
    """One drawing for each distinct pose of an actor.

    The strokes are made as they are read. So a back end keeps only its own compact form of them,
    and can refuse a chart that is too large before most of it is drawn.
    """

    actor: str
    style: str
    drawer: Drawer
    sampled: SampledPoses
    budget: int | None = None  # the most segments in one
    medium: Medium
    flat: bool  # whether each drawing lies on its pose's plane
    is_close: bool  # whether it has close shots, whose faces must stay finely drawn
    linger: int  # how many frames each drawing stays
    ink: str  # "model", "trace" or "#RRGGBB"

    def blocks(self, threads: int, progress: Progress) -> Iterator[Strokes]:
        """Draw the poses in order, some at a time."""
        poses = self.sampled.poses
        done = 0
        progress(self.actor, done, len(poses))
        for block in self.drawer.draw(poses, threads):
            yield block
            done += len(block.counts)
            progress(self.actor, done, len(poses))


def nothing_to_draw(drawings: Drawings) -> RigError:
    """Word the refusal of an actor whose drawings are all empty."""
    way_out = "a larger budget"
    if drawings.style == "bones":
        way_out = "another style, if it has no skeleton"
    return RigError(
        f"{drawings.actor} has nothing to draw as {drawings.style}. "
        f"Keep it on screen, or try a larger size, or {way_out}."
    )


def off_screen_warnings(drawings: Drawings) -> tuple[str, ...]:
    """Warn of an actor that is not always all in view, unless that is planned."""
    if drawings.sampled.is_cropped:
        return ()
    return (
        f"{drawings.actor} leaves the screen, or the depth that players draw. "
        "Try a smaller size, or move it. For a close-up, give --shot waist or --shot face.",
    )
