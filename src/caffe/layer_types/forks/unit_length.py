"""The two layers named Normalize."""

from ...core.shapes import Shape
from ...ops import Ops, T
from ...proto.caffe_pb2 import FillerParameter, LayerParameter
from ..base import Arity, MathLayer, filler_or, require
from ..registry import register
from .checks import require_axes


@register("Normalize")
class Normalize(MathLayer):
    """SSD's: y = s x / sqrt(sum x^2 + `eps`), summed over each item if `across_spatial`, else over channels.

    The scale s is learned for each channel, or once if `channel_shared`.
    """

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        return [require_axes(bottoms[0], 2, 4)]

    def param_shapes(self, *bottoms: Shape) -> list[Shape]:
        return [() if self.spec.norm_param.channel_shared else bottoms[0][1:2]]

    def param_fillers(self) -> list[FillerParameter]:
        return [filler_or(self.spec.norm_param, "scale_filler", 1)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,), (scale,), settings = bottoms, params, self.spec.norm_param
        axes = range(1, len(x.shape)) if settings.across_spatial else (1,)

        def unit(x: T) -> T:
            return ops.div(x, ops.sqrt(ops.add(ops.sum(ops.mul(x, x), axes), settings.eps)))

        return [ops.affine(unit(x), scale, None, 1)]
