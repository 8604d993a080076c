"""Each primitive of a forward as standard ONNX operators, in forms that hold for many input shapes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.shapes import Shape
from ...core.sizes import is_open, larger
from ...ir.graph import Graph, Value
from ...ir.ops import KEEP, LOWEST, IndexRange, NewShape, Zoom, along, resolved
from ...ir.passes import definition
from ...ir.windows import Window
from .builder import BOOL, FLOAT, INT64, Builder

END = 2**63 - 1
MAX_BANDED_CHANNELS = 512  # the matrix that sums an LRN's windows grows with their square

Operand = Value | float


def plain(op: str) -> Any:
    """A method for a primitive that is a single ONNX operator."""
    return lambda self, *operands: self.emit(op, *operands)


class Lowering:
    """Turns primitives into ONNX nodes.

    It has a method for each primitive, which takes that primitive's arguments, adds nodes to the builder and
    returns the name of the result.
    """

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.names: dict[Value, str] = {}

    def lower(self, value: Value) -> None:
        method = getattr(self, value.op, None)
        self.names[value] = method(*value.args) if method else self.lower_all(definition(value))

    def lower_all(self, graph: Graph) -> str:
        """Lowers a graph of one output, whose inputs are constants or have been lowered already."""
        for value, array in graph.constants().items():
            if value not in self.names:
                self.names[value] = self.builder.literal(array)
        for node in graph.nodes:
            self.lower(node)
        return self.names[graph.outputs[0]]

    def emit(self, op: str, *operands: Operand | str | None, **attributes: Any) -> str:
        """Operands are traced values, names of earlier results, or numbers. None is left out."""
        return self.builder.node(op, *[self.name(x) for x in operands if x is not None], **attributes)

    def name(self, x: Operand | str) -> str:
        return self.names[x] if isinstance(x, Value) else x if isinstance(x, str) else self.builder.floats(x)

    def cast(self, x: Value | str, to: int) -> str:
        return self.emit("Cast", x, to=to)

    add, sub, mul, div, maximum, pow = map(plain, ["Add", "Sub", "Mul", "Div", "Max", "Pow"])
    exp, log, sqrt, abs, floor = map(plain, ["Exp", "Log", "Sqrt", "Abs", "Floor"])
    tanh, sigmoid, softplus = map(plain, ["Tanh", "Sigmoid", "Softplus"])
    clip, identity, matmul = map(plain, ["Clip", "Identity", "MatMul"])

    def to_index(self, x: Value) -> str:
        return self.cast(x, INT64)

    def to_float(self, x: Value) -> str:
        return self.cast(x, FLOAT)

    def length(self, x: Value, axis: int) -> str:
        """The size of an axis when the graph runs, as a float with no axes."""
        return self.cast(self.emit("Gather", self.emit("Shape", x), self.builder.ints(axis)), FLOAT)

    def positions(self, x: Value, axis: int) -> str:
        return self.emit("Range", 0.0, self.length(x, axis), 1.0)

    def indices(self, x: Value, allowed: IndexRange) -> str:
        whole = self.emit("Floor", self.emit("Abs", x))
        usable = self.emit("And", self.emit("Greater", x, -1.0), self.emit("Less", x, allowed.limit))
        if allowed.ignored is not None:
            is_ignored = self.emit("Equal", whole, float(allowed.ignored))
            usable = self.emit("And", usable, self.emit("Not", is_ignored))
        return self.cast(self.emit("Where", usable, whole, 0.0), INT64)

    def greater(self, a: Value, b: Operand) -> str:
        return self.cast(self.emit("Greater", a, b), FLOAT)

    def equal(self, a: Value, b: Operand) -> str:
        return self.cast(self.emit("Equal", a, b), FLOAT)

    def where(self, condition: Value, a: Operand, b: Operand) -> str:
        return self.emit("Where", self.cast(condition, BOOL), a, b)

    def relu(self, x: Value, slope: float) -> str:
        return self.emit("LeakyRelu", x, alpha=float(slope)) if slope else self.emit("Relu", x)

    def elu(self, x: Value, alpha: float) -> str:
        return self.emit("Elu", x, alpha=float(alpha))

    def prelu(self, x: Value, slopes: Value) -> str:
        return self.emit("PRelu", x, self.lined_up(slopes, 1, x))

    def lined_up(self, operand: Value, axis: int, x: Value) -> Value | str:
        """The operand with axes of size 1 added, so that it broadcasts against x from `axis` on."""
        rank = len(operand.shape)
        added = range(rank, len(along(axis, operand.shape, len(x.shape))))
        return self.emit("Unsqueeze", operand, self.builder.ints(added)) if rank and added else operand

    def affine(self, x: Value, scale: Value | None, bias: Value | None, axis: int) -> str:
        y = self.name(x) if scale is None else self.emit("Mul", x, self.lined_up(scale, axis, x))
        return y if bias is None else self.emit("Add", y, self.lined_up(bias, axis, x))

    def reshape(self, x: Value, shape: NewShape) -> str:
        if 0 in x.shape:
            return self.emit("Reshape", x, self.builder.ints(resolved(shape, x.shape)), allowzero=1)
        return self.emit("Reshape", x, self.builder.ints([0 if size is KEEP else size for size in shape]))

    def broadcast(self, x: Value, shape: Shape) -> str:
        return self.emit("Expand", x, self.builder.ints(shape))

    def transpose(self, x: Value, order: Shape) -> str:
        return self.emit("Transpose", x, perm=order)

    def concat(self, parts: Sequence[Value], axis: int) -> str:
        return self.emit("Concat", *parts, axis=axis)

    def slice(self, x: Value | str, axis: int, start: int, stop: int | None) -> str:
        return self.emit(
            "Slice", x, *map(self.builder.ints, ([start], [END if stop is None else stop], [axis]))
        )

    def crop(self, x: Value, like: Value, axis: int, offsets: Shape) -> str:
        starts = self.builder.ints(offsets)
        stops = self.emit("Add", self.emit("Shape", like, start=axis), starts)
        return self.emit("Slice", x, starts, stops, self.builder.ints(range(axis, len(x.shape))))

    def flip(self, x: Value, axis: int) -> str:
        return self.emit("Slice", x, *map(self.builder.ints, ([-1], [-END], [axis], [-1])))

    def tile(self, x: Value, axis: int, count: int) -> str:
        return self.emit(
            "Tile", x, self.builder.ints([count if i == axis else 1 for i in range(len(x.shape))])
        )

    def pad(self, x: Value, before: Shape, after: Shape) -> str:
        return self.padded(self.name(x), len(x.shape), before, after, 0.0)

    def padded(
        self, x: str, rank: int, before: Sequence[int], after: Sequence[int], fill: float | str
    ) -> str:
        others = [0] * (rank - len(before))
        return self.emit("Pad", x, self.builder.ints([*others, *before, *others, *after]), fill)

    def take(self, x: Value, indices: Value, axis: int) -> str:
        return self.emit("Gather", x, indices, axis=axis)

    def take_along(self, x: Value, indices: Value, axis: int) -> str:
        return self.emit("GatherElements", x, indices, axis=axis)

    def put_along(self, x: Value, indices: Value, length: int) -> str:
        sizes = self.emit("Concat", self.emit("Shape", x, end=-1), self.builder.ints([length]), axis=0)
        zeros = self.emit("ConstantOfShape", sizes)
        return self.emit("ScatterElements", zeros, indices, x, axis=-1)

    def sum(self, x: Value, axes: Shape) -> str:
        return self.emit("ReduceSum", x, self.builder.ints(axes))

    def mean(self, x: Value, axes: Shape) -> str:
        return self.emit("ReduceMean", x, axes=axes)

    def top_k(self, x: Value, k: int, axis: int) -> str:
        # ONNX puts the earlier of equal values first.
        flipped = self.flip(x, axis)
        _, best = self.builder.node_with_results(2, "TopK", flipped, self.builder.ints([k]), axis=axis)
        last = self.emit("Sub", self.emit("Shape", x, start=axis, end=axis + 1), self.builder.ints(1))
        return self.emit("Sub", last, best)

    def linear(self, x: Value, weights: Value, bias: Value | None, transposed: bool) -> str:
        return self.emit("Gemm", x, weights, bias, transB=int(not transposed))

    def conv(self, x: Value, weights: Value, bias: Value | None, window: Window, groups: int) -> str:
        return self.emit("Conv", x, weights, bias, group=groups, **sliding(window))

    def deconv(self, x: Value, weights: Value, bias: Value | None, window: Window, groups: int) -> str:
        return self.emit("ConvTranspose", x, weights, bias, group=groups, **sliding(window))

    def contenders(self, x: Value) -> str:
        """The values that max pooling compares. A subclass may check or replace those that are not finite."""
        return self.name(x)

    def max_pool(self, x: Value, window: Window | None) -> str:
        if window is None:
            return self.emit("GlobalMaxPool", self.contenders(x))
        settings, empty = pooling(window, x.shape[2:], window.output_size(x.shape[2:]), window.pad)
        return self.with_empty_windows(self.emit("MaxPool", self.contenders(x), **settings), empty, LOWEST)

    def max_pool_indices(self, x: Value, window: Window) -> str:
        settings, empty = pooling(window, x.shape[2:], window.output_size(x.shape[2:]), window.pad)
        _, in_batch = self.builder.node_with_results(2, "MaxPool", self.contenders(x), **settings)
        plane = self.emit("ReduceProd", self.emit("Shape", x, start=2))
        return self.with_empty_windows(self.emit("Mod", in_batch, plane), empty, self.builder.ints(-1))

    def mean_pool(self, x: Value, window: Window | None, count_pad: bool) -> str:
        if window is None:
            return self.emit("GlobalAveragePool", x)
        source, size, pad = self.name(x), x.shape[2:], window.pad
        output, count_pad = window.output_size(size), count_pad and any(pad)
        if count_pad and window.rounding != "down" and max(window.stride) > 1:
            # Runtimes disagree on whether the overhang counts with the padding, so pad the input itself.
            # Concat does that, because ONNX Runtime would fold a Pad back into the pooling.
            source = self.framed(source, x.shape, pad)
            size = tuple(length + 2 * margin for length, margin in zip(size, pad, strict=True))
            pad, count_pad = (0,) * len(pad), False
        settings, empty = pooling(window, size, output, pad)
        mean = self.average(source, count_include_pad=int(count_pad), **settings)
        return self.with_empty_windows(mean, empty, 0.0)

    def average(self, x: str, **settings: Any) -> str:
        return self.emit("AveragePool", x, **settings)

    def framed(self, x: str, shape: Shape, pad: Shape) -> str:
        """x with a border of zeros around its spatial axes, made by Concat."""
        ints = self.builder.ints
        for axis, width in enumerate(pad, 2):
            if width:
                own = np.arange(len(shape)) == axis
                other_sizes = self.emit("Mul", self.emit("Shape", x), ints(~own))
                zeros = self.emit("ConstantOfShape", self.emit("Add", other_sizes, ints(own * width)))
                x = self.emit("Concat", zeros, x, zeros, axis=axis)
        return x

    def with_empty_windows(self, y: str, counts: Shape, fill: float | str) -> str:
        """Appends the results of the windows that lie wholly beyond the input, which ONNX leaves out."""
        if is_open(*counts) or any(counts):
            return self.padded(y, 2 + len(counts), [0] * len(counts), counts, fill)
        return y

    def roi_max_pool(self, x: Value, regions: Value, size: Shape, scale: float) -> str:
        # As in `indices`, a wrong item must do no harm before it is reported.
        item = self.slice(regions, 1, 0, 1)
        usable = self.emit("And", self.emit("Greater", item, 0.0), self.emit("Less", item, self.length(x, 0)))
        rows = self.emit(
            "Concat", self.emit("Where", usable, item, 0.0), self.slice(regions, 1, 1, 5), axis=1
        )
        return self.emit(
            "MaxRoiPool", self.contenders(x), rows, pooled_shape=size, spatial_scale=float(scale)
        )

    def resize(self, x: Value, to: Shape | Zoom | Value) -> str:
        ints = self.builder.ints
        if isinstance(to, Zoom):
            old_gaps = self.emit("Sub", self.emit("Shape", x, start=2), ints(1))
            gaps = self.emit("Div", old_gaps, ints(to.shrink))
            size = self.emit("Add", self.emit("Mul", gaps, ints(to.zoom)), ints(1))
        else:
            size = self.emit("Shape", to, start=2) if isinstance(to, Value) else ints(to)
        sizes = self.emit("Concat", self.emit("Shape", x, end=2), size, axis=0)
        return self.emit(
            "Resize", x, "", "", sizes, mode="linear", coordinate_transformation_mode="align_corners"
        )

    def repeat(self, x: Value, factor: int) -> str:
        return self.emit("Resize", x, "", self.builder.floats([1, 1, factor, factor]), mode="nearest")

    def lrn(self, x: Value, span: int, alpha: float, beta: float, k: float) -> str:
        if (channels := x.shape[1]) > MAX_BANDED_CHANNELS:
            return self.emit("LRN", x, size=span, alpha=float(alpha), beta=float(beta), bias=float(k))
        # ONNX Runtime's own LRN is several times slower than this convolution with a banded matrix.
        band = abs(np.subtract.outer(np.arange(channels), np.arange(channels))) <= span // 2
        weights = self.builder.floats(band[..., None, None] * alpha / span)
        bias = self.builder.floats([k] * channels)
        base = self.emit("Conv", self.emit("Mul", x, x), weights, bias, kernel_shape=(1, 1))
        return self.divided_by_power(x, base, beta)

    def divided_by_power(self, x: Value, base: str, beta: float) -> str:
        if beta != 0.75:
            return self.emit("Mul", x, self.emit("Pow", base, -beta))
        root = self.emit("Sqrt", base)
        return self.emit("Div", x, self.emit("Mul", root, self.emit("Sqrt", root)))

    def softmax(self, x: Value, axis: int) -> str:
        return self.emit("Softmax", x, axis=axis)

    def log_softmax(self, x: Value, axis: int) -> str:
        return self.emit("LogSoftmax", x, axis=axis)


def sliding(window: Window) -> dict[str, Any]:
    return {
        "kernel_shape": window.kernel,
        "strides": window.stride,
        "pads": window.pad * 2,
        "dilations": window.dilation,
    }


def pooling(window: Window, size: Shape, output: Shape, pad: Shape) -> tuple[dict[str, Any], Shape]:
    """A pooling's attributes, and how many of its windows on each axis lie wholly beyond the input."""
    settings: dict[str, Any] = {"kernel_shape": window.kernel, "strides": window.stride, "pads": pad * 2}
    after, empty, same_as_onnx = [], [], True
    for length, count, kernel, stride, own, margin in zip(
        size, output, window.kernel, window.stride, window.pad, pad, strict=True
    ):
        # With this pad, rounding down gives just the windows that touch the input, whatever its size.
        after.append(min(own + stride, kernel) - 1 - (own - margin))
        # Caffe drops a last window that starts beyond a padded axis, so most poolings never have one.
        may_be_empty = own >= kernel or (window.rounding != "down" and not own and stride > kernel)
        empty.append(larger(0, count + (length + margin) // -stride) if may_be_empty else 0)
        same_as_onnx &= not is_open(length) and own + stride <= kernel <= length + 2 * margin
    if window.rounding != "down" and max(window.stride) > 1:
        # Versions of ONNX differ on a last window that starts in the padding. Explicit pads avoid that.
        settings.update({"ceil_mode": 1} if same_as_onnx else {"pads": (*pad, *after)})
    return settings, tuple(empty)
