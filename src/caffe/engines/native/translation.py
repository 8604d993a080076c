"""Which traced operations have kernels, and the nodes that they become."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Any

from ... import ops
from ...core.shapes import Floats, as_four_axes
from ..graph import Value
from . import graph as g

Names = tuple[str, ...]


@dataclass(frozen=True)
class Translation:
    """`node` takes the inputs' names, the output's, and the weights' arrays. Without one: an alias."""

    inputs: tuple[Value, ...]
    weights: tuple[Value | None, ...] = ()
    node: Callable[..., g.Node] | None = None


def is_map(value: Value) -> bool:
    """Whether the kernels can hold it. They take missing axes to have size 1."""
    return 2 <= len(value.shape) <= 4 and 0 not in value.shape


def translate(value: Value, fixed: Collection[Value]) -> Translation | None:
    """None if there is no kernel for it. `fixed` values depend on nothing but the weights."""
    rule = RULES.get(value.op)
    found = rule(*value.args) if rule and is_map(value) else None
    if found is None or not all(map(is_map, found.inputs)) or any(x in fixed for x in found.inputs):
        return None
    if found.node is None and as_four_axes(found.inputs[0].shape) != as_four_axes(value.shape):
        return None
    return found if all(x is None or x in fixed for x in found.weights) else None


def native_window(window: ops.Window) -> g.Window:
    sizes: list[Any] = [window.kernel, window.stride, window.pad, window.dilation]
    return g.Window(*sizes)


def per_channel(values: Floats | None, default: float) -> Floats | float:
    return default if values is None else values.reshape(-1)


def conv(x: Value, weights: Value, bias: Value | None, window: ops.Window, groups: int) -> Translation | None:
    def node(inputs: Names, output: str, weights: Floats, bias: Floats | None) -> g.Node:
        taps = weights.reshape(*weights.shape[:2], -1)
        return g.Conv(inputs, output, taps, native_window(window), groups, bias=per_channel(bias, 0))

    return Translation((x,), (weights, bias), node) if len(x.shape) == 4 else None


def linear(x: Value, weights: Value, bias: Value | None, transposed: bool) -> Translation:
    # A flattened map is read where it lies, by a convolution that covers all of it.
    while x.op in ("reshape", "identity") and is_map(x.args[0]) and x.args[0].shape[0] == x.shape[0]:
        x = x.args[0]

    def node(inputs: Names, output: str, weights: Floats, bias: Floats | None) -> g.Node:
        taps = (weights.T if transposed else weights).reshape(-1, x.shape[1], prod(x.shape[2:]))
        return g.Conv(inputs, output, taps, None, bias=per_channel(bias, 0))

    return Translation((x,), (weights, bias), node)


def pool(kind: Any, x: Value, window: ops.Window | None, count_pad: bool = True) -> Translation | None:
    if len(x.shape) != 4:
        return None
    node = partial(g.Pool, kind=kind, window=window and native_window(window))
    if window and (window.rounding != "up" or (any(window.pad) and not count_pad)):
        return None
    return Translation((x,), (), node)


def affine(x: Value, scale: Value | None, bias: Value | None, axis: int) -> Translation | None:
    def node(inputs: Names, output: str, scale: Floats | None, bias: Floats | None) -> g.Node:
        return g.Affine(inputs, output, per_channel(scale, 1), per_channel(bias, 0))

    by_channel = all(y is None or not y.shape or (axis, y.shape) == (1, x.shape[1:2]) for y in (scale, bias))
    return Translation((x,), (scale, bias), node) if by_channel else None


def add(a: Value, b: Value | float) -> Translation | None:
    if not isinstance(b, Value):
        return Translation((a,), (), partial(g.Affine, scale=1.0, bias=b))
    return Translation((a, b), (), g.Add) if a.shape == b.shape else None


def mul(a: Value, b: Value | float) -> Translation | None:
    return None if isinstance(b, Value) else Translation((a,), (), partial(g.Affine, scale=b, bias=0.0))


def activate(x: Value, activation: g.Activation) -> Translation:
    return Translation((x,), (), partial(g.Activate, activation=activation))


def prelu(x: Value, slopes: Value) -> Translation:
    return Translation(
        (x,), (slopes,), lambda inputs, output, slopes: g.Activate(inputs, output, g.Leaky(slopes))
    )


def lrn(x: Value, span: int, alpha: float, beta: float, k: float) -> Translation | None:
    return Translation((x,), (), partial(g.Lrn, span=span, alpha=alpha, k=k)) if beta == 0.75 else None


RULES: dict[str, Callable[..., Translation | None]] = {
    "conv": conv,
    "linear": linear,
    "max_pool": partial(pool, "max"),
    "mean_pool": partial(pool, "mean"),
    "affine": affine,
    "add": add,
    "mul": mul,
    "relu": lambda x, slope: activate(x, g.Leaky(slope) if slope else g.Relu()),
    "clip": lambda x, low, high: activate(x, g.Clip(low, high)),
    "prelu": prelu,
    "lrn": lrn,
    "concat": lambda parts, axis: Translation(parts, (), g.Concat) if axis == 1 else None,
    "softmax": lambda x, axis: Translation((x,), (), g.Softmax) if axis == 1 else None,
    "reshape": lambda x, _: Translation((x,)),
    "identity": lambda x: Translation((x,)),
}
