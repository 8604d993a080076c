"""What every backend offers: sessions, each of which runs one Graph."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from ..core.device import Device, DeviceArray
from ..ir.graph import Graph, Value

Arrays = Mapping[Value, DeviceArray]


class Session(Protocol):
    """A graph, ready to run."""

    inputs: list[Value]  # the graph's, without its constants and without those that were known
    outputs: list[Value]

    def __call__(self, arrays: Arrays) -> Sequence[DeviceArray]:
        """From an array for each input, a new one for each output. On the host, all are row-major."""

    def engines(self) -> dict[str, set[str]]:
        """By backend, the layers that it runs."""


class Backend(Protocol):
    @property
    def device(self) -> Device:
        """Where its sessions' arrays are."""

    def session(self, graph: Graph, known: Arrays) -> Session:
        """The `known` arrays are for inputs that never change. A backend may build them in."""


class Pipeline:
    """Sessions that each feed those after them."""

    def __init__(self, pieces: list[Session], outputs: list[Value]) -> None:
        self.pieces, self.outputs = pieces, outputs
        made = {value for piece in pieces for value in piece.outputs}
        last_reader = {value: index for index, piece in enumerate(pieces) for value in piece.inputs}
        self.inputs = [value for value in last_reader if value not in made]
        self._finished: list[list[Value]] = [[] for _ in pieces]
        for value in (last_reader.keys() & made) - set(outputs):
            self._finished[last_reader[value]].append(value)

    def __call__(self, arrays: Arrays) -> list[DeviceArray]:
        known = dict(arrays)
        for piece, finished in zip(self.pieces, self._finished, strict=True):
            known.update(zip(piece.outputs, piece(known), strict=True))
            for value in finished:
                del known[value]
        return [known[value] for value in self.outputs]

    def engines(self) -> dict[str, set[str]]:
        layers: dict[str, set[str]] = {}
        for piece in self.pieces:
            for engine, names in piece.engines().items():
                layers.setdefault(engine, set()).update(names)
        return layers
