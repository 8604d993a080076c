"""A recorded computation, and the sessions that engines make of one."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import count
from typing import Any, Protocol

from ..core.shapes import Floats, Shape

next_number = count().__next__


class Value:
    """The result of one of `Ops`' methods, with the arguments that it was called with.

    A source has no operands. Its `op` is "input", "param", "noise" or "constant", and its one argument a
    number that identifies it, or the constant's array.
    """

    __slots__ = ("args", "layer", "number", "op", "operands", "shape")

    def __init__(self, op: str, args: tuple[Any, ...], shape: Shape, layer: str = "") -> None:
        self.op, self.args, self.shape, self.layer = op, args, shape, layer
        self.operands: list[Value] = [x for x in (args[0] if op == "concat" else args) if type(x) is Value]
        self.number = next_number()  # above those of its operands

    def __repr__(self) -> str:
        return f"<{self.op} {self.shape} in {self.layer!r}>"


Arrays = Mapping[Value, Floats]


class Graph:
    """Whatever the outputs need, back to the sources or to values that are `given`."""

    def __init__(self, outputs: Iterable[Value], given: Collection[Value] = ()) -> None:
        self.outputs = list(outputs)
        reached = needed(self.outputs, lambda value: () if value in given else value.operands)
        self.inputs = [value for value in reached if value in given or not value.operands]
        self.nodes = [value for value in reached if value not in given and value.operands]


def needed(outputs: Iterable[Value], reads: Callable[[Value], Iterable[Value]]) -> list[Value]:
    """The outputs and all that they read, each after what it reads."""
    reached = set(waiting := list(outputs))
    while waiting:
        for value in reads(waiting.pop()):
            if value not in reached:
                reached.add(value)
                waiting.append(value)
    return sorted(reached, key=lambda value: value.number)


class Session(Protocol):
    """A graph, ready to run."""

    inputs: list[Value]
    outputs: list[Value]

    def __call__(self, arrays: Arrays) -> Sequence[Floats]:
        """From a row-major array for each input, a new one for each output."""

    def engines(self) -> dict[str, set[str]]:
        """By engine, the layers that it runs."""


class Pipeline:
    """Sessions that each feed those after them."""

    def __init__(self, pieces: list[Session], outputs: list[Value]) -> None:
        self.pieces, self.outputs = pieces, outputs
        made = {value for piece in pieces for value in piece.outputs}
        last_reader = {value: index for index, piece in enumerate(pieces) for value in piece.inputs}
        self.inputs = [value for value in last_reader if value not in made]
        self._finished: list[list[Value]] = [[] for _ in pieces]
        for value in (last_reader.keys() & made) - set(outputs):
            self._finished[last_reader[value]].append(value)

    def __call__(self, arrays: Arrays) -> list[Floats]:
        known = dict(arrays)
        for piece, finished in zip(self.pieces, self._finished, strict=True):
            known.update(zip(piece.outputs, piece(known), strict=True))
            for value in finished:
                del known[value]
        return [known[value] for value in self.outputs]

    def engines(self) -> dict[str, set[str]]:
        layers: dict[str, set[str]] = {}
        for piece in self.pieces:
            for engine, names in piece.engines().items():
                layers.setdefault(engine, set()).update(names)
        return layers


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
