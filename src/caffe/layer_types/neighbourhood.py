"""The graph of a net's layers, in which a type with several meanings looks for the one that is meant."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..proto.caffe_pb2 import LayerParameter


class Connection(NamedTuple):
    """One end of a wire between layers: the layer, and the index of its top or bottom."""

    layer: "Neighbourhood"
    place: int


@dataclass(eq=False, repr=False)
class Neighbourhood:
    """A layer's settings, with the layers that it reads from and those that read from it."""

    spec: LayerParameter
    sources: list[Connection] = field(default_factory=list)  # one for each bottom
    readers: list[Connection] = field(default_factory=list)  # of any top

    def upstream(self, bottom: int) -> Iterator[Connection]:
        """The tops that this bottom comes from, nearest first."""
        return reached(self.sources[bottom : bottom + 1], lambda layer: layer.sources)

    def downstream(self) -> Iterator[Connection]:
        """The bottoms that its tops lead to, nearest first."""
        return reached(self.readers, lambda layer: layer.readers)


def reached(
    first: Iterable[Connection], onward: Callable[[Neighbourhood], Iterable[Connection]]
) -> Iterator[Connection]:
    """Walks the graph breadth first, from the `first` connections on."""
    wires, seen = list(first), set()
    for wire in wires:  # it grows as it is walked
        yield wire
        if wire.layer not in seen:
            seen.add(wire.layer)
            wires += onward(wire.layer)
