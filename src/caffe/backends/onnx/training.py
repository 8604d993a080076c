"""The primitives that only training needs, as standard ONNX operators. They hold for one set of shapes."""

from math import prod

import numpy as np

from ...core.shapes import Shape, with_size
from ...ir.graph import Value
from ...ir.primitives.random import DRAW_STRIDE, RANDOM_BITS
from ...ir.windows import Window
from .builder import FLOAT, INT64, UINT64
from .lowering import Lowering, sliding


class TrainingLowering(Lowering):
    def sign(self, x: Value) -> str:
        return self.emit("Sign", x)

    def outer_sum(self, a: Value, b: Value) -> str:
        return self.emit("Gemm", a, b, transA=1)

    def add_along(self, x: Value, indices: Value, axis: int, length: int) -> str:
        zeros = self.emit("ConstantOfShape", self.builder.ints(with_size(x.shape, axis, length)))
        return self.emit("ScatterElements", zeros, indices, x, axis=axis, reduction="add")

    def shaped(self, x: Value | str, *shape: int) -> str:
        return self.emit("Reshape", x, self.builder.ints(shape), allowzero=1)

    def conv_input_gradient(self, dy: Value, weights: Value, size: Shape, window: Window, groups: int) -> str:
        axes = zip(size, window.pad, window.extent, window.stride, strict=True)
        unread = tuple((length + 2 * pad - extent) % stride for length, pad, extent, stride in axes)
        return self.emit("ConvTranspose", dy, weights, group=groups, output_padding=unread, **sliding(window))

    def conv_weight_gradient(self, dy: Value, x: Value, window: Window, groups: int) -> str:
        (items, outputs, *cells), (_, channels, *size) = dy.shape, x.shape
        inputs, shape = channels // groups, (outputs, channels // groups, *window.kernel)
        planes = self.shaped(x, items, groups, inputs, prod(size))
        if max(window.kernel + window.stride) == 1 and not any(window.pad):
            rows = self.shaped(dy, items, groups, outputs // groups, prod(cells))
            products = self.emit("MatMul", rows, self.emit("Transpose", planes, perm=(0, 1, 3, 2)))
            return self.shaped(self.emit("ReduceSum", products, self.builder.ints([0])), *shape)
        # With the batch and the channels exchanged, it is a convolution of x by dy.
        swap = (1, 0, *range(2, len(x.shape)))
        taps = self.emit(
            "Conv",
            self.shaped(self.emit("Transpose", planes, perm=(2, 1, 0, 3)), inputs, groups * items, *size),
            self.emit("Transpose", dy, perm=swap),
            group=groups,
            **sliding(Window(tuple(cells), window.dilation, window.pad, window.stride)),
        )
        ends = map(self.builder.ints, ([0] * len(shape), shape))  # cells that no window reads add taps
        return self.emit("Slice", self.emit("Transpose", taps, perm=swap), *ends)

    def uniform(self, key: Value, shape: Shape, draw: int) -> str:
        ints, first = self.builder.ints, draw * DRAW_STRIDE

        def high_bits(x: str, count: int) -> str:
            shift = self.builder.literal(np.array(64 - count, np.uint64))
            return self.cast(self.emit("BitShift", self.cast(x, UINT64), shift, direction="RIGHT"), INT64)

        def square_and_add(x: str, addend: str) -> str:
            return self.emit("Add", self.emit("Mul", x, x), addend)

        x = y = self.emit("Mul", self.emit("Range", ints(first), ints(first + prod(shape)), ints(1)), key)
        z = self.emit("Add", y, key)
        for addend in y, z, y:
            x = square_and_add(x, addend)
            x = self.emit("Add", high_bits(x, 32), self.emit("Mul", x, ints(1 << 32)))
        whole = self.cast(high_bits(square_and_add(x, z), RANDOM_BITS), FLOAT)
        return self.shaped(self.emit("Mul", whole, 2.0**-RANDOM_BITS), *shape)
