"""Traces that leave sizes open, for a segment whose input shapes keep changing.

Such a trace gives every blob's shape by formulas, so a new shape runs none of the layers' own code.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import chain
from math import prod
from typing import Any

from ..core.blob import Blob
from ..core.cache import Recent
from ..core.shapes import Shape
from ..core.sizes import Formulas, settled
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
        self, work: Work, slots: dict[Side, int], steady: Collection[int], varying: dict[Blob, set[int]]
    ) -> None:
        self.formulas = formulas = Formulas()
        shapes: dict[Blob, Shape] = {}
        for blob, axes in varying.items():
            sizes = enumerate(map(formulas.open, blob.shape))
            shapes[blob] = shape = tuple([size if axis in axes else settled(size) for axis, size in sizes])
            if axes and not (all(shape) and blob.count // SCOPE <= prod(shape) <= blob.count * SCOPE):
                raise ValueError("an input is empty")
        self.trace = Trace(work, slots, steady, Situation(), {}, shapes)
        formulas.allows_hashing = True  # the layers are done, and backends hash sizes only to cache
        self._tops = [shape for blob, shape in shapes.items() if blob not in varying]
        self._conditions = -1
        self.sharing: tuple[int, ...] = ()  # which of the segment's blobs had the same memory

    def top_shapes(self, given: Sequence[int]) -> Sequence[Shape] | None:
        """The tops' shapes for these sizes of the inputs, or None if it does not serve them."""
        if self._conditions != len(self.formulas.conditions):
            self._evaluate, self._conditions = (
                self.formulas.function(self._tops),
                len(self.formulas.conditions),
            )
        return self._evaluate(*given)


class SizedTrace(Trace):
    """An open trace at one shape. Its values are made only if a backend or a replay needs them."""

    def __init__(self, source: OpenTrace, given: tuple[int, ...]) -> None:
        shared = {name: x for name, x in vars(source.trace).items() if name not in ("results", "seen")}
        vars(self).update(shared, runs=0, replays=Recent(4))
        self.source, self.sizes = source.trace, GivenSizes(source.formulas, given)
        self._open = source
        self.names = {x: self.sizes.input(x) for x in self.source.inputs}  # its inputs, by the open ones
        self.inputs = {self.names[x]: slot for x, slot in self.source.inputs.items()}
        self.checks = [x._replace(allowed=self.sizes.fixed(x.allowed, {})) for x in self.source.checks]

    def graph(self, produced: Iterable[int]) -> Graph:
        graph = self.source.graph(produced)
        new = self.sizes.graph(graph, self.names)
        return Graph(new[y] for y in graph.outputs)

    def is_still_served(self) -> bool:
        """Planning may have added conditions since this was made."""
        return self._open.top_shapes(self.sizes.numbers) is not None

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
        self._traces: list[tuple[Any, OpenTrace]] = []  # the latest to serve comes first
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
        ranks, given = self._ranks(), self.given()
        for index, (own_ranks, trace) in enumerate(self._traces):
            if own_ranks == ranks and (shapes := trace.top_shapes(given)) is not None:
                self._traces.insert(0, self._traces.pop(index))
                for blob, shape in zip(self._tops, shapes, strict=True):
                    blob.reshape(*shape)
                for wired in self._sharing:
                    wired.share()
                return trace
        return None

    def given(self) -> tuple[int, ...]:
        """The present sizes of all the inputs' axes."""
        return tuple([size for blob in self._varying for size in blob.shape])

    def _ranks(self) -> list[int]:
        return [len(blob.shape) for blob in self._varying]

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
            found = OpenTrace(self._work, self._slots, self._steady, self._varying)
        except Exception:  # layers were written for ints. A real error comes again from the plain trace.
            found = None
        for wired in self._work.forward:
            wired.restate_shapes()
        if found is None:
            self._credit -= FAILURE_COST
            return None
        found.sharing = sharing
        self._traces = [(self._ranks(), found), *self._traces[: MAX_TRACES - 1]]
        return found
