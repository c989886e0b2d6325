"""One actor's drawings, as a back end is given them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from rigcompile._arrays import Ints
from rigcompile._draw.strokes import Drawer, StagePoses, Strokes

Progress: TypeAlias = Callable[[str, int, int], None]  # an actor's name, poses drawn, poses in all


def no_progress(actor: str, done: int, total: int) -> None:
    """Tell no one."""


@dataclass(frozen=True, eq=False)
class SampledPoses:
    """An actor's N distinct poses, and when each is shown."""

    poses: StagePoses
    sequence: Ints  # (F,): the pose that each frame shows
    edges: Ints  # (F + 1,) chart milliseconds: frame n lasts from edge n until edge n + 1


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
    linger: int  # how many frames each drawing stays

    def blocks(self, threads: int, progress: Progress) -> Iterator[Strokes]:
        """Draw the poses in order, some at a time."""
        poses = self.sampled.poses
        done = 0
        progress(self.actor, done, len(poses))
        for block in self.drawer.draw(poses, threads):
            yield block
            done += len(block.counts)
            progress(self.actor, done, len(poses))
