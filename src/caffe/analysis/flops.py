"""Counting a layer's arithmetic, from the operations that it traces to."""

from math import prod

from ..core.errors import located
from ..ir.graph import Graph, Value
from ..ir.tracer import Tracer
from ..model.wired import WiredLayer, WiredMath

MOVES = {"reshape", "transpose", "concat", "slice", "crop", "flip", "tile", "pad", "repeat", "identity"}
MOVES |= {"take", "take_along", "indices"}


def count_flops(wired: WiredLayer) -> int:
    """Of one forward at the present shapes. Work on the parameters alone, and a host layer's, is left out."""
    if not isinstance(wired, WiredMath) or wired.is_idle:
        return 0
    inputs = [Value("input", (slot,), shape) for slot, shape in enumerate(wired.shapes)]
    bottoms, params = inputs[: len(wired.bottoms)], inputs[len(wired.bottoms) :]
    with located(wired.place):
        tops = wired.layer.compute(Tracer(), bottoms, params)
    varying, total = set(bottoms), 0
    for node in Graph(tops).nodes:
        if not varying.isdisjoint(node.operands):
            varying.add(node)
            total += cost(node)
    return total


def cost(node: Value) -> int:
    """A multiply-add is 2. A reduction costs 1 for each value that it reads, all else 1 for each result."""
    results, first = prod(node.shape), prod(node.operands[0].shape)
    match node.op, node.args:
        case "conv", (_, weights, *_):
            return 2 * results * prod(weights.shape[1:])
        case "deconv", (_, weights, *_):
            return 2 * first * prod(weights.shape[1:])
        case "linear", (x, *_):
            return 2 * results * x.shape[1]
        case "max_pool" | "max_pool_indices" | "mean_pool", (_, window, *_):
            return results * prod(window.kernel) if window else first
        case "lrn", (_, span, *_):
            return results * span
        case "sum" | "mean" | "top_k", _:
            return first
    return 0 if node.op in MOVES else results
