"""What the layers that end a detector share."""

import numpy as np

from ...core.blob import Blob
from ...core.shapes import Floats
from ..base import HostLayer


class DetectionList(HostLayer):
    """Its top has a row for each box that it finds, which starts with image, class, score, x1, y1, x2, y2."""

    works_in_place = False
    columns = 7
    classes: int  # the background included
    in_pixels = False  # of the net's input, and not in fractions of it
    adds_background = False  # its net has no such class, and it numbers the others from 1

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        top[0].reshape(1, 1, 1, self.columns)

    def write(self, top: Blob, found: list[Floats]) -> None:
        """From the rows of each image. If there is none at all, each image gets one that is -1."""
        if not any(map(len, found)):
            found = list(np.full((len(found), 1, self.columns), -1, np.float32))
        for image, rows in enumerate(found):
            rows[:, 0] = image
        top.write(np.concatenate([np.empty((0, self.columns), np.float32), *found])[None, None])
