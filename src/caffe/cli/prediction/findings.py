"""What a net's output says about one picture or one item of a batch."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ...core.shapes import Floats


@dataclass(frozen=True)
class Finding:
    """A class, a box or a line of text."""

    id: int
    label: str
    score: float  # in a segmentation, the class's share of the picture
    box: tuple[float, ...] = ()  # x1, y1, x2, y2 in the picture's pixels


@dataclass(frozen=True)
class Findings:
    """A segmentation is "classes" with a mask. "raw" is an output that can be saved, but not read."""

    kind: Literal["classes", "boxes", "text", "picture", "raw"]
    items: list[Finding]  # best first
    mask: NDArray[np.intp] | None = None  # a class for each cell of the net's output
    planes: Floats | None = None  # a picture that the net made, in the units of its input
    scores: Floats | None = None  # of all classes
