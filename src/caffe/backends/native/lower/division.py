"""Which of a graph's nodes run on the kernels, and in what order the engines take turns."""

from ....ir.graph import Graph, Value, cut, needed
from .support import has_kernel, operands
from .work import pays_for_crossing


class Division:
    """A graph's nodes in parts that alternate between the engines. Each node runs as early as it can."""

    def __init__(self, graph: Graph, fixed: set[Value]) -> None:
        self._outputs, self._fixed = [y for y in graph.outputs if y not in fixed], fixed
        self.native = {node for node in graph.nodes if node not in fixed and has_kernel(node)}
        self.parts = self._divide()
        if len(self.parts) > 1:
            for part in self.parts:
                if not pays_for_crossing(part):
                    self.native.difference_update(part)
            self.parts = self._divide()

    def edges(self) -> list[tuple[list[Value], list[Value]]]:
        return cut(self.parts, self._outputs, self._reads)

    def _reads(self, value: Value) -> list[Value]:
        return [
            x for x in (operands(value) if value in self.native else value.operands) if x not in self._fixed
        ]

    def _divide(self) -> list[list[Value]]:
        stages: dict[Value, int] = {}  # even ones are native
        parts: dict[int, list[Value]] = {}
        for node in needed(self._outputs, self._reads):
            if node.operands:
                earliest = max((stages.get(x, 0) for x in self._reads(node)), default=0)
                stages[node] = earliest + (earliest + (node not in self.native)) % 2
                parts.setdefault(stages[node], []).append(node)
        return [parts[stage] for stage in sorted(parts)]
