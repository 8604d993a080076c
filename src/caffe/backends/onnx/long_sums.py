"""Long sums on ONNX Runtime, whose kernels lose digits over many terms. Exports do not use these forms."""

from collections.abc import Callable
from math import prod
from typing import Any

from ...core.shapes import Shape
from ...ir.graph import Graph, Value
from ...ir.tracer import Tracer
from ...ir.windows import Window
from ..sums import (
    LONG_PRODUCT,
    LONG_SUM,
    conv_in_halves,
    has_long_filters,
    linear_in_halves,
    matmul_in_halves,
)
from .builder import DOUBLE, FLOAT
from .training import TrainingLowering


class LongSumLowering(TrainingLowering):
    def accumulating(self, op: str, terms: int, x: Value, *operands: str, **attributes: Any) -> str:
        """An operator that adds up so many terms, in float64 if they are many."""
        if terms <= LONG_SUM:
            return self.emit(op, x, *operands, **attributes)
        return self.cast(self.emit(op, self.cast(x, DOUBLE), *operands, **attributes), FLOAT)

    def sum(self, x: Value, axes: Shape) -> str:
        return self.accumulating("ReduceSum", prod(x.shape[i] for i in axes), x, self.builder.ints(axes))

    def mean(self, x: Value, axes: Shape) -> str:
        return self.accumulating("ReduceMean", prod(x.shape[i] for i in axes), x, axes=axes)

    def softmax(self, x: Value, axis: int) -> str:
        return self.accumulating("Softmax", x.shape[axis], x, axis=axis)

    def log_softmax(self, x: Value, axis: int) -> str:
        return self.accumulating("LogSoftmax", x.shape[axis], x, axis=axis)

    def mean_pool(self, x: Value, window: Window | None, count_pad: bool) -> str:
        size = x.shape[2:]
        is_global = window is None or (window.kernel == size and not any(window.pad))
        if is_global and prod(size) > LONG_SUM:
            return self.mean(x, tuple(range(2, len(x.shape))))
        return super().mean_pool(x, window, count_pad)

    def average(self, x: str, **settings: Any) -> str:
        """ONNX Runtime pools no float64, so a large window is averaged along one axis at a time."""
        kernel = settings["kernel_shape"]
        if prod(kernel) <= LONG_SUM:
            return super().average(x, **settings)
        for axis in range(len(kernel)):
            own = {
                key: tuple(n if i % len(kernel) == axis else neutral for i, n in enumerate(settings[key]))
                for key, neutral in (("kernel_shape", 1), ("strides", 1), ("pads", 0))
            }
            x = super().average(x, **settings | own)
        return x

    def matmul(self, a: Value, b: Value) -> str:
        if a.shape[-1] > LONG_PRODUCT:
            return self.traced(matmul_in_halves, a, b)
        return self.emit("MatMul", a, b)

    def linear(self, x: Value, weights: Value, bias: Value | None, transposed: bool) -> str:
        if x.shape[1] > LONG_PRODUCT:
            return self.traced(linear_in_halves, x, weights, bias, transposed)
        return super().linear(x, weights, bias, transposed)

    def conv(self, x: Value, weights: Value, bias: Value | None, window: Window, groups: int) -> str:
        if has_long_filters(weights):
            return self.traced(conv_in_halves, x, weights, bias, window, groups)
        return super().conv(x, weights, bias, window, groups)

    def traced(self, definition: Callable[..., Value], *arguments: object) -> str:
        """Lowers a function that is written in other primitives."""
        return self.lower_all(Graph([definition(Tracer(), *arguments)], self.names))
