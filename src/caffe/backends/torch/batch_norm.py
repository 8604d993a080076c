"""BatchNorm over many samples. With the channels last, torch's kernel for the CPU adds them one by one."""

from typing import Any

import torch
from torch import Tensor

MAX_BLOCK = 4096  # samples that torch's kernel is given to add up


def needs_blocks(x: Tensor) -> bool:
    return x.is_cpu and x.numel() > MAX_BLOCK * x.shape[1] and x.movedim(1, -1).is_contiguous()


def statistics(x: Tensor) -> tuple[Tensor, Tensor]:
    """Each channel's mean and biased variance, from those of equal blocks that torch takes for channels."""
    channels = x.shape[1]
    samples = x.numel() // channels
    length = next(n for n in range(MAX_BLOCK, 0, -1) if samples % n == 0)
    blocks = torch.batch_norm_update_stats(x.movedim(1, -1).reshape(length, -1), None, None, 0.0)
    means, variances = (values.reshape(-1, channels) for values in blocks)
    mean = means.mean(0)
    return mean, (variances + (means - mean).square()).mean(0)


class BlockedBatchNorm(torch.autograd.Function):
    """Gives the result, the mean and the variance."""

    @staticmethod
    def forward(
        context: Any, x: Tensor, scale: Tensor | None, bias: Tensor | None, eps: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        mean, variance = statistics(x)
        context.eps = eps
        context.save_for_backward(x, scale, mean, (variance + eps).rsqrt())
        context.mark_non_differentiable(mean, variance)
        return torch.native_batch_norm(x, scale, bias, mean, variance, False, 0.0, eps)[0], mean, variance

    @staticmethod
    def backward(context: Any, gradient: Tensor, *unused: Tensor) -> tuple[Tensor | None, ...]:
        x, scale, mean, gain = context.saved_tensors
        gradients = torch.ops.aten.native_batch_norm_backward(
            gradient, x, scale, None, None, mean, gain, True, context.eps, context.needs_input_grad[:3]
        )
        return *gradients, None
