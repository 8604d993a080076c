"""Layers that change the size of a map without learning anything."""

from ...core.errors import ShapeError
from ...core.shapes import Shape
from ...ir.ops import KEEP, IndexRange, Ops, T, Zoom, resized
from ...proto.caffe_pb2 import LayerParameter
from ..arithmetic import require_equal
from ..base import Arity, MathLayer, require
from ..registry import register
from ..shaping import Crop
from .common import require_axes


@register("Interp")
class Interp(MathLayer):
    """Bilinear resizing with aligned corners, after `pad_beg` and `pad_end`, which are at most 0, crop it.

    A length E becomes (E - 1) // `shrink_factor` + 1, or (E - 1) `zoom_factor` + 1. If neither or both are
    set, `height` and `width` give the size, and failing those it shrinks and then zooms. With no such
    setting, a second bottom gives the size.
    """

    arity = Arity(bottoms=(1, 2))
    works_in_place = False
    label_bottoms = (1,)

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = settings = spec.interp_param
        require(max(settings.pad_beg, settings.pad_end) <= 0, "pad_beg and pad_end must not be positive")
        given = {field.name for field, _ in settings.ListFields()} - {"pad_beg", "pad_end"}
        factors = len(given & {"shrink_factor", "zoom_factor"})
        self.size: Shape | Zoom | None = None
        if len(spec.bottom) == 2:
            require(not given, f"its second bottom gives the size, so it takes no {min(given, default='')}")
        elif factors != 1 and given >= {"height", "width"}:
            self.size = settings.height, settings.width
            require(min(self.size) > 0, "height and width must be positive")
        else:
            require(factors, "it needs zoom_factor, shrink_factor, or both height and width")
            self.size = Zoom(settings.shrink_factor, settings.zoom_factor)
            require(min(self.size.shrink, self.size.zoom) > 0, "its factors must be at least 1")

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        x, cut = require_axes(bottoms[0], 4), self.settings.pad_beg + self.settings.pad_end
        if min(x[2:]) + cut < 1:
            raise ShapeError(f"nothing is left of a map of size {x[2:]} once {-cut} cells are cropped")
        size = self.size or require_axes(bottoms[1], 4)[2:]
        return [x[:2] + resized((*x[:2], x[2] + cut, x[3] + cut), size)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        x, start, stop = bottoms[0], -self.settings.pad_beg, self.settings.pad_end or None
        if start or stop:
            x = ops.slice(ops.slice(x, 2, start, stop), 3, start, stop)
        return [ops.resize(x, self.size or bottoms[1])]


@register("Upsample")
class Repeat(MathLayer):
    """YOLO's, with one bottom: every cell is repeated `scale` x `scale` times. Here `scale` is 1 if unset."""

    works_in_place = False

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        given = {field.name: value for field, value in spec.upsample_param.ListFields()}
        self.factor = given.pop("scale", 1)
        require(not given, f"{min(given, default='')} is for SegNet's form, whose second bottom is a mask")
        require(self.factor, "scale must be positive")

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        items, channels, height, width = require_axes(bottoms[0], 4)
        return [(items, channels, height * self.factor, width * self.factor)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        return [ops.repeat(bottoms[0], self.factor)]


@register("Upsample", when=lambda spec: len(spec.bottom) > 1)
class Unpool(MathLayer):
    """SegNet's, with two bottoms: each value goes where a MAX pooling's mask says, and the rest is 0.

    The size is `upsample_h` x `upsample_w`, or else H `scale_h` - `pad_out_h` by W `scale_w` - `pad_out_w`,
    where `scale` stands for both. Of several values for one place, the last wins.
    """

    arity = Arity(bottoms=2)
    works_in_place = False
    label_bottoms = (1,)

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        settings = spec.upsample_param

        def pair(name: str) -> Shape:
            names = f"{name}_h", f"{name}_w"
            given = tuple(getattr(settings, side) for side in names if settings.HasField(side))
            return given if len(given) == 2 else ()

        self.fixed, self.factors = pair("upsample"), pair("scale") or (settings.scale,) * 2
        self.trim = settings.pad_out_h, settings.pad_out_w
        require(min(self.fixed or self.factors) > 1, "its sizes and scales must be above 1")
        fits = all(factor == 2 for factor, trim in zip(self.factors, self.trim, strict=True) if trim)
        require(self.fixed or fits, "pad_out_h and pad_out_w need a scale of 2")

    def size(self, x: Shape) -> Shape:
        axes = zip(x[2:], self.factors, self.trim, strict=True)
        return self.fixed or tuple(length * factor - trim for length, factor, trim in axes)

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        require_equal(bottoms)
        x = require_axes(bottoms[0], 4)
        return [x[:2] + self.size(x)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        height, width = self.size(bottoms[0].shape)
        x, mask = (ops.reshape(bottom, (KEEP, KEEP, -1)) for bottom in bottoms)
        places = ops.indices(mask, IndexRange(height * width, "mask index", "cells in a map of its top"))
        return [ops.reshape(ops.put_along(x, places, height * width), (KEEP, KEEP, height, width))]


@register("AutoCrop")
class AutoCrop(Crop):
    """The first bottom cut to the second's height and width, at the offset that aligns the two.

    The offset follows from the kernels, strides and pads since their common source. V1 calls it CROP.
    """
