"""Results in an ONNX graph that can be written as formulas."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...backends.onnx.builder import FLOAT, INT64, Builder
from .open_sizes import has_open_size


def operator(op: str) -> Any:
    return lambda self, other: self.apply(op, other)


@dataclass(frozen=True, eq=False)
class Term:
    """Any operand that is not a Term is a literal: int64 if it is made of ints, and otherwise float32."""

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
        """As a list of one number."""
        return self.apply("Shape", start=axis, end=axis + 1)

    def positions(self, axis: int) -> "Term":
        """0, 1, 2 and so on, as far as the axis is long."""
        return self.literal(0).apply("Range", self.apply("Shape").apply("Gather", axis), 1).as_floats()

    def spread(self, values: "Term | ArrayLike") -> "Term":
        """The values, broadcast to this term's shape."""
        return self.literal(values).apply("Expand", self.apply("Shape"))

    def rows_where(self, wanted: "Term") -> "Term":
        return self.apply("Gather", wanted.reshape(-1).apply("NonZero").reshape(-1), axis=0)
