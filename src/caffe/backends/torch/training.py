"""The primitives that only training needs, on tensors."""

from math import prod

import torch
from torch import Tensor

from ...core.shapes import Shape, with_size
from ...ir.graph import Value
from ...ir.primitives.random import DRAW_STRIDE, RANDOM_BITS
from ...ir.windows import Window
from .device import strides_of
from .lowering import TorchLowering, torch_can_pool

aten = torch.ops.aten


def conv_gradient(dy: Tensor, x: Tensor, weights: Tensor, window: Window, groups: int, which: int) -> Tensor:
    geometry = window.stride, window.pad, window.dilation, False, (0,) * len(window.pad), groups
    return aten.convolution_backward(dy, x, weights, None, *geometry, [i == which for i in range(3)])[which]


class TorchTrainingLowering(TorchLowering):
    channels_last = True  # the layout of maps, which the fast convolutions want

    def lowers(self, node: Value) -> bool:
        match node.op, node.args:
            case ("max_pool_gradient", (_, _, size, window)) | ("mean_pool_gradient", (_, size, window, _)):
                return len(size) == 2 and torch_can_pool(window, size)
        return super().lowers(node)

    def uniform(self, key: Tensor, shape: Shape, draw: int) -> Tensor:
        def high_bits(x: Tensor, count: int) -> Tensor:
            return (x >> (64 - count)) & ((1 << count) - 1)

        x = y = torch.arange(prod(shape), device=self.place) * key + key * (draw * DRAW_STRIDE)
        z = y + key
        for addend in y, z, y:
            x = x * x + addend
            x = high_bits(x, 32) | (x << 32)
        return (high_bits(x * x + z, RANDOM_BITS).to(self.dtype) * 2.0**-RANDOM_BITS).reshape(shape)

    def add_along(self, x: Tensor, indices: Tensor, axis: int, length: int) -> Tensor:
        return x.new_zeros(with_size(tuple(x.shape), axis, length)).scatter_add_(axis, indices % length, x)

    def relu_gradient(self, dy: Tensor, x: Tensor, slope: float) -> Tensor:
        return aten.leaky_relu_backward(dy, x, slope, False) if slope else dy.where(x > 0, 0)

    def outer_sum(self, a: Tensor, b: Tensor) -> Tensor:
        return a.T @ b

    def conv_input_gradient(
        self, dy: Tensor, weights: Tensor, size: Shape, window: Window, groups: int
    ) -> Tensor:
        x = self._stand_in(dy, (len(dy), weights.shape[1] * groups, *size))
        return conv_gradient(dy, x, weights, window, groups, 0)

    def conv_weight_gradient(self, dy: Tensor, x: Tensor, window: Window, groups: int) -> Tensor:
        weights = self._stand_in(dy, (dy.shape[1], x.shape[1] // groups, *window.kernel))
        return conv_gradient(dy, x, weights, window, groups, 1)

    def max_pool_gradient(self, dy: Tensor, indices: Tensor, size: Shape, window: Window) -> Tensor:
        x = self._stand_in(dy, (*dy.shape[:2], *size))
        geometry = window.kernel, window.stride, window.pad, (1, 1), window.rounding != "down"
        return aten.max_pool2d_with_indices_backward(dy, x, *geometry, indices)

    def mean_pool_gradient(self, dy: Tensor, size: Shape, window: Window, count_pad: bool) -> Tensor:
        x = self._stand_in(dy, (*dy.shape[:2], *size))
        geometry = window.kernel, window.stride, window.pad, window.rounding != "down"
        return aten.avg_pool2d_backward(dy, x, *geometry, count_pad, None)

    def standardize_gradient(self, dy: Tensor, x: Tensor, moments: Tensor, eps: float) -> Tensor:
        statistics, wanted = (moments[0], (moments[1] + eps).rsqrt()), [True, False, False]
        return aten.native_batch_norm_backward(dy, x, None, None, None, *statistics, True, eps, wanted)[0]

    def _stand_in(self, like: Tensor, shape: Shape) -> Tensor:
        """An uninitialized tensor, for a backward kernel that needs only an operand's shape and layout."""
        return like.new_empty_strided(shape, strides_of(shape, self.channels_last))
