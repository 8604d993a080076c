"""Tensors of an ONNX graph with Python's operators, so that the graph can be written as formulas."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...backends.onnx.builder import BOOL, FLOAT, INT64, Builder, Port
from .open_sizes import has_open_size


def operator(op: str) -> Any:
    return lambda self, other: self.apply(op, other)


@dataclass(frozen=True, eq=False)
class Term:
    """A tensor in the graph. Any other operand becomes a constant: int64 for ints, and otherwise float32."""

    builder: Builder
    name: str

    __add__, __sub__, __mul__, __truediv__ = map(operator, ["Add", "Sub", "Mul", "Div"])
    __gt__, __ge__, __le__, __and__ = map(operator, ["Greater", "GreaterOrEqual", "LessOrEqual", "And"])

    def literal(self, values: "Term | ArrayLike") -> "Term":
        if isinstance(values, Term):
            return values
        is_whole = has_open_size(values) or np.asarray(values).dtype.kind == "i"
        make = self.builder.ints if is_whole else self.builder.floats
        return Term(self.builder, make(values))

    def apply(self, op: str, *others: "Term | ArrayLike", **attributes: Any) -> "Term":
        return self.results(1, op, *others, **attributes)[0]

    def results(self, count: int, op: str, *others: "Term | ArrayLike", **attributes: Any) -> list["Term"]:
        inputs = [self.name, *(self.literal(x).name for x in others)]
        return [
            Term(self.builder, x) for x in self.builder.node_with_results(count, op, *inputs, **attributes)
        ]

    def reshape(self, *sizes: int) -> "Term":
        return self.apply("Reshape", sizes)

    def transpose(self, *order: int) -> "Term":
        return self.apply("Transpose", perm=order)

    def part(self, start: int, stop: int, axis: int = -1) -> "Term":
        return self.apply("Slice", [start], [stop], [axis])

    def join(self, *others: "Term | ArrayLike", axis: int = -1) -> "Term":
        return self.apply("Concat", *others, axis=axis)

    def choose(self, if_true: "Term | ArrayLike", if_false: "Term | ArrayLike") -> "Term":
        return self.apply("Where", if_true, if_false)

    def as_floats(self) -> "Term":
        return self.apply("Cast", to=FLOAT)

    def as_ints(self) -> "Term":
        return self.apply("Cast", to=INT64)

    def size(self, axis: int) -> "Term":
        """The length of an axis when the graph runs, as a tensor of one element."""
        return self.apply("Shape", start=axis, end=axis + 1)

    def positions(self, axis: int) -> "Term":
        """0, 1, 2 and so on, as far as the axis is long."""
        return self.literal(0).apply("Range", self.apply("Shape").apply("Gather", axis), 1).as_floats()

    def spread(self, values: "Term | ArrayLike") -> "Term":
        """The values, broadcast to this term's shape."""
        return self.literal(values).apply("Expand", self.apply("Shape"))

    def rows_where(self, wanted: "Term") -> "Term":
        return self.apply("Gather", wanted.reshape(-1).apply("NonZero").reshape(-1), axis=0)


class OnnxLoop:
    """A Loop operator. Its body computes the next `state` from the present one and the counter, `turn`."""

    def __init__(self, *start: Term) -> None:
        self._start, self._outer = start, start[0].builder
        self._body = body = Builder(f"{self._outer.prefix}{len(self._outer.nodes)}/")
        self.turn, self._goes_on = Term(body, f"{body.prefix}turn"), Term(body, f"{body.prefix}goes_on")
        self.state = [Term(body, f"{body.prefix}state{index}") for index in range(len(start))]

    def inside(self, term: Term) -> Term:
        """A term from outside the loop, for use in its body."""
        return Term(self._body, term.name)

    def run(
        self, turns: Term, results: Sequence[Term], starts: Term | None = None, goes_on: Term | None = None
    ) -> list[Term]:
        """Returns the last state, and then each further result, stacked over the turns.

        `results` begin with the next state. The loop ends early unless `starts` and then `goes_on` are true.
        """
        starts = starts or Term(self._outer, self._outer.literal(np.array(True)))
        goes_on = goes_on or self._goes_on.apply("Identity")
        counters = Port(self.turn.name, (), INT64), Port(self._goes_on.name, (), BOOL)
        body = self._body.graph(
            [*counters, *(Port(x.name, None) for x in self.state)],
            [Port(goes_on.name, (), BOOL), *(Port(x.name, None) for x in results)],
        )
        return turns.results(len(results), "Loop", starts, *self._start, body=body)
