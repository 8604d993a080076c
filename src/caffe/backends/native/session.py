"""Sessions that run a traced graph on our kernels, and on ONNX Runtime wherever there is no kernel."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from ...core.device import HOST
from ...core.shapes import Floats
from ...core.threads import get_num_threads
from ...ir.graph import FLOAT, Graph, Value
from ...ir.passes import following_from
from ..onnx.session import UNTUNED, Fallback, OnnxBackend
from ..session import Arrays, Backend, Pipeline, Session
from .codegen.host import best_target
from .codegen.library import Library
from .lower.division import Division
from .lower.rewrites import for_kernels
from .lower.support import operands
from .lower.translation import AllowedShortCuts, keys_of, translate
from .lower.work import useful_threads
from .schedule.arena import Arena
from .schedule.program import Program, Resources
from .schedule.stages import PackedWeights
from .schedule.workspace import Recycler, Workspace
from .threads import ThreadPool

LONGEST_REST = 25  # runs

WATCHED, DIRECT = AllowedShortCuts(), AllowedShortCuts("none", "none")
# Where dy is zero, Winograd's method leaves rounding errors. They are nothing to a sum over all the pixels.
FOR_TRAINING = AllowedShortCuts("watched", "unwatched")

shared_library = cache(Library)


class NativeSession:
    """A run that raises the program's alarm is computed again, by the backend's `after_alarm`.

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
        self.inputs, self.outputs, self._recycler = inputs, outputs, backend.recycler
        graph = translate(part, inputs, outputs, fixed, backend.allowed)
        self.program = Program(graph, min(get_num_threads(), useful_threads(part)), backend.shared, Arena())
        self._layers, self._keys = {value.layer for value in part}, keys_of(part)
        self._has_indices = any(x.element_type != FLOAT for x in inputs + outputs)
        read = {x for node in part for x in node.operands}.difference(part)
        self._shapes_only = read.difference(inputs, fixed)  # such as what a crop is sized by
        self._direct = Fallback(backend.after_alarm, outputs, read, {x: fixed[x] for x in read if x in fixed})
        self._longest_rest = 0 if backend.allowed == FOR_TRAINING else LONGEST_REST
        self._alarms = 0  # in a row
        self._rest = 0

    def __call__(self, arrays: Arrays) -> Sequence[Floats]:
        if self._rest:
            self._rest -= 1
        elif (results := self._run(arrays)) is not None:
            self._alarms = 0
            return results
        else:
            self._rest = min(self._alarms**2, self._longest_rest)
            self._alarms += 1
        return self._direct({**arrays, **{x: np.empty(x.shape, np.float32) for x in self._shapes_only}})

    def _run(self, arrays: Arrays) -> list[Floats] | None:
        results = self._recycler.arrays(self.outputs)
        if not self._has_indices:
            return results if self.program([arrays[x] for x in self.inputs] + results) else None
        if not self.program([self._as_floats(x, arrays[x]) for x in self.inputs] + results):
            return None
        return [
            array.astype(y.element_type, copy=False) for y, array in zip(self.outputs, results, strict=True)
        ]

    def _as_floats(self, x: Value, array: NDArray) -> Floats:
        return array.view(np.float32) if x in self._keys else array.astype(np.float32, copy=False)

    def engines(self) -> dict[str, set[str]]:
        return {"native": self._layers}


class Known:
    """Outputs that depend on nothing but the weights."""

    def __init__(self, outputs: list[Value], arrays: Arrays) -> None:
        self.inputs: list[Value] = []
        self.outputs, self._arrays = outputs, [arrays[y] for y in outputs]

    def __call__(self, arrays: Arrays) -> list[Floats]:
        return [array.copy() for array in self._arrays]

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

    @np.errstate(all="ignore")  # weights that are not finite are packed like any others
    def session(self, graph: Graph, known: Arrays) -> Session:
        """An UnsupportedError means that a value is too large for the kernels."""
        graph = for_kernels(graph)
        weights = {**known, **graph.constants()}
        fixed = following_from(graph, weights) if known else set(weights)
        division = Division(graph, fixed)
        settled = [value for value in graph.outputs if value in fixed]
        read = [x for node in graph.nodes if node in division.native for x in operands(node) if x in fixed]
        arrays = evaluated(settled + read, weights)

        pieces: list[Session] = [Known(settled, arrays)] if settled else []
        for part, (inputs, outputs) in zip(division.parts, division.edges(), strict=True):
            if set(outputs) == set(graph.outputs):
                outputs = graph.outputs  # in their order, so that one piece needs no pipeline
            if part[0] in division.native:
                pieces.append(NativeSession(part, inputs, outputs, arrays, self))
            else:
                pieces.append(self._fallback.session(Graph(outputs, set(inputs)), weights))
        whole = len(pieces) == 1 and pieces[0].outputs == graph.outputs
        return pieces[0] if whole else Pipeline(pieces, graph.outputs)


def evaluated(values: Iterable[Value], weights: Arrays) -> Arrays:
    """The weights, with these values that follow from them, such as BatchNorm's gains."""
    derived = [value for value in dict.fromkeys(values) if value not in weights]
    if not derived:
        return weights
    session = UNTUNED.session(Graph(derived, weights), weights)
    return {**weights, **dict(zip(derived, session({}), strict=True))}
