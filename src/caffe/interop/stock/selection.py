"""Choosing cells along an axis: slices, steps, pads and gathers."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.shapes import with_size
from .drafts import Wire, layer, layers_tops
from .products import around, each_channel_filtered, mixed, one_hot, reshaped, zero_matrix

ZERO = -1  # the index that gives a zero
FEW_RUNS = 4  # up to so many runs of neighbouring cells, Slice and Concat are cheaper than a matrix
LARGE_MATRIX = 1 << 22
MOST_RUNS = 4096


class Cells(NamedTuple):
    """The origin of a wire that has these rows and columns of another. Those beyond the edges are zeros."""

    source: Wire
    ranges: tuple[range, ...]

    @property
    def is_inside(self) -> bool:
        return all(r[0] >= 0 and r[-1] < n for r, n in zip(self.ranges, self.source.shape[2:], strict=True))


def joined(parts: Sequence[Wire], axis: int) -> Wire:
    if len(parts) == 1:
        return parts[0]
    return layer("Concat", *parts, concat_param={} if axis == 1 else {"axis": axis})


def cut(x: Wire, axis: int, points: Sequence[int]) -> list[Wire]:
    if not points:
        return [x]
    return layers_tops("Slice", [x], [], len(points) + 1, slice_param={"axis": axis, "slice_point": points})


def runs_joined(x: Wire, axis: int, runs: Sequence[range]) -> Wire:
    """These ranges of the axis, one after another, by a Slice and a Concat."""
    bounds = sorted({0, x.shape[axis], *(end for run in runs for end in (run.start, run.stop))})
    pieces, place = cut(x, axis, bounds[1:-1]), {bound: number for number, bound in enumerate(bounds)}
    return joined([piece for run in runs for piece in pieces[place[run.start] : place[run.stop]]], axis)


def sliced(x: Wire, axis: int, start: int, stop: int) -> Wire:
    return runs_joined(x, axis, [range(start, stop)])


def cells(x: Wire, ranges: Sequence[range]) -> Wire:
    """These rows and columns of each map, by a filter with a single 1. Every converter has a Convolution."""
    if all(r == range(n) for r, n in zip(ranges, x.shape[2:], strict=True)):
        return x
    if isinstance(x.origin, Cells) and x.origin.is_inside and Cells(x, tuple(ranges)).is_inside:
        pairs = zip(x.origin.ranges, ranges, strict=True)
        x, ranges = x.origin.source, [first[r[0] : r[-1] + 1 : r.step] for first, r in pairs]
    axes = list(zip(ranges, x.shape[2:], strict=True))
    pads = [max(0, -r[0], r[-1] - (n - 1)) for r, n in axes]
    taps = [r[0] + pad for r, pad in zip(ranges, pads, strict=True)]
    # The kernel is made large enough that no window fits after the wanted ones.
    least = [n + 2 * pad - len(r) * r.step + 1 for (r, n), pad in zip(axes, pads, strict=True)]
    kernel = zero_matrix(*(max(tap + 1, size) for tap, size in zip(taps, least, strict=True)))
    kernel[tuple(taps)] = 1
    y = each_channel_filtered(x, kernel, stride=[r.step for r in ranges], pad=pads)
    y.origin = Cells(x, tuple(ranges))
    return y


def as_range(indices: NDArray, length: int) -> range | None:
    """The rising range that gives these indices, with a ZERO wherever it leaves the axis."""
    (places,) = np.nonzero(indices != ZERO)
    if not len(places):
        return None
    step = int(indices[places[1]] - indices[places[0]]) if len(places) > 1 else 1
    start = int(indices[places[0]] - places[0] * step)
    steps = start + step * np.arange(len(indices))
    fits = step > 0 and np.array_equal(np.where((steps >= 0) & (steps < length), steps, ZERO), indices)
    return range(start, start + step * len(indices), step) if fits else None


def stepped(x: Wire, axis: int, steps: range) -> Wire:
    """The cells in a range with a step along the axis. Those beyond its ends are zeros."""
    start, stop = max(steps[0], 0), min(steps[-1] + 1, x.shape[axis])
    if max(start, x.shape[axis] - stop) > steps.step:  # the filter would have to span all that is left out
        x, steps = sliced(x, axis, start, stop), range(steps.start - start, steps.stop - start, steps.step)
    if len(x.shape) == 4 and axis >= 2:
        return cells(x, [steps if i == axis else range(x.shape[i]) for i in (2, 3)])
    before, length, after = around(x.shape, axis)
    y = cells(reshaped(x, (before, 1, length, after)), [steps, range(after)])
    return reshaped(y, with_size(x.shape, axis, len(steps)))


def taken(x: Wire, axis: int, indices: NDArray) -> Wire:
    """The cells at these indices along the axis."""
    length, has_zeros = x.shape[axis], bool((indices == ZERO).any())
    starts = [0, *(np.flatnonzero(np.diff(indices) != 1) + 1).tolist(), len(indices)]
    runs = [range(indices[a], indices[a] + b - a) for a, b in pairwise(starts[: MOST_RUNS + 2])]
    is_small = length * len(indices) <= LARGE_MATRIX
    mixes_channels = (axis, len(x.shape)) == (1, 4) and is_small
    if (has_zeros or len(runs) > 1) and not mixes_channels and (steps := as_range(indices, length)):
        return stepped(x, axis, steps)
    is_map_axis = axis >= 2 and len(runs) <= FEW_RUNS**2
    if not has_zeros and (len(runs) <= FEW_RUNS or is_map_axis or (not is_small and len(runs) <= MOST_RUNS)):
        return runs_joined(x, axis, runs)
    return mixed(x, axis, one_hot(indices, length))


def zero_padded(x: Wire, before: Sequence[int], after: Sequence[int]) -> Wire:
    """x with so many zeros before and after each axis. A negative number crops."""
    ranges = [range(-a, n + b) for a, n, b in zip(before, x.shape, after, strict=True)]
    is_maps = len(x.shape) == 4 and min(*before, *after) >= 0
    for axis, wanted in enumerate(ranges[:2] if is_maps else ranges):
        places = np.array(wanted)
        x = taken(x, axis, np.where((places >= 0) & (places < x.shape[axis]), places, ZERO))
    return cells(x, ranges[2:]) if is_maps else x
