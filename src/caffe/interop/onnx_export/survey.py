"""Whether the file from one trace is right at other sizes too.

A trace holds wherever its conditions do, and checking those takes microseconds. Where one fails, the net
either refuses the sizes or has taken another branch. One more trace at those sizes tells which, and its own
conditions say for which others that goes too. A branch does no harm if it lowers to the same operators.
"""

from collections.abc import Iterator, Sequence
from random import Random

from ...backends.onnx.builder import Dims
from ...core.errors import CaffeError, ExportError, ShapeError
from ...core.shapes import Shape
from ...core.sizes import example
from ..function import NetFunction
from .trace import ExportTrace, Sizes, Weight

EVERY_SIZE_UP_TO = 1024
NEARBY = range(-64, 257)  # distances from the example
MIXTURES = 256


class Survey:
    """The trace to export, and those that it took to check it. `noun` names the open sizes in errors."""

    def __init__(
        self, function: NetFunction, weights: Sequence[Weight], dims: Sequence[Dims], sizes: Sizes, noun: str
    ) -> None:
        self._trace_at = lambda other: ExportTrace(function, weights, dims, other)
        self._noun = noun
        self.trace = self._trace_at(sizes)
        if self.trace.refusal:
            raise self.trace.refusal
        self.examples = {key: example(size) for key, size in self.trace.given.items()}
        self.accepted: list[tuple[Sizes, tuple[Shape, ...]]] = []  # with the outputs' shapes
        self._traces = [self.trace]
        self.refusal({}, trusts_replays=True)

    def refusal(self, changed: Sizes, trusts_replays: bool = False) -> CaffeError | None:
        """Why the net does not take these sizes. It raises an ExportError if the file would be wrong."""
        sizes = {**self.examples, **changed}
        trace, outputs = self._trace_for(sizes, trusts_replays)
        if not trace.refusal:
            self.accepted.append((sizes, outputs))
        return trace.refusal

    def check_all(self) -> None:
        """Raises an ExportError if the net takes any ordinary sizes at which the file would be wrong."""
        for sizes in few_sizes(self.examples):
            self.refusal(sizes)
        for sizes in ordinary_sizes(self.examples):  # too many to trace each
            self.refusal(sizes, trusts_replays=True)

    def _trace_for(self, sizes: Sizes, trusts_replays: bool) -> tuple[ExportTrace, tuple[Shape, ...]]:
        for index, trace in enumerate(self._traces):
            outputs = trace.output_sizes(sizes) if trusts_replays or not trace.replayed else None
            if outputs is not None:
                self._traces.insert(0, self._traces.pop(index))  # the next sizes are probably alike
                return trace, outputs
        trace = self._trace_at(sizes)
        if places := trace.degenerate - self.trace.degenerate:
            # No file has to take these. ONNX Runtime raises an error if a kernel overhangs.
            trace.refusal = trace.refusal or ShapeError("its bottom is too small", place=min(places))
        if not trace.refusal:
            self._require_same_operators(trace)
        self._traces.insert(0, trace)
        return trace, trace.output_sizes(sizes) or ()

    def _require_same_operators(self, other: ExportTrace) -> None:
        ours, theirs = self.trace.operators, other.operators
        places = self.trace.needs_numbers or other.needs_numbers
        places = places or [
            place
            for place in ours | theirs
            if not (place in ours and place in theirs and ours[place].is_right_for(theirs[place]))
        ]
        if places:
            others = "; ".join(place[place.index('layer "') :] for place in places[1:])
            fact = f"its operators depend on the {self._noun}"
            raise ExportError(f"{fact}, as do those of {others}" if others else fact, place=places[0])


def few_sizes(examples: Sizes) -> Iterator[Sizes]:
    """Changes to the examples that get a trace of their own if a layer was traced with plain numbers."""
    for key, size in examples.items():
        for other in 1, 2, 3, max(1, size - 1), *(size + (1 << power) for power in range(7)):
            yield {key: other}


def ordinary_sizes(examples: Sizes) -> Iterator[Sizes]:
    """Changes to the examples: each size on its own, then all in step, then all at random."""
    for key, size in examples.items():
        nearby = [size + distance for distance in NEARBY]
        far = [(size << power) + odd for power in range(1, 7) for odd in (0, 1)]
        for other in sorted({*range(1, EVERY_SIZE_UP_TO + 1), *nearby, *far}):
            if other > 0:
                yield {key: other}
    for distance in NEARBY:
        yield {key: max(1, size + distance) for key, size in examples.items()}
    random = Random(0)
    for _ in range(MIXTURES):
        yield {key: random.randint(1, 4 * size) for key, size in examples.items()}
