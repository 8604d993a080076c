"""Torch's devices, as places where a blob's memory can live."""

import os
from functools import cache
from typing import Any

import torch

from ...core.shapes import Floats
from ...core.threads import get_num_threads


class TorchDevice:
    """Even on the CPU values are copied, not wrapped: BLAS may round differently at another alignment."""

    math: Any = torch

    def __init__(self, name: str) -> None:
        self.place = torch.device(name)

    def __repr__(self) -> str:
        return f"<torch device {self.place}>"

    def upload(self, host: Floats) -> torch.Tensor:
        return torch.from_numpy(host).to(self.place, copy=True)

    def download(self, value: torch.Tensor, host: Floats) -> None:
        torch.from_numpy(host).view(value.shape).copy_(value)

    def copy_of(self, value: torch.Tensor) -> torch.Tensor:
        return value.clone(memory_format=torch.contiguous_format)

    def zeros(self, count: int) -> torch.Tensor:
        return torch.zeros(count, dtype=torch.float32, device=self.place)

    def axpy(self, alpha: float, x: torch.Tensor, y: torch.Tensor) -> None:
        y.add_(x, alpha=alpha)


named_device = cache(TorchDevice)


def gpu_count() -> int:
    return torch.cuda.device_count() if torch.cuda.is_available() else 0


class Threads:
    """Passes our thread count on when it changes, so that a user's own `torch.set_num_threads` lasts."""

    applied = 0
    forked = False

    @classmethod
    def apply(cls) -> None:
        if (count := 1 if cls.forked else get_num_threads()) != cls.applied:
            torch.set_num_threads(count)
            cls.applied = count

    @classmethod
    def after_fork(cls) -> None:
        """OpenMP would wait for ever for threads that the child does not have."""
        cls.forked = True
        cls.apply()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=Threads.after_fork)
