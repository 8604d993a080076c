"""The Chain that an elementwise update rule is given. Its links go into the step's Graph."""

from collections.abc import Callable, Hashable, Sequence
from typing import NoReturn, Self

from ..core.chain import Chain, ChainOperand, Link
from ..core.errors import SettingError
from ..core.memory import Memory
from ..ir.graph import Value
from ..ir.tracer import Tracer


class RuleChain(Chain):
    """Computes nothing, but records which links a rule calls and which numbers it passes to them.

    The rule's operands are `stand_ins`: placeholders for any parameter's memories. The numbers become inputs
    of the step's graph, so the graph is traced again only when the links change.
    """

    def __init__(self, stand_ins: Sequence[Memory]) -> None:
        super().__init__()
        self._places = {id(memory): place for place, memory in enumerate(stand_ins)}
        self.numbers: list[float] = []
        self.links: list[Hashable] = []

    def _link(
        self, link: Link, numbers: Sequence[float], sources: Sequence[ChainOperand], destination: ChainOperand
    ) -> Self:
        self.numbers += numbers
        self.links.append((link if link.__closure__ else link.__code__, *self._find(*sources, destination)))
        return self

    def _find(self, *operands: ChainOperand) -> list[int]:
        try:
            return [self._places[id(x)] for x in operands]
        except KeyError:
            self._values()

    def _values(self, *operands: ChainOperand, like: object = None) -> NoReturn:
        raise SettingError(
            "an elementwise update rule can take no sums, and must use only the operands that it is given",
            hint="Leave out elementwise=True.",
        ) from None


class GraphChain(RuleChain):
    """Adds a rule's links to a Graph.

    `values` has the graph's current value for each stand-in. `next_number` gives the graph's input for each
    number that the rule passes, in order.
    """

    def __init__(
        self, stand_ins: Sequence[Memory], ops: Tracer, values: list[Value], next_number: Callable[[], Value]
    ) -> None:
        super().__init__(stand_ins)
        self.values, self._ops, self._next_number = values, ops, next_number

    def _link(
        self, link: Link, numbers: Sequence[float], sources: Sequence[ChainOperand], destination: ChainOperand
    ) -> Self:
        *places, target = self._find(*sources, destination)
        inputs = [self._next_number() for _ in numbers]
        result = link(self._ops, *inputs, *(self.values[place] for place in places))
        self.values[target] = self._ops.broadcast(result, self.values[target].shape)
        return self
