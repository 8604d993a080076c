"""A data layer's pictures travel to a GPU as bytes, a quarter of what floats would take."""

from typing import TYPE_CHECKING

import torch
from numpy.typing import NDArray
from torch import Tensor

from ....core.shapes import Shape
from ..device import writable

if TYPE_CHECKING:
    from .device import Gpu


class PinnedPictures:
    def __init__(self, gpu: "Gpu", shape: Shape, channels_last: bool) -> None:
        items, channels, height, width = shape
        self._gpu = gpu
        if channels_last:
            self._pinned = gpu.pinned((items, height, width, channels), torch.uint8).movedim(3, 1)
        else:
            self._pinned = gpu.pinned(shape, torch.uint8)
        self.pixels: NDArray = self._pinned.numpy()

    @writable
    def transformed(self, mean: Tensor, corners: NDArray, mirrored: NDArray, scale: float) -> Tensor:
        gpu, (_, _, height, width) = self._gpu, self.pixels.shape
        if mean.shape[1:] != (1, 1):
            tops, lefts = gpu.upload(corners).reshape(-1, 2, 1, 1).unbind(1)
            rows, columns = (torch.arange(length, device=gpu.place) for length in (height, width))
            mean = mean[:, tops + rows[:, None], lefts + columns].movedim(0, 1)
        values = gpu.send(self._pinned) - mean
        if scale != 1:
            values *= scale
        if mirrored.any():
            values = values.flip(3).where(gpu.upload(mirrored).reshape(-1, 1, 1, 1) != 0, values)
        return values
