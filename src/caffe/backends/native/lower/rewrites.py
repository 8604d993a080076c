"""Rewrites of a traced graph into primitives that have kernels, or that are faster on them.

Each rewrite takes a node's arguments, and returns a value to use in its place or None.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ....core.sizes import is_open
from ....ir.graph import Graph, Value
from ....ir.ops import KEEP, IndexRange
from ....ir.passes import expanded, with_operands, with_own_outputs, without_repeats
from ....ir.primitives.indexing import MAX_EXACT_INDEX, is_picked
from ....ir.tracer import Tracer
from ....ir.windows import Window
from .support import has_kernel
from .windows import one_column_wide


def for_kernels(graph: Graph) -> Graph:
    """Applies the rewrites, and then replaces each primitive that has no kernel by its definition, if any."""
    given = set(graph.inputs)
    plain = expanded(rewritten(graph), has_kernel)
    if plain is graph:
        return graph
    new = without_repeats(plain.outputs, given)  # definitions repeat each other's work
    return with_own_outputs([new[y] for y in plain.outputs], given)


def rewritten(graph: Graph) -> Graph:
    new: dict[Value, Value] = {}
    ops = Tracer()
    for node in graph.nodes:
        new[node] = value = with_operands(node, new)
        if rewrite := REWRITES.get(node.op):
            ops.begin(node.layer)
            new[node] = rewrite(ops, *value.args) or value
    if all(old is value for old, value in new.items()):
        return graph
    return Graph([new.get(y, y) for y in graph.outputs], set(graph.inputs))


def pick_as_sum(ops: Tracer, x: Value, indices: Value, axis: int) -> Value | None:
    """Taking one element along an axis, such as a label's score, is summing with the others masked."""
    if indices.shape[axis] == 1 and 0 < x.shape[axis] <= MAX_EXACT_INDEX:
        return ops.sum(ops.where(is_picked(ops, x, indices, axis), x, 0.0), (axis,))
    return None


def scale_last(ops: Tracer, dy: Value, x: Value, moments: Value, eps: float) -> Value | None:
    """Applies a Scale's gradient after BatchNorm's, not before, so that the two share their sums."""
    match dy.op, dy.args:
        case "affine", (unscaled, Value() as scale, None, 1) if scale.shape == x.shape[1:2]:
            return ops.affine(ops.standardize_gradient(unscaled, x, moments, eps), scale, None, 1)
    return None


def fixed_positions(ops: Tracer, x: Value, axis: int) -> Value | None:
    """A constant lets whatever follows from it, such as a detector's priors, be computed in advance."""
    return None if is_open(x.shape[axis]) else ops.constant(np.arange(x.shape[axis]))


def fixed_length(ops: Tracer, x: Value, axis: int) -> Value | None:
    return None if is_open(x.shape[axis]) else ops.constant(x.shape[axis])


def indices_first(ops: Tracer, x: Value, allowed: IndexRange) -> Value | None:
    """Unpooling flattens its mask and then makes it indices. The opposite order spares a copy of the mask."""
    if x.op == "reshape" and len(x.shape) == 3 and len(x.args[0].shape) == 4:
        return ops.reshape(ops.indices(x.args[0], allowed), x.shape)
    return None


def over_two_axes(op: str, ops: Tracer, x: Value, *settings: Any) -> Value | None:
    """A window over one axis slides down maps that are one column wide."""
    if len(x.shape) != 3:
        return None

    def widened(argument: Any) -> Any:
        if isinstance(argument, Value) and len(argument.shape) == 3:
            return ops.reshape(argument, (KEEP, KEEP, KEEP, 1))
        if isinstance(argument, Window):
            return one_column_wide(argument)
        return (*argument, 1) if isinstance(argument, tuple) else argument  # a gradient's size

    return ops.reshape(getattr(ops, op)(*map(widened, (x, *settings))), (KEEP, KEEP, KEEP))


WINDOWED = (
    *("conv", "deconv", "conv_input_gradient", "conv_weight_gradient"),
    *("max_pool", "max_pool_indices", "max_pool_gradient", "mean_pool", "mean_pool_gradient"),
)
REWRITES: dict[str, Callable[..., Value | None]] = {
    **{op: partial(over_two_axes, op) for op in WINDOWED},
    "indices": indices_first,
    "positions": fixed_positions,
    "length": fixed_length,
    "take_along": pick_as_sum,
    "standardize_gradient": scale_last,
}
