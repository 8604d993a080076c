"""Which traced operations have kernels. Kernels check nothing, so whatever could mislead them stops here.

A user's layer type may ask for an operation on shapes that do not fit. ONNX Runtime then reports that.
"""

from collections.abc import Collection
from math import isfinite, prod

from ....core.shapes import with_size
from ....ir.graph import FLOAT, Value
from ....ir.ops import along
from ....ir.windows import Window
from ..kernels.functions import FUNCTIONS
from .views import IndexGrid

MAX_REACH = 1 << 12  # of a window: its extent, stride and pad
MAX_TABLE_ENTRIES = 1 << 26  # pooling and depthwise convolution list every tap of every window
MAX_LRN_TERMS = 1 << 14  # channels times span, which its code spells out


def operands(value: Value) -> list[Value]:
    """Those whose elements the kernels read. The others count only for the planning."""
    return value.operands[:1] if value.op in ("crop", "resize", "take") else value.operands


def has_kernel(value: Value, fixed: Collection[Value]) -> bool:
    """`fixed` values depend on nothing but the weights."""
    if any(min(x.shape, default=1) < 1 for x in (value, *value.operands)):
        return False
    if any(x.element_type != FLOAT for x in (value, *operands(value))):
        return False
    if value.op in ("linear", "conv", "deconv"):
        return all(x in fixed for x in value.operands[1:]) and can_multiply(value)
    return can_compute(value) or can_move(value)


def can_multiply(y: Value) -> bool:
    x, weights, bias, *settings = y.args
    if bias is not None and prod(bias.shape) != y.shape[1]:
        return False
    if y.op == "linear":
        return len(x.shape) == 2 and weights.shape == (y.shape[1], x.shape[1])[:: -1 if settings[0] else 1]
    window, groups = settings
    inputs, outputs = x.shape[1], y.shape[1]
    if y.op == "deconv":
        inputs, outputs = outputs, inputs
        if max(window.dilation) > 1 or any(map(int.__gt__, window.stride, window.kernel)):
            return False
    if weights.shape != (outputs, inputs / groups, *window.kernel) or outputs % groups:
        return False
    return can_slide(y, window, listed=weights.shape[:2] == (groups, 1))


def can_slide(y: Value, window: Window, listed: bool) -> bool:
    if len(y.shape) != 4 or max(*window.extent, *window.stride, *window.pad, *window.dilation) > MAX_REACH:
        return False
    return not listed or prod(y.shape) // y.shape[1] * prod(window.kernel) <= MAX_TABLE_ENTRIES


def can_compute(y: Value) -> bool:
    axes = range(len(y.shape))
    match y.op, y.args:
        case "max_pool" | "mean_pool", (_, window, *_):
            return len(axes) == 4 and (window is None or can_slide(y, window, listed=True))
        case "resize", (x, _):
            return len(axes) == len(x.shape) == 4
        case "lrn", (_, span, _, beta, _):
            return len(axes) > 1 and span % 2 and 0 < y.shape[1] * span <= MAX_LRN_TERMS and isfinite(beta)
        case "softmax", (_, axis):
            return axis in axes
        case "sum" | "mean", (_, reduced):
            return sorted(reduced) == [axis for axis in axes if axis in reduced]
        case "affine", (*_, axis):
            return all(lines_up(operand, axis, y) for operand in y.operands[1:])
        case "prelu", (_, slopes):
            return lines_up(slopes, 1, y)
        case "pow", (_, power):
            return isfinite(power)
    return y.op in FUNCTIONS


def lines_up(operand: Value, axis: int, y: Value) -> bool:
    shape = (1,) * axis + along(axis, operand.shape, len(y.shape))
    return len(shape) == len(y.shape) and all(a in (1, b) for a, b in zip(shape, y.shape, strict=True))


def can_move(y: Value) -> bool:
    axes = range(len(y.shape))
    match y.op, y.args:
        case "identity" | "reshape", (x, *_):
            return prod(x.shape) == prod(y.shape)
        case "transpose", (x, order):
            return sorted(order) == list(range(len(x.shape)))
        case "slice" | "flip" | "tile", (_, axis, *_):
            return axis in axes
        case "concat", (parts, axis):
            return all(
                axis in range(len(x.shape)) and with_size(y.shape, axis, x.shape[axis]) == x.shape
                for x in parts
            )
        case "crop", (x, _, axis, offsets):
            starts = (0,) * axis + offsets
            same_rank = len(starts) == len(x.shape) == len(axes)
            return same_rank and all(0 <= starts[i] <= x.shape[i] - y.shape[i] for i in axes)
        case "pad", (_, before, after):
            return len(before) <= len(axes) and min(before + after, default=0) >= 0
        case "take", (x, Value(op="constant", args=(indices,)), axis) if axis in range(len(x.shape)):
            return bool(((indices >= 0) & (indices < x.shape[axis])).all() and IndexGrid.of(indices))
    return y.op == "repeat" and len(axes) == 4
