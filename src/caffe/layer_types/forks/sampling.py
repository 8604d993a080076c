"""Bilinear sampling of maps, at places that the net computes. A place is a fractional cell index."""

from collections.abc import Sequence
from functools import reduce
from itertools import product

from ...ir.ops import KEEP, Ops, T
from ..base import require, with_axes
from .comparisons import at_most, below, clamped, negated, within

# The *taps* of one axis are the cells on either side of each place. Each is a pair of indices and weights.
SampleTaps = Sequence[tuple[T, T]]

EXACT_INDICES = 1 << 24  # indices are computed in float32, which holds whole numbers exactly up to this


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
    """Reads x at each pair of rows and columns, which broadcast with `items`. The channels come last."""
    count, channels, height, width = x.shape
    require(count * height * width <= EXACT_INDICES, f"it handles up to {EXACT_INDICES} cells in a batch")
    table = ops.reshape(ops.transpose(x, (0, 2, 3, 1)), (-1, channels))
    first_rows, row_length = ops.mul(items, ops.length(x, 2)), ops.length(x, 3)
    indices = (ops.add(ops.mul(ops.add(first_rows, row), row_length), column) for row, column in cells)
    return [ops.take(table, index, 0) for index in indices]


def sample(ops: Ops[T], x: T, items: T, rows: SampleTaps[T], columns: SampleTaps[T]) -> T:
    """Interpolates x. The items and the taps broadcast to the result's first axes, and the channels come
    last.
    """
    corners = list(product(rows, columns))
    values = read_cells(ops, x, items, [(row[0], column[0]) for row, column in corners])
    shares = (ops.mul(row[1], column[1]) for row, column in corners)
    terms = (ops.mul(v, with_axes(ops, share, len(v.shape))) for v, share in zip(values, shares, strict=True))
    return reduce(ops.add, terms)


def sample_maps(ops: Ops[T], x: T, rows: SampleTaps[T], columns: SampleTaps[T]) -> T:
    """Interpolates each item's maps at its own places. The taps have the axes N, H and W."""
    items = ops.reshape(ops.positions(x, 0), (-1, 1, 1))
    return ops.transpose(sample(ops, x, items, rows, columns), (0, 3, 1, 2))


def channel(ops: Ops[T], x: T, index: int) -> T:
    """One channel of maps, as N, H, W."""
    return ops.reshape(ops.slice(x, 1, index, index + 1), (KEEP, *x.shape[2:]))
