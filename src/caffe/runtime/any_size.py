"""Traces that leave sizes open, for a segment whose input shapes keep changing.

Such a trace gives every blob's shape by formulas, so a new shape runs none of the layers' own code.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import chain

from ..core.blob import Blob
from ..core.cache import Recent
from ..core.shapes import Shape
from ..core.sizes import FixedSizeError, Formulas, settled
from ..ir.given_sizes import GivenSizes
from ..ir.graph import Graph, Value
from ..model.walk import Side
from .trace import Trace
from .work import Situation, Work

SCOPE = 4  # a trace serves inputs up to so many times smaller or larger, since plans are made for its example
MAX_TRACES = 24
FAILURE_COST, USES_PER_TRACE = 8, 32  # a trace that fails counts as so many; so many uses earn another


class OpenTrace:
    """A trace with open sizes. It serves the shapes that meet its conditions, to which planning adds some."""

    def __init__(
        self,
        work: Work,
        slots: dict[Side, int],
        steady: Collection[int],
        varying: dict[Blob, set[int]],
        sharing: tuple[int, ...],
    ) -> None:
        """`sharing` tells which of the segment's blobs have the same memory."""
        formulas = Formulas()
        self.formulas, self.sharing = formulas, sharing
        self._ranks, self._count = [len(blob.shape) for blob in varying], sum(blob.count for blob in varying)
        shapes: dict[Blob, Shape] = {}
        for blob, axes in varying.items():
            sizes = enumerate(map(formulas.open, blob.shape))
            shapes[blob] = shape = tuple([size if axis in axes else settled(size) for axis, size in sizes])
            if not all(shape):
                raise FixedSizeError
        self.trace = Trace(work, slots, steady, Situation(), {}, shapes)
        formulas.allows_hashing = True  # the layers are done, and backends hash sizes only to cache
        self._tops = [shape for blob, shape in shapes.items() if blob not in varying]
        self._conditions = -1

    def serves(self, ranks: list[int], count: int) -> bool:
        """Whether inputs with these numbers of axes, and so many elements in all, are within its scope."""
        return self._count <= count * SCOPE and count <= self._count * SCOPE and ranks == self._ranks

    def top_shapes(self, given: Sequence[int]) -> Sequence[Shape] | None:
        """The tops' shapes for these sizes of the inputs, or None if it does not serve them."""
        if self._conditions != len(self.formulas.conditions):
            self._conditions = len(self.formulas.conditions)
            self._evaluate = self.formulas.function(self._tops)
        return self._evaluate(*given)


class SizedTrace(Trace):
    """An open trace at one shape. Its values are made only if a backend or a replay needs them."""

    def __init__(self, source: OpenTrace, given: tuple[int, ...]) -> None:
        vars(self).update(vars(source.trace), runs=0, replays=Recent(4))
        del self.results, self.seen  # which the properties below replace
        self.source, self.sizes = source.trace, GivenSizes(source.formulas, given)
        self._open, self._conditions = source, len(source.formulas.conditions)
        self.names = {x: self.sizes.input(x) for x in self.source.inputs}  # its inputs, by the open ones
        self.inputs = {self.names[x]: slot for x, slot in self.source.inputs.items()}
        self.checks = [x._replace(allowed=self.sizes.fixed(x.allowed, {})) for x in self.source.checks]

    def graph(self, produced: Iterable[int]) -> Graph:
        graph = self.source.graph(produced)
        new = self.sizes.graph(graph, self.names)
        return Graph(new[y] for y in graph.outputs)

    def is_still_served(self) -> bool:
        """Planning may have added conditions since this was made."""
        is_unchanged = self._conditions == len(self._open.formulas.conditions)
        return is_unchanged or self._open.top_shapes(self.sizes.numbers) is not None

    @cached_property
    def _values(self) -> dict[Value, Value]:
        every = chain(self.source.results.values(), *self.source.seen.values())
        return self.sizes.graph(Graph(every), self.names)

    @cached_property
    def results(self) -> dict[int, Value]:  # type: ignore[override]
        return {slot: self._values[x] for slot, x in self.source.results.items()}

    @cached_property
    def seen(self) -> dict[int, list[Value]]:  # type: ignore[override]
        return {layer: [self._values[x] for x in values] for layer, values in self.source.seen.items()}


class AnySize:
    """Watches a segment's input shapes, and opens the axes that vary. It lasts as long as the weights do."""

    def __init__(self, work: Work, slots: dict[Side, int], steady: Collection[int], patience: int) -> None:
        self._work, self._slots, self._steady, self._patience = work, slots, steady, patience
        written: dict[Blob, None] = {}
        self._varying: dict[Blob, set[int]] = {}  # the axes of each input
        for wired in work.forward:
            self._varying.update((blob, set()) for blob in wired.bottoms if blob not in written)
            written.update(dict.fromkeys(wired.tops))
        self._tops = [blob for blob in written if blob not in self._varying]
        self._sharing = [
            wired for wired in work.forward if wired.layer.shares_data or wired.layer.shares_diff
        ]
        self._seen: list[list[Shape]] = []
        self._traces: list[OpenTrace] = []  # the one that served last comes first
        self._credit = float(MAX_TRACES)

    @staticmethod
    def suits(work: Work) -> bool:
        """Whether the work is a plain forward, with nothing that depends on shapes but its blobs."""
        is_plain = not any(wired.losses or wired.stream or wired.states for wired in work.forward)
        return is_plain and not (work.backward or work.update)

    def reshape(self) -> OpenTrace | None:
        """Give the tops their shapes, if some trace serves the inputs' present ones."""
        if not self._traces:
            return None
        ranks, count = (
            [len(blob.shape) for blob in self._varying],
            sum([blob.count for blob in self._varying]),
        )
        for index, trace in enumerate(self._traces):
            if trace.serves(ranks, count) and (shapes := trace.top_shapes(self.given())) is not None:
                self._traces.insert(0, self._traces.pop(index))
                for blob, shape in zip(self._tops, shapes, strict=True):
                    if shape != blob.shape:
                        blob.set_shape(shape)
                for wired in self._sharing:
                    wired.share()
                return trace
        return None

    def given(self) -> tuple[int, ...]:
        """The present sizes of all the inputs' axes."""
        return tuple([size for blob in self._varying for size in blob.shape])

    def sized(self, found: OpenTrace | None, sharing: tuple[int, ...]) -> Trace | None:
        """For a new shape, with the layers reshaped. None if it is better traced on its own."""
        if found is None and self._has_varied_enough() and self._credit >= 1:
            found = self._open(sharing)
        elif found:
            self._credit = min(self._credit + 1 / USES_PER_TRACE, MAX_TRACES)
        return SizedTrace(found, self.given()) if found and found.sharing == sharing else None

    def _has_varied_enough(self) -> bool:
        shapes = [blob.shape for blob in self._varying]
        if shapes not in self._seen:
            self._seen = [*self._seen[-self._patience :], shapes]
        for axes, shape, old in zip(self._varying.values(), shapes, self._seen[0], strict=True):
            axes.update(axis for axis, (a, b) in enumerate(zip(shape, old, strict=False)) if a != b)
            if max(axes, default=0) >= 2:  # where a picture's height varies, its width will
                axes.update(range(2, len(shape)))
        return len(self._seen) >= self._patience and any(self._varying.values())

    def _open(self, sharing: tuple[int, ...]) -> OpenTrace | None:
        self._credit -= 1
        try:
            found = OpenTrace(self._work, self._slots, self._steady, self._varying, sharing)
        except Exception:  # layers were written for ints. A real error comes again from the plain trace.
            found = None
        for wired in self._work.forward:
            wired.restate_shapes()
        if found is None:
            self._credit -= FAILURE_COST
            return None
        self._traces = [found, *self._traces[: MAX_TRACES - 1]]
        return found
