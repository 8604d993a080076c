"""Torch's devices, as places where a blob's memory can live."""

from functools import cache
from typing import Any

import torch

from ...core.forking import around_fork
from ...core.shapes import Floats
from ...core.threads import get_num_threads
from .lowering import TorchOps
from .precision import Bfloat16Ops, allow_tf32


class TorchDevice:
    """Even on the CPU values are copied, not wrapped: BLAS may round differently at another alignment."""

    math: Any = torch

    def __init__(self, name: str) -> None:
        self.place = torch.device(name)
        self.ops = TorchOps

    def use_precision(self, precision: str) -> None:
        self.ops = Bfloat16Ops if precision == "bf16" else TorchOps
        if self.place.type == "cuda":
            allow_tf32(precision == "tf32")

    def __repr__(self) -> str:
        return f"<torch device {self.place}>"

    def upload(self, host: Floats) -> torch.Tensor:
        if self.place.type == "cuda":  # from pinned memory, the copy runs beside the GPU's other work
            with torch.cuda.device(self.place):  # or pinning would take memory on GPU 0 too
                return torch.from_numpy(host).pin_memory().to(self.place, non_blocking=True)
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


def gpu_facts(index: int) -> dict[str, object]:
    gpu = torch.cuda.get_device_properties(index)
    return {
        "Device id": index,
        "Name": gpu.name,
        "Major revision number": gpu.major,
        "Minor revision number": gpu.minor,
        "Total global memory": gpu.total_memory,
        "Number of multiprocessors": gpu.multi_processor_count,
    }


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


around_fork(after_in_child=Threads.after_fork)
