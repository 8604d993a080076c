"""A computation as values that refer to the values they are made from."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from itertools import count
from typing import Any, Literal

from numpy.typing import NDArray

from ..core.shapes import Shape

ElementType = Literal["float32", "int64"]
FLOAT: ElementType = "float32"
INDEX: ElementType = "int64"

next_number = count().__next__


class Value:
    """The result of a primitive, which `op` names, with the arguments that it was given.

    A *source* has no operands. It is an "input", whose one argument is a label that tells its maker what
    to feed, or a "constant", whose one argument is its array.
    """

    __slots__ = ("args", "element_type", "layer", "number", "op", "operands", "shape")

    def __init__(
        self, op: str, args: tuple[Any, ...], shape: Shape, layer: str = "", element_type: ElementType = FLOAT
    ) -> None:
        self.op, self.args, self.shape, self.layer, self.element_type = op, args, shape, layer, element_type
        self.operands: list[Value] = [x for x in (args[0] if op == "concat" else args) if type(x) is Value]
        self.number = next_number()  # above those of its operands

    def __repr__(self) -> str:
        return f"<{self.op} {self.shape} in {self.layer!r}>"


def new_input(label: Hashable, shape: Shape, element_type: ElementType = FLOAT) -> Value:
    return Value("input", (label,), shape, "", element_type)


class Graph:
    """Whatever the outputs need, back to the sources or to values that are `given`."""

    def __init__(self, outputs: Iterable[Value], given: Collection[Value] = ()) -> None:
        self.outputs = list(outputs)
        reached = needed(self.outputs, lambda value: () if value in given else value.operands)
        self.inputs = [value for value in reached if value in given or not value.operands]
        self.nodes = [value for value in reached if value not in given and value.operands]

    def constants(self) -> dict[Value, NDArray]:
        return {value: value.args[0] for value in self.inputs if value.op == "constant"}


def needed(outputs: Iterable[Value], reads: Callable[[Value], Iterable[Value]]) -> list[Value]:
    """The outputs and all that they read, each after what it reads."""
    reached = set(waiting := list(outputs))
    while waiting:
        for value in reads(waiting.pop()):
            if value not in reached:
                reached.add(value)
                waiting.append(value)
    return sorted(reached, key=lambda value: value.number)


def cut(
    parts: Sequence[Sequence[Value]], outputs: list[Value], reads: Callable[[Value], Iterable[Value]]
) -> list[tuple[list[Value], list[Value]]]:
    """For each part of a graph's nodes: what it reads from outside, and what others need of it."""
    wanted, edges = set(outputs), []
    for part in reversed(parts):
        own = set(part)
        inputs = list(dict.fromkeys(value for node in part for value in reads(node) if value not in own))
        edges.append((inputs, [node for node in part if node in wanted]))
        wanted.update(inputs)
    return edges[::-1]
