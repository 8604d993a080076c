"""A forward Graph under torch's autograd, which then finds the gradients without our rules."""

from typing import Any

import torch
from torch import Tensor

from ...core.shapes import Shape
from .batch_norm import needs_blocks
from .lowering import TorchLowering


class WithGradientOf(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, value: Tensor, stand_in: Tensor) -> Tensor:
        return value.clone()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, gradient


class ClipGradient(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, bound: float) -> Tensor:
        context.bound = bound
        return x.clone()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient.clamp(-context.bound, context.bound), None


class AutogradLowering(TorchLowering):
    """Also lowers the markers, such as `detach`. Torch draws the random numbers, so its seed sets them."""

    detach: Any = staticmethod(Tensor.detach)
    clip_gradient: Any = staticmethod(ClipGradient.apply)

    def remembered(self, x: Tensor) -> Tensor:
        return x

    def with_gradient_of(self, value: Tensor, stand_in: Tensor) -> Tensor:
        return WithGradientOf.apply(value.detach(), stand_in) if stand_in.requires_grad else value.detach()

    def uniform(self, key: object, shape: Shape, draw: int) -> Tensor:
        return torch.rand(shape, dtype=self.dtype, device=self.place)

    def put_along(self, x: Tensor, indices: Tensor, length: int) -> Tensor:
        scattered = x.new_zeros(*x.shape[:-1], length).scatter(-1, indices, x)
        return self.with_gradient_of(super().put_along(x, indices, length), scattered)

    def standardize(self, x: Tensor, moments: Tensor, eps: float) -> Tensor:
        source = x.contiguous() if needs_blocks(x) else x
        return torch.native_batch_norm(source, None, None, None, None, True, 0.0, eps)[0]
