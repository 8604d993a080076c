"""A layer's place in its net, from which a type with several meanings tells the one that is meant."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..proto.caffe_pb2 import LayerParameter


class Wire(NamedTuple):
    """The layer at the other end, and which of its tops or bottoms the wire is."""

    layer: "Surroundings"
    place: int


@dataclass(eq=False, repr=False)
class Surroundings:
    spec: LayerParameter
    sources: list[Wire] = field(default_factory=list)  # one for each bottom
    readers: list[Wire] = field(default_factory=list)  # of any top

    def upstream(self, bottom: int) -> Iterator[Wire]:
        """The tops that this bottom comes from, nearest first."""
        return reached(self.sources[bottom : bottom + 1], lambda layer: layer.sources)

    def downstream(self) -> Iterator[Wire]:
        """The bottoms that its tops lead to, nearest first."""
        return reached(self.readers, lambda layer: layer.readers)


def reached(first: Iterable[Wire], onward: Callable[[Surroundings], Iterable[Wire]]) -> Iterator[Wire]:
    wires, seen = list(first), set()
    for wire in wires:  # it grows as it is walked
        yield wire
        if wire.layer not in seen:
            seen.add(wire.layer)
            wires += onward(wire.layer)
