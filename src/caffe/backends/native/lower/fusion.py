"""Merge nodes, so that values are used while they are in registers or in the cache."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..kernels.formula import substituted
from .nodes import (
    Affine,
    Clamp,
    Conv,
    Expression,
    Formula,
    Leaky,
    MapNode,
    NodeGraph,
    Prelu,
    Relu,
    Separable,
    sliding,
)
from .strides import without_skipped_pixels

MAX_FORMULA_INPUTS = 4  # their pointers fit the registers
MAX_FORMULA_TERMS = 32

FusionRule = Callable[[NodeGraph, MapNode, MapNode], MapNode | None]


def fuse(graph: NodeGraph) -> NodeGraph:
    graph = merge(graph, into_convolution)
    # A node that no convolution took gets an identity of its own, and so needs no kernel.
    graph = replace(graph, nodes=[with_identity(graph, node) for node in graph.nodes])
    graph = merge(merge(graph, into_convolution), into_formula)
    return merge(without_skipped_pixels(graph), into_separable)


def merge(graph: NodeGraph, rule: FusionRule) -> NodeGraph:
    """Offer the rule each node together with each source that it alone reads.

    The merged node takes the reader's place in the order, where all its inputs are sure to be ready.
    """
    readers = graph.readers()
    producers: dict[str, MapNode] = {}
    for node in graph.nodes:
        for name in reversed(node.inputs):
            if readers[name] == 1 and name in producers and (merged := rule(graph, producers[name], node)):
                del producers[name]
                node = merged
        producers[node.output] = node
    return replace(graph, nodes=list(producers.values()))


def with_identity(graph: NodeGraph, node: MapNode) -> MapNode:
    if not isinstance(node, Affine | Prelu):
        return node
    channels = graph.shapes[node.output].channels
    identity = Conv(
        node.inputs, node.output, np.ones((channels, 1, 1), np.float32), None, sliding(), channels
    )
    return into_convolution(graph, identity, node) or node


def into_convolution(graph: NodeGraph, source: MapNode, node: MapNode) -> Conv | None:
    """A convolution scales, adds and activates, in that order."""
    if not isinstance(source, Conv) or source.activation or not isinstance(node, Affine | Prelu | Formula):
        return None
    if any(graph.shapes[name] != graph.shapes[node.output] for name in node.inputs):
        return None
    host, plain = replace(source, output=node.output), len(source.inputs) == 1
    match node:
        case Affine(scale=scale, bias=bias) if plain:
            return replace(host, scale=host.scale * scale, bias=host.bias * scale + bias)
        case Formula(expression=("mul", str(), float(scale))) if plain:
            return replace(host, scale=host.scale * scale, bias=host.bias * scale)
        case Formula(expression=("add", str(), float(bias))):
            return replace(host, bias=host.bias + bias)
        case Formula(inputs=(a, b), expression=("add", str(), str())) if plain:
            return replace(host, inputs=(*host.inputs, b if a == source.output else a))
        case Formula(expression=("relu", str(), float(slope))):
            return replace(host, activation=Leaky(slope) if slope else Relu())
        case Formula(expression=("clip", str(), float(low), float(high))):
            return replace(host, activation=Clamp(low, high))
        case Prelu(slope=slopes):
            return replace(host, activation=Leaky(slopes))
    return None


def into_formula(graph: NodeGraph, source: MapNode, node: MapNode) -> Formula | None:
    if not (isinstance(source, Formula) and isinstance(node, Formula)):
        return None
    inputs = tuple(dict.fromkeys(name for name in node.inputs + source.inputs if name != source.output))
    expression = substituted(node.expression, {source.output: source.expression})
    small = len(inputs) <= MAX_FORMULA_INPUTS and terms(expression) <= MAX_FORMULA_TERMS
    # A source that is broadcast would be computed many times over.
    alike = graph.shapes[source.output] == graph.shapes[node.output]
    return Formula(inputs, node.output, expression) if small and alike else None


def terms(expression: Expression) -> int:
    return sum(map(terms, expression)) if isinstance(expression, tuple) else 1


def into_separable(graph: NodeGraph, source: MapNode, node: MapNode) -> Separable | None:
    match source, node:
        case Conv(depthwise=True, inputs=(x,)) as first, Conv(pointwise=True) as second:
            if second.inputs[0] == first.output:
                return Separable((x, *node.inputs[1:]), node.output, first, second)
    return None
