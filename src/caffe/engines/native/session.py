"""Sessions that run a traced graph on our kernels, and on ONNX Runtime wherever there is no kernel."""

from collections.abc import Iterable
from functools import cache
from mmap import mmap
from weakref import WeakSet

import numpy as np

from ...core.shapes import Floats
from ...core.threads import get_num_threads
from ..graph import Arrays, Graph, Pipeline, Session, Value
from ..onnx.session import UNTUNED, OnnxEngine
from .arena import Arena, Workspace
from .compiler import Library
from .division import Division
from .plan import Weights
from .program import Program, Resources
from .support import operands
from .target import best_target
from .team import Team
from .translation import translate
from .work import useful_threads

shared_library = cache(Library)


class NativeSession:
    def __init__(self, program: Program, inputs: list[Value], outputs: list[Value], layers: set[str]) -> None:
        self._program, self.inputs, self.outputs, self._layers = program, inputs, outputs, layers

    def __call__(self, arrays: Arrays) -> list[Floats]:
        results = [np.empty(y.shape, np.float32) for y in self.outputs]
        self._program([arrays[x] for x in self.inputs] + results)
        return results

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


class NativeEngine:
    """Serves one version of a segment's weights. Sessions for all shapes share its memory and threads."""

    def __init__(self, fallback: OnnxEngine) -> None:
        self._fallback, target = fallback, best_target()
        self._shared = Resources(shared_library(target), Weights(target, Arena()), Team())
        self._pages: WeakSet[mmap] = WeakSet()

    @np.errstate(all="ignore")  # weights that are not finite are packed like any others
    def session(self, graph: Graph, weights: Arrays) -> Session:
        """An UnsupportedError means that a value is too large for the kernels."""
        fixed = {value for value in graph.inputs if value in weights}
        for node in graph.nodes:
            if fixed.issuperset(node.operands):
                fixed.add(node)
        division = Division(graph, fixed)
        known = [value for value in graph.outputs if value in fixed]
        read = [x for node in graph.nodes if node in division.native for x in operands(node) if x in fixed]
        arrays = evaluated(known + read, weights)

        pieces: list[Session] = [Known(known, arrays)] if known else []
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
        return NativeSession(program, inputs, outputs, {value.layer for value in part})


def evaluated(values: Iterable[Value], weights: Arrays) -> Arrays:
    """The weights, with these values that follow from them, such as BatchNorm's gains."""
    derived = [value for value in dict.fromkeys(values) if value not in weights]
    if not derived:
        return weights
    return {**weights, **dict(zip(derived, UNTUNED.session(Graph(derived), {})(weights), strict=True))}
