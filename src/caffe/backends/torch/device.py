"""Torch's devices, as places where a blob's memory can live."""

from functools import cache, lru_cache
from math import prod
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...core.shapes import Shape

# A decorator. A tensor that is made in a caller's inference mode could never be written outside that mode.
writable = torch.inference_mode(False)


@lru_cache(maxsize=256)
def strides_of(shape: Shape, channels_last: bool) -> Shape:
    if channels_last and len(shape) == 4:
        _, channels, height, width = shape
        return height * width * channels, 1, width * channels, channels
    return tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))


def laid_out(x: Tensor, channels_last: bool = True) -> Tensor:
    """x in a memory layout that depends on its shape alone, so that results round alike in every run.

    Torch tells layouts apart by their strides, even by those of an axis of length 1.
    """
    if x.stride() == (strides := strides_of(x.shape, channels_last)):
        return x
    layout = torch.channels_last if channels_last and x.dim() == 4 else torch.contiguous_format
    return x.contiguous(memory_format=layout).as_strided(x.shape, strides)


class TorchDevice:
    """A torch device. It copies arrays even on the CPU, since alignment can change how BLAS rounds."""

    math: Any = torch

    def __init__(self, name: str) -> None:
        self.place = torch.device(name)

    def __repr__(self) -> str:
        return f"<torch device {self.place}>"

    @writable
    def upload(self, host: NDArray) -> Tensor:
        return laid_out(torch.from_numpy(host).to(self.place, copy=True))

    def download(self, value: Tensor, host: NDArray) -> None:
        torch.from_numpy(host).view(value.shape).copy_(value)

    def to_host(self, value: Tensor) -> NDArray:
        host = np.empty(value.shape, np.float32 if value.is_floating_point() else np.int64)
        self.download(value, host)
        return host

    @writable
    def copy_of(self, value: Tensor) -> Tensor:
        return value.clone(memory_format=torch.contiguous_format)

    @writable
    def zeros(self, count: int) -> Tensor:
        return torch.zeros(count, dtype=torch.float32, device=self.place)


@cache
def cpu_device() -> TorchDevice:
    return TorchDevice("cpu")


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
