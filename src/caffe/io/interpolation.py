"""Resizing an array one axis at a time, by sampling between its cells. Beyond its ends it is mirrored.

pycaffe leaves this to scikit-image and SciPy. It is written out here because the base install has neither,
and because scikit-image's defaults have changed since the published scripts were written.
"""

from collections.abc import Callable
from functools import partial
from math import comb, factorial

import numpy as np
from numpy.typing import NDArray

from ..core.errors import SettingError

Falloff = Callable[[NDArray], NDArray]  # the weight of a cell, by its distance


def stretched(values: NDArray, axis: int, size: int, order: int) -> NDArray:
    """Resize an axis as scikit-image's `resize` does: the outer edges of the end cells stay in place."""
    positions = (np.arange(size) + 0.5) * (values.shape[axis] / size) - 0.5
    if order == 3:
        return weighted_sum(values, axis, *taps(positions, values.shape[axis], order, catmull_rom))
    return spline_at(values, axis, positions, order)


def zoomed(values: NDArray, axis: int, size: int, order: int) -> NDArray:
    """Resize an axis as SciPy's `zoom` does: the centres of the end cells stay in place."""
    return spline_at(values, axis, np.linspace(0, values.shape[axis] - 1, size), order)


def spline_at(values: NDArray, axis: int, positions: NDArray, order: int) -> NDArray:
    """Sample a spline through the values. Order 0 takes the nearest cell, and order 1 is linear."""
    if order not in range(6):
        raise SettingError(f"the order of interpolation must be from 0 to 5, not {order}")
    length, kernel = values.shape[axis], partial(b_spline, order)
    if order > 1:  # such a spline smooths, so find the coefficients that bring it through the values
        at_cells = weighted_sum(np.eye(length), 0, *taps(np.arange(length), length, order, kernel))
        values = np.moveaxis(np.tensordot(np.linalg.inv(at_cells), values, (1, axis)), 0, axis)
    return weighted_sum(values, axis, *taps(positions, length, order, kernel))


def taps(positions: NDArray, length: int, order: int, kernel: Falloff) -> tuple[NDArray, NDArray]:
    """Return the indices of the `order` + 1 cells nearest to each position, and their weights."""
    cells = np.floor(positions - (order - 1) / 2).astype(np.intp) + np.arange(order + 1)[:, None]
    period = max(2 * length - 2, 1)
    return np.minimum(cells % period, -cells % period), kernel(np.abs(positions - cells))


def weighted_sum(values: NDArray, axis: int, cells: NDArray, weights: NDArray) -> NDArray:
    shape = (-1,) + (1,) * (values.ndim - axis - 1)
    terms = (
        values.take(cell, axis) * weight.reshape(shape) for cell, weight in zip(cells, weights, strict=True)
    )
    return sum(terms, np.zeros(()))


def b_spline(order: int, distance: NDArray) -> NDArray:
    if order == 0:
        return np.ones_like(distance)
    reach = (order + 1) / 2 - distance
    terms = ((-1) ** k * comb(order + 1, k) * np.maximum(reach - k, 0) ** order for k in range(order + 1))
    return sum(terms, np.zeros(())) / factorial(order)


def catmull_rom(distance: NDArray) -> NDArray:
    near, far = np.polyval([1.5, -2.5, 0, 1], distance), np.polyval([-0.5, 2.5, -4, 2], distance)
    return np.where(distance < 1, near, far)
