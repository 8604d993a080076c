"""Interp and AutoCrop, which bring a segmentation net's maps to the size of its input."""

from ...core.errors import ShapeError
from ...core.shapes import Shape
from ...ir.ops import Ops, T, Zoom, resized
from ...proto.caffe_pb2 import LayerParameter
from ..base import Arity, MathLayer, given_fields, require
from ..registry import register
from ..shaping import Crop
from .common import require_axes


@register("Interp")
class Interp(MathLayer):
    """Bilinear resizing with aligned corners, after `pad_beg` and `pad_end`, which are at most 0, crop it.

    A length E becomes (E - 1) // `shrink_factor` + 1, or (E - 1) `zoom_factor` + 1. If neither or both are
    set, `height` and `width` give the size, and failing those it shrinks and then zooms. With no such
    setting, or with `use_blob_size`, a second bottom gives the size.
    """

    arity = Arity(bottoms=(1, 2))
    works_in_place = False
    label_bottoms = (1,)

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = settings = spec.interp_param
        require(max(settings.pad_beg, settings.pad_end) <= 0, "pad_beg and pad_end must not be positive")
        given = set(given_fields(settings)) - {"pad_beg", "pad_end", "use_blob_size"}
        factors = len(given & {"shrink_factor", "zoom_factor"})
        self.size: Shape | Zoom | None = None
        require(len(spec.bottom) == 2 or not settings.use_blob_size, "use_blob_size needs a second bottom")
        if len(spec.bottom) == 2:
            require(
                settings.use_blob_size or not given,
                f"its second bottom gives the size, so it takes no {min(given, default='')}",
            )
        elif factors != 1 and given >= {"height", "width"}:
            self.size = settings.height, settings.width
            require(min(self.size) > 0, "height and width must be positive")
        else:
            require(factors, "it needs zoom_factor, shrink_factor, or both height and width")
            self.size = Zoom(settings.shrink_factor, settings.zoom_factor)
            require(min(self.size.shrink, self.size.zoom) > 0, "its factors must be at least 1")

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        x, cut = require_axes(bottoms[0], 4), self.settings.pad_beg + self.settings.pad_end
        if any(length + cut < 1 for length in x[2:]):
            raise ShapeError(f"nothing is left of a map of size {x[2:]} once {-cut} cells are cropped")
        size = self.size or require_axes(bottoms[1], 4)[2:]
        return [x[:2] + resized((*x[:2], x[2] + cut, x[3] + cut), size)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        x, start, stop = bottoms[0], -self.settings.pad_beg, self.settings.pad_end or None
        if start or stop:
            x = ops.slice(ops.slice(x, 2, start, stop), 3, start, stop)
        return [ops.resize(x, self.size or bottoms[1])]


@register("AutoCrop")
class AutoCrop(Crop):
    """The first bottom cut to the second's height and width, at the offset that aligns the two.

    The offset follows from the kernels, strides and pads since their common source. V1 calls it CROP.
    """

    @classmethod
    def may_align(cls, spec: LayerParameter) -> bool:
        return True
