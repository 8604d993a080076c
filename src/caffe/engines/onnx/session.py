"""Sessions on ONNX Runtime. Graphs that lower alike share one runtime, whatever their input shapes."""

from collections.abc import Hashable

from ...core.cache import Recent
from ...core.shapes import Floats
from ...core.threads import get_num_threads
from ..graph import Arrays, Graph, Pipeline, Session, Value, cut
from .builder import Builder, Port
from .lowering import Lowering
from .runtime import Runtime

MAX_NODES = 1000  # in one runtime, since building takes worse than linear time


class TunedLowering(Lowering):
    def prelu(self, x: Value, slopes: Value) -> str:
        """ONNX Runtime's own branches on every element, which takes several times as long."""
        negative = self.emit("Mul", self.emit("Min", x, 0.0), self.lined_up(slopes, 1, x))
        return self.emit("Add", self.emit("Relu", x), negative)


class OnnxSession:
    """Any of its inputs that is among the `weights` becomes a constant."""

    def __init__(self, graph: Graph, weights: Arrays, engine: "OnnxEngine") -> None:
        self.inputs = [value for value in graph.inputs if value not in weights]
        self.outputs, self._engine = graph.outputs, engine
        self._layers = {node.layer for node in graph.nodes}
        lowering = (TunedLowering if engine.tuned else Lowering)(Builder())
        names = lowering.names
        names.update((value, f"x{index}") for index, value in enumerate(graph.inputs))
        for node in graph.nodes:
            lowering.lower(node)
        self._names = [names[value] for value in self.inputs]
        self._weights = {names[value]: weights[value] for value in graph.inputs if value in weights}
        self._graph = lowering.builder.graph(
            (open_port(names[value], value) for value in self.inputs),
            (Port(names[value], None) for value in graph.outputs),
        )
        # A runtime keeps its weights alive, so an address stands for the values there.
        addresses = tuple((array.ctypes.data, array.shape) for array in self._weights.values())
        self.key: Hashable = self._graph, addresses, get_num_threads()
        self._runtime: Runtime | None = None

    def __call__(self, arrays: Arrays) -> list[Floats]:
        if self._runtime is None:
            self._runtime = self._engine.runtimes.get(
                self.key, lambda: Runtime(self._graph, self._weights, self._engine.tuned, get_num_threads())
            )
        return self._runtime.run({name: arrays[x] for name, x in zip(self._names, self.inputs, strict=True)})

    def engines(self) -> dict[str, set[str]]:
        return {"onnx": self._layers}


def open_port(name: str, value: Value) -> Port:
    """Only the channels of a map are fixed, because ONNX Runtime's faster layouts need to know them."""
    fixed = 1 if len(value.shape) > 3 else None
    return Port(name, tuple(size if i == fixed else f"{name}.{i}" for i, size in enumerate(value.shape)))


class OnnxEngine:
    def __init__(self, tuned: bool) -> None:
        self.tuned = tuned
        self.runtimes: Recent[Runtime] = Recent(4 if tuned else 64)

    def session(self, graph: Graph, weights: Arrays) -> Session:
        """Nothing is compiled until the first call."""
        if len(graph.nodes) <= MAX_NODES:
            return OnnxSession(graph, weights, self)
        parts = [graph.nodes[start : start + MAX_NODES] for start in range(0, len(graph.nodes), MAX_NODES)]
        edges = cut(parts, graph.outputs, lambda node: node.operands)
        pieces: list[Session] = [
            OnnxSession(Graph(outputs, set(inputs)), weights, self) for inputs, outputs in edges
        ]
        return Pipeline(pieces, graph.outputs)


UNTUNED = OnnxEngine(tuned=False)  # its runtimes hold no weights, so every net can share them
