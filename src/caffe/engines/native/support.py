"""Which traced operations have kernels. Kernels check nothing, so whatever could mislead them stops here."""

from collections.abc import Collection
from math import isfinite, prod

from ...ops import Window
from ..graph import Value
from .functions import FUNCTIONS
from .views import Grid

MAX_REACH = 1 << 12  # of a window: its extent, stride and pad
MAX_TABLE_ENTRIES = 1 << 26  # pooling and depthwise convolution list every tap of every window
MAX_LRN_TERMS = 1 << 14  # channels times span, which its code spells out

MOVES = {"identity", "reshape", "transpose", "concat", "slice", "crop", "flip", "tile", "repeat"}
ANY_SETTINGS = {*FUNCTIONS, *MOVES, "affine", "prelu", "softmax", "sum", "mean"}


def operands(value: Value) -> list[Value]:
    """Those whose elements the kernels read. The others count only for the planning."""
    return value.operands[:1] if value.op in ("crop", "resize", "take") else value.operands


def has_kernel(value: Value, fixed: Collection[Value]) -> bool:
    """`fixed` values depend on nothing but the weights."""
    if any(0 in x.shape for x in (value, *value.operands)):
        return False
    match value.op, value.args:
        case "conv" | "deconv" | "linear", (_, *weights) if any(
            isinstance(x, Value) and x not in fixed for x in weights
        ):
            return False
        case "linear", (x, weights, bias, transposed):
            expected = (x.shape[-1], value.shape[1])[:: 1 if transposed else -1]
            return len(x.shape) == 2 and weights.shape == expected and is_bias(bias, value)
        case "conv", (x, weights, bias, window, groups):
            listed = weights.shape[:2] != (groups, 1) or is_listable(value, window)
            return listed and is_filter(weights, x, value, window, groups) and is_bias(bias, value)
        case "deconv", (x, weights, bias, window, groups):
            gapless = max(window.dilation) == 1 and all(map(int.__le__, window.stride, window.kernel))
            return gapless and is_filter(weights, value, x, window, groups) and is_bias(bias, value)
        case "max_pool" | "mean_pool", (x, window, *_):
            return len(x.shape) == 4 and (window is None or (is_near(window) and is_listable(value, window)))
        case "resize", (x, _):
            return len(x.shape) == 4
        case "lrn", (x, span, _, beta, _):
            return len(x.shape) >= 2 and span % 2 and x.shape[1] * span <= MAX_LRN_TERMS and isfinite(beta)
        case "take", (x, Value(op="constant", args=(indices,)), axis):
            return bool(((indices >= 0) & (indices < x.shape[axis])).all() and Grid.of(indices))
        case "pad", (_, before, after):
            return min(*before, *after, 0) == 0
        case "pow", (_, power):
            return isfinite(power)
    return value.op in ANY_SETTINGS


def is_filter(weights: Value, source: Value, result: Value, window: Window, groups: int) -> bool:
    """Whether these are the weights of a convolution over two axes, from `source` to `result`."""
    inputs, outputs = source.shape[1], result.shape[1]
    fits = weights.shape == (outputs, inputs / groups, *window.kernel) and outputs % groups == 0
    return fits and len(source.shape) == 4 and is_near(window)


def is_bias(bias: Value | None, result: Value) -> bool:
    return bias is None or prod(bias.shape) == result.shape[1]


def is_near(window: Window) -> bool:
    return max(*window.extent, *window.stride, *window.pad, *window.dilation) <= MAX_REACH


def is_listable(result: Value, window: Window) -> bool:
    return prod(result.shape) // result.shape[1] * prod(window.kernel) <= MAX_TABLE_ENTRIES
