"""Kernels that take a short cut watch their own results, and raise an alarm if the input does not suit it.

Winograd's method mixes a whole patch, so an outlier's rounding error lands on outputs that never see it.
Zeros that fill up weights turn an infinity or a NaN into NaNs elsewhere. The session answers an alarm by
computing the forward again, the direct way.
"""

from collections.abc import Collection, Iterable
from functools import reduce
from operator import add

import numpy as np

from ....core.shapes import Floats
from ..codegen.emitter import Bool, Emitter, Local, Pointer, Vector
from .totals import across_lanes

MAX_CANCELLATION = 500  # how many times smaller than the terms that it is made of an output pixel may be
MIN_WITNESS_CHANNELS = 16  # fewer might all be small by chance
MIN_WITNESS_STRENGTH = 1 / 16  # of the average panel's


def able_to_witness(panels: Collection[range]) -> list[range]:
    enough = min(MIN_WITNESS_CHANNELS, max(map(len, panels)))
    return [outputs for outputs in panels if len(outputs) >= enough]


def witnesses(strengths: dict[range, Floats]) -> list[range]:
    """The panels that must watch for outliers, among some that read the same inputs.

    One is enough if an outlier in any input would reach it. For each panel's outputs, `strengths` holds the
    mean square of its weights on each input.
    """
    least = np.mean(list(strengths.values()), axis=0) * MIN_WITNESS_STRENGTH
    able = [outputs for outputs in able_to_witness(strengths) if (strengths[outputs] >= least).all()]
    return [min(able, key=len)] if able else list(strengths)


def alarm_unless_finite(f: Emitter, values: Iterable[Vector], alarm: Pointer) -> None:
    with f.when(f.any_negative_or_nan(reduce(add, values) * 0.0)):
        f.store(alarm, f.integer(1))


class Cancellation:
    """Compares the squares of a patch's terms with those of each of its outputs, summed over channels."""

    def __init__(self, f: Emitter) -> None:
        self._builder = f
        self._terms, self._least = Local(f.constant(0)), Local(f.constant(0))

    def add_term(self, x: Vector) -> None:
        self._terms.value = self._builder.fma(x, x, self._terms.value)

    def add_least(self, square: Vector) -> None:
        """Add each channel's smallest square. If even their sum is large enough, so is every output's."""
        self._least.value += square

    def is_possible(self) -> Bool:
        return self._falls_short(self._least.value)

    def check(self, squares: list[Vector], offsets: Pointer, alarm: Pointer) -> None:
        """Raise the alarm if any output is too small. One with a negative offset lies outside the map."""
        f = self._builder
        for index, square in enumerate(squares):
            with f.when(f.entry(offsets + index) >= 0), f.when(self._falls_short(square)):
                f.store(alarm, f.integer(1))

    def _falls_short(self, squares: Vector) -> Bool:
        margin = squares - self._terms.value * MAX_CANCELLATION**-2.0
        return self._builder.any_negative_or_nan(across_lanes(self._builder, add, margin))
