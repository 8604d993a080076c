"""Sums in kernels: along a loop, and across a vector's lanes."""

from collections.abc import Callable

from ..codegen.emitter import Emitter, Local, Vector

MAX_DEPTH = 4608  # terms of a product that one float32 may add up: 3 x 3 taps of 512 channels


class Total:
    """A running sum. A `long` one is kept in float64."""

    def __init__(self, start: Vector, long: bool) -> None:
        self._builder, self._long = start.builder, long
        self._sum = Local(self._builder.widened(start) if long else start)

    def add(self, x: Vector) -> None:
        self._sum.value += self._builder.widened(x) if self._long else x

    @property
    def value(self) -> Vector:
        return self._builder.narrowed(self._sum.value) if self._long else self._sum.value


def across_lanes(f: Emitter, combine: Callable[[Vector, Vector], Vector], x: Vector) -> Vector:
    """All the lanes combined, in every lane."""
    for bit in range(f.lanes.bit_length() - 1):
        x = combine(x, f.shuffle(x, x, [i ^ (1 << bit) for i in range(f.lanes)]))
    return x
