"""Sessions on torch, on the CPU. Those for a GPU are in `gpu/`."""

from functools import cache

from torch import Tensor

from ...ir.graph import Graph
from ..session import Arrays, Session
from .device import TorchDevice, laid_out
from .interpreter import Interpreter
from .precision import Bfloat16Lowering
from .state import own_state
from .training import TorchTrainingLowering


class TorchSession:
    def __init__(self, graph: Graph, known: Arrays, backend: "TorchBackend") -> None:
        self._backend, self._layers = backend, {node.layer for node in graph.nodes}
        self._interpreter = Interpreter(graph, backend.lowering)
        self._known = {x: known[x] for x in self._interpreter.inputs if x in known}
        self.inputs, self.outputs = [x for x in self._interpreter.inputs if x not in known], graph.outputs

    def __call__(self, arrays: Arrays) -> list[Tensor]:
        with own_state(False, self._backend.precision):
            return self._interpreter({x: laid_out(arrays[x]) for x in self.inputs} | self._known)

    def engines(self) -> dict[str, set[str]]:
        return {"torch": self._layers}


class TorchBackend:
    def __init__(self, device: TorchDevice, precision: str) -> None:
        self.device, self.precision = device, precision
        self.lowering = (Bfloat16Lowering if precision == "bf16" else TorchTrainingLowering)(device.place)

    def session(self, graph: Graph, known: Arrays) -> Session:
        return TorchSession(graph, known, self)


backend_on = cache(TorchBackend)
