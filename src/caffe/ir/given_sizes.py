"""A graph with open sizes, at one shape."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..core.sizes import OPERATORS, Formulas, Size, SizeTerm
from .graph import Graph, Value
from .ops import IndexRange
from .windows import Window


class GivenSizes:
    """Values for the given sizes of some formulas. They must meet the formulas' conditions."""

    def __init__(self, formulas: Formulas, given: tuple[int, ...]) -> None:
        self._formulas, self.numbers = formulas, given
        self._steps = {size.term.step: value for size, value in zip(formulas.given, given, strict=True)}

    def graph(self, graph: Graph, inputs: Mapping[Value, Value] | None = None) -> dict[Value, Value]:
        """For each of the graph's values, one of fixed sizes. Some `inputs` may have theirs already."""
        new = dict(inputs or {})
        new.update((x, self.input(x)) for x in graph.inputs if x not in new)
        for node in graph.nodes:
            new[node] = Value(
                node.op,
                self.fixed(node.args, new),
                self.fixed(node.shape, new),
                node.layer,
                node.element_type,
            )
        return new

    def input(self, x: Value) -> Value:
        """It is x itself if that is a source of fixed sizes, such as a weight."""
        if Size not in map(type, x.shape) and not x.operands:
            return x
        label = x.args[0] if x.op == "input" else None
        return Value("input", (label,), self.fixed(x.shape, {}), "", x.element_type)

    def fixed(self, x: Any, new: Mapping[Value, Value]) -> Any:
        """An argument or a shape, with numbers for its sizes and `new` values for its values."""
        if type(x) is Size:
            if x.term.step not in self._steps:
                self._work_out(x.term)
            return self._number(x.term)
        if type(x) is Value:
            return new[x]
        if type(x) in (Window, IndexRange):
            return replace(x, **{name: self.fixed(value, new) for name, value in vars(x).items()})
        return tuple([self.fixed(part, new) for part in x]) if type(x) is tuple else x

    def _number(self, term: SizeTerm) -> int:
        return term.offset + (term.scale and term.scale * self._steps[term.step])

    def _work_out(self, term: SizeTerm) -> None:
        for step in self._formulas.needed([term]):
            if step not in self._steps:
                operation, a, b = self._formulas.steps[step]
                self._steps[step] = OPERATORS[operation](self._number(a), self._number(b))
