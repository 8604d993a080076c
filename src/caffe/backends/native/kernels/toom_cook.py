"""The arithmetic of Winograd's convolutions, as in Lavin and Gray (2015), and which of them pays.

Along each axis, a *line* of `side` inputs gives `step` outputs. Inputs and weights are polynomials, which
are multiplied at `side` *positions*: at 0, at pairs of opposite points, and at infinity.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from math import prod
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....core.sizes import example, smaller
from ....ir.windows import Window
from ..codegen.emitter import Emitter, Vector
from ..codegen.host import best_target
from ..codegen.target import MAX_TILE_ROWS, Target
from ..lower.nodes import MapShape
from ..schedule.filling import AxisWindows
from .totals import MAX_DEPTH

# By a line's side. Among short binary fractions, these points amplify rounding errors least.
POINTS = {4: (1.0,), 6: (0.625, 1.5), 8: (0.5, 1.0, 2.0), 10: (0.375, 0.875, 1.25, 2.5)}
MAX_STEP, MAX_POSITIONS = 5, 64  # beyond these, the errors and the weights grow faster than the gain
MIN_CHANNELS = 12

# Costs, in multiplications
TRANSFORM_COST = 1.7  # of one channel at one position, for each unit of the longer side
WeightUse = Literal[
    "fixed", "live", "summed"
]  # read as it was packed, packed in each run, or its gradient found
WEIGHT_COSTS: dict[WeightUse, int] = {"fixed": 4, "live": 16, "summed": 20}  # of one, in its product's form
CACHED_DEPTH = 3000  # terms, beyond which a direct product's panel falls out of the second-level cache
# A product of fewer rows takes no less time, since it waits for its weights. Wide vectors wait sooner.
MIN_ROWS, MIN_WIDE_ROWS = 14, 22


class AxisTransform(NamedTuple):
    """The transforms along one axis. With a side of 1, they leave the axis as it is."""

    side: int
    kernel: int

    @property
    def step(self) -> int:
        return self.side - self.kernel + 1

    def lines(self, length: int, dilation: int) -> int:
        """How many it takes to cover so many outputs. With a dilation, lines interleave."""
        groups, rest = divmod(length, dilation * self.step)
        return groups * dilation + smaller(rest, dilation)

    def inputs(self, length: int, dilation: int, pad: int) -> AxisWindows:
        return self.outputs(length, dilation)._replace(pad=pad, taps=self.side)

    def outputs(self, length: int, dilation: int) -> AxisWindows:
        return AxisWindows(
            self.lines(length, dilation), dilation * self.step, 0, self.step, dilation, dilation
        )

    def weight_transform(self) -> NDArray:
        """From a kernel's taps to the positions."""
        points = [0.0, *(sign * p for p in POINTS[self.side] for sign in (1, -1))] if self.side > 1 else []
        rows = [p ** np.arange(self.kernel) / prod(p - q for q in points if q != p) for p in points]
        return np.array([*rows, np.eye(self.kernel)[-1]])

    def from_inputs(self, f: Emitter, d: list[Vector]) -> list[Vector]:
        """Each position takes the polynomial that is zero at all the others."""
        if self.side == 1:
            return d
        squares, pairs = [p * p for p in POINTS[self.side]], []
        for p in POINTS[self.side]:
            others = with_roots([square for square in squares if square != p * p])
            even, odd = dot(f, others, d[2::2]), dot(f, others, d[1:-1:2])
            pairs += [f.fma(p, odd, even), f.fma(-p, odd, even)]
        return [dot(f, with_roots(squares), d[::2]), *pairs, dot(f, with_roots(squares), d[1::2])]

    def to_outputs(self, f: Emitter, m: list[Vector]) -> list[Vector]:
        if self.side == 1:
            return m
        pairs = list(zip(m[1:-1:2], m[2:-1:2], strict=True))
        sums_and_gaps, outputs = ([a + b for a, b in pairs], [a - b for a, b in pairs]), []
        for i in range(self.step):
            ends = m[:1] if i == 0 else m[-1:] if i == self.step - 1 else []
            factors = [p**i for p in POINTS[self.side]] + [1.0] * len(ends)
            outputs.append(dot(f, factors, sums_and_gaps[i % 2] + ends))
        return outputs

    def from_weights(self, f: Emitter, g: list[Vector]) -> list[Vector]:
        return [dot(f, row, g) for row in self.weight_transform()]

    def to_weights(self, f: Emitter, m: list[Vector]) -> list[Vector]:
        """The transpose of `from_weights`, which is its gradient."""
        return [dot(f, column, m) for column in self.weight_transform().T]

    def from_outputs(self, f: Emitter, y: list[Vector]) -> list[Vector]:
        """The transpose of `to_outputs`."""
        if self.side == 1:
            return y
        pairs = []
        for p in POINTS[self.side]:
            even, odd = (dot(f, p ** np.arange(first, self.step, 2), y[first::2]) for first in (0, 1))
            pairs += [even + odd, even - odd]
        return [y[0], *pairs, y[-1]]


def with_roots(roots: list[float]) -> NDArray:
    """The coefficients of that polynomial, from the constant up."""
    return np.atleast_1d(np.poly(roots))[::-1]


def dot(f: Emitter, factors: Sequence[float] | NDArray, vectors: list[Vector]) -> Vector:
    """The vectors times the factors, added up. Starting with a factor of 1 saves a multiplication."""
    pairs = (pair for pair in zip(map(float, factors), vectors, strict=True) if pair[0])
    (first, total), *rest = sorted(pairs, key=lambda pair: pair[0] != 1)
    total = total if first == 1 else total * first
    for factor, x in rest:
        total = total + x if factor == 1 else f.fma(factor, x, total)
    return total


Form = tuple[AxisTransform, ...]  # down, across


def count_patches(form: Form, y: MapShape, window: Window) -> int:
    return y.batch * prod(map(AxisTransform.lines, form, y.size, window.dilation))


def input_patches(form: Form, y: MapShape, window: Window) -> list[AxisWindows]:
    return list(map(AxisTransform.inputs, form, y.size, window.dilation, window.pad))


def output_patches(form: Form, y: MapShape, window: Window) -> list[AxisWindows]:
    return list(map(AxisTransform.outputs, form, y.size, window.dilation))


def usual_shape(y: MapShape) -> MapShape:
    """Costs are compared at the example of each open size."""
    return MapShape(*map(example, y))


def product_cost(rows: int, inputs: int, outputs: int, use: WeightUse) -> int:
    least = MIN_WIDE_ROWS if use == "fixed" and best_target().is_wide else MIN_ROWS
    return (max(rows, least) + WEIGHT_COSTS[use]) * inputs * outputs


def direct_cost(inputs: int, window: Window, y: MapShape, use: WeightUse) -> float:
    """`inputs` counts the channels of one group."""
    reads_again = y.pixels > MAX_TILE_ROWS and prod(window.kernel) * inputs > CACHED_DEPTH
    return (2 if reads_again else 1) * prod(window.kernel) * product_cost(y.pixels, inputs, y.channels, use)


def cost(form: Form, inputs: int, groups: int, window: Window, y: MapShape, use: WeightUse) -> float:
    patches = count_patches(form, y, window)
    transforms = TRANSFORM_COST * max(line.side for line in form) * (inputs * groups + y.channels) * patches
    return prod(line.side for line in form) * (product_cost(patches, inputs, y.channels, use) + transforms)


def best_form(inputs: int, groups: int, window: Window, y: MapShape, use: WeightUse) -> Form | None:
    """The cheapest form, or None if the plain product is cheaper or the only accurate one."""
    if max(window.stride) > 1 or max(window.kernel) == 1 or min(inputs, y.channels // groups) < MIN_CHANNELS:
        return None
    return None if inputs > MAX_DEPTH else cheapest_form(inputs, groups, window, y, use, best_target())


@lru_cache(maxsize=1024)
def cheapest_form(
    inputs: int, groups: int, window: Window, y: MapShape, use: WeightUse, target: Target
) -> Form | None:
    """The costs depend on the target, so the cache has to know it."""
    choices = (
        [AxisTransform(side, kernel) for side in POINTS if 1 < side - kernel + 1 <= MAX_STEP]
        if kernel > 1
        else [AxisTransform(1, 1)]
        for kernel in window.kernel
    )
    forms = [form for form in product(*choices) if prod(line.side for line in form) <= MAX_POSITIONS]
    costs = {form: cost(form, inputs, groups, window, y, use) for form in forms}
    best = min(costs, key=costs.__getitem__, default=None)
    return best if best and costs[best] < direct_cost(inputs, window, y, use) else None
