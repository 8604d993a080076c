"""When a net moves from a session that is quick to build to one that is quick to run.

The second kind is *tuned*: it has the weights built in, and runs on the native kernels where it can. A
*patience* is how often something has to happen before that is worth its cost.
"""

from collections import Counter
from collections.abc import Sequence
from weakref import WeakKeyDictionary

from ..backends.native.lower.work import pays_for_planning
from ..backends.onnx.session import UNTUNED, OnnxBackend
from ..backends.session import Arrays, Backend, OpenSession, Renamed, Session
from ..core.cache import Recent
from ..core.device import HOST
from ..core.room import release_freed_memory
from ..core.shapes import Floats
from ..core.threads import get_num_threads, threads_lately
from ..ir.folding import with_weights_folded
from .any_size import SizedTrace
from .choice import Choice, Slots, choice, left_out
from .kernels import Kernels, has_room_to_compile, may_be_native
from .trace import Trace
from .weights import HeldWeights

FIRST_PATIENCE = 3  # runs with unchanged parameters
SURPLUS_PATIENCE = 16  # times that, before blobs that nobody reads any more are left out again
SHAPE_PATIENCE = 100  # runs of one shape on a program with open sizes, before it gets one of its own
LIVE_PATIENCE = 3  # versions of the parameters that one graph has run with


class Tuned:
    """Sessions that have one version of the weights built in, and produce one set of blobs."""

    def __init__(self, weights: HeldWeights, produced: Slots, engine: str | None) -> None:
        self.produced, self._weights, self._engine = produced, weights, engine
        self._onnx = OnnxBackend(tuned=True)
        self._kernels = Kernels(self._onnx)
        self._final: WeakKeyDictionary[Trace, Choice] = WeakKeyDictionary()
        self._open: WeakKeyDictionary[Trace, tuple[OpenSession | None, Slots, Slots]] = WeakKeyDictionary()
        self._sized: WeakKeyDictionary[Trace, Choice] = WeakKeyDictionary()
        self._seen: Recent[bool] = Recent(64)

    def choose(self, trace: Trace) -> Choice | None:
        """The tuned session for a trace, or None if an untuned one should run.

        That is so for a graph that has not come before, since shapes that never repeat must not compile each
        time, and while the address space has no room for tuning.
        """
        if found := self._final.get(trace):
            return found
        if (
            isinstance(trace, SizedTrace)
            and trace.runs < SHAPE_PATIENCE
            and (found := self._at_any_size(trace))
        ):
            return found
        produced = self._produced_by(trace)
        graph, weights = trace.graph(produced), self._weights.of(trace)
        if not has_room_to_compile(graph, weights):
            return None
        final = self._engine == "native" or trace.runs >= FIRST_PATIENCE
        if may_be_native(self._engine) and (final or pays_for_planning(graph.nodes)):
            final, native = True, self._kernels.native_session(graph, weights)
            if native:
                return self._final.setdefault(trace, choice(trace, produced, native)._replace(is_final=True))
        session = self._onnx.session(graph, weights)
        found = choice(trace, produced, session)
        if final:
            return self._final.setdefault(trace, found._replace(is_final=True))
        known = (key := getattr(session, "key", None)) in self._seen
        self._seen.get(key, lambda: True)
        return found if known and key else None

    def _produced_by(self, trace: Trace) -> Slots:
        return tuple([slot for slot in self.produced if slot in trace.result_slots])

    def _at_any_size(self, trace: SizedTrace) -> Choice | None:
        """The program with open sizes, at this shape. None if there is none that serves it."""
        if found := self._sized.get(trace):
            return found
        source = trace.source
        if (planned := self._open.get(source)) is None:
            produced = self._produced_by(source)
            open_session = self._kernels.open_session(source.graph(produced), self._weights.of(source))
            planned = self._open[source] = open_session, produced, left_out(source, produced)
        open_session, produced, owed = planned
        if not (open_session and trace.is_still_served() and (session := open_session.at(trace.sizes))):
            return None
        self._sized[trace] = found = Choice(Renamed(session, trace.names, session.outputs), produced, owed)
        return found


class WithWeights:
    """A session that takes the weights as inputs, together with one version of them."""

    def __init__(self, session: Session, weights: Arrays) -> None:
        self._session, self._weights, self.engines = session, weights, session.engines
        self.inputs, self.outputs = [x for x in session.inputs if x not in weights], session.outputs

    def __call__(self, arrays: Arrays) -> Sequence[Floats]:
        return self._session({**self._weights, **arrays})


class Untuned:
    """Sessions that are fed the weights. While a script keeps changing those, they move to the kernels."""

    def __init__(self, engine: str | None) -> None:
        self._kernels = Kernels(UNTUNED) if may_be_native(engine) else None
        self._patience = 1 if engine == "native" else LIVE_PATIENCE
        self._uses: WeakKeyDictionary[Trace, Counter[Slots]] = WeakKeyDictionary()
        self._compiled: WeakKeyDictionary[Trace, Recent[Session]] = WeakKeyDictionary()

    def choose(self, trace: Trace, weights: HeldWeights, wanted: Slots) -> Choice:
        """Call this once for each version of the weights."""
        uses, kernels = self._uses.setdefault(trace, Counter()), self._kernels
        uses[wanted] += 1
        if kernels is None or uses[wanted] < self._patience:
            graph, known = with_weights_folded(trace.graph(wanted), weights.of(trace))
            return choice(trace, wanted, UNTUNED.session(graph, known))
        session = self._compiled.setdefault(trace, Recent(2)).get(
            (wanted, get_num_threads()), lambda: kernels.session(trace.graph(wanted), {})
        )
        return choice(trace, wanted, WithWeights(session, weights.of(trace)))


class Tuner:
    """The Chooser of a net on the CPU. Each time that it drops a tuned session, it waits twice as long."""

    device, holds_weights, heeds_demand = HOST, True, True
    replayer: Backend = UNTUNED

    def __init__(self, engine: str | None) -> None:
        self._engine = engine
        self._patience = 1 if engine == "native" else FIRST_PATIENCE
        self.patience_for_shapes = max(self._patience, 2) if may_be_native(engine) else None
        self._weights: HeldWeights | None = None
        self._threads = 0
        self._tuned: Tuned | None = None
        self._steady = 0  # forwards with these weights
        self._misses = 0  # that wanted a blob which the tuned session lacks
        self._surplus = 0  # in a row that wanted fewer than it produces
        self._untuned = Untuned(engine)
        self._choices: Recent[Choice] = Recent(4)  # of those, for the present weights

    def choose(self, trace: Trace, weights: HeldWeights, wanted: Slots) -> Choice:
        if weights is not self._weights or self._threads != threads_lately():
            self._discard()
            self._weights, self._threads = weights, threads_lately()
            self._steady, self._choices = 0, Recent(4)
        self._steady += 1
        trace.runs += 1
        if (tuned := self._tuned_for(weights, wanted)) and (found := tuned.choose(trace)):
            return found
        return self._choices.get((trace, wanted), lambda: self._untuned.choose(trace, weights, wanted))

    def _tuned_for(self, weights: HeldWeights, wanted: Slots) -> Tuned | None:
        """The tuned sessions to use, if it is time for any. They are made anew if the wanted blobs change."""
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
        release_freed_memory()  # of the forwards so far, since the kernels map memory of their own
        self._tuned = Tuned(weights, wanted, self._engine)
        return self._tuned

    def _discard(self) -> None:
        if self._tuned is not None:
            self._patience *= 2
        self._tuned, self._misses, self._surplus = None, 0, 0
