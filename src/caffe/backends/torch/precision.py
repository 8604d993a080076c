"""How exactly convolutions and matrix products are computed. All else, and every blob, is always float32."""

from functools import lru_cache

import torch
from torch import Tensor

from ...ir.ops import Window
from .lowering import TorchOps


@lru_cache(maxsize=1)  # only on a change, so that a user's own setting lasts
def allow_tf32(allowed: bool) -> None:
    """By default torch lets a GPU's convolutions drop 13 bits."""
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = allowed


class Bfloat16Ops(TorchOps):
    def linear(self, x: Tensor, weights: Tensor, bias: Tensor | None, transposed: bool = False) -> Tensor:
        y = super().linear(x.bfloat16(), weights.bfloat16(), None, transposed).float()
        return y if bias is None else y + bias

    def conv(self, x: Tensor, weights: Tensor, bias: Tensor | None, window: Window, groups: int) -> Tensor:
        y = super().conv(x.bfloat16(), weights.bfloat16(), None, window, groups)
        return self.affine(y.float(), None, bias, 1)

    def deconv(self, x: Tensor, weights: Tensor, bias: Tensor | None, window: Window, groups: int) -> Tensor:
        y = super().deconv(x.bfloat16(), weights.bfloat16(), None, window, groups)
        return self.affine(y.float(), None, bias, 1)
