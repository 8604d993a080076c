"""Which traced operations have kernels. Kernels check nothing, so whatever could mislead them stops here.

A user's layer type may ask for an operation on shapes that do not fit. ONNX Runtime then reports that.
"""

from math import isfinite, prod

from ....core.shapes import Shape, with_size
from ....ir.graph import FLOAT, Value
from ....ir.ops import along
from ....ir.primitives.indexing import MAX_EXACT_INDEX
from ....ir.windows import Window
from ..kernels.functions import FUNCTIONS
from .products import has_whole_cells
from .views import IndexGrid

MAX_REACH = 1 << 12  # of a window: its extent, stride and pad
MAX_TABLE_ENTRIES = 1 << 26  # pooling and depthwise convolution list every tap of every window
MAX_LRN_TERMS = 1 << 14  # channels times span, which its code spells out
MAX_PHASES = 64  # of a deconvolution, each of which is planned as a convolution


def operands(value: Value) -> list[Value]:
    """Those whose elements the kernels read. The others count only for the planning."""
    if value.op in ("positions", "length"):
        return []
    return value.operands[:1] if value.op in ("crop", "resize", "take") else value.operands


def has_kernel(value: Value) -> bool:
    if not all(all(x.shape) for x in (value, *value.operands)):
        return False
    return (value.element_type == FLOAT or is_exact(value)) and (
        can_compute(value) or can_move(value) or can_multiply(value)
    )


def is_exact(indices: Value) -> bool:
    """The kernels hold indices as floats."""
    match indices.op, indices.args:
        case "indices", (_, allowed):
            return allowed.limit <= MAX_EXACT_INDEX
        case "max_pool_indices", (x, _):
            return prod(x.shape[2:]) <= MAX_EXACT_INDEX
        case "identity" | "reshape" | "broadcast", (x, *_):
            return is_exact(x)
    return indices.op == "to_index"


def can_multiply(y: Value) -> bool:
    match y.op, y.args:
        case "linear" | "conv" | "deconv", (_, _, Value() as bias, *_) if prod(bias.shape) != y.shape[1]:
            return False
        case "linear", (x, weights, _, transposed):
            return len(x.shape) == 2 and weights.shape == (y.shape[1], x.shape[1])[:: -1 if transposed else 1]
        case "outer_sum", (a, b):
            return len(a.shape) == len(b.shape) == 2 and a.shape[0] == b.shape[0]
        case "conv", (x, weights, _, window, groups):
            return can_convolve(x, y, weights, window, groups)
        case "deconv" | "conv_input_gradient", (x, weights, _, window, groups):
            has_phases = prod(window.stride) <= MAX_PHASES or has_whole_cells(window)
            return has_phases and can_convolve(y, x, weights, window, groups)
        case "conv_weight_gradient", (dy, x, window, groups):
            return can_convolve(x, dy, y, window, groups) and dy.shape[2:] == window.output_size(x.shape[2:])
    return False


def can_convolve(x: Value, y: Value, weights: Value, window: Window, groups: int) -> bool:
    if not len(x.shape) == len(y.shape) == 4 or x.shape[0] != y.shape[0] or y.shape[1] % groups:
        return False
    fits = weights.shape == (y.shape[1], x.shape[1] / groups, *window.kernel)
    return fits and can_slide(y, window, listed=weights.shape[:2] == (groups, 1))


def can_slide(y: Value, window: Window, listed: bool) -> bool:
    if len(y.shape) != 4 or max(*window.extent, *window.stride, *window.pad, *window.dilation) > MAX_REACH:
        return False
    return not listed or prod(y.shape) // y.shape[1] * prod(window.kernel) <= MAX_TABLE_ENTRIES


def can_compute(y: Value) -> bool:
    axes = range(len(y.shape))
    match y.op, y.args:
        case "max_pool_gradient", (dy, indices, size, window):
            return is_exact(indices) and indices.shape == dy.shape and can_unpool(dy, size, window)
        case "mean_pool_gradient", (dy, size, window, _):
            return can_unpool(dy, size, window)
        case "neighbour_mean", (_, span):
            return len(axes) > 1 and span % 2 and 0 < y.shape[1] * span <= MAX_LRN_TERMS
        case "moments" | "indices" | "uniform" | "positions" | "length", _:
            return True
        case "max_pool" | "max_pool_indices" | "mean_pool", (_, window, *_):
            return len(axes) == 4 and (window is None or can_slide(y, window, listed=True))
        case "resize", (x, _):
            return len(axes) == len(x.shape) == 4
        case "lrn", (_, span, _, beta, _):
            return len(axes) > 1 and span % 2 and 0 < y.shape[1] * span <= MAX_LRN_TERMS and isfinite(beta)
        case "softmax" | "log_softmax", (_, axis):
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


def can_unpool(dy: Value, size: Shape, window: Window) -> bool:
    is_plain = max(window.dilation) == 1 and dy.shape[2:] == window.output_size(size)
    return is_plain and can_slide(dy, window, listed=True)


def lines_up(operand: Value, axis: int, y: Value) -> bool:
    shape = (1,) * axis + along(axis, operand.shape, len(y.shape))
    return len(shape) == len(y.shape) and all(a in (1, b) for a, b in zip(shape, y.shape, strict=True))


def can_move(y: Value) -> bool:
    axes = range(len(y.shape))
    match y.op, y.args:
        case "broadcast", (x, _):
            return len(x.shape) <= len(axes) and lines_up(x, len(axes) - len(x.shape), y)
        case "identity" | "reshape" | "to_index" | "to_float", (x, *_):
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
