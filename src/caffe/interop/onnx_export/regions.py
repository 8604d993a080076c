"""ROI pooling without `MaxRoiPool`, which OpenCV lacks."""

import numpy as np

from ...core.shapes import Shape
from .terms import OnnxLoop, Term


def rounded(x: Term) -> Term:
    """Halves go away from zero, where ONNX's Round takes them to the even number."""
    size = x.apply("Abs")
    whole = size.apply("Floor")
    return (whole + (size - whole >= 0.5).as_floats()) * x.apply("Sign")


def bin_edges(first: Term, last: Term, bins: int, length: Term) -> tuple[Term, Term]:
    """[region, bin] along one axis: the first cell of each bin, and the one after its last."""
    step, numbers = (last - first + 1.0).apply("Max", 1.0) / float(bins), np.arange(bins, dtype=np.float32)
    low, high = (step * numbers).apply("Floor"), (step * (numbers + 1)).apply("Ceil")
    return (low + first).apply("Relu").apply("Min", length), (high + first).apply("Relu").apply("Min", length)


def longest(low: Term, high: Term) -> Term:
    """At least 1, even if there are no regions."""
    return (high - low).reshape(-1).join([1.0], axis=0).apply("ReduceMax")


def roi_max_pool(x: Term, regions: Term, channels: int, size: Shape, scale: float) -> Term:
    """A loop visits the cells of all bins at once. A bin that has run out of cells repeats its last."""
    items, height, width = (x.size(axis).as_floats() for axis in (0, 2, 3))
    item, corners = regions.part(0, 1), rounded(regions.part(1, 5) * float(scale))
    item = ((item > 0.0) & (items > item)).choose(item.apply("Floor"), 0.0)
    top, bottom = bin_edges(corners.part(1, 2), corners.part(3, 4), size[0], height)
    left, right = bin_edges(corners.part(0, 1), corners.part(2, 3), size[1], width)
    across = longest(left, right)
    turns = (longest(top, bottom) * across).as_ints().apply("Squeeze", [0])
    cells = x.transpose(0, 2, 3, 1).reshape(-1, channels)

    def visit(down: Term, along: Term) -> Term:
        """[region and bin, channel]: each bin's cell at this distance from its first."""

        def here(term: Term) -> Term:
            return Term(down.builder, term.name)  # in the loop's body, if `down` is

        rows = (here(top) + down).apply("Min", here(bottom) - 1.0).apply("Relu") + here(item) * height
        columns = (here(left) + along).apply("Min", here(right) - 1.0).apply("Relu")
        starts = rows.as_ints() * here(width).as_ints()
        places = starts.apply("Unsqueeze", [2]) + columns.as_ints().apply("Unsqueeze", [1])
        return here(cells).apply("Gather", places.reshape(-1), axis=0)

    zero = x.literal(0.0)
    loop = OnnxLoop(visit(zero, zero))
    turn, (best,) = loop.turn.as_floats(), loop.state
    down = ((turn + 0.5) / across).apply("Floor")
    (maxima,) = loop.run(turns, [best.apply("Max", visit(down, turn - down * across))])
    filled = (bottom > top).apply("Unsqueeze", [2]) & (right > left).apply("Unsqueeze", [1])
    by_bin = filled.apply("Unsqueeze", [3]).choose(maxima.reshape(-1, *size, channels), 0.0)
    return by_bin.transpose(0, 3, 1, 2)
