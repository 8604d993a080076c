"""Runs a Graph on tensors, one node after another."""

from collections.abc import Mapping

from torch import Tensor

from ...ir.graph import Graph, Value
from ...ir.passes import arguments, expanded
from .lowering import TorchLowering


class Interpreter:
    """Frees each tensor after its last use. `inputs` are the graph's inputs, without its constants."""

    def __init__(self, graph: Graph, lowering: TorchLowering) -> None:
        graph = expanded(graph, lowering.lowers)
        self._constants = {x: lowering.constant(array) for x, array in graph.constants().items()}
        self.inputs = [x for x in graph.inputs if x not in self._constants]
        self._outputs = graph.outputs
        last_reader = {x: node for node in graph.nodes for x in node.operands}
        for y in graph.outputs:
            last_reader.pop(y, None)
        self._program = [
            (node, getattr(lowering, node.op), {x for x in node.operands if last_reader.get(x) is node})
            for node in graph.nodes
        ]

    def __call__(self, inputs: Mapping[Value, Tensor]) -> list[Tensor]:
        tensors = {**self._constants, **inputs}
        for node, function, finished in self._program:
            tensors[node] = function(*arguments(node, tensors))
            for x in finished:
                del tensors[x]
        return [tensors[y] for y in self._outputs]
