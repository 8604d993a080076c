"""BatchNorm's statistics. With the channels last, torch's CPU kernel adds one by one and loses digits."""

import torch
from torch import Tensor

MAX_BLOCK = 4096  # samples that torch's kernel is given to add up


def needs_blocks(x: Tensor) -> bool:
    return x.is_cpu and x.numel() > MAX_BLOCK * x.shape[1] and x.movedim(1, -1).is_contiguous()


def statistics(x: Tensor) -> tuple[Tensor, Tensor]:
    """Each channel's mean and biased variance. Many samples are cut into blocks, which pose as channels."""
    if not needs_blocks(x):
        variance, mean = torch.var_mean(x, (0, *range(2, x.dim())), correction=0)
        return mean, variance
    channels = x.shape[1]
    samples = x.numel() // channels
    length = next(n for n in range(MAX_BLOCK, 0, -1) if samples % n == 0)
    blocks = torch.batch_norm_update_stats(x.movedim(1, -1).reshape(length, -1), None, None, 0.0)
    means, variances = (values.reshape(-1, channels) for values in blocks)
    mean = means.mean(0)
    return mean, (variances + (means - mean).square()).mean(0)
