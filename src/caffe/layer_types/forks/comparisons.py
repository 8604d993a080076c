"""Comparisons and bounds that `Ops` lacks, built from its operations. A condition is 1 or 0."""

from math import inf

from ...ir.ops import Ops, T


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
