"""Long sums. A float32 total that takes its terms one by one is off by up to 1% after a million of them."""

from dataclasses import replace
from functools import partial
from math import prod

from ..ir.ops import KEEP, Ops, Shaped, T
from ..ir.windows import Window

LONG_SUM = 512  # terms, beyond which a total is kept in float64
LONG_PRODUCT = 1 << 15  # terms, beyond which a library is given half of a product at a time
FILTER_PIECE = 1 << 13  # terms to which such a filter is cut down, since torch may add them one by one


def has_long_filters(weights: Shaped) -> bool:
    return prod(weights.shape[1:]) > LONG_PRODUCT


def halves(length: int) -> list[tuple[int, int]]:
    return [(0, length // 2), (length // 2, length)]


def matmul_in_halves(ops: Ops[T], a: T, b: T) -> T:
    last = len(a.shape) - 1
    first, second = (
        ops.matmul(ops.slice(a, last, *half), ops.slice(b, last - 1, *half)) for half in halves(a.shape[last])
    )
    return ops.add(first, second)


def linear_in_halves(ops: Ops[T], x: T, weights: T, bias: T | None, transposed: bool) -> T:
    first, second = (
        ops.linear(ops.slice(x, 1, *half), ops.slice(weights, int(not transposed), *half), addend, transposed)
        for half, addend in zip(halves(x.shape[1]), (bias, None), strict=True)
    )
    return ops.add(first, second)


def conv_in_halves(ops: Ops[T], x: T, weights: T, bias: T | None, window: Window, groups: int) -> T:
    """Halves the longest of a filter's axes."""
    axis = max(range(1, len(weights.shape)), key=weights.shape.__getitem__)
    length = weights.shape[axis]
    if any(window.pad):
        x, window = ops.pad(x, window.pad, window.pad), replace(window, pad=(0,) * len(window.pad))

    def part(start: int, stop: int, addend: T | None) -> T:
        if axis == 1:
            by_group = ops.slice(ops.reshape(x, (KEEP, groups, length, -1)), 2, start, stop)
            inputs = ops.reshape(by_group, (KEEP, groups * (stop - start), *x.shape[2:]))
        else:
            gap = window.dilation[axis - 2]
            inputs = ops.slice(x, axis, start * gap, (stop - length) * gap or None)
        filters = ops.slice(weights, axis, start, stop)
        convolve = partial(conv_in_halves, ops) if prod(filters.shape[1:]) > FILTER_PIECE else ops.conv
        return convolve(inputs, filters, addend, replace(window, kernel=tuple(filters.shape[2:])), groups)

    return ops.add(part(0, length // 2, bias), part(length // 2, length, None))
