"""Merge nodes, so that values are used while they are in registers or in the cache."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .nodes import (
    Affine,
    Clamp,
    Conv,
    Filters,
    Formula,
    Leaky,
    MapNode,
    NodeGraph,
    Prelu,
    Relu,
    Separable,
    sliding,
)
from .order import with_early_endings, without_unused
from .strides import without_skipped_pixels
from .sweeps import in_sweeps, inlined

FusionRule = Callable[[NodeGraph, MapNode, MapNode], MapNode | None]


def fuse(graph: NodeGraph) -> NodeGraph:
    graph = merge(without_unused(graph), into_convolution)
    graph = replace(graph, nodes=[with_identity(graph, node) for node in graph.nodes])
    graph = without_skipped_pixels(inlined(merge(graph, into_convolution)))
    return in_sweeps(with_early_endings(merge(graph, into_separable)))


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
    """Affine and Prelu have no kernel, so one that joined no convolution gets one that multiplies by 1."""
    if not isinstance(node, Affine | Prelu):
        return node
    channels = graph.shapes[node.output].channels
    ones = Filters(np.ones(1, np.float32), None, np.zeros(channels, np.int64), np.zeros((1, 1, 1), np.int64))
    identity = Conv(node.inputs, node.output, ones, sliding(), channels)
    return into_convolution(graph, identity, node) or node


def into_convolution(graph: NodeGraph, source: MapNode, node: MapNode) -> Conv | None:
    """Merges the node into a convolution if it fits the order in which that scales, adds and activates."""
    if not isinstance(source, Conv) or source.activation or not isinstance(node, Affine | Prelu | Formula):
        return None
    if any(graph.shapes[name] != graph.shapes[node.output] for name in node.inputs):
        return None
    merged, has_no_residual = replace(source, output=node.output), len(source.inputs) == 1
    if not isinstance(own := merged.bias, str):  # a live bias cannot be changed in advance
        match node:
            case Affine(scale=scale, bias=bias) if has_no_residual:
                return replace(merged, scale=merged.scale * scale, bias=own * scale + bias)
            case Formula(expression=("mul", str(), float(scale))) if has_no_residual:
                return replace(merged, scale=merged.scale * scale, bias=own * scale)
            case Formula(expression=("add", str(), float(bias))):
                return replace(merged, bias=own + bias)
    match node:
        case Formula(inputs=(a, b), expression=("add", str(), str())) if has_no_residual:
            return replace(merged, inputs=(*merged.inputs, b if a == source.output else a))
        case Formula(expression=("relu", str(), float(slope))):
            return replace(merged, activation=Leaky(slope) if slope else Relu())
        case Formula(expression=("clip", str(), float(low), float(high))):
            return replace(merged, activation=Clamp(low, high))
        case Prelu(slope=slopes):
            return replace(merged, activation=Leaky(slopes))
    return None


def into_separable(graph: NodeGraph, source: MapNode, node: MapNode) -> Separable | None:
    """Merges a depthwise convolution with the 1x1 convolution after it."""
    match source, node:
        case Conv(depthwise=True, inputs=(x,)) as first, Conv(pointwise=True) as second:
            is_alike = graph.shapes[first.output].size == graph.shapes[second.output].size
            if second.inputs[0] == first.output and is_alike:
                return Separable((x, *first.reads[1:], *second.reads[1:]), node.output, first, second)
    return None
