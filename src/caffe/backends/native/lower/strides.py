"""A 1x1 convolution with a stride skips most of its input, as between a ResNet's stages."""

from collections import defaultdict
from dataclasses import replace

from ....core.sizes import length, span
from .nodes import Conv, Copy, MapNode, MapShape, Move, NodeGraph, Pair, sliding
from .views import View


def without_skipped_pixels(graph: NodeGraph) -> NodeGraph:
    """Where all readers skip the same pixels, their stride moves to the convolution that makes them."""
    shapes, thinned = dict(graph.shapes), set()
    strides: dict[str, set[Pair]] = defaultdict(set)  # with which each map is read
    nodes: list[MapNode] = []
    for node in reversed(graph.nodes):
        new, (stride, *others) = [node], strides[node.output] or [(1, 1)]
        if isinstance(node, Conv) and not others and max(stride) > 1:
            thinned.add(node.output)
            new = thin(node, stride, shapes)
        for reader in reversed(new):
            nodes.append(reader)
            for index, name in enumerate(reader.reads):
                strides[name].add(skipping(reader) if index == 0 else (1, 1))
    nodes = [
        replace(node, window=sliding()) if isinstance(node, Conv) and node.inputs[0] in thinned else node
        for node in reversed(nodes)
    ]
    return replace(graph, nodes=nodes, shapes=shapes)


def skipping(node: MapNode) -> Pair:
    if isinstance(node, Conv) and node.window.kernel == (1, 1) and node.window.pad == (0, 0):
        return node.window.stride
    return 1, 1


def thin(node: Conv, stride: Pair, shapes: dict[str, MapShape]) -> list[MapNode]:
    """The convolution for every so many rows and columns, after a copy of those of its residual."""
    whole = shapes[node.output]
    rows, columns = (span(0, size, step) for size, step in zip(whole.size, stride, strict=True))
    shapes[node.output] = shape = whole._replace(height=length(rows), width=length(columns))
    steps = zip(node.window.stride, stride, shape.size, strict=True)
    node = replace(
        node, window=replace(node.window, stride=tuple(a * b if n > 1 else a for a, b, n in steps))
    )
    if len(node.inputs) == 1:
        return [node]
    (source, residual), name = node.inputs, f"{node.output} residual"
    shapes[name] = shape
    move = Move(View.of(residual, whole).sliced(2, rows).sliced(3, columns), View.of(name, shape))
    return [Copy((residual,), name, (move,)), replace(node, inputs=(source, name))]
