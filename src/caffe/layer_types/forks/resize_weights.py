"""Resizing one axis by a constant matrix of weights, which has a row for each new cell."""

from functools import reduce

import numpy as np
from numpy.typing import NDArray

from ...core.shapes import checked_shape, with_size
from ...ir.ops import Ops, T


def distances(places: NDArray, length: int) -> NDArray:
    """How far each place lies beyond each cell of an axis, as [places, cells]."""
    checked_shape((len(places), length))
    return places[:, None] - np.arange(length)


def linear_weights(places: NDArray, length: int) -> NDArray:
    """The weights of linear interpolation, as [places, cells]. A place beyond an end reads the end cell."""
    return np.maximum(1 - abs(distances(places.clip(0, length - 1), length)), 0)


def nearest_weights(cells: NDArray, length: int) -> NDArray:
    return linear_weights(np.floor(cells), length)


def mixed(ops: Ops[T], x: T, axis: int, weights: NDArray) -> T:
    """Along the axis, cell i of the result is the sum over k of weights[i, k] times cell k."""
    rank, taps = len(x.shape), int(np.count_nonzero(weights, 1).max(initial=1))
    if taps > 2:  # a matrix product. For one or two cells each, the gathers below are cheaper.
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
