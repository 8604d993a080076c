"""Sessions on ONNX Runtime. Graphs that lower alike share one runtime, whatever their input shapes."""

from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from math import isfinite

from ...core.cache import Recent
from ...core.device import HOST
from ...core.errors import CaffeError
from ...core.shapes import Floats
from ...core.threads import get_num_threads
from ...ir.graph import Graph, Value, cut
from ..session import Arrays, Backend, Pipeline, Session
from .builder import DATA_TYPES, Builder, Port
from .runtime import Runtime
from .strict import StrictLowering, WatchfulLowering

MAX_NODES = 1000  # in one runtime, since building takes worse than linear time


class TunedLowering(WatchfulLowering):
    def prelu(self, x: Value, slopes: Value) -> str:
        """ONNX Runtime's own branches on every element, which takes several times as long."""
        negative = self.emit("Mul", self.emit("Min", x, 0.0), self.lined_up(slopes, 1, x))
        return self.emit("Add", self.emit("Relu", x), negative)


class Fallback:
    """Computes a session's outputs again on another backend. It costs nothing until it is called."""

    def __init__(
        self, backend: Backend, outputs: list[Value], inputs: Collection[Value], weights: Arrays
    ) -> None:
        self._backend, self._outputs, self._inputs, self._weights = backend, outputs, inputs, weights
        self._session: Session | None = None

    def __call__(self, arrays: Arrays) -> Sequence[Floats]:
        if self._session is None:
            self._session = self._backend.session(Graph(self._outputs, set(self._inputs)), self._weights)
        return self._session(arrays)


class OnnxSession:
    """A graph on ONNX Runtime.

    A tuned session has the `weights` built in. Any other feeds them, so that nets can share its runtime.
    """

    def __init__(self, graph: Graph, weights: Arrays, backend: "OnnxBackend") -> None:
        built_in = weights if backend.tuned else {}
        steady = graph.constants() | {value: weights[value] for value in graph.inputs if value in weights}
        self.inputs = [value for value in graph.inputs if value not in steady]
        self.outputs, self._backend = graph.outputs, backend
        self._layers = {node.layer for node in graph.nodes}
        lowering = backend.lowering(Builder())
        names = lowering.names
        names.update((value, f"x{index}") for index, value in enumerate(graph.inputs))
        for node in graph.nodes:
            lowering.lower(node)
        self._names = [names[value] for value in self.inputs]
        self._weights = {names[value]: weights[value] for value in graph.inputs if value in built_in}
        self._steady = {names[value]: array for value, array in steady.items() if value not in built_in}
        self._graph = lowering.builder.graph(
            (open_port(names[value], value) for value in graph.inputs if value not in built_in),
            [Port(names[y], None, DATA_TYPES[y.element_type]) for y in graph.outputs]
            + [Port(name, None) for name in lowering.checksums],
        )
        # A runtime keeps its weights alive, so an address stands for the values there.
        addresses = tuple((array.ctypes.data, array.shape) for array in self._weights.values())
        self.key: Hashable = self._graph, addresses, get_num_threads()
        self._runtime: Runtime | None = None
        self._strict = Fallback(STRICT, graph.outputs, graph.inputs, weights)
        self._untuned = Fallback(UNTUNED, graph.outputs, graph.inputs, weights)
        self._has_failed = False

    def __call__(self, arrays: Arrays) -> Sequence[Floats]:
        if not self._backend.tuned:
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
            self._runtime = self._backend.runtimes.get(
                self.key, lambda: Runtime(self._graph, self._weights, self._backend.tuned, get_num_threads())
            )
        feeds = {name: arrays[x] for name, x in zip(self._names, self.inputs, strict=True)}
        return self._runtime.run(feeds | self._steady)

    def engines(self) -> dict[str, set[str]]:
        return {"onnx": self._layers}


def open_port(name: str, value: Value) -> Port:
    """An input with every size open but a map's channels, which ONNX Runtime's fast layouts need."""
    fixed = 1 if len(value.shape) > 3 else None
    dims = tuple(size if i == fixed else f"{name}.{i}" for i, size in enumerate(value.shape))
    return Port(name, dims, DATA_TYPES[value.element_type])


class OnnxBackend:
    device = HOST

    def __init__(self, tuned: bool, strict: bool = False) -> None:
        self.tuned = tuned
        self.lowering = StrictLowering if strict else TunedLowering if tuned else WatchfulLowering
        self.runtimes: Recent[Runtime] = Recent(4 if tuned else 64)

    def session(self, graph: Graph, known: Arrays) -> Session:
        """Nothing is compiled until the first call."""
        if len(graph.nodes) <= MAX_NODES:
            return OnnxSession(graph, known, self)
        parts = [graph.nodes[start : start + MAX_NODES] for start in range(0, len(graph.nodes), MAX_NODES)]
        edges = cut(parts, graph.outputs, lambda node: node.operands)
        pieces: list[Session] = [
            OnnxSession(Graph(outputs, set(inputs)), known, self) for inputs, outputs in edges
        ]
        return Pipeline(pieces, graph.outputs)


UNTUNED = OnnxBackend(tuned=False)  # its runtimes hold no weights, so every net can share them
STRICT = OnnxBackend(tuned=False, strict=True)
