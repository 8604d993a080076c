"""One forward of a segment, and all that is needed to compute the blobs that it left out."""

from ..backends.onnx.session import UNTUNED
from ..core.blob import Blob
from ..core.shapes import Floats
from ..ir.graph import Arrays, Graph, Session, Value
from ..model.wired import WiredMath
from .trace import Trace


class Weights:
    """Loans of a segment's parameters. One with a live view may change unseen, and is `loose` instead."""

    def __init__(self, params: dict[int, Blob]) -> None:
        self.loose = {slot: blob for slot, blob in params.items() if blob.data_memory.leased}
        self._steady = [blob for slot, blob in params.items() if slot not in self.loose]
        self.arrays = {
            slot: blob.data_memory.loan(blob.shape) for slot, blob in params.items() if slot not in self.loose
        }
        for blob in self._steady:
            blob.data_memory.watched = True
        self._versions = [blob.data_memory.version for blob in self._steady]

    def is_current(self) -> bool:
        return self._versions == [blob.data_memory.version for blob in self._steady] and (
            not self.loose or all(blob.data_memory.leased for blob in self.loose.values())
        )

    def of(self, trace: Trace) -> dict[Value, Floats]:
        return {
            x: self.arrays[slot].reshape(x.shape) for x, slot in trace.params.items() if slot in self.arrays
        }


def constants(values: list[Value]) -> dict[Value, Floats]:
    return {value: value.args[0] for value in values if value.op == "constant"}


class Fed:
    """A session, with those of its inputs that stay the same from one forward to the next."""

    def __init__(self, session: Session, steady: Arrays) -> None:
        self.session = session
        self._steady = {x: steady[x] for x in session.inputs if x in steady} | constants(session.inputs)

    def __call__(self, feeds: Arrays) -> list[Floats]:
        if not self.session.outputs:
            return []
        return list(self.session({**self._steady, **feeds} if self._steady else feeds))


class Run:
    """The `memory.Source` of every blob that the forward did not produce. Its inputs are loans."""

    __slots__ = ("_feeds", "_kept", "_owed", "_results", "_trace", "_weights")

    def __init__(self, trace: Trace, weights: Weights, feeds: Arrays, owed: tuple[int, ...]) -> None:
        self._trace, self._weights, self._feeds, self._owed = trace, weights, feeds, owed
        self._results: dict[int, Floats] | None = None
        self._kept: dict[Value, Floats] | None = None

    def produce(self, key: int) -> Floats:
        """Whoever reads one blob tends to read more, so one replay computes them all."""
        if self._results is None or key not in self._results:
            arrays = self._replay([self._trace.results[slot] for slot in self._owed])
            self._results = dict(zip(self._owed, arrays, strict=True))
        return self._results.pop(key)

    def kept(self, wired: WiredMath) -> dict[int, Floats]:
        """The step's inputs that it overwrote, by their place among its inputs."""
        if self._kept is None:
            values = [value for kept in self._trace.kept.values() for value in kept.values()]
            self._kept = dict(zip(values, self._replay(values), strict=True))
        return {index: self._kept[value] for index, value in self._trace.kept[wired.planned].items()}

    def _replay(self, values: list[Value]) -> list[Floats]:
        return Fed(UNTUNED.session(Graph(values), {}), self._weights.of(self._trace))(self._feeds)
