"""Open sizes in an ONNX graph, which works them out from the shapes of its tensors when it runs."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

from numpy.typing import ArrayLike

from ...backends.onnx.builder import FLOAT, Builder
from ...core.sizes import FixedSizeError, Size, is_open, larger, smaller, term_of
from ...ir.graph import Value

N = TypeVar("N")  # a number in some form: a size, or the name of a tensor in the file

IN_ONNX = {"add": "Add", "mul": "Mul", "min": "Min", "max": "Max"}
ON_SIZES = {"add": operator.add, "mul": operator.mul, "div": operator.floordiv, "min": smaller, "max": larger}


def has_open_size(x: Any) -> bool:
    """Whether x is an open size, or a tuple or list with one inside it."""
    return any(map(has_open_size, x)) if isinstance(x, tuple | list) else is_open(x)


def same_size(a: int, b: int) -> bool:
    """Whether two sizes have one formula. Unlike `==`, it adds no condition to the trace."""
    return term_of(a) == term_of(b)


class SizeReading(NamedTuple):
    """An open size that a lowering needs, and the tensors whose shapes it may be read from."""

    size: Size
    tensors: Sequence[Value]

    def evaluate(
        self,
        constant: Callable[[int], N],
        axis_length: Callable[[int, int], N],
        apply: Callable[[str, N, N], N],
    ) -> N:
        """Follows the size's formula back until it meets a size that one of the tensors has."""
        formulas = self.size.formulas
        axes = [
            (term_of(size), index, axis)
            for index, x in enumerate(self.tensors)
            for axis, size in enumerate(x.shape)
            if is_open(size)
        ]

        @cache
        def step_value(step: int) -> N:
            for term, index, axis in axes:
                if term.step == step:
                    value = axis_length(index, axis)
                    value = apply("add", value, constant(-term.offset)) if term.offset else value
                    return apply("div", value, constant(term.scale)) if term.scale != 1 else value
            operation, a, b = formulas.steps[step]
            if operation not in ON_SIZES:
                raise FixedSizeError  # it is given, but no tensor in the file has it
            return apply(operation, term_value(a), term_value(b))

        def term_value(term: Any) -> N:
            if not term.scale:
                return constant(term.offset)
            for own, index, axis in axes:
                if own == term:
                    return axis_length(index, axis)
            value = step_value(term.step)
            value = apply("mul", value, constant(term.scale)) if term.scale != 1 else value
            return apply("add", value, constant(term.offset)) if term.offset else value

        return term_value(self.size.term)

    def also_gives(self, other: "SizeReading") -> bool:
        """Whether, applied to the tensors of another trace, it gives the size that is needed there."""
        try:
            return other.size == self.evaluate(
                lambda number: number,
                lambda index, axis: other.tensors[index].shape[axis],
                lambda operation, a, b: ON_SIZES[operation](a, b),
            )
        except (FixedSizeError, IndexError, ZeroDivisionError):
            return False


class OpenBuilder(Builder):
    """A Builder whose `ints` and `floats` also take open sizes. It lists those in `readings`."""

    def __init__(self) -> None:
        super().__init__()
        self.readings: list[SizeReading] = []
        self.tensors: Sequence[Value] = ()  # those that the primitive at hand may read a size from
        self.names: Mapping[Value, str] = {}

    def node_with_results(self, count: int, op: str, *inputs: str, **attributes: Any) -> tuple[str, ...]:
        if has_open_size(list(attributes.values())):
            raise FixedSizeError  # an attribute is a constant of the file
        return super().node_with_results(count, op, *inputs, **attributes)

    def floats(self, values: ArrayLike) -> str:
        if has_open_size(values):
            return self.node("Cast", self.ints(values), to=FLOAT)
        return super().floats(values)

    def ints(self, values: Any) -> str:
        if not has_open_size(values):
            return super().ints(values)
        if is_open(values):
            return self.node("Squeeze", self.ints([values]), self.ints([0]))
        parts = []
        for are_open, run in groupby(values, is_open):
            sizes = list(run)
            parts += [self._read(size) for size in sizes] if are_open else [self.ints(sizes)]
        return parts[0] if len(parts) == 1 else self.node("Concat", *parts, axis=0)

    def _read(self, size: Size) -> str:
        self.readings.append(SizeReading(size, self.tensors))
        return self.size_tensor(self.readings[-1])

    def size_tensor(self, reading: SizeReading) -> str:
        """The name of a tensor whose one element is the size."""

        def axis_length(index: int, axis: int) -> str:
            return self.node("Shape", self.names[reading.tensors[index]], start=axis, end=axis + 1)

        def apply(operation: str, a: str, b: str) -> str:
            if operation == "div":  # ONNX rounds towards zero, and the formulas round down
                return self.node("Div", self.node("Sub", a, self.node("Mod", a, b)), b)
            return self.node(IN_ONNX[operation], a, b)

        return reading.evaluate(lambda number: self.ints([number]), axis_length, apply)


class OutlineBuilder(OpenBuilder):
    """Leaves out how sizes are read, because two traces may have different formulas for one size."""

    def size_tensor(self, reading: SizeReading) -> str:
        if not reading.also_gives(reading):
            raise FixedSizeError
        return f"size{len(self.readings)}"

    def is_right_for(self, other: "OutlineBuilder") -> bool:
        """Whether these operators compute what those of another trace do, at that trace's sizes."""
        if self.graph((), ()) != other.graph((), ()):
            return False
        return all(map(SizeReading.also_gives, self.readings, other.readings))
