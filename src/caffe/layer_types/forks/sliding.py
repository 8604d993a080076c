"""The forks' spellings of convolution and pooling."""

from typing import Literal

from ...core.errors import ShapeError
from ...core.shapes import Shape
from ...formats.blobs import StoredBlob
from ...ir.ops import Ops, T
from ...proto.caffe_pb2 import ConvolutionParameter, LayerParameter
from ..base import given_fields, require
from ..convolution import Convolution
from ..pooling import Pooling
from ..registry import register
from .common import in_shapes_of, require_axes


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


@register("Convolution3D")
class Convolution3D(NdConvolution):
    """C3D's Convolution of volumes, with `kernel_depth`, `temporal_stride` and `temporal_pad` for axis 2.

    Its bias has the shape (1, 1, 1, 1, `num_output`). `group` and `filter_group` change nothing.
    """

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        given = spec.convolution3d_param
        self.settings = ConvolutionParameter(
            num_output=given.num_output,
            bias_term=given.bias_term,
            weight_filler=given.weight_filler,
            bias_filler=given.bias_filler,
            kernel_size=[given.kernel_depth, given.kernel_size, given.kernel_size],
            stride=[given.temporal_stride, given.stride, given.stride],
            pad=[given.temporal_pad, given.pad, given.pad],
        )

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        return super().top_shapes(*(require_axes(x, 5) for x in bottoms))

    def param_shapes(self, *bottoms: Shape) -> list[Shape]:
        weights, *bias = super().param_shapes(*bottoms)
        return [weights, *((1, 1, 1, 1, *shape) for shape in bias)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        return super().compute(ops, bottoms, [params[0], *(ops.reshape(bias, (-1,)) for bias in params[1:])])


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
    """PoolingND with Pooling's fields for H and W, and `kernel_l`, `stride_l` and `pad_l` for axis 2.

    C3D spells the first two `kernel_depth` and `temporal_stride`.
    """

    block = "pooling3d_param"

    def sizes(self, name: str, axes: int, default: int | None) -> Shape:
        if axes != 3:
            raise ShapeError(f"it takes a bottom with 5 axes, not {axes + 2}")
        other = {"kernel": "kernel_depth", "stride": "temporal_stride"}.get(name, "")
        given = given_fields(self.settings)
        length: int = given.get(other, getattr(self.settings, f"{name}_l"))
        require(length or name == "pad", f"{name}_l must be positive")
        return length, *super().sizes(name, 2, default)
