"""Which maps need no memory of their own, and so no copy."""

from typing import NamedTuple

from ....core.sizes import always_equal, is_multiple, span
from ..lower.nodes import ChannelConcat, Copy, Interleave, NodeGraph, Pair
from ..lower.views import View


class Inside(NamedTuple):
    """A place in another map: its channels from `channel` on, at every `step`th pixel from `start`."""

    whole: str
    channel: int = 0
    start: Pair = (0, 0)
    step: Pair = (1, 1)


class Sharing:
    """The parts of a concatenation are written straight into it, and a range of channels is read in place.

    *Twins* are matrices that hold the same floats in the same order. That is how kernels come to work on
    the caller's arrays.
    """

    def __init__(self, graph: NodeGraph, borders: dict[str, Pair], dense: set[str], lanes: int) -> None:
        self._graph, self._lanes = graph, lanes
        self.inside: dict[str, Inside] = {}
        self.twins: dict[str, str] = {}
        self.needless: set[Copy] = set()
        copies = [node for node in graph.nodes if isinstance(node, Copy) and len(node.moves) == 1]
        self._find_parts()
        self._find_channel_ranges(copies)
        self.in_outermost: dict[str, Inside] = {}
        for name in self.inside:
            self._resolve(name)
        nested = self.inside.keys() | {inside.whole for inside in self.inside.values()}
        self.dense = (dense - nested).union(graph.inputs, graph.outputs)
        self._find_twins(copies, nested | {name for name, border in borders.items() if any(border)})

    def outermost(self, name: str) -> str:
        return self.in_outermost[name].whole if name in self.inside else name

    def _find_parts(self) -> None:
        for node in self._graph.nodes:
            if isinstance(node, Interleave):
                for name, start in zip(node.inputs, node.starts, strict=True):
                    self.inside[name] = Inside(node.output, 0, start, node.step)
            elif isinstance(node, ChannelConcat):
                channel = 0
                for name in node.inputs:
                    channels = self._graph.shapes[name].channels
                    is_aligned = is_multiple(channel, self._lanes) and is_multiple(channels, self._lanes)
                    if is_aligned and name not in self._graph.constants:
                        self.inside.setdefault(name, Inside(node.output, channel))
                    channel += channels

    def _find_channel_ranges(self, copies: list[Copy]) -> None:
        for node in copies:
            ((source, result),), shape = node.moves, self._graph.shapes[node.output]
            whole, channel = self._graph.shapes[source.name], source.start[1]
            if shape.size == (1, 1) or node.output in self.inside or source.name in self._graph.constants:
                continue
            wanted = View.of(source.name, whole).sliced(1, span(channel, channel + shape.channels))
            is_range = always_equal(
                (source.merged(), whole._replace(channels=shape.channels)), (wanted.merged(), shape)
            )
            if is_range and is_multiple(channel, self._lanes) and self._is_whole(result):
                self.inside[node.output] = Inside(source.name, channel)
                self.needless.add(node)

    def _resolve(self, name: str) -> None:
        """Find where a map lies in the outermost one. Concatenations may nest too deeply for recursion."""
        path = []
        while name in self.inside and name not in self.in_outermost:
            path.append(name)
            name = self.inside[name].whole
        outer = self.in_outermost.get(name, Inside(name))
        for part in reversed(path):
            own = self.inside[part]
            self.in_outermost[part] = outer = own._replace(
                whole=outer.whole, channel=outer.channel + own.channel
            )

    def _find_twins(self, copies: list[Copy], excluded: set[str]) -> None:
        graph, outputs = self._graph, set(self._graph.outputs)
        placed = outputs.union(graph.inputs, graph.constants)

        def is_row_major(view: View) -> bool:
            shape = graph.shapes[view.name]
            unfilled = view.name in self.dense or is_multiple(shape.channels, self._lanes)
            return shape.size == (1, 1) and unfilled and view.name not in excluded and self._is_whole(view)

        for node in copies:
            if all(map(is_row_major, node.moves[0])):
                first = node.inputs[0]
                while first in self.twins:
                    first = self.twins[first]
                if node.output not in outputs:
                    self.twins[node.output] = first
                elif first not in placed:
                    self.twins[first] = node.output
                else:
                    continue
                self.needless.add(node)

    def _is_whole(self, view: View) -> bool:
        return view.merged() == View.of(view.name, self._graph.shapes[view.name]).merged()
