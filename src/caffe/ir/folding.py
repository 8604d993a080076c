"""Arithmetic on weights alone, done once in NumPy, such as that which turns BatchNorm's sums into factors.

A backend would take far longer to compile these small steps than NumPy takes to compute them.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from math import prod

import numpy as np
from numpy.typing import NDArray

from .graph import FLOAT, Graph, Value, new_input
from .ops import along
from .passes import arguments, with_operands

MAX_ELEMENTS = 1 << 14  # beyond which a backend's threads are faster

IN_NUMPY: dict[str, Callable[..., NDArray]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "pow": np.power,
    "sqrt": np.sqrt,
    "equal": np.equal,
    "where": np.where,
    "reshape": lambda x, shape: x,
}


@np.errstate(all="ignore")
def folded(nodes: Iterable[Value], known: Mapping[Value, NDArray]) -> dict[Value, NDArray]:
    """The known arrays, and those of the small nodes that follow from them."""
    arrays = dict(known)
    for node in nodes:
        is_known = node.op in IN_NUMPY and all(map(arrays.__contains__, node.operands))
        if is_known and node.element_type == FLOAT and prod(node.shape) <= MAX_ELEMENTS:
            args = (np.float32(x) if type(x) is float else x for x in arguments(node, arrays))
            arrays[node] = np.asarray(IN_NUMPY[node.op](*args), np.float32).reshape(node.shape)
    return arrays


@np.errstate(all="ignore")
def with_weights_folded(graph: Graph, weights: Mapping[Value, NDArray]) -> tuple[Graph, dict[Value, NDArray]]:
    """A graph with fewer nodes, and its weights. BatchNorm and the Scale after it become one step."""
    outputs = set(graph.outputs)
    arrays = folded((node for node in graph.nodes if node not in outputs), weights)
    readers = Counter(x for node in graph.nodes for x in node.operands)
    new = {node: new_input(None, node.shape) for node in graph.nodes if node in arrays}
    known = {**weights, **{new[node]: arrays[node] for node in new}}
    lines: dict[Value, tuple[Value, NDArray, NDArray]] = {}  # y = scale x + bias

    def applied(op: str, x: Value, operand: NDArray, layer: str) -> Value:
        known[source := new_input(None, operand.shape)] = operand
        return Value(op, (x, source), x.shape, layer)

    for node in graph.nodes:
        match node.op, node.args:
            case "affine", (x, scale, bias, axis) if scale in arrays and bias in arrays:
                scale, bias = (arrays[y].reshape(along(axis, y.shape, len(x.shape))) for y in (scale, bias))
                if x in lines and readers[x] == 1 and x not in outputs and lines[x][1].shape == scale.shape:
                    x, first_scale, first_bias = lines[x]
                    scale, bias = np.asarray(first_scale * scale), np.asarray(first_bias * scale + bias)
                lines[node] = x, scale, bias
                new[node] = applied("add", applied("mul", new.get(x, x), scale, node.layer), bias, node.layer)
            case _ if node not in arrays:
                new[node] = with_operands(node, new)
    return Graph([new.get(y, y) for y in graph.outputs], set(graph.inputs)), known
