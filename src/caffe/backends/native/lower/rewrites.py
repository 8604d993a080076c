"""A graph in the primitives that the kernels like best."""

from ....ir.graph import Graph, Value
from ....ir.passes import expanded, with_operands, with_own_outputs, without_repeats
from ....ir.primitives.indexing import MAX_EXACT_INDEX, is_picked
from ....ir.tracer import Tracer
from .support import has_kernel


def for_kernels(graph: Graph) -> Graph:
    given = set(graph.inputs)
    plain = expanded(with_picks_as_sums(graph), has_kernel)
    if plain is graph:
        return graph
    new = without_repeats(plain.outputs, given)  # definitions repeat each other's work
    return with_own_outputs([new[y] for y in plain.outputs], given)


def with_picks_as_sums(graph: Graph) -> Graph:
    """Taking one element along an axis, such as a label's score, is summing with the others masked."""
    new: dict[Value, Value] = {}
    for node in graph.nodes:
        new[node] = value = with_operands(node, new)
        if node.op == "take_along":
            x, indices, axis = value.args
            if indices.shape[axis] == 1 and 0 < x.shape[axis] <= MAX_EXACT_INDEX:
                ops = Tracer()
                ops.begin(node.layer)
                new[node] = ops.sum(ops.where(is_picked(ops, x, indices, axis), x, 0.0), (axis,))
    if all(old is value for old, value in new.items()):
        return graph
    return Graph([new.get(y, y) for y in graph.outputs], set(graph.inputs))
