"""Boxes, as arrays whose last axis is x1, y1, x2, y2.

Most are in fractions of their image. For those in pixels both ends count, so `pixel=1` adds to each side.
"""

import numpy as np

from ..core.shapes import Floats


def sizes(boxes: Floats, pixel: int = 0) -> Floats:
    """Widths and heights."""
    return boxes[..., 2:] - boxes[..., :2] + np.float32(pixel)


def areas(boxes: Floats, pixel: int = 0) -> Floats:
    """A box whose corners are reversed has the area 0."""
    width, height = boxes[..., 2] - boxes[..., 0], boxes[..., 3] - boxes[..., 1]
    return np.where(np.minimum(width, height) < 0, np.float32(0), (width + pixel) * (height + pixel))


def intersections(a: Floats, b: Floats, pixel: int = 0) -> Floats:
    """The area that each box of `a` (rows) has in common with each of `b` (columns)."""
    first, second = a.T[:, :, None], np.ascontiguousarray(b.T)[:, None]
    sides = np.minimum(first[2:], second[2:])
    sides -= np.maximum(first[:2], second[:2])
    if pixel:
        sides += pixel
    np.maximum(sides, np.zeros(len(b), np.float32), out=sides)  # NumPy is slower with a scalar here
    return sides[0] * sides[1]


def overlaps(a: Floats, b: Floats, pixel: int = 0) -> Floats:
    """Intersection over union, of each box of `a` (rows) with each of `b` (columns)."""
    common = intersections(a, b, pixel)
    # Where two boxes have no area at all, this makes the quotient 0.
    union = np.maximum(areas(a, pixel), np.finfo(np.float32).tiny)[:, None] + areas(b, pixel)
    union -= common
    common /= union
    return common


def relative_to(window: Floats, boxes: Floats) -> Floats:
    """The boxes in fractions of the window, which is a box too."""
    return ((boxes.reshape(-1, 2, 2) - window[:2]) / sizes(window)).reshape(-1, 4)
