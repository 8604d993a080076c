"""A layer's place in its net, from which a type with several meanings tells the one that is meant."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..proto.caffe_pb2 import LayerParameter


class Connection(NamedTuple):
    """The layer at the other end, and which of its tops or bottoms the wire is."""

    layer: "Neighbourhood"
    place: int


@dataclass(eq=False, repr=False)
class Neighbourhood:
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
    wires, seen = list(first), set()
    for wire in wires:  # it grows as it is walked
        yield wire
        if wire.layer not in seen:
            seen.add(wire.layer)
            wires += onward(wire.layer)
