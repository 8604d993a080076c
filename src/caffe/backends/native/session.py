"""Sessions that run a traced graph on our kernels, and on ONNX Runtime wherever there is no kernel."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from itertools import chain
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ...core.device import HOST
from ...core.shapes import Floats, Shape
from ...core.sizes import FixedSizeError, example, formulas_of
from ...core.threads import get_num_threads
from ...ir.folding import folded
from ...ir.given_sizes import GivenSizes
from ...ir.graph import FLOAT, Graph, Value
from ...ir.passes import following_from
from ..onnx.session import UNTUNED, OnnxBackend
from ..session import Arrays, Backend, OpenPipeline, OpenSession, Session, SessionForEachSize, joined
from .codegen.host import best_target
from .codegen.library import Library
from .lower.division import Division
from .lower.rewrites import for_kernels
from .lower.support import operands
from .lower.translation import AllowedShortCuts, keys_of, translate
from .lower.work import useful_threads
from .schedule.arena import Arena
from .schedule.program import Program, Resources, ShapePlan
from .schedule.stages import PackedWeights
from .schedule.workspace import Recycler, Workspace
from .threads import ThreadPool

T = TypeVar("T")

LONGEST_REST = 25  # runs

WATCHED, DIRECT = AllowedShortCuts(), AllowedShortCuts("none", "none")
# Where dy is zero, Winograd's method leaves rounding errors. They are nothing to a sum over all the pixels.
FOR_TRAINING = AllowedShortCuts("watched", "unwatched")

shared_library = cache(Library)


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
        self._longest_rest = 0 if backend.allowed == FOR_TRAINING else LONGEST_REST
        self.alarms = 0  # in a row
        self.rest = 0

        graph = translate(part, inputs, outputs, fixed, backend.allowed)
        threads = min(get_num_threads(), example(useful_threads(part)))
        self.program = Program(graph, threads, backend.shared, Arena())
        self._shapes = [x.shape for x in outputs + self.shapes_only]
        formulas = formulas_of(chain(*(x.shape for x in [*part, *read])))
        self._open_shapes = formulas and formulas.function(self._shapes)

    def fixed(self) -> Session:
        return NativeSession(self, self._shapes, self.program.shape_plan(), None)

    def at(self, sizes: GivenSizes) -> Session | None:
        if not self._open_shapes:
            return self.fixed()
        shapes, plan = self._open_shapes(*sizes.numbers), self.program.shape_plan(sizes.numbers)
        return NativeSession(self, shapes, plan, sizes) if shapes and plan else None

    def note_alarm(self) -> None:
        self.rest = min(self.alarms**2, self._longest_rest)
        self.alarms += 1

    def direct(self, sizes: GivenSizes | None) -> Session:
        """The same nodes without short cuts."""
        graph, backend = Graph(self.outputs, self._read), self.backend.after_alarm
        if not sizes or not self._open_shapes:
            return backend.session(graph, self._known)
        found = self._open_direct and self._open_direct.at(sizes)
        return found or SessionForEachSize(backend, graph, self._known).at(sizes)

    @cached_property
    def _open_direct(self) -> OpenSession | None:
        if isinstance(backend := self.backend.after_alarm, NativeBackend):
            with suppress(FixedSizeError):
                return backend.open_session(Graph(self.outputs, self._read), self._known)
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


class Known:
    """Outputs that depend on nothing but the weights."""

    def __init__(self, outputs: list[Value], arrays: Arrays) -> None:
        self.inputs: list[Value] = []
        self.outputs, self._arrays = outputs, [arrays[y] for y in outputs]

    def __call__(self, arrays: Arrays) -> list[Floats]:
        return [array.copy() for array in self._arrays]

    def at(self, sizes: GivenSizes) -> Session:
        return self

    def engines(self) -> dict[str, set[str]]:
        return {"constant": {node.layer for node in Graph(self.outputs).nodes}}


class NativeBackend:
    """Its sessions share their memory and threads. Those with known weights must all have the same ones."""

    device = HOST

    def __init__(
        self, fallback: OnnxBackend, allowed: AllowedShortCuts = WATCHED, shared: Resources | None = None
    ) -> None:
        self._fallback, self.allowed, self.recycler = fallback, allowed, Recycler()
        self.shared = shared or Resources(
            shared_library(best_target()), PackedWeights(Arena()), ThreadPool(), Workspace()
        )

    @cached_property
    def after_alarm(self) -> Backend:
        """The kernels without short cuts. If zeros fill up even their weights, ONNX Runtime is next."""
        return (
            self._fallback if self.allowed == DIRECT else NativeBackend(self._fallback, DIRECT, self.shared)
        )

    def session(self, graph: Graph, known: Arrays) -> Session:
        """An UnsupportedError means that a value is too large for the kernels."""
        pieces, outputs = self._pieces(graph, known, self._fallback.session)
        return joined([x.fixed() if isinstance(x, NativePart) else x for x in pieces], outputs)

    def open_session(self, graph: Graph, known: Arrays) -> OpenSession:
        """A FixedSizeError means that some planner needs a size itself."""
        pieces, outputs = self._pieces(graph, known, partial(SessionForEachSize, self._fallback))
        return OpenPipeline(pieces, outputs)

    @np.errstate(all="ignore")  # weights that are not finite are packed like any others
    def _pieces(
        self, graph: Graph, known: Arrays, elsewhere: Callable[[Graph, Arrays], T]
    ) -> tuple[list[Known | NativePart | T], list[Value]]:
        """Also gives the outputs, which are new values if the graph was rewritten."""
        graph = for_kernels(graph)
        weights = {**known, **graph.constants()}
        fixed = following_from(graph, weights) if known else set(weights)
        division = Division(graph, fixed)
        settled = [value for value in graph.outputs if value in fixed]
        read = [x for node in graph.nodes if node in division.native for x in operands(node) if x in fixed]
        arrays = evaluated(settled + read, weights)

        pieces: list[Known | NativePart | T] = [Known(settled, arrays)] if settled else []
        for part, (inputs, outputs) in zip(division.parts, division.edges(), strict=True):
            if set(outputs) == set(graph.outputs):
                outputs = graph.outputs  # in their order, so that one piece needs no pipeline
            if part[0] in division.native:
                pieces.append(NativePart(part, inputs, outputs, arrays, self))
            else:
                pieces.append(elsewhere(Graph(outputs, set(inputs)), weights))
        return pieces, graph.outputs


def evaluated(values: list[Value], weights: Arrays) -> Arrays:
    """The weights, with these values that follow from them, such as BatchNorm's gains."""
    weights = folded(Graph(values, weights).nodes, weights)
    derived = [value for value in dict.fromkeys(values) if value not in weights]
    if not derived:
        return weights
    session = UNTUNED.session(Graph(derived, weights), weights)
    return {**weights, **dict(zip(derived, session({}), strict=True))}
