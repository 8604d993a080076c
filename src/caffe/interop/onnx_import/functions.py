"""Inlining a model's own functions.

The `onnx` package has an inliner, but the base install does without that package.
"""

from collections.abc import Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import count
from typing import Any

from ...backends.onnx import model_pb2 as pb
from ...core import limits
from ...core.errors import LimitError, ParseError

MOST_NODES = 100_000


def nested_nodes(nodes: Iterable[pb.Node]) -> Iterator[pb.Node]:
    for node in nodes:
        yield node
        for attribute in node.attribute:
            yield from nested_nodes(attribute.g.node)


def callee(node: pb.Node) -> tuple[str, str, str]:
    return node.domain, node.op_type, node.overload


def inline_functions(model: pb.Model) -> None:
    functions = {(x.domain, x.name, x.overload): x for x in model.functions}
    calls = {key: [callee(node) for node in nested_nodes(x.node)] for key, x in functions.items()}
    sizes: dict[tuple[str, str, str], int] = {}
    depths: dict[tuple[str, str, str], int] = {}
    try:
        for key in filter(calls.__contains__, TopologicalSorter(calls).static_order()):
            sizes[key] = min(1 + sum(sizes.get(x, 1) for x in calls[key]), MOST_NODES + 1)
            depths[key] = 1 + max((depths.get(x, 0) for x in calls[key]), default=0)
    except CycleError as error:
        raise ParseError(f'the function "{error.args[1][0][1]}" calls itself, in a cycle') from None
    if sum(sizes.get(callee(node), 1) for node in nested_nodes(model.graph.node)) > MOST_NODES:
        raise LimitError(f"the graph has more nodes than the limit of {MOST_NODES}")
    if max(depths.values(), default=0) > limits.NESTING_DEPTH:
        raise LimitError(f"its functions are nested deeper than the limit of {limits.NESTING_DEPTH}")
    if functions:
        Inliner(functions).rewrite(model.graph)
        known = {opset.domain for opset in model.opset_import}
        opsets = {opset.domain: opset for function in model.functions for opset in function.opset_import}
        model.opset_import.extend(opset for domain, opset in opsets.items() if domain not in known)
        del model.functions[:]


class Inliner:
    def __init__(self, functions: Mapping[tuple[str, str, str], pb.Function]) -> None:
        self._functions, self._numbers = functions, count()

    def rewrite(self, graph: pb.Graph) -> None:
        nodes = pb.Graph(node=[inner for node in graph.node for inner in self._expanded(node)]).node
        del graph.node[:]
        graph.node.extend(nodes)

    def _expanded(self, call: pb.Node) -> Iterator[pb.Node]:
        if not (function := self._functions.get(callee(call))):
            for attribute in call.attribute:
                if attribute.HasField("g"):
                    self.rewrite(attribute.g)
            yield call
            return
        names = dict.fromkeys(["", *function.input], "") | dict(zip(function.input, call.input, strict=False))
        prefix = f"{call.name or call.op_type}_{next(self._numbers)}/"
        settings = {attribute.name: attribute for attribute in [*function.attribute_proto, *call.attribute]}
        body = pb.Graph(node=function.node)
        bind(body, names, prefix, settings)
        for node in body.node:
            yield from self._expanded(node)
        for own, name in zip(function.output, call.output, strict=False):
            if name:
                yield pb.Node(op_type="Identity", input=[names.get(own, prefix + own)], output=[name])


def bind(graph: pb.Graph, names: Mapping[str, str], prefix: str, settings: Mapping[str, Any]) -> None:
    """Gives a copy of a function's body the caller's inputs and attributes, and names of its own."""
    parts: list[Any] = [*graph.input, *graph.output, *graph.initializer]
    for part in parts:
        part.name = names.get(part.name, prefix + part.name)
    for node in graph.node:
        node.name = node.name and prefix + node.name
        for wires in node.input, node.output:
            wires[:] = [names.get(name, prefix + name) for name in wires]
        for index, attribute in reversed(list(enumerate(node.attribute))):
            if attribute.HasField("g"):
                bind(attribute.g, names, prefix, settings)
            elif attribute.ref_attr_name in settings:
                name = attribute.name
                attribute.CopyFrom(settings[attribute.ref_attr_name])
                attribute.name = name
            elif attribute.ref_attr_name:
                del node.attribute[index]
