"""Resizing maps. A resize is given as a matrix for each axis, with a row for each new cell."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .drafts import Wire, layer
from .products import each_channel_filtered, mixed, zero_matrix
from .selection import taken
from .vocabulary import Forks

ROUNDING = 2e-4  # the error of weights that were worked out from positions in float32


def linear_matrix(places: NDArray, length: int) -> NDArray:
    """The matrix that interpolates linearly at these places. Beyond the ends it repeats the last cell."""
    matrix = zero_matrix(len(places), length)
    matrix[:] = np.maximum(1 - np.abs(places.clip(0, length - 1)[:, None] - np.arange(length)), 0)
    return matrix


def aligned_corners(count: int, length: int) -> NDArray:
    return linear_matrix(np.linspace(0, length - 1, count), length)


def is_near(matrix: NDArray, other: NDArray) -> bool:
    return bool(np.abs(matrix - other).max() <= ROUNDING)


def enlarging_kernel(matrix: NDArray) -> NDArray | None:
    """The deconvolution kernel for a matrix that enlarges by a whole factor, nearest or linear, or None."""
    count, length = matrix.shape
    factor, rest = divmod(count, length)
    if rest or not factor:
        return None
    if is_near(matrix, np.eye(length, dtype=np.float32).repeat(factor, 0)):
        return np.ones(factor)
    if is_near(matrix, linear_matrix((np.arange(count) + 0.5) / factor - 0.5, length)):
        size = 2 * factor - factor % 2
        return 1 - np.abs(np.arange(size) - (size - 1) / 2) / factor
    return None


def shrinking_kernel(matrix: NDArray) -> NDArray | None:
    """The convolution kernel for a matrix that reduces each block of cells in the same way, or None."""
    count, length = matrix.shape
    kernel = matrix[0, : length // count]
    return kernel if length % count == 0 and is_near(matrix, np.kron(np.eye(count), kernel)) else None


def repeated(x: Wire, factors: Sequence[int], forks: Forks) -> Wire:
    if "Upsample" in forks and factors[0] == factors[1]:
        return layer("Upsample", x, upsample_param={"scale": factors[0]})
    return each_channel_filtered(x, np.ones(factors), "Deconvolution", stride=factors)


def enlarged(x: Wire, kernels: Sequence[NDArray], factors: Sequence[int]) -> Wire:
    """A Deconvolution alone would fade the borders, so the border cells are first repeated."""
    pads = []
    for axis, (kernel, factor) in enumerate(zip(kernels, factors, strict=True), 2):
        spreads = len(kernel) > factor
        pads.append((len(kernel) - factor) // 2 + factor * spreads)
        if spreads:
            x = taken(x, axis, np.arange(-1, x.shape[axis] + 1).clip(0, x.shape[axis] - 1))
    return each_channel_filtered(x, np.multiply.outer(*kernels), "Deconvolution", stride=factors, pad=pads)


def resampled_along(x: Wire, axis: int, matrix: NDArray) -> Wire:
    if np.isin(matrix, (0, 1)).all() and (matrix.sum(1) == 1).all():
        return taken(x, axis, matrix.argmax(1))
    return mixed(x, axis, matrix)


def resampled(x: Wire, matrices: Sequence[NDArray], forks: Forks) -> Wire:
    """Resizes the last two of x's four axes by these matrices, with the cheapest layers that can."""
    if all(len(m) == m.shape[1] and is_near(m, np.eye(len(m))) for m in matrices):
        return x
    if len(kernels := [k for k in map(enlarging_kernel, matrices) if k is not None]) == 2:
        factors = [len(m) // m.shape[1] for m in matrices]
        is_nearest = list(map(len, kernels)) == factors
        return repeated(x, factors, forks) if is_nearest else enlarged(x, kernels, factors)
    if "Interp" in forks and all(is_near(m, aligned_corners(*m.shape)) for m in matrices):
        return layer("Interp", x, interp_param={"height": len(matrices[0]), "width": len(matrices[1])})
    if len(kernels := [k for k in map(shrinking_kernel, matrices) if k is not None]) == 2:
        return each_channel_filtered(x, np.multiply.outer(*kernels), stride=list(map(len, kernels)))
    return resampled_along(resampled_along(x, 2, matrices[0]), 3, matrices[1])
