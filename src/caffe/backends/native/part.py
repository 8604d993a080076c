"""The part of a graph that one native program runs, and the sessions that call that program."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...core.shapes import Floats, Shape
from ...core.sizes import FixedSizeError, example, formulas_of
from ...core.threads import get_num_threads
from ...ir.given_sizes import GivenSizes
from ...ir.graph import FLOAT, Graph, Value
from ..session import Arrays, Backend, OpenSession, Session, SessionForEachSize
from .lower.nodes import UnsupportedError
from .lower.translation import keys_of, translate
from .lower.work import useful_threads
from .schedule.arena import Arena
from .schedule.program import Program, ShapePlan

if TYPE_CHECKING:
    from .session import NativeBackend

LONGEST_REST = 25  # runs


class NativePart:
    """Some of a graph's nodes as one program, and what computes them again after an alarm.

    While alarms keep coming, the program rests for more and more runs, since its work would be wasted. It
    never does in training, where a step's bits must not depend on the steps before it.
    """

    def __init__(
        self,
        part: list[Value],
        inputs: list[Value],
        outputs: list[Value],
        fixed: Arrays,
        backend: "NativeBackend",
    ) -> None:
        self.inputs, self.outputs, self.backend = inputs, outputs, backend
        self.layers, self.keys = {value.layer for value in part}, keys_of(part)
        self.has_indices = any(x.element_type != FLOAT for x in inputs + outputs)
        read = {x for node in part for x in node.operands}.difference(part)
        self.shapes_only = list(read.difference(inputs, fixed))  # such as what a crop is sized by
        self._read, self._known = read, {x: fixed[x] for x in read if x in fixed}
        self._longest_rest = 0 if backend.is_for_training else LONGEST_REST
        self.alarms = 0  # in a row
        self.rest = 0

        graph = translate(part, inputs, outputs, fixed, backend.allowed)
        threads = min(get_num_threads(), example(useful_threads(part)))
        self.program = Program(graph, threads, backend.shared, Arena())
        self._shapes = [x.shape for x in outputs + self.shapes_only]
        formulas = formulas_of(chain(*(x.shape for x in [*part, *read])))
        self._open_shapes = formulas and formulas.function(self._shapes, checked=False)

    def fixed(self) -> Session:
        """Its session, if it has no open sizes."""
        return NativeSession(self, self._shapes, self.program.shape_plan(), None)

    def at(self, sizes: GivenSizes) -> Session | None:
        if not self._open_shapes:
            return self.fixed()
        plan = self.program.shape_plan(sizes.numbers)
        return NativeSession(self, self._open_shapes(*sizes.numbers), plan, sizes) if plan else None

    def note_alarm(self) -> None:
        self.rest = min(self.alarms**2, self._longest_rest)
        self.alarms += 1

    def direct(self, sizes: GivenSizes | None) -> Session:
        """A session for the same nodes without short cuts."""
        graph, sizes = Graph(self.outputs, self._read), sizes if self._open_shapes else None

        def session_on(backend: Backend) -> Session:
            if sizes:
                return SessionForEachSize(backend, graph, self._known).at(sizes)
            return backend.session(graph, self._known)

        if native := self.backend.without_short_cuts:
            with suppress(UnsupportedError, MemoryError):
                return (sizes and self._open_direct and self._open_direct.at(sizes)) or session_on(native)
        return session_on(self.backend.fallback)

    @cached_property
    def _open_direct(self) -> OpenSession | None:
        if native := self.backend.without_short_cuts:
            with suppress(FixedSizeError, TypeError):  # the latter is how NumPy may refuse an open size
                return native.open_session(Graph(self.outputs, self._read), self._known)
        return None


class NativeSession:
    """A part at one shape. `shapes` has those of its outputs, and then of its `shapes_only`."""

    def __init__(
        self, part: NativePart, shapes: Sequence[Shape], plan: ShapePlan | None, sizes: GivenSizes | None
    ) -> None:
        self._part, self._plan, self._sizes = part, plan, sizes
        self.inputs, self.outputs, self.program = part.inputs, part.outputs, part.program
        self._shapes, self._other_shapes = shapes[: len(self.outputs)], shapes[len(self.outputs) :]
        self._recycler = part.backend.recycler
        self._direct: Session | None = None

    def __call__(self, arrays: Arrays) -> Sequence[Floats]:
        part = self._part
        if part.rest:
            part.rest -= 1
        else:
            results = self._recycler.arrays(self._shapes)
            inputs = self._as_floats(arrays) if part.has_indices else map(arrays.__getitem__, self.inputs)
            if self.program([*inputs, *results], self._plan):
                part.alarms = 0
                return self._with_own_types(results) if part.has_indices else results
            part.note_alarm()
        self._direct = self._direct or part.direct(self._sizes)
        blanks = (np.empty(shape, np.float32) for shape in self._other_shapes)
        return self._direct({**arrays, **dict(zip(part.shapes_only, blanks, strict=True))})

    def _as_floats(self, arrays: Arrays) -> Iterator[Floats]:
        for x in self.inputs:
            yield (
                arrays[x].view(np.float32)
                if x in self._part.keys
                else arrays[x].astype(np.float32, copy=False)
            )

    def _with_own_types(self, results: list[Floats]) -> list[NDArray]:
        return [
            array.astype(y.element_type, copy=False) for y, array in zip(self.outputs, results, strict=True)
        ]

    def engines(self) -> dict[str, set[str]]:
        return {"native": self._part.layers}
