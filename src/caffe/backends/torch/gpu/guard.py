"""Before a captured or fused function is used, it has to give what the interpreter gives."""

from collections.abc import Sequence
from math import inf

import torch
from torch import Tensor

from .capture import TensorFunction

NUDGE = 2.0**-18  # the most that an input is changed by, as a share of it: 32 times its own rounding
NUDGED_RUNS = 2
SLACK = 4.0  # a fused result may differ by this many times what nudging the inputs changes
FLOOR = 4e-6  # and in any case by this share of its norm


class DifferenceError(Exception):
    def __init__(self, output: int, how: str) -> None:
        super().__init__(how)
        self.output = output


class InconclusiveError(Exception):
    """These inputs give NaN or infinity, which would hide a difference."""


class Reference:
    """What the interpreter gives for a run's inputs, and for slightly different ones.

    A capture launches the interpreter's own kernels, so it must be `exact`. Fused kernels round otherwise.
    What rounding can do varies by orders of magnitude from one result to another, as with a gradient that
    is all cancellation. So it is measured, as the distance by which nudging the inputs moves each result.
    """

    def __init__(self, interpret: TensorFunction, inputs: Sequence[Tensor], exact: bool) -> None:
        self._inputs = inputs
        self._expected = interpret(inputs)
        if not all(bool(y.isfinite().all()) for y in self._expected):
            raise InconclusiveError
        self._nudged_expected = interpret(nudged(inputs, 0))
        self._allowed = [0.0] * len(self._expected)
        for seed in range(0 if exact else NUDGED_RUNS):
            results = interpret(nudged(inputs, seed)) if seed else self._nudged_expected
            for place, (y, other) in enumerate(zip(self._expected, results, strict=True)):
                moved = SLACK * distance(y, other) + FLOOR * distance(y, torch.zeros_like(y))
                if not moved < inf:
                    raise InconclusiveError
                self._allowed[place] = max(self._allowed[place], moved)

    def check(self, candidate: TensorFunction) -> None:
        """Raises a DifferenceError if the candidate differs. It runs twice, as one run may spoil the next."""
        self._compare(candidate(nudged(self._inputs, 0)), self._nudged_expected)
        self._compare(candidate(self._inputs), self._expected)

    def _compare(self, results: Sequence[Tensor], expected: Sequence[Tensor]) -> None:
        for place, (found, y, allowed) in enumerate(zip(results, expected, self._allowed, strict=True)):
            if (found.shape, found.dtype) != (y.shape, y.dtype):
                raise DifferenceError(place, f"is {found.dtype} of shape {tuple(found.shape)}")
            if not (apart := distance(found, y)) <= allowed:
                raise DifferenceError(place, f"is off by {apart:.3g}, where rounding explains {allowed:.3g}")


def distance(a: Tensor, b: Tensor) -> float:
    """The Euclidean distance. It is summed in float64, so that it neither underflows nor overflows."""
    return float(
        torch.linalg.vector_norm(a - b if a.is_floating_point() else (a - b).float(), dtype=torch.float64)
    )


def nudged(inputs: Sequence[Tensor], seed: int) -> list[Tensor]:
    """The inputs, each changed by up to NUDGE. Whole numbers stay as they are, since they may be labels."""
    generator = torch.Generator(inputs[0].device).manual_seed(seed)

    def nudge(x: Tensor) -> Tensor:
        factors = torch.empty_like(x).uniform_(1 - NUDGE, 1 + NUDGE, generator=generator)
        return x.where(x == x.trunc(), x * factors)

    return [nudge(x) if x.is_floating_point() else x for x in inputs]
