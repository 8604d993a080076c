"""Rewrites that every backend gains from. Each makes new values, and leaves the old ones as they are."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any

from .graph import Graph, Value
from .table import PRIMITIVES
from .tracer import Tracer

MAX_COMPARED_CONSTANT = 1 << 12  # elements


def arguments(node: Value, new: Mapping[Value, Any]) -> tuple[Any, ...]:
    """The node's arguments, with the operands that have a replacement replaced."""
    if node.op == "concat":
        return tuple([new.get(x, x) for x in node.args[0]]), *node.args[1:]
    return tuple([new.get(x, x) if type(x) is Value else x for x in node.args])


def with_operands(node: Value, new: Mapping[Value, Value]) -> Value:
    """The node with its operands replaced by values of the same shapes, or itself if none is replaced."""
    if all(new.get(x, x) is x for x in node.operands):
        return node
    return Value(node.op, arguments(node, new), node.shape, node.layer, node.element_type)


def inlined(ops: Tracer, graph: Graph, given: Mapping[Value, Value]) -> list[Value]:
    """The graph's outputs, traced again from other values for its inputs, which may have other shapes."""
    new = dict(given)
    for node in graph.nodes:
        new[node] = getattr(ops, node.op)(*arguments(node, new))
    return [new.get(y, y) for y in graph.outputs]


def without_repeats(values: Sequence[Value], given: Collection[Value] = ()) -> dict[Value, Value]:
    """For each value that these need, one to use in its place, so that nothing is computed twice.

    A layer's backward is traced on its own, and computes again what it needs of the forward. In a whole
    step, this finds that in the forward.
    """
    graph = Graph(values, given)
    new: dict[Value, Value] = {}
    first: dict[Hashable, Value] = {}
    for x in graph.inputs:
        is_small_constant = x.op == "constant" and x.args[0].size <= MAX_COMPARED_CONSTANT
        new[x] = (
            first.setdefault((x.shape, x.element_type, x.args[0].tobytes()), x) if is_small_constant else x
        )
    for node in graph.nodes:
        merged = with_operands(node, new)
        new[node] = first.setdefault((node.op, merged.args), merged)
    return new


def definition(node: Value) -> Graph:
    """The node's own value from other primitives. Its inputs are the node's operands, and constants."""
    if (define := PRIMITIVES[node.op].definition) is None:
        raise NotImplementedError(f'the primitive "{node.op}" has no lowering here, and no definition')
    ops = Tracer()
    ops.begin(node.layer)
    return Graph([define(ops, *node.args)], set(node.operands))


def expanded(graph: Graph, is_kept: Callable[[Value], bool]) -> Graph:
    """The graph with its definition in the place of each node that has one and is not kept."""
    new: dict[Value, Value] = {}
    for node in graph.nodes:
        new[node] = value = with_operands(node, new)
        if PRIMITIVES[node.op].definition and not is_kept(value):
            (new[node],) = expanded(definition(value), is_kept).outputs
    if all(old is value for old, value in new.items()):
        return graph
    return Graph([new.get(y, y) for y in graph.outputs], set(graph.inputs))


def with_own_outputs(values: Iterable[Value], given: Collection[Value] = ()) -> Graph:
    """A graph of these values in which no output is an input or another output.

    A session returns a new array for each output, so those get an `identity` of their own.
    """
    outputs: dict[Value, None] = {}
    for y in values:
        is_own = y.operands and y not in outputs and y not in given
        outputs[y if is_own else Value("identity", (y,), y.shape, y.layer, y.element_type)] = None
    return Graph(outputs, given)


def following_from(graph: Graph, known: Collection[Value]) -> set[Value]:
    """The values that depend on nothing but the known ones, and so can be computed once, in advance."""
    fixed = {value for value in graph.inputs if value in known}
    for node in graph.nodes:
        if fixed.issuperset(node.operands):
            fixed.add(node)
    return fixed
