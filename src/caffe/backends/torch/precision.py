"""Convolutions and matrix products in bfloat16. All else, and every blob, is always float32."""

from torch import Tensor

from ...core.shapes import Shape
from ...ir.windows import Window
from .training import TorchTrainingLowering


class Bfloat16Lowering(TorchTrainingLowering):
    def linear(self, x: Tensor, weights: Tensor, bias: Tensor | None, transposed: bool = False) -> Tensor:
        y = super().linear(x.bfloat16(), weights.bfloat16(), None, transposed).float()
        return y if bias is None else y + bias

    def conv(self, x: Tensor, weights: Tensor, bias: Tensor | None, window: Window, groups: int) -> Tensor:
        y = super().conv(x.bfloat16(), weights.bfloat16(), None, window, groups)
        return self.affine(y.float(), None, bias, 1)

    def deconv(self, x: Tensor, weights: Tensor, bias: Tensor | None, window: Window, groups: int) -> Tensor:
        y = super().deconv(x.bfloat16(), weights.bfloat16(), None, window, groups)
        return self.affine(y.float(), None, bias, 1)

    def outer_sum(self, a: Tensor, b: Tensor) -> Tensor:
        return super().outer_sum(a.bfloat16(), b.bfloat16()).float()

    def conv_input_gradient(
        self, dy: Tensor, weights: Tensor, size: Shape, window: Window, groups: int
    ) -> Tensor:
        return super().conv_input_gradient(dy.bfloat16(), weights.bfloat16(), size, window, groups).float()

    def conv_weight_gradient(self, dy: Tensor, x: Tensor, window: Window, groups: int) -> Tensor:
        return super().conv_weight_gradient(dy.bfloat16(), x.bfloat16(), window, groups).float()
