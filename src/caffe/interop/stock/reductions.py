"""Means and maxima over any axes, and the normalizations that are made of them."""

from collections.abc import Iterable
from math import prod

from .arithmetic import minus, power, times
from .drafts import Wire, layer
from .products import reshaped, window_settings


def reduced(x: Wire, axes: Iterable[int], pool: str) -> Wire:
    """The mean ("AVE") or the maximum ("MAX") over these axes, which stay with a size of 1."""
    left = {axis for axis in axes if x.shape[axis] > 1}
    while left:
        start = stop = max(left) + 1
        while start - 1 in left:
            left.remove(start := start - 1)
        before, length, after = prod(x.shape[:start]), prod(x.shape[start:stop]), prod(x.shape[stop:])
        shape = (*x.shape[:start], *[1] * (stop - start), *x.shape[stop:])
        if len(x.shape) == 4 and shape == (*x.shape[:2], 1, 1):
            settings = {"global_pooling": True}
        else:
            items = x.shape[0] if start else 1
            x = reshaped(x, (items, before // items, length, after))
            settings = window_settings(True, kernel=(length, 1))
        x = reshaped(layer("Pooling", x, pooling_param={"pool": pool, **settings}), shape)
    return x


def summed(x: Wire, axes: Iterable[int]) -> Wire:
    axes = list(axes)
    return power(reduced(x, axes, "AVE"), scale=prod(x.shape[axis] for axis in axes))


def over_root_mean_square(x: Wire, axes: Iterable[int], eps: float) -> Wire:
    return times(x, power(reduced(power(x, 2), axes, "AVE"), -0.5, shift=eps))


def standardized(x: Wire, axes: Iterable[int], eps: float) -> Wire:
    """(x - mean) / sqrt(variance + eps). MVN cannot be used, since it adds its `eps` after the root."""
    axes = list(axes)
    return over_root_mean_square(minus(x, reduced(x, axes, "AVE")), axes, eps)


def log_sum_exp(x: Wire, axes: Iterable[int]) -> tuple[Wire, Wire]:
    """log(sum(exp(x))) as two terms: the maximum, and the rest. So it neither overflows nor loses digits."""
    axes = list(axes)
    largest = reduced(x, axes, "MAX")
    return largest, layer("Log", summed(layer("Exp", minus(x, largest)), axes))
