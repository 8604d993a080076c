"""A session on a GPU, which gets faster as it is run more often.

It starts by interpreting its graph. Then it *captures* the kernel launches as one CUDA graph, and at last it
has torch's compiler *fuse* the kernels.
"""

from collections.abc import Sequence
from functools import cache
from math import inf

import torch
from torch import Tensor

from ....core import log
from ....ir.graph import Graph
from ...session import Arrays, Session
from ..device import laid_out
from ..interpreter import Interpreter
from ..state import own_state
from .capture import Capture, TensorFunction, blank, captures_on
from .device import Gpu, gpu_numbered
from .fusion import fused
from .guard import DifferenceError, InconclusiveError, Reference
from .lowering import WAITS_FOR_HOST, Bfloat16GpuLowering, GpuLowering

# These count a session's runs. Times would keep a seeded training from repeating bit for bit.
CAPTURE_AT = 3
FUSE_AT, FUSE_IN_SOLVER_AT = 1000, 20  # compiling may take minutes, and only a solver is sure to go on
MANY_NODES = 100  # with fewer, the graph of a single layer is not worth capturing


class Interpreted:
    """A graph as a function of a list of tensors."""

    def __init__(self, graph: Graph, backend: "GpuBackend") -> None:
        kind = Bfloat16GpuLowering if backend.precision == "bf16" else GpuLowering
        self._interpreter = Interpreter(graph, kind(backend.device.place, backend.channels_last))
        self.inputs, self._channels_last = self._interpreter.inputs, backend.channels_last

    def __call__(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        tensors = [laid_out(x, self._channels_last) for x in inputs]
        return self._interpreter(dict(zip(self.inputs, tensors, strict=True)))

    def on_copies(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        """Runs on copies that are aligned like a capture's buffers, since alignment can change the kernel."""
        return self([blank(x, self._channels_last).copy_(x) for x in inputs])


class GpuSession:
    """If capturing or fusing fails in any way, the session goes on with the interpreter's kernels."""

    def __init__(self, graph: Graph, known: Arrays, backend: "GpuBackend") -> None:
        self._backend, self._captures, self._known = backend, captures_on(backend.device), known
        self._layers = {node.layer for node in graph.nodes}
        self._interpreted = Interpreted(graph, backend)
        self._fused: TensorFunction | None = None
        self.inputs, self.outputs = [x for x in self._interpreted.inputs if x not in known], graph.outputs
        is_worthwhile = bool(self.inputs) and (len(self._layers) > 1 or len(graph.nodes) >= MANY_NODES)
        can_capture = is_worthwhile and WAITS_FOR_HOST.isdisjoint(node.op for node in graph.nodes)
        self._runs = 0
        self._wait: float = CAPTURE_AT if can_capture else inf  # runs without a capture, until the next try
        self._waited = 0
        self._fuse_at: float = FUSE_IN_SOLVER_AT if backend.in_solver else FUSE_AT

    def __call__(self, arrays: Arrays) -> Sequence[Tensor]:
        arrays = {**arrays, **self._known} if self._known else arrays
        inputs = [arrays[x] for x in self._interpreted.inputs]
        try:
            return self._run(inputs)
        except torch.OutOfMemoryError:
            pass  # the traceback holds tensors, so the second try comes after it has gone
        self._captures.drop_all()
        with own_state(True, self._backend.precision):
            return self._interpreted(inputs)

    def engines(self) -> dict[str, set[str]]:
        return {"torch": self._layers}

    def _run(self, inputs: list[Tensor]) -> Sequence[Tensor]:
        self._runs += 1
        is_captured = self._captures.of(self) is not None
        if is_captured and self._runs >= self._fuse_at:
            self._captures.drop(self)  # its memory is needed
            self._fuse(inputs)
        elif not is_captured:
            self._waited += 1
            if self._waited >= self._wait:
                # The wait doubles, so that sessions do not keep evicting each other's captures.
                self._waited, self._wait = 0, 2 * self._wait
                self._capture(inputs)
        if capture := self._captures.of(self):
            return capture(inputs)
        with own_state(True, self._backend.precision):
            return self._interpreted(inputs)

    def _capture(self, inputs: list[Tensor]) -> None:
        try:
            self._install(inputs, fuse=self._fused is not None)
        except InconclusiveError:
            pass
        except Exception as error:
            self._wait = inf
            self._report("replayed as a CUDA graph, so they go on interpreted", error)

    def _fuse(self, inputs: list[Tensor]) -> None:
        self._fuse_at = inf
        try:
            return self._install(inputs, fuse=True)
        except InconclusiveError:
            self._fuse_at = 2 * self._runs
        except Exception as error:
            self._report("fused, so they go on with the interpreter's kernels", error)
        self._fused = None
        self._capture(inputs)

    def _install(self, inputs: list[Tensor], fuse: bool) -> None:
        """Captures the function, and keeps the capture only if its results match the interpreter's."""
        gpu, channels_last = self._backend.device, self._backend.channels_last
        with own_state(True, self._backend.precision):
            reference = Reference(self._interpreted.on_copies, inputs, exact=not fuse)
            function: TensorFunction = self._interpreted
            if fuse:
                function = self._fused or self._compile([blank(x, channels_last) for x in inputs])
            reference.check(capture := Capture(function, inputs, gpu, channels_last))
        self._fused = function if fuse else None
        self._captures.keep(self, capture)

    def _compile(self, like: list[Tensor]) -> TensorFunction:
        log.logger.info("Compiling fused kernels for %d layers. That may take minutes.", len(self._layers))
        return fused(self._interpreted, like)

    def _report(self, outcome: str, error: Exception) -> None:
        cause = f"{type(error).__name__}: {' '.join(str(error).split())[:400]}"
        if isinstance(error, DifferenceError):
            layer = self.outputs[error.output].layer
            cause = f'a result of layer "{layer}" {error}' if layer else f"a result of the update {error}"
        log.logger.warning("%d layers cannot be %s: %s", len(self._layers), outcome, cause)


class GpuBackend:
    def __init__(self, device: Gpu, precision: str, in_solver: bool) -> None:
        self.device, self.precision, self.in_solver = device, precision, in_solver
        # Tensor cores want the channels last. True float32 does not use them, and wants the channels first.
        self.channels_last = precision != "fp32"

    def session(self, graph: Graph, known: Arrays) -> Session:
        return GpuSession(graph, known, self)


@cache
def gpu_backend(index: int, precision: str, in_solver: bool) -> GpuBackend:
    return GpuBackend(gpu_numbered(index), precision, in_solver)
