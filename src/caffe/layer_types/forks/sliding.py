"""The forks' spellings of convolution and pooling."""

from typing import Literal

from ...core.errors import ShapeError
from ...core.shapes import Shape
from ...formats.blobs import StoredBlob
from ..base import require
from ..convolution import Convolution
from ..pooling import Pooling
from ..registry import register
from .common import in_shapes_of


@register("DepthwiseConvolution")
class DepthwiseConvolution(Convolution):
    """Convolution under another name. `group` is read as usual."""


@register("ConvolutionDepthwise")
class ConvolutionDepthwise(Convolution):
    """Convolution with one filter for each channel, whatever `group` and `num_output` say."""

    def channels(self, inputs: int) -> tuple[int, int]:
        if not inputs:
            raise ShapeError("its bottom has no channels")
        return inputs, inputs


@register("NdConvolution")
class NdConvolution(Convolution):
    """Convolution whose window is given by `kernel_shape`, `stride_shape` and `pad_shape`."""

    def adapt_weights(self, stored: list[StoredBlob]) -> list[StoredBlob]:
        return in_shapes_of(self.blobs, stored)


@register("NdPooling")
class NdPooling(Pooling):
    """Pooling whose window is given by `kernel_shape`, `stride_shape` and `pad_shape`.

    A last window that starts beyond the input is dropped only on the axes that are padded.
    """

    def rounding_up(self, axes: int) -> Literal["up", "up_per_axis"]:
        return "up_per_axis"


@register("PoolingND")
class PoolingND(Pooling):
    """Pooling with `kernel_size`, `stride` and `pad` given once, or for each of three axes.

    If any axis is padded, every axis drops a last window that starts beyond the input.
    """

    block = "pooling_nd_param"

    def rounding_up(self, axes: int) -> Literal["up", "up_per_axis"]:
        return "up"


@register("Pooling3D")
class Pooling3D(PoolingND):
    """PoolingND with Pooling's fields for H and W, and `kernel_l`, `stride_l` and `pad_l` for axis 2."""

    block = "pooling3d_param"

    def sizes(self, name: str, axes: int, default: int | None) -> Shape:
        if axes != 3:
            raise ShapeError(f"it takes a bottom with 5 axes, not {axes + 2}")
        length = getattr(self.settings, f"{name}_l")
        require(length or name == "pad", f"{name}_l must be positive")
        return length, *super().sizes(name, 2, default)
