"""Sessions that run a traced graph on our kernels, and on ONNX Runtime wherever there is no kernel."""

from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cache
from math import prod

from ...core.cache import Recent
from ...core.shapes import Floats, as_four_axes
from ...core.threads import get_num_threads
from ..graph import Arrays, Graph, Pipeline, Session, Value, cut, needed
from ..onnx.session import UNTUNED, OnnxEngine
from . import graph as g
from .compiler import Library
from .model import Model
from .target import host_targets
from .team import Team
from .translation import Translation, translate

MIN_WORK = 100_000  # multiplications, below which a part does not pay for crossing between the engines
MAX_USES = 4  # of one weight, which is packed again for each. An unrolled recurrence has many more.


@cache
def shared_library() -> Library:
    return Library(host_targets()[0])


class NativeSession:
    def __init__(self, model: Model, inputs: list[Value], outputs: list[Value], layers: set[str]) -> None:
        self.inputs, self.outputs, self._layers = inputs, outputs, layers
        self._program = model.program(*(as_four_axes(x.shape) for x in inputs))

    def __call__(self, arrays: Arrays) -> list[Floats]:
        shapes = self._program.shapes
        results = self._program(
            *[arrays[x].reshape(shape) for x, shape in zip(self.inputs, shapes, strict=True)]
        )
        return [array.reshape(y.shape) for array, y in zip(results, self.outputs, strict=True)]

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
    """Serves one version of a segment's weights. Sessions for all shapes share the packed weights."""

    def __init__(self, fallback: OnnxEngine) -> None:
        self._fallback, self._team = fallback, Team(get_num_threads())
        self._models: Recent[Model] = Recent(64)

    def session(self, graph: Graph, weights: Arrays) -> Session:
        fixed = {value for value in graph.inputs if value in weights}
        for node in graph.nodes:
            if fixed.issuperset(node.operands):
                fixed.add(node)
        division = Division(graph, fixed)
        known = [value for value in graph.outputs if value in fixed]
        pieces: list[Session] = [Known(known, evaluated(known, weights))] if known else []
        for part, (inputs, outputs) in zip(division.parts, division.edges(), strict=True):
            if part[0] in division.native:
                pieces.append(self._native(part, division.native, inputs, outputs, weights))
            else:
                pieces.append(self._fallback.session(Graph(outputs, set(inputs)), weights))
        whole = len(pieces) == 1 and pieces[0].outputs == graph.outputs
        return pieces[0] if whole else Pipeline(pieces, graph.outputs)

    def _native(
        self,
        part: list[Value],
        native: dict[Value, Translation],
        inputs: list[Value],
        outputs: list[Value],
        weights: Arrays,
    ) -> Session:
        def build() -> Model:
            arrays = evaluated((x for value in part for x in native[value].weights if x is not None), weights)
            names, nodes = {x: f"input {index}" for index, x in enumerate(inputs)}, []
            for value in part:
                found = native[value]
                sources = tuple(names[x] for x in found.inputs)
                names[value] = f"{value.layer} {len(names)}" if found.node else sources[0]
                if found.node:
                    nodes.append(found.node(sources, names[value], *(x and arrays[x] for x in found.weights)))
            channels = {names[x]: x.shape[1] for x in inputs}
            return Model(g.Graph(channels, nodes, [names[y] for y in outputs]), self._team, shared_library())

        key = signature(Graph(outputs, set(inputs))), tuple(x.shape[1] for x in inputs)
        return NativeSession(self._models.get(key, build), inputs, outputs, {value.layer for value in part})


class Division:
    """A graph's nodes in parts that alternate between the engines. Each node runs as early as it can."""

    def __init__(self, graph: Graph, fixed: set[Value]) -> None:
        self._outputs, self._fixed = [y for y in graph.outputs if y not in fixed], fixed
        found = {node: translate(node, fixed) for node in graph.nodes if node not in fixed}
        uses = Counter(x for kernel in found.values() if kernel for x in kernel.weights if x is not None)
        self.native = {
            node: kernel
            for node, kernel in found.items()
            if kernel and all(x is None or uses[x] <= MAX_USES for x in kernel.weights)
        }
        self.parts = self._divide()
        if len(self.parts) > 1:
            for part in self.parts:
                if part[0] in self.native and sum(map(work, part)) < MIN_WORK:
                    for node in part:
                        del self.native[node]
            self.parts = self._divide()

    def reads(self, value: Value) -> list[Value]:
        operands = self.native[value].inputs if value in self.native else value.operands
        return [x for x in operands if x not in self._fixed]

    def edges(self) -> list[tuple[list[Value], list[Value]]]:
        return cut(self.parts, self._outputs, self.reads)

    def _divide(self) -> list[list[Value]]:
        stages: dict[Value, int] = {}  # even ones are native
        parts: dict[int, list[Value]] = {}
        for node in needed(self._outputs, self.reads):
            if node.operands:
                earliest = max((stages.get(x, 0) for x in self.reads(node)), default=0)
                stages[node] = earliest + (earliest + (node not in self.native)) % 2
                parts.setdefault(stages[node], []).append(node)
        return [parts[stage] for stage in sorted(parts)]


def work(value: Value) -> int:
    if value.op not in ("conv", "linear"):
        return 0
    return prod(value.shape) * prod(value.args[1].shape) // value.shape[1]


def evaluated(values: Iterable[Value], weights: Arrays) -> Arrays:
    """The weights, with these values that follow from them, such as BatchNorm's gains."""
    derived = [value for value in dict.fromkeys(values) if value not in weights]
    if not derived:
        return weights
    return {**weights, **dict(zip(derived, UNTUNED.session(Graph(derived), {})(weights), strict=True))}


def signature(graph: Graph) -> Hashable:
    """Equal for graphs that compute the same from the same weights, whatever their input shapes."""
    numbers = {value: index for index, value in enumerate(graph.inputs + graph.nodes)}

    def plain(x: object) -> Hashable:
        if isinstance(x, Value):
            return "value", numbers[x]
        return tuple(map(plain, x)) if isinstance(x, tuple) else x

    def source(x: Value) -> Hashable:
        return (x.shape, x.args[0].tobytes()) if x.op == "constant" else x.args if x.op == "param" else None

    nodes = tuple((node.op, plain(node.args)) for node in graph.nodes)
    return tuple(map(source, graph.inputs)), nodes, plain(tuple(graph.outputs))
