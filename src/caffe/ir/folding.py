"""Arithmetic on weights alone, done once in NumPy, such as that which turns BatchNorm's sums into factors.

A backend would take far longer to compile these small steps than NumPy takes to compute them.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from math import prod
from typing import NamedTuple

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


class AffineStep(NamedTuple):
    """scale x + bias."""

    x: Value
    scale: NDArray
    bias: NDArray

    def followed_by(self, other: "AffineStep") -> "AffineStep":
        return AffineStep(self.x, self.scale * other.scale, self.bias * other.scale + other.bias)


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
    """A graph with fewer nodes, and its weights.

    BatchNorm and the Scale after it become one step. That goes into the convolution before it, if changing
    its weights is less work than changing its outputs.
    """
    outputs = set(graph.outputs)
    arrays = folded((node for node in graph.nodes if node not in outputs), weights)
    readers = Counter(x for node in graph.nodes for x in node.operands)
    new = {node: new_input(None, node.shape) for node in graph.nodes if node in arrays}
    known = {**weights, **{new[node]: arrays[node] for node in new}}
    steps: dict[Value, AffineStep] = {}
    for node in graph.nodes:
        if node.op == "affine" and node.args[1] in arrays and node.args[2] in arrays:
            x, *factors, axis = node.args
            step = AffineStep(x, *(arrays[y].reshape(along(axis, y.shape, len(x.shape))) for y in factors))
            joins = (
                x in steps
                and readers[x] == 1
                and x not in outputs
                and steps[x].scale.shape == step.scale.shape
            )
            steps[node] = steps.pop(x).followed_by(step) if joins else step

    def given(array: NDArray) -> Value:
        known[source := new_input(None, array.shape)] = np.asarray(array)
        return source

    for node in graph.nodes:
        if node in steps:
            x, scale, bias = steps[node]
            if readers[x] == 1 and x not in outputs and is_worth_scaling(x, scale, arrays):
                _, filters, own, *settings = x.args
                scaled = arrays[filters] * scale[:, None]
                shift = bias.ravel() + (arrays[own].ravel() * scale.ravel() if own else 0)
                args = new[x].args[0], given(scaled), given(shift), *settings
                new[node] = Value("conv", args, x.shape, x.layer)
            else:
                product = Value("mul", (new.get(x, x), given(scale)), x.shape, node.layer)
                new[node] = Value("add", (product, given(bias)), x.shape, node.layer)
        elif node not in arrays:
            new[node] = with_operands(node, new)
    return Graph([new.get(y, y) for y in graph.outputs], set(graph.inputs)), known


def is_worth_scaling(x: Value, scale: NDArray, arrays: Mapping[Value, NDArray]) -> bool:
    """Whether x is a convolution whose known weights can take a factor for each channel, and are few."""
    if x.op != "conv" or scale.shape != along(1, x.shape[1:2], len(x.shape)):
        return False
    return all(y in arrays for y in x.operands[1:]) and prod(x.args[1].shape) < prod(x.shape)
