"""Sessions on ONNX Runtime. Graphs that lower alike share one runtime, whatever their input shapes."""

from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from math import isfinite

from ...core.cache import Recent
from ...core.errors import CaffeError
from ...core.shapes import Floats
from ...core.threads import get_num_threads
from ...ir.graph import Arrays, Graph, Pipeline, Session, Value, cut
from .builder import Builder, Port
from .runtime import Runtime
from .strict import StrictLowering, WatchfulLowering

MAX_NODES = 1000  # in one runtime, since building takes worse than linear time


class TunedLowering(WatchfulLowering):
    def prelu(self, x: Value, slopes: Value) -> str:
        """ONNX Runtime's own branches on every element, which takes several times as long."""
        negative = self.emit("Mul", self.emit("Min", x, 0.0), self.lined_up(slopes, 1, x))
        return self.emit("Add", self.emit("Relu", x), negative)


class Fallback:
    """Computes a session's outputs again on another engine. It costs nothing until it is called."""

    def __init__(
        self, engine: "OnnxBackend", outputs: list[Value], inputs: Collection[Value], weights: Arrays
    ) -> None:
        self._engine, self._outputs, self._inputs, self._weights = engine, outputs, inputs, weights
        self._session: Session | None = None

    def __call__(self, arrays: Arrays) -> Sequence[Floats]:
        if self._session is None:
            constants = self._weights if self._engine.tuned else {}
            self._session = self._engine.session(Graph(self._outputs, set(self._inputs)), constants)
        return self._session({**self._weights, **arrays})


class OnnxSession:
    """Any of its inputs that is among the `weights` becomes a constant."""

    def __init__(self, graph: Graph, weights: Arrays, engine: "OnnxBackend") -> None:
        self.inputs = [value for value in graph.inputs if value not in weights]
        self.outputs, self._engine = graph.outputs, engine
        self._layers = {node.layer for node in graph.nodes}
        lowering = engine.lowering(Builder())
        names = lowering.names
        names.update((value, f"x{index}") for index, value in enumerate(graph.inputs))
        for node in graph.nodes:
            lowering.lower(node)
        self._names = [names[value] for value in self.inputs]
        self._weights = {names[value]: weights[value] for value in graph.inputs if value in weights}
        self._graph = lowering.builder.graph(
            (open_port(names[value], value) for value in self.inputs),
            (Port(name, None) for name in [*map(names.__getitem__, graph.outputs), *lowering.checksums]),
        )
        # A runtime keeps its weights alive, so an address stands for the values there.
        addresses = tuple((array.ctypes.data, array.shape) for array in self._weights.values())
        self.key: Hashable = self._graph, addresses, get_num_threads()
        self._runtime: Runtime | None = None
        self._strict = Fallback(STRICT, graph.outputs, graph.inputs, weights)
        self._untuned = Fallback(UNTUNED, graph.outputs, graph.inputs, weights)
        self._has_failed = False

    def __call__(self, arrays: Arrays) -> Sequence[Floats]:
        if not self._engine.tuned:
            return self._checked_run(arrays)
        if not self._has_failed:
            # Tuning takes memory that the system may refuse. Any other error comes again below.
            with suppress(CaffeError, MemoryError):
                return self._checked_run(arrays)
            self._has_failed = True
            if self._runtime:
                self._runtime.release()
        return self._untuned(arrays)

    def _checked_run(self, arrays: Arrays) -> Sequence[Floats]:
        results, count = self._run(arrays), len(self.outputs)
        return results[:count] if all(map(isfinite, results[count:])) else self._strict(arrays)

    def _run(self, arrays: Arrays) -> list[Floats]:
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


class OnnxBackend:
    def __init__(self, tuned: bool, strict: bool = False) -> None:
        self.tuned = tuned
        self.lowering = StrictLowering if strict else TunedLowering if tuned else WatchfulLowering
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


UNTUNED = OnnxBackend(tuned=False)  # its runtimes hold no weights, so every net can share them
STRICT = OnnxBackend(tuned=False, strict=True)
