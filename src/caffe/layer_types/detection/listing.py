"""What the layers that end a detector share."""

import numpy as np

from ...core.blob import Blob
from ...core.shapes import Floats
from ..base import HostLayer


class DetectionList(HostLayer):
    """The base of the layers that give a row for each box: image, class, score, x1, y1, x2, y2 and so on."""

    works_in_place = False
    columns = 7
    classes: int  # the background included
    in_pixels = False  # whether boxes are in pixels of the net's input, or else in fractions of it
    adds_background = False  # whether the net scores no background, and the layer numbers its classes from 1

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        top[0].reshape(1, 1, 1, self.columns)

    def write(self, top: Blob, found: list[Floats]) -> None:
        """Writes each image's rows to the top. If no image has any, each gets one row of -1."""
        if not any(map(len, found)):
            found = list(np.full((len(found), 1, self.columns), -1, np.float32))
        for image, rows in enumerate(found):
            rows[:, 0] = image
        top.write(np.concatenate([np.empty((0, self.columns), np.float32), *found])[None, None])
