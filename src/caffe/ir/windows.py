"""How a kernel slides over a map."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from ..core.errors import ShapeError
from ..core.shapes import Shape
from ..core.sizes import larger, smaller


@dataclass(frozen=True)
class Window:
    """How a kernel slides over a map. Each field but `rounding` has a number for each spatial axis.

    `rounding` says what happens if the last window does not fit. With "down" it is left out. With "up", as in
    Caffe's pooling, it stays, unless it starts beyond the input and some axis is padded. With "up_per_axis"
    that axis itself must be padded.
    """

    kernel: Shape
    stride: Shape
    pad: Shape
    dilation: Shape
    rounding: Literal["down", "up", "up_per_axis"] = "down"

    @classmethod
    def covering(cls, size: Shape) -> Self:
        """The one window that is the whole map."""
        ones = (1,) * len(size)
        return cls(size, ones, (0,) * len(size), ones)

    @property
    def extent(self) -> Shape:
        """How many cells the kernel spans on each axis, with its dilation."""
        return tuple((kernel - 1) * step + 1 for kernel, step in zip(self.kernel, self.dilation, strict=True))

    def output_size(self, size: Shape) -> Shape:
        """How many windows a map of this size has on each axis. If it has none, that is a ShapeError."""
        result = []
        for length, extent, stride, pad in zip(size, self.extent, self.stride, self.pad, strict=True):
            slack = length + 2 * pad - extent
            last = slack // stride if self.rounding == "down" else -(-slack // stride)
            may_drop = {"down": False, "up": any(self.pad), "up_per_axis": pad > 0}[self.rounding]
            inside = -(-(length + pad) // stride)  # windows that start before the input's end
            result.append(smaller(last + 1, larger(last, inside)) if may_drop else last + 1)
        if any(count < 1 for count in result):
            raise ShapeError(
                f"its kernel of size {self.extent} does not fit an input of size {size} with pad {self.pad}",
                hint="Give the net a larger input.",
            )
        return tuple(result)

    def transposed_size(self, size: Shape) -> Shape:
        """The output size of a deconvolution."""
        axes = zip(size, self.extent, self.stride, self.pad, strict=True)
        result = tuple((length - 1) * stride + extent - 2 * pad for length, extent, stride, pad in axes)
        if any(length < 1 for length in result + size):
            raise ShapeError(f"its pad {self.pad} leaves nothing of an input of size {size}")
        return result

    def pad_after(self, size: Shape) -> Shape:
        """How far the last window reaches beyond the input, on each axis."""
        axes = zip(size, self.output_size(size), self.extent, self.stride, self.pad, strict=True)
        return tuple(
            larger(0, (n - 1) * stride + extent - pad - length) for length, n, extent, stride, pad in axes
        )

    def areas(self, size: Shape, count_pad: bool) -> NDArray:
        """The divisor of each window's average. Cells beyond the padding never count."""
        areas = np.ones((), np.float32)
        axes = zip(size, self.output_size(size), self.kernel, self.stride, self.pad, strict=True)
        for length, count, kernel, stride, pad in axes:
            starts, margin = np.arange(count) * stride - pad, pad * count_pad
            lengths = np.minimum(starts + kernel, length + margin) - np.maximum(starts, -margin)
            areas = np.multiply.outer(areas, np.maximum(lengths, 1).astype(np.float32))
        return areas
