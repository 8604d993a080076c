"""ONNX Runtime itself: importing it quietly, setting it up, and surviving a fork."""

import ctypes
import os
from collections.abc import Mapping
from functools import cache
from types import ModuleType
from typing import Any

from ...core.errors import CaffeError
from ...core.forking import BUILD_LOCK, repaired_after_fork
from ...core.room import THREAD_BYTES, has_room
from ...core.shapes import Floats
from .builder import OnnxGraph, to_model


@cache
def onnxruntime() -> ModuleType:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read once, at the import
    with BUILD_LOCK:
        import onnxruntime

    return onnxruntime


class Runtime:
    """One compiled graph. A *tuned* one has its weights as constants, and takes far longer to build."""

    def __init__(self, graph: OnnxGraph, weights: Mapping[str, Floats], tuned: bool, threads: int) -> None:
        self._graph, self._weights, self._tuned, self._threads = graph, weights, tuned, threads
        self._outputs = [port.name for port in graph.outputs]
        self._session: Any = None
        self._largest = 0
        RUNTIMES.add(self)

    def run(self, feeds: dict[str, Floats]) -> list[Floats]:
        try:
            if self._session is None:
                with BUILD_LOCK:
                    self._session = self._session or self._build()
            return self._session.run(self._outputs, feeds, self._run_options(feeds))
        except Exception as error:
            if not type(error).__module__.startswith("onnxruntime"):
                raise
            raise CaffeError(f"ONNX Runtime could not run the net: {error}") from error

    def _run_options(self, feeds: dict[str, Floats]) -> Any:
        """Once inputs are much smaller than they have been, give back the memory that the large ones took."""
        if not self._tuned:
            return None
        size = sum(array.size for array in feeds.values())
        self._largest = max(self._largest, size)
        if self._largest < max(64 * size, 1 << 22):
            return None
        options, self._largest = onnxruntime().RunOptions(), size
        options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        return options

    def _build(self) -> Any:
        ort = onnxruntime()
        options = ort.SessionOptions()
        options.log_severity_level = 4  # errors reach the caller as exceptions
        # By default it ignores affinity and quotas. It does not survive a thread that fails to start.
        options.intra_op_num_threads = self._threads if has_room(self._threads * THREAD_BYTES) else 1
        options.enable_mem_pattern = False  # it keeps a pattern for every input shape that it has seen
        options.add_session_config_entry("session.force_spinning_stop", "1")
        if self._weights:
            values = [ort.OrtValue.ortvalue_from_numpy(array) for array in self._weights.values()]
            options.add_external_initializers(list(self._weights), values)
        if not self._tuned:
            options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
            options.enable_cpu_mem_arena = False
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        model = to_model(self._graph, "segment", self._weights).SerializeToString()
        return ort.InferenceSession(model, options, providers=["CPUExecutionProvider"], enable_fallback=False)

    def release(self) -> None:
        self._session = None

    def abandon(self) -> None:
        """A forked child lacks the session's threads, so it may neither run it nor free it."""
        if self._session is not None:
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._session))
            self._session = None


RUNTIMES = repaired_after_fork(Runtime.abandon)
