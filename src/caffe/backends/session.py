"""What every backend offers: sessions, each of which runs one Graph."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from ..core.device import Device, DeviceArray
from ..ir.given_sizes import GivenSizes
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


class OpenSession(Protocol):
    """A graph with open sizes. The sessions that it gives take arrays for that graph's own inputs."""

    def at(self, sizes: GivenSizes) -> Session | None:
        """None if it does not serve these sizes."""


class Renamed:
    """A session whose inputs and outputs go by the values of another graph."""

    def __init__(self, session: Session, inputs: Mapping[Value, Value], outputs: list[Value]) -> None:
        """`inputs` gives a new name to some of the session's own."""
        self._session, self.engines, self.outputs = session, session.engines, outputs
        self._names = {x: inputs.get(x, x) for x in session.inputs}
        self.inputs = list(self._names.values())

    def __call__(self, arrays: Arrays) -> Sequence[DeviceArray]:
        return self._session({own: arrays[name] for own, name in self._names.items()})


class SessionForEachSize:
    """An OpenSession for a backend that takes only fixed sizes."""

    def __init__(self, backend: Backend, graph: Graph, known: Arrays) -> None:
        self._backend, self._graph = backend, graph
        self._known = {x: known[x] for x in graph.inputs if x in known}

    def at(self, sizes: GivenSizes) -> Session:
        new = sizes.graph(self._graph)
        names = {new[x]: x for x in self._graph.inputs}
        fixed = Graph([new[y] for y in self._graph.outputs], names)
        session = self._backend.session(fixed, {new[x]: array for x, array in self._known.items()})
        return Renamed(session, names, self._graph.outputs)


class OpenPipeline:
    def __init__(self, pieces: Sequence[OpenSession], outputs: list[Value]) -> None:
        self._pieces, self._outputs = pieces, outputs

    def at(self, sizes: GivenSizes) -> Session | None:
        pieces = [found for piece in self._pieces if (found := piece.at(sizes))]
        return joined(pieces, self._outputs) if len(pieces) == len(self._pieces) else None


def joined(pieces: list[Session], outputs: list[Value]) -> Session:
    return pieces[0] if len(pieces) == 1 and pieces[0].outputs == outputs else Pipeline(pieces, outputs)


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
