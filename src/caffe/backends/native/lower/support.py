"""Which traced operations have kernels.

Kernels do not check shapes, so this module refuses every shape and setting that could mislead them. A user's
layer type may ask for an operation on shapes that do not fit. It goes to ONNX Runtime, which reports that.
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
from .windows import VOLUME_AXES, one_column_wide, within_frame

MAX_REACH = 1 << 12  # of a window's extent, stride and pad
MAX_TABLE_ENTRIES = 1 << 26  # pooling and depthwise convolution list every tap of every window
MAX_LRN_TERMS = 1 << 14  # channels times span, since LRN's code is unrolled over both
MAX_PHASES = 64  # of a deconvolution, since each phase is planned as a convolution
MAX_STACKED = 1 << 28  # floats that a 3-D convolution may copy to stack its frames
# Few channels leave most lanes of a vector idle, so below these ONNX Runtime is faster.
MIN_CHANNELS = 8  # of a gathered row, or of a volume that is pooled
MIN_CHANNEL_PAIRS = 128  # inputs times outputs of a 3-D convolution


def operands(value: Value) -> list[Value]:
    """The operands whose elements the kernel reads. The others matter only while it is planned."""
    if value.op in ("positions", "length"):
        return []
    is_view = value.op == "take" and value.args[1].op == "constant"
    return value.operands[:1] if is_view or value.op in ("crop", "resize") else value.operands


def has_kernel(value: Value) -> bool:
    if not all(all(x.shape) for x in (value, *value.operands)):
        return False  # a kernel's loops run at least once, so nothing may be empty
    if value.element_type != FLOAT and not is_exact(value):
        return False
    return any(family(value) for family in (can_compute, can_move, can_multiply, can_pool, can_index))


def is_exact(indices: Value) -> bool:
    """Whether floats can hold these indices exactly, as the kernels require."""
    match indices.op, indices.args:
        case "indices", (_, allowed):
            return allowed.limit <= MAX_EXACT_INDEX
        case "max_pool_indices", (x, _):
            return prod(x.shape[2:]) <= MAX_EXACT_INDEX
        case "top_k", (x, _, axis):  # its kernel counts up to twice the length
            return axis in range(len(x.shape)) and 2 * x.shape[axis] <= MAX_EXACT_INDEX
        case "identity" | "reshape" | "broadcast", (x, *_):
            return is_exact(x)
    return indices.op == "to_index"


# Products


def can_multiply(y: Value) -> bool:
    match y.op, y.args:
        case "linear" | "conv" | "deconv", (_, _, Value() as bias, *_) if prod(bias.shape) != y.shape[1]:
            return False
        case "linear", (x, weights, _, transposed):
            return len(x.shape) == 2 and weights.shape == (y.shape[1], x.shape[1])[:: -1 if transposed else 1]
        case "outer_sum", (a, b):
            return len(a.shape) == len(b.shape) == 2 and a.shape[0] == b.shape[0]
        case "conv", (x, weights, _, window, groups):
            return can_convolve(x, y, weights, window, groups) and can_stack(x, window)
        case "deconv" | "conv_input_gradient", (x, weights, _, window, groups):
            return can_convolve(y, x, weights, window, groups) and can_stack(x, window) and can_spread(window)
        case "conv_weight_gradient", (dy, x, window, groups):
            fits = can_convolve(x, dy, y, window, groups) and dy.shape[2:] == window.output_size(x.shape[2:])
            return fits and can_stack(x, window)
    return False


def can_convolve(x: Value, y: Value, weights: Value, window: Window, groups: int) -> bool:
    """Whether the shapes fit a convolution from x to y, and so also a deconvolution from y to x."""
    if len(x.shape) != len(y.shape) or len(y.shape) not in (4, VOLUME_AXES) or x.shape[0] != y.shape[0]:
        return False
    if x.shape[1] % groups or y.shape[1] % groups:
        return False
    if len(y.shape) == VOLUME_AXES and (groups > 1 or x.shape[1] * y.shape[1] < MIN_CHANNEL_PAIRS):
        return False
    fits = weights.shape == (y.shape[1], x.shape[1] // groups, *window.kernel)
    return fits and can_slide(y, window, lists_taps=weights.shape[:2] == (groups, 1))


def can_stack(x: Value, window: Window) -> bool:
    return len(x.shape) < VOLUME_AXES or prod(x.shape) * window.kernel[0] <= MAX_STACKED


def can_spread(window: Window) -> bool:
    """Whether a deconvolution can be written as a few plain convolutions."""
    has_few_phases = prod(window.stride) <= MAX_PHASES
    if len(window.kernel) == 2:
        return has_few_phases or has_whole_cells(window)
    reaches_every_frame = window.dilation[0] == 1 and window.kernel[0] >= window.stride[0]
    return has_few_phases and reaches_every_frame


def can_slide(y: Value, window: Window, lists_taps: bool) -> bool:
    """Whether the window is small enough. Some kernels need a table that lists each tap of each window."""
    if len(y.shape) != 2 + len(window.kernel):
        return False
    if max(*window.extent, *window.stride, *window.pad, *window.dilation) > MAX_REACH:
        return False
    return not lists_taps or prod(y.shape) // y.shape[1] * prod(window.kernel) <= MAX_TABLE_ENTRIES


# Pooling


def can_pool(y: Value) -> bool:
    match y.op, y.args:
        case "max_pool" | "mean_pool", (x, window, *_) if len(y.shape) == VOLUME_AXES:
            return y.shape[1] >= MIN_CHANNELS and (window is None or can_pool_volume(x, y, window))
        case "max_pool" | "max_pool_indices" | "mean_pool", (_, window, *_):
            return len(y.shape) == 4 and (window is None or can_slide(y, window, lists_taps=True))
        case "max_pool_gradient", (dy, indices, size, window):
            return is_exact(indices) and indices.shape == dy.shape and can_unpool(dy, size, window)
        case "mean_pool_gradient", (dy, size, window, _):
            return can_unpool(dy, size, window)
        case "roi_max_pool", (x, regions, *_):
            return len(x.shape) == len(y.shape) == 4 and regions.shape[1:] == (5,)
    return False


def can_pool_volume(x: Value, y: Value, window: Window) -> bool:
    """Whether pooling twice gives y's shape. It may not, since a pad on one axis changes how all round."""
    depth, _ = one_column_wide(window).output_size((x.shape[2], 1))
    rounds_alike = y.shape[2:] == (depth, *within_frame(window).output_size(x.shape[3:]))
    return rounds_alike and can_slide(y, window, lists_taps=True)


def can_unpool(dy: Value, size: Shape, window: Window) -> bool:
    is_plain = len(size) == 2 and max(window.dilation) == 1 and dy.shape[2:] == window.output_size(size)
    return is_plain and can_slide(dy, window, lists_taps=True)


# Indices that are data


def can_index(y: Value) -> bool:
    match y.op, y.args:
        case "top_k", (_, k, _):
            return k == 1
        case "put_along", (x, indices, length):
            fits = len(x.shape) == 3 and indices.shape == x.shape
            return fits and is_exact(indices) and length <= MAX_EXACT_INDEX
        case "take", (x, indices, 0) if indices.op != "constant":
            # ONNX Runtime reads a table of weights, such as Embed's, in place. The kernels would copy it.
            pays = bool(x.operands) and prod(x.shape[1:]) >= MIN_CHANNELS
            return pays and is_exact(indices) and x.shape[0] <= MAX_EXACT_INDEX
    return False


# Elementwise, and along axes


def can_compute(y: Value) -> bool:
    axes = range(len(y.shape))
    match y.op, y.args:
        case "moments" | "indices" | "uniform" | "positions" | "length", _:
            return True
        case "resize", (x, _):
            return len(axes) == len(x.shape) == 4
        case "neighbour_mean", (_, span):
            return can_span_channels(y, span)
        case "lrn", (_, span, _, beta, _):
            return can_span_channels(y, span) and isfinite(beta)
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


def can_span_channels(y: Value, span: int) -> bool:
    return len(y.shape) > 1 and span % 2 == 1 and 0 < y.shape[1] * span <= MAX_LRN_TERMS


def lines_up(operand: Value, axis: int, y: Value) -> bool:
    """Whether the operand broadcasts to y's shape when its first axis is put at `axis`."""
    shape = (1,) * axis + along(axis, operand.shape, len(y.shape))
    return len(shape) == len(y.shape) and all(a in (1, b) for a, b in zip(shape, y.shape, strict=True))


# Moves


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
