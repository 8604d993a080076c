"""Reading maps between their cells: at places that the data gives, and at places that the shapes give."""

from collections.abc import Sequence
from functools import reduce
from itertools import product
from math import inf

import numpy as np
from numpy.typing import NDArray

from ...core.shapes import checked_shape, with_size
from ...ir.ops import KEEP, Ops, T
from ..base import require, with_axes

# Along one axis: pairs of a cell and its share, for every place.
SampleTaps = Sequence[tuple[T, T]]

EXACT_INDICES = 1 << 24  # they are computed as floats


def below(ops: Ops[T], x: T, bound: T | float) -> T:
    return ops.greater(ops.constant(bound) if isinstance(bound, float | int) else bound, x)


def negated(ops: Ops[T], condition: T) -> T:
    return ops.scale(condition, -1, 1)


def ceiling(ops: Ops[T], x: T) -> T:
    return ops.scale(ops.floor(ops.scale(x, -1)), -1)


def at_most(ops: Ops[T], x: T, bound: T) -> T:
    """min(x, bound). As with `ops.clip`, the gradient passes on the bound too."""
    return ops.where(ops.greater(x, bound), bound, x)


def clamped(ops: Ops[T], x: T, low: float, high: T) -> T:
    """`ops.clip` for an upper bound that is a value, so that it can follow a map's size."""
    return at_most(ops, ops.clip(x, low, inf), high)


def within(ops: Ops[T], x: T, low: float, high: T) -> T:
    """1 where low <= x <= high, and 0 elsewhere and for NaN."""
    return ops.equal(clamped(ops, x, low, high), x)


def within_map(ops: Ops[T], places: T, length: T) -> T:
    """1 where 0 <= place < length, and 0 elsewhere and for NaN."""
    return ops.mul(negated(ops, below(ops, places, 0.0)), below(ops, places, length))


def last_cell(ops: Ops[T], length: T) -> T:
    return ops.sub(length, 1.0)


def edge_taps(ops: Ops[T], places: T, length: T, inside: T) -> SampleTaps[T]:
    """Linear interpolation that repeats the map's edge cells. Places that are not `inside` give 0."""
    last = last_cell(ops, length)
    places = clamped(ops, ops.where(inside, places, 0.0), 0, last)
    before = ops.floor(ops.detach(places))
    after, share = at_most(ops, ops.add(before, 1.0), last), ops.sub(places, before)
    return [(before, ops.sub(inside, share)), (after, share)]


def zero_padded_taps(ops: Ops[T], places: T, length: T) -> SampleTaps[T]:
    """Linear interpolation as if the map had zeros around it."""
    places = ops.where(within(ops, places, -1, length), places, -2.0)
    before = ops.floor(ops.detach(places))
    share = ops.sub(places, before)
    taps = []
    for cell, weight in (before, negated(ops, share)), (ops.add(before, 1.0), share):
        nearest = clamped(ops, cell, 0, last_cell(ops, length))
        taps.append((nearest, ops.mul(weight, ops.equal(nearest, cell))))
    return taps


def read_cells(ops: Ops[T], x: T, items: T, cells: Sequence[tuple[T, T]]) -> list[T]:
    """For each pair of rows and columns, which broadcast with the items: those cells, channels last."""
    count, channels, height, width = x.shape
    require(count * height * width <= EXACT_INDICES, f"it handles up to {EXACT_INDICES} cells in a batch")
    table = ops.reshape(ops.transpose(x, (0, 2, 3, 1)), (-1, channels))
    first_rows, row_length = ops.mul(items, ops.length(x, 2)), ops.length(x, 3)
    indices = (ops.add(ops.mul(ops.add(first_rows, row), row_length), column) for row, column in cells)
    return [ops.take(table, index, 0) for index in indices]


def sample(ops: Ops[T], x: T, items: T, rows: SampleTaps[T], columns: SampleTaps[T]) -> T:
    """Items, rows and columns broadcast to the result's first axes. Its last has the channels."""
    corners = list(product(rows, columns))
    values = read_cells(ops, x, items, [(row[0], column[0]) for row, column in corners])
    shares = (ops.mul(row[1], column[1]) for row, column in corners)
    terms = (ops.mul(v, with_axes(ops, share, len(v.shape))) for v, share in zip(values, shares, strict=True))
    return reduce(ops.add, terms)


def sample_maps(ops: Ops[T], x: T, rows: SampleTaps[T], columns: SampleTaps[T]) -> T:
    """Each item's maps, at its own places, which have the axes N, H and W."""
    items = ops.reshape(ops.positions(x, 0), (-1, 1, 1))
    return ops.transpose(sample(ops, x, items, rows, columns), (0, 3, 1, 2))


def distances(places: NDArray, length: int) -> NDArray:
    """[places, cells]: from each cell of an axis to each place."""
    checked_shape((len(places), length))
    return places[:, None] - np.arange(length)


def linear_weights(places: NDArray, length: int) -> NDArray:
    """[places, cells]. Places beyond the first or the last cell read that one."""
    return np.maximum(1 - abs(distances(places.clip(0, length - 1), length)), 0)


def mixed(ops: Ops[T], x: T, axis: int, weights: NDArray) -> T:
    """Along the axis, cell i of the result is the sum over k of weights[i, k] times cell k."""
    rank, taps = len(x.shape), int(np.count_nonzero(weights, 1).max(initial=1))
    if taps > 2:
        order = [*range(rank)]
        order[axis], order[-1] = rank - 1, axis
        x = x if axis == rank - 1 else ops.transpose(x, order)
        y = ops.linear(ops.reshape(x, (-1, x.shape[-1])), ops.constant(weights), None)
        y = ops.reshape(y, (-1, *with_size(x.shape, rank - 1, len(weights))[1:]))
        return y if axis == rank - 1 else ops.transpose(y, order)
    cells, parts = np.argsort(weights == 0, 1, kind="stable")[:, : max(taps, 1)], []
    for cell, share in zip(cells.T, np.take_along_axis(weights, cells, 1).T, strict=True):
        part = ops.take(x, ops.constant(np.where(share, cell, cells[:, 0])), axis)
        parts.append(part if (share == 1).all() else ops.affine(part, ops.constant(share), None, axis))
    return reduce(ops.add, parts)


def channel(ops: Ops[T], x: T, index: int) -> T:
    """One channel of maps, as N, H, W."""
    return ops.reshape(ops.slice(x, 1, index, index + 1), (KEEP, *x.shape[2:]))
