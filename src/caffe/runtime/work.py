"""What one Graph does: some layers' forwards, then some layers' backwards, and then perhaps an update."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from ..core.shapes import Floats
from ..ir.graph import Value
from ..model.backward import Reading
from ..model.walk import Side, Walk
from ..model.wired import WiredMath


class Update(Protocol):
    """What a solver does with the gradients."""

    sides: list[Side]  # all that it reads or writes
    may_rest: list[Side]  # those that it can leave alone while they are zero
    numbers: Floats  # of the next step, such as the rate. They are an input of the graph.
    form: Hashable  # changes whenever `trace` would record something else

    def reshape(self) -> None: ...

    def trace(self, walk: Walk, numbers: Value) -> list[Value]:
        """Returns any values that the solver wants to be told."""


@dataclass(eq=False)
class Work:
    forward: list[WiredMath] = field(default_factory=list)
    backward: list[WiredMath] = field(default_factory=list)  # the last layer first
    update: Update | None = None

    @property
    def layers(self) -> list[WiredMath]:
        """In the net's order."""
        return sorted({*self.forward, *self.backward}, key=lambda wired: wired.number)

    def sides(self) -> list[Side]:
        """All that it may touch, the data first."""
        data = [Side(blob) for wired in self.layers for blob in wired.inputs + wired.tops]
        diffs = [Side(blob, True) for x in self.backward for blob in (*x.tops, *x.bottoms, *x.layer.blobs)]
        sides = dict.fromkeys([*data, *diffs, *(self.update.sides if self.update else ())])
        return sorted(sides, key=lambda side: side.is_diff)


class Situation(NamedTuple):
    """What a trace depends on, apart from the shapes and the sharing of memory."""

    zeros: tuple[int, ...] = ()  # the slots that hold only zeros beforehand
    overwritten: tuple[tuple[int, Reading], ...] = ()  # with the number of the layer that would read it
    update: Hashable = None


Expected = Mapping[WiredMath, frozenset[Reading]]  # backwards to come, and what will be overwritten by then
