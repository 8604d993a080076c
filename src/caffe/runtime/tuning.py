"""When a segment moves from a session that is quick to build to one that is quick to run."""

import platform
import sys
from contextlib import suppress
from math import prod
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from ..backends.native.lower.work import pays_for_planning
from ..backends.onnx.session import UNTUNED, OnnxBackend
from ..backends.session import Arrays, Backend, Session
from ..core.cache import Recent
from ..core.device import HOST
from ..core.forking import BUILD_LOCK
from ..core.room import has_room
from ..core.threads import get_num_threads
from ..ir.graph import Graph
from .choice import Choice, Slots, choice
from .trace import Trace
from .weights import HeldWeights

if TYPE_CHECKING:
    from ..backends.native.session import NativeBackend


NATIVE_BY_DEFAULT = sys.platform == "linux" and platform.machine() == "x86_64"  # where the tests have run it
FIRST_PATIENCE = 3  # forwards with unchanged parameters
SURPLUS_PATIENCE = 16  # times that, before blobs that nobody reads any more are left out again
LLVM_BYTES = 256 << 20  # of address space


def working_bytes(graph: Graph) -> int:
    """Roughly what an untuned forward needs: four values of the largest size."""
    return 16 * max((prod(node.shape) for node in graph.nodes), default=0)


def bytes_for_tuning(graph: Graph, weights: Arrays) -> int:
    return LLVM_BYTES + 2 * working_bytes(graph) + 2 * sum(array.nbytes for array in weights.values())


class Tuned:
    """Sessions that have one version of the weights built in, and produce one set of blobs."""

    def __init__(self, weights: HeldWeights, produced: Slots, engine: str | None) -> None:
        self.produced, self._weights, self._engine = produced, weights, engine
        self._may_be_native = engine == "native" or (engine is None and NATIVE_BY_DEFAULT)
        self._onnx = OnnxBackend(tuned=True)
        self._native: NativeBackend | None = None
        self._final: WeakKeyDictionary[Trace, Choice] = WeakKeyDictionary()
        self._seen: Recent[bool] = Recent(64)

    def choose(self, trace: Trace) -> Choice | None:
        """None for a graph that has not come before: shapes that never repeat must not compile each time.

        Also None while the address space has no room for tuning.
        """
        if found := self._final.get(trace):
            return found
        produced = tuple(slot for slot in self.produced if slot in trace.results)
        graph, weights = trace.graph(produced), self._weights.of(trace)
        if not has_room(bytes_for_tuning(graph, weights)):
            return None
        final = self._engine == "native" or trace.runs >= FIRST_PATIENCE
        if self._may_be_native and (final or pays_for_planning(graph.nodes)):
            final, native = True, self._native_session(graph, weights)
            if native:
                return self._final.setdefault(trace, choice(trace, produced, native))
        session = self._onnx.session(graph, weights)
        found = choice(trace, produced, session)
        if final:
            return self._final.setdefault(trace, found)
        known = (key := getattr(session, "key", None)) in self._seen
        self._seen.get(key, lambda: True)
        return found if known and key else None

    def _native_session(self, graph: Graph, weights: Arrays) -> Session | None:
        """None if the kernels do not serve this machine, a value is too large, or memory is short."""
        with BUILD_LOCK, suppress(MemoryError, OSError):  # the latter if LLVM cannot be loaded
            from ..backends.native.lower.nodes import UnsupportedError
            from ..backends.native.session import NativeBackend

            with suppress(UnsupportedError):
                engine = self._native or NativeBackend(self._onnx)
                session = engine.session(graph, weights)
                if has_room(working_bytes(graph)):
                    self._native = engine  # only now, so that a failure gives its memory back
                    return session
        return None


class Tuner:
    """Each time that a tuned session is thrown away, it waits twice as long for the next."""

    device, holds_weights, heeds_demand = HOST, True, True
    replayer: Backend = UNTUNED

    def __init__(self, engine: str | None) -> None:
        self._engine = engine
        self._patience = 1 if engine == "native" else FIRST_PATIENCE
        self._weights: HeldWeights | None = None
        self._threads = 0
        self._tuned: Tuned | None = None
        self._steady = 0  # forwards with these weights
        self._misses = 0  # that wanted a blob which the tuned session lacks
        self._surplus = 0  # in a row that wanted fewer than it produces
        self._untuned: Recent[Choice] = Recent(4)

    def choose(self, trace: Trace, weights: HeldWeights, wanted: Slots) -> Choice:
        if weights is not self._weights or self._threads != get_num_threads():
            self._discard()
            self._weights, self._threads = weights, get_num_threads()
            self._steady, self._untuned = 0, Recent(4)
        self._steady += 1
        trace.runs += 1
        if (tuned := self._tuned_for(weights, wanted)) and (found := tuned.choose(trace)):
            return found
        return self._untuned.get(
            (trace, wanted),
            lambda: choice(trace, wanted, UNTUNED.session(trace.graph(wanted), weights.of(trace))),
        )

    def _tuned_for(self, weights: HeldWeights, wanted: Slots) -> Tuned | None:
        if self._tuned is None:
            if self._steady < self._patience:
                return None
        elif wanted == self._tuned.produced:
            self._surplus = 0
            return self._tuned
        elif set(wanted) < set(self._tuned.produced):
            self._surplus += 1
            if self._surplus < SURPLUS_PATIENCE * self._patience:
                return self._tuned
        else:
            self._misses += 1
            if self._misses < self._patience:
                return None
            wanted = tuple(sorted({*wanted, *self._tuned.produced}))
        self._discard()
        self._tuned = Tuned(weights, wanted, self._engine)
        return self._tuned

    def _discard(self) -> None:
        if self._tuned is not None and self._engine != "native":
            self._patience *= 2
        self._tuned, self._misses, self._surplus = None, 0, 0
