"""Primitives that need another form on a GPU, so that the host never waits and sums have a fixed order."""

from functools import reduce

import torch
from torch import Tensor

from ....core.shapes import Shape, with_size
from ....ir.graph import Value
from ....ir.ops import along
from ....ir.windows import Window
from ..precision import Bfloat16Lowering
from ..training import TorchTrainingLowering, aten

MAX_UNROLLED_SPAN = 9  # channels, up to which a mean is a sum of slices, which fuses with its neighbours
WAITS_FOR_HOST = {"roi_max_pool"}  # it reads the regions on the host, so it cannot be captured


class GpuLowering(TorchTrainingLowering):
    """Each session has its own, since a capture goes on reading the constants that it makes."""

    def __init__(self, place: torch.device, channels_last: bool) -> None:
        super().__init__(place)
        self.channels_last = channels_last
        self._known_areas: dict[tuple[Window, Shape, bool], Tensor] = {}

    def lowers(self, node: Value) -> bool:
        return node.args[1] <= MAX_UNROLLED_SPAN if node.op == "neighbour_mean" else super().lowers(node)

    def _areas(self, window: Window, size: Shape, count_pad: bool) -> Tensor:
        if (key := (window, size, count_pad)) not in self._known_areas:
            self._known_areas[key] = super()._areas(*key)
        return self._known_areas[key]

    def max_pool(self, x: Tensor, window: Window | None) -> Tensor:
        return self._plain_max_pool(x, window)

    def affine(self, x: Tensor, scale: Tensor | None, bias: Tensor | None, axis: int) -> Tensor:
        return self._plain_affine(x, scale, bias, axis)

    def neighbour_mean(self, x: Tensor, span: int) -> Tensor:
        margin = (span // 2, *[0] * (x.dim() - 2))
        padded = self.pad(x, margin, margin)
        return reduce(torch.add, (padded.narrow(1, start, x.shape[1]) for start in range(span))) / span

    def lrn(self, x: Tensor, span: int, alpha: float, beta: float, k: float) -> Tensor:
        if span > MAX_UNROLLED_SPAN:
            return torch.nn.functional.local_response_norm(x, span, alpha, beta, k)
        return x * (self.neighbour_mean(x * x, span) * alpha + k).pow(-beta)

    def add_along(self, x: Tensor, indices: Tensor, axis: int, length: int) -> Tensor:
        """Uses `index_put_`, which sorts first. `scatter_add_` adds in whatever order its threads arrive."""
        places = [
            torch.arange(size, device=self.place).reshape(along(other, (size,), x.dim()))
            for other, size in enumerate(x.shape)
        ]
        places[axis] = indices % length
        return x.new_zeros(with_size(tuple(x.shape), axis, length)).index_put_(tuple(places), x, True)

    def mean_pool_gradient(self, dy: Tensor, size: Shape, window: Window, count_pad: bool) -> Tensor:
        """Gives torch no pad and no partial window, since it gets both wrong (pytorch#188344, #198119)."""
        padded = map(sum, zip(size, window.pad, window.pad_after(size), strict=True))
        x, shares = self._stand_in(dy, (*dy.shape[:2], *padded)), dy / self._areas(window, size, count_pad)
        sums = aten.avg_pool2d_backward(shares, x, window.kernel, window.stride, (0, 0), False, True, 1)
        return sums.narrow(2, window.pad[0], size[0]).narrow(3, window.pad[1], size[1])


class Bfloat16GpuLowering(GpuLowering, Bfloat16Lowering):
    pass
