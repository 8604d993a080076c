"""Sessions that run a traced graph on our kernels, and on ONNX Runtime wherever there is no kernel."""

from collections.abc import Iterable, Sequence
from functools import cache
from mmap import mmap
from weakref import WeakSet

import numpy as np

from ...core.device import HOST
from ...core.shapes import Floats
from ...core.threads import get_num_threads
from ...ir.graph import Graph, Value
from ...ir.passes import expanded, following_from
from ..onnx.session import UNTUNED, Fallback, OnnxBackend
from ..session import Arrays, Pipeline, Session
from .codegen.compiler import Library
from .codegen.target import best_target
from .lower.division import Division
from .lower.support import operands
from .lower.translation import translate
from .lower.work import useful_threads
from .schedule.arena import Arena, Workspace
from .schedule.program import Program, Resources
from .schedule.stages import PackedWeights
from .threads import ThreadPool

LONGEST_REST = 25  # forwards

shared_library = cache(Library)


class NativeSession:
    """A forward that raises the program's alarm is computed again by ONNX Runtime.

    While alarms keep coming, the program rests for more and more forwards, since its work would be wasted.
    """

    def __init__(
        self,
        program: Program,
        part: list[Value],
        inputs: list[Value],
        outputs: list[Value],
        fixed: Arrays,
        fallback: OnnxBackend,
    ) -> None:
        self._program, self.inputs, self.outputs = program, inputs, outputs
        self._layers = {value.layer for value in part}
        read = {x for node in part for x in node.operands}.difference(part)
        self._shapes_only = read.difference(inputs, fixed)  # such as what a crop is sized by
        self._direct = Fallback(fallback, outputs, read, {x: fixed[x] for x in read if x in fixed})
        self._alarms = 0  # in a row
        self._rest = 0

    def __call__(self, arrays: Arrays) -> Sequence[Floats]:
        if self._rest:
            self._rest -= 1
        else:
            results = [np.empty(y.shape, np.float32) for y in self.outputs]
            if self._program([arrays[x] for x in self.inputs] + results):
                self._alarms = 0
                return results
            self._rest = min(self._alarms**2, LONGEST_REST)
            self._alarms += 1
        return self._direct({**arrays, **{x: np.empty(x.shape, np.float32) for x in self._shapes_only}})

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
    """Serves one version of a segment's weights. Sessions for all shapes share its memory and threads."""

    device = HOST

    def __init__(self, fallback: OnnxBackend) -> None:
        self._fallback, target = fallback, best_target()
        self._shared = Resources(shared_library(target), PackedWeights(target, Arena()), ThreadPool())
        self._pages: WeakSet[mmap] = WeakSet()

    @np.errstate(all="ignore")  # weights that are not finite are packed like any others
    def session(self, graph: Graph, known: Arrays) -> Session:
        """An UnsupportedError means that a value is too large for the kernels."""
        graph = expanded(graph, lambda node: False)
        weights = {**known, **graph.constants()}
        fixed = following_from(graph, weights)
        division = Division(graph, fixed)
        settled = [value for value in graph.outputs if value in fixed]
        read = [x for node in graph.nodes if node in division.native for x in operands(node) if x in fixed]
        arrays = evaluated(settled + read, weights)

        pieces: list[Session] = [Known(settled, arrays)] if settled else []
        for part, (inputs, outputs) in zip(division.parts, division.edges(), strict=True):
            if part[0] in division.native:
                pieces.append(self._native(part, inputs, outputs, arrays))
            else:
                pieces.append(self._fallback.session(Graph(outputs, set(inputs)), weights))
        whole = len(pieces) == 1 and pieces[0].outputs == graph.outputs
        return pieces[0] if whole else Pipeline(pieces, graph.outputs)

    def _native(self, part: list[Value], inputs: list[Value], outputs: list[Value], fixed: Arrays) -> Session:
        graph, threads = translate(part, inputs, outputs, fixed), min(get_num_threads(), useful_threads(part))
        program = Program(graph, threads, self._shared, Arena(), Workspace(self._pages))
        return NativeSession(program, part, inputs, outputs, fixed, self._fallback)


def evaluated(values: Iterable[Value], weights: Arrays) -> Arrays:
    """The weights, with these values that follow from them, such as BatchNorm's gains."""
    derived = [value for value in dict.fromkeys(values) if value not in weights]
    if not derived:
        return weights
    return {**weights, **dict(zip(derived, UNTUNED.session(Graph(derived), {})(weights), strict=True))}
