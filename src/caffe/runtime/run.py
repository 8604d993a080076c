"""One run of a segment, with all that it takes to compute the blobs that it left out."""

from collections.abc import Iterable
from itertools import count

from ..backends.session import Arrays, Backend
from ..core.device import HOST, Device, DeviceArray, moved
from ..core.shapes import Floats
from ..core.threads import get_num_threads
from ..ir.graph import Value
from ..ir.passes import with_own_outputs
from .trace import Trace
from .weights import HeldWeights


class Run:
    """The `memory.Source` of each blob that was not produced. Its key is the slot, or ~slot for an update.

    It holds the run's inputs, which nothing changes. So a *replay*, which computes those blobs later, gives
    what the run would have given.
    """

    __slots__ = ("_backend", "_feeds", "_owed", "_replayed", "_trace", "_weights", "kept")

    def __init__(
        self, trace: Trace, backend: Backend, weights: HeldWeights, feeds: Arrays, owed: tuple[int, ...]
    ) -> None:
        self._trace, self._backend, self._weights, self._feeds, self._owed = (
            trace,
            backend,
            weights,
            feeds,
            owed,
        )
        self._replayed: dict[int, DeviceArray] = {}
        self.kept: dict[Value, DeviceArray] = {}  # for the backward

    def renew(self, feeds: Arrays) -> None:
        """The same session has run on other inputs."""
        self._feeds, self._replayed, self.kept = feeds, {}, {}

    def produce(self, key: int) -> Floats:
        """Compute a blob. Whoever reads one tends to read more, so this computes all data or all diffs."""
        if key not in self._replayed:
            trace = self._trace
            if key < 0:
                values = {~slot: x for slot, x in trace.updates.items() if slot >= trace.first_diff}
            else:
                alike = (x for x in self._owed if (x < trace.first_diff) == (key < trace.first_diff))
                values = {slot: trace.results[slot] for slot in alike}
            self._replayed.update(zip(values, self._replay(values.values()), strict=True))
        return moved(self._replayed.pop(key), self._backend.device, HOST)

    def seen(self, layer: int, place: int, device: Device) -> DeviceArray:
        """What the layer's forward saw at this place among its inputs."""
        value = self._trace.seen[layer][place]
        if value.op == "input":
            array = self._feeds[value] if value in self._feeds else self._weights.of(self._trace)[value]
        else:
            if value not in self.kept:
                seen = (x for values in self._trace.seen.values() for x in values)
                missing = [x for x in dict.fromkeys(seen) if x.op != "input" and x not in self.kept]
                self.kept.update(zip(missing, self._replay(missing), strict=True))
            array = self.kept[value]
        return moved(array, self._backend.device, device)

    def given(self, value: Value) -> DeviceArray:
        """The array that was fed for this input."""
        return self._feeds[value]

    def saw(self, layer: int) -> list[Value]:
        """The values that a layer's forward read."""
        return self._trace.seen.get(layer, [])

    def _replay(self, values: Iterable[Value]) -> Iterable[DeviceArray]:
        """Compute these values. The trace keeps the session, since the script will likely read them again."""
        wanted, backend = tuple(values), self._backend
        session = self._trace.replays.get(
            (wanted, backend, get_num_threads()), lambda: backend.session(with_own_outputs(wanted), {})
        )
        return session({**self._weights.of(self._trace), **self._feeds})


class Forwards:
    """For each layer's latest forward: the run that it was part of, and when that was."""

    def __init__(self, layers: int) -> None:
        self.runs: list[Run | None] = [None] * layers
        self._times = [0] * layers
        self._clock = count(1)
        self.latest: Run | None = None  # if no other forward has begun since

    def begin(self, span: slice) -> None:
        self._times[span], self.latest = [next(self._clock)] * (span.stop - span.start), None

    def keep(self, span: slice, run: Run | None) -> None:
        self.runs[span], self.latest = [run] * (span.stop - span.start), run

    def any_since(self, layer: int, later: Iterable[int]) -> bool:
        """Whether one of these layers has run since this one began."""
        return any(self._times[other] >= self._times[layer] for other in later)
