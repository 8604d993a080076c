"""Elementwise work and sums by channel, in as few passes over memory as possible.

Memory is far slower than arithmetic. So a cheap value is computed again wherever it is needed, and formulas
that read the same maps share a pass. That is all it takes to make BatchNorm, Scale and ReLU one pass forward
and two backward, and to make decay, the rule and the subtraction one.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from .nodes import ChannelSums, Conv, Expression, Formula, MapCorrelation, MapNode, MapShape, NodeGraph, Sweep

MAX_MAPS = 20  # that one sweep names
MAX_TERMS = 64  # of an expression
MAX_REREAD = 2  # maps that each of several readers may read instead of the one that they make
COSTLY = {"pow", "exp", "log", "sqrt", "tanh", "sigmoid", "softplus", "elu", "div"}

Elementwise = Formula | ChannelSums


def substituted(expression: Expression, names: Mapping[str, Expression]) -> Expression:
    if isinstance(expression, tuple):
        return expression[0], *[substituted(operand, names) for operand in expression[1:]]
    return names.get(expression, expression) if isinstance(expression, str) else expression


def terms(expression: Expression) -> Iterator[Expression]:
    """Each function's name, map's name and number."""
    waiting = [expression]
    while waiting:
        if isinstance(term := waiting.pop(), tuple):
            waiting += term
        else:
            yield term


def is_cheap(node: Formula) -> bool:
    return COSTLY.isdisjoint(terms(node.expression))


def shape_of(graph: NodeGraph, node: Elementwise) -> MapShape:
    return node.shape if isinstance(node, ChannelSums) else graph.shapes[node.output]


def full_inputs(graph: NodeGraph, node: Elementwise) -> set[str]:
    """The inputs that are not broadcast, and so take time to read."""
    shape = shape_of(graph, node)
    return {name for name in node.inputs if graph.shapes[name] == shape}


def with_formula(node: Elementwise, source: Formula) -> Elementwise | None:
    """The node computing the source's value instead of reading it, unless that makes it too large."""
    inputs = tuple(dict.fromkeys(name for name in node.inputs + source.inputs if name != source.output))
    expression = substituted(node.expression, {source.output: source.expression})
    is_small = len(inputs) < MAX_MAPS and sum(1 for _ in terms(expression)) <= MAX_TERMS
    return replace(node, inputs=inputs, expression=expression) if is_small else None


def inlined(graph: NodeGraph) -> NodeGraph:
    """The graph without the formulas that their readers had better compute than read."""
    nodes, readers = dict(enumerate(graph.nodes)), defaultdict(set)
    for index, node in nodes.items():
        for name in node.reads:
            readers[name].add(index)
    for index in range(len(nodes)):
        if not isinstance(source := nodes[index], Formula):
            continue
        own, shape = {i: nodes[i] for i in readers[source.output]}, graph.shapes[source.output]
        if len(own) > 1 and not (len(full_inputs(graph, source)) <= MAX_REREAD and is_cheap(source)):
            continue
        # A source that is broadcast would be computed many times over.
        alike = {i: x for i, x in own.items() if isinstance(x, Elementwise) and shape_of(graph, x) == shape}
        merged = {i: found for i, reader in alike.items() if (found := with_formula(reader, source))}
        if len(merged) == len(own):
            nodes.update(merged)
            del nodes[index]
    return replace(graph, nodes=list(nodes.values()))


class Gathering:
    """A sweep that may still gain parts."""

    def __init__(self, shape: MapShape, place: int) -> None:
        self.shape, self.place = shape, place
        self.parts: list[Elementwise] = []
        self.names: set[str] = set()

    def has_room_for(self, node: Elementwise) -> bool:
        sums = (part.output for part in self.parts if isinstance(part, ChannelSums))
        return len(self.names.union(node.inputs)) < MAX_MAPS and set(node.inputs).isdisjoint(sums)

    def inputs(self) -> tuple[str, ...]:
        made = {part.output for part in self.parts}
        return tuple(dict.fromkeys(name for part in self.parts for name in part.inputs if name not in made))

    def sweep(self, graph: NodeGraph, formulas: Mapping[str, Formula]) -> Sweep:
        """The finished sweep. It computes a stored value again if that is cheap from what it reads anyway."""
        for name in self.inputs():
            source = formulas.get(name)
            if source and graph.shapes[name] == self.shape and self.shape.pixels > 1 and is_cheap(source):
                parts = [with_formula(part, source) if name in part.inputs else part for part in self.parts]
                has_room = len(self.names.union(source.inputs)) <= MAX_MAPS
                if has_room and all(parts) and full_inputs(graph, source) <= set(self.inputs()):
                    self.parts = list(filter(None, parts))
                    self.names.update(source.inputs)
        return Sweep(self.inputs(), self.parts[0].output, tuple(self.parts), self.shape)


def in_sweeps(graph: NodeGraph) -> NodeGraph:
    """Each formula or sum joins the last sweep over one of its maps, if its inputs are ready by then."""
    order: list[MapNode | Gathering] = []
    made_at: dict[str, int] = {}
    latest: dict[str, Gathering] = {}
    for node in graph.nodes:
        if not isinstance(node, Elementwise):
            made_at.update(dict.fromkeys(node.writes, len(order)))
            order.append(node)
            if isinstance(node, Conv | MapCorrelation):
                latest.clear()  # a value that is made long before its time takes memory meanwhile
            continue
        shape, full = shape_of(graph, node), full_inputs(graph, node)
        ready = max((made_at.get(name, -1) for name in node.inputs), default=-1)
        found = max((latest[name] for name in full & latest.keys()), key=lambda x: x.place, default=None)
        if not (found and found.place >= ready and found.has_room_for(node)):
            order.append(found := Gathering(shape, len(order)))
        found.parts.append(node)
        found.names.update(node.inputs, node.writes)
        made_at[node.output] = found.place
        latest.update(dict.fromkeys([*full, *node.writes] if isinstance(node, Formula) else full, found))
    formulas = {node.output: node for node in graph.nodes if isinstance(node, Formula)}
    return replace(graph, nodes=[x.sweep(graph, formulas) if isinstance(x, Gathering) else x for x in order])
