"""One version of a segment's parameters, which a tuned session may build in."""

from ..core.blob import Blob
from ..core.shapes import Floats
from ..ir.graph import Value
from .trace import Trace


class HeldWeights:
    """The parameters' arrays at one moment, by slot.

    A parameter with a live view may change without notice. It is `loose` instead, and is read in every run.
    """

    def __init__(self, params: dict[int, Blob]) -> None:
        self.loose = {slot: blob for slot, blob in params.items() if blob.data_memory.leased}
        self._steady = [blob for slot, blob in params.items() if slot not in self.loose]
        self.slots = params.keys()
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
        """The arrays for a trace's `params`."""
        return {
            x: self.arrays[slot].reshape(x.shape) for x, slot in trace.params.items() if slot in self.arrays
        }
