"""The native backend, imported on first use, with ONNX Runtime wherever it cannot serve."""

import gc
import platform
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from math import prod
from typing import TYPE_CHECKING, TypeVar

from ..backends.onnx.session import OnnxBackend
from ..backends.session import Arrays, OpenSession, Session
from ..core.device import HOST
from ..core.forking import BUILD_LOCK
from ..core.room import has_room
from ..core.sizes import FixedSizeError, example
from ..ir.graph import Graph

if TYPE_CHECKING:
    from ..backends.native.session import NativeBackend

T = TypeVar("T")

TESTED_MACHINES = "x86_64", "aarch64"
NATIVE_BY_DEFAULT = sys.platform == "linux" and platform.machine() in TESTED_MACHINES


def may_be_native(engine: str | None) -> bool:
    return engine == "native" or (engine is None and NATIVE_BY_DEFAULT)


def working_bytes(graph: Graph) -> int:
    """Roughly what a forward on ONNX Runtime needs: four values of the largest size."""
    return 16 * max((prod(map(example, node.shape)) for node in graph.nodes), default=0)


def has_room_to_compile(graph: Graph, known: Arrays) -> bool:
    return has_room(2 * working_bytes(graph) + 2 * sum(x.nbytes for x in known.values()))


@contextmanager
def uncollected() -> Iterator[None]:
    """Pause the garbage collector, which would take a third of the time that planning takes."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Kernels:
    """A Backend. Its sessions share packed weights, so they must all know the same weights, or none."""

    device = HOST

    def __init__(self, fallback: OnnxBackend, in_solver: bool = False) -> None:
        self._fallback, self._in_solver = fallback, in_solver
        self._native: NativeBackend | None = None

    def session(self, graph: Graph, known: Arrays) -> Session:
        return self.native_session(graph, known) or self._fallback.session(graph, known)

    def native_session(self, graph: Graph, known: Arrays) -> Session | None:
        return self._built(graph, known, lambda native: native.session(graph, known))

    def open_session(self, graph: Graph, known: Arrays) -> OpenSession | None:
        with suppress(TypeError):  # which is how some of NumPy and of Python refuse an open size
            return self._built(graph, known, lambda native: native.open_session(graph, known))
        return None

    def _built(self, graph: Graph, known: Arrays, build: Callable[["NativeBackend"], T]) -> T | None:
        """None if the kernels do not serve this machine or this graph, or if memory is short."""
        if not has_room_to_compile(graph, known):
            return None
        with BUILD_LOCK, uncollected(), suppress(MemoryError, OSError):  # the latter if LLVM cannot load
            from ..backends.native.lower.nodes import UnsupportedError
            from ..backends.native.session import FOR_TRAINING, WATCHED, NativeBackend

            with suppress(UnsupportedError, FixedSizeError):
                native = self._native or NativeBackend(
                    self._fallback, FOR_TRAINING if self._in_solver else WATCHED
                )
                session = build(native)
                if has_room(working_bytes(graph)):
                    self._native = native  # only now, so that a failure gives its memory back
                    return session
        return None
