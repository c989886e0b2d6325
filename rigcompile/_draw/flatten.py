"""Flattening drawings on to a plane."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rigcompile._draw.strokes import Drawer, StagePoses, Strokes
from rigcompile._stage.camera import PHONE


@dataclass(frozen=True)
class Flattened:
    """Another drawer's strokes, projected through the camera on to each pose's plane."""

    drawer: Drawer

    def draw(self, poses: StagePoses, threads: int) -> Iterator[Strokes]:
        """Draw each pose at one depth. From the camera, the picture stays the same."""
        first_pose = 0
        for block in self.drawer.draw(poses, threads):
            end_pose = first_pose + len(block.counts)
            depths = np.repeat(poses.planes[first_pose:end_pose], block.counts)[:, None]
            ends = PHONE.flatten(block.ends, depths)
            # Set exactly, so that rounding cannot split a drawing over two depths.
            ends[..., 2] = -depths
            yield replace(block, ends=ends)
            first_pose = end_pose
