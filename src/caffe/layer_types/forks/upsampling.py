"""The three layers named Upsample, and the other layers that enlarge maps."""

from operator import mul

import numpy as np
from numpy.typing import NDArray

from ...core.errors import ShapeError
from ...core.shapes import Shape
from ...ir.ops import KEEP, IndexRange, Ops, T
from ...proto.caffe_pb2 import LayerParameter
from ..arithmetic import require_equal
from ..base import Arity, MathLayer, given_fields, require
from ..neighbourhood import Connection, Neighbourhood
from ..pooling import Pooling
from ..registry import only_if_chosen, register, registry
from ..windows import per_axis
from .common import require_axes
from .resize_weights import distances, nearest_weights
from .resizing import Resizer

CONVERTERS_FIELDS = {"stride", "height_scale", "width_scale", "height", "width", "mode"}


def take_pair(given: dict[str, int], *spellings: tuple[str, str]) -> Shape:
    """Removes a height and a width from `given` and returns them, or else (). The first full pair wins."""
    names = next((pair for pair in spellings if given.keys() >= set(pair)), ())
    return tuple(map(given.pop, names))


@register("Upsample")
class Enlarge(Resizer):
    """YOLO's and the converters', with one bottom: every cell is repeated `scale` x `scale` times.

    Here `scale` is 1 if unset. `height_scale` and `width_scale`, or `scale_h` and `scale_w`, give a factor
    for each axis. Beside a `stride`, which is then the factor, `scale` multiplies the values. Without a
    factor, the size is `height` x `width`, `upsample_h` x `upsample_w`, or with a `mode` that of a second
    bottom. The mode BILINEAR interpolates, with the corners aligned.
    """

    fork = "YOLO"
    arity = Arity(bottoms=(1, 2))

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        given = given_fields(spec.upsample_param)
        self.bilinear = given.pop("mode", None) == spec.upsample_param.BILINEAR
        self.fixed = take_pair(given, ("height", "width"), ("upsample_h", "upsample_w"))
        self.factors = take_pair(given, ("height_scale", "width_scale"), ("scale_h", "scale_w"))
        self.gain = given.pop("scale", 1) if "stride" in given else 1
        if not self.factors and (name := "stride" if "stride" in given else "scale") in given:
            self.factors = (given.pop(name),) * 2
        require(
            not given, f"with one bottom and its other settings, it has no use for {min(given, default='')}"
        )
        require(all(self.factors), "scale must be positive")

    def size(self, *bottoms: Shape) -> Shape:
        if len(bottoms) == 2:
            return bottoms[1][2:]
        if self.fixed and not self.factors:
            return self.fixed
        # PytorchToCaffe also writes the size that results, which holds only for the input that it was given.
        return tuple(map(mul, bottoms[0][2:], self.factors or (1, 1)))

    def weights(self, old: Shape, new: Shape, axis: int) -> NDArray:
        return nearest_weights(np.arange(new[axis]) * old[axis] // new[axis], old[axis])

    def resize(self, ops: Ops[T], x: T, new: Shape) -> T:
        factor = new[0] // x.shape[2]
        if self.bilinear:
            y = ops.resize(x, new)
        elif new == (x.shape[2] * factor, x.shape[3] * factor):
            y = ops.repeat(x, factor)
        else:
            y = super().resize(ops, x, new)
        return ops.scale(y, self.gain)


@register("UpsampleDarknet")
class UpsampleDarknet(MathLayer):
    """Every cell is repeated `stride` x `stride` times."""

    works_in_place = False

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        items, channels, height, width = require_axes(bottoms[0], 4)
        factor = self.spec.upsample_darknet_param.stride
        require(factor, "stride must be positive")
        return [(items, channels, height * factor, width * factor)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        return [ops.repeat(bottoms[0], self.spec.upsample_darknet_param.stride)]


def unpooled(ops: Ops[T], x: T, mask: T, size: Shape) -> T:
    """Zeros of this size, with each value of x at the index that the mask gives within its plane."""
    height, width = size
    x, mask = ops.reshape(x, (KEEP, KEEP, -1)), ops.reshape(mask, (KEEP, KEEP, -1))
    places = ops.indices(mask, IndexRange(height * width, "mask index", "cells in a map of its top"))
    return ops.reshape(ops.put_along(x, places, height * width), (KEEP, KEEP, height, width))


def has_mask(spec: LayerParameter) -> bool:
    return len(spec.bottom) > 1 and CONVERTERS_FIELDS.isdisjoint(given_fields(spec.upsample_param))


@register("Upsample", when=has_mask)
class Unpool(MathLayer):
    """SegNet's, with two bottoms: each value goes where a MAX pooling's mask says, and the rest is 0.

    The size is `upsample_h` x `upsample_w`, or else H `scale_h` - `pad_out_h` by W `scale_w` - `pad_out_w`,
    where `scale` stands for both. Of several values for one place, the last wins.
    """

    fork = "SegNet"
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
        return [unpooled(ops, bottoms[0], bottoms[1], self.size(bottoms[0].shape))]


def is_mask(wire: Connection) -> bool:
    return wire.place == 1 and issubclass(registry.kind_of(wire.layer.spec), Pooling)


def declared_shape(wire: Connection) -> list[int] | None:
    """The shape of a top of an Input layer, or None for any other layer's."""
    shapes = wire.layer.spec.input_param.shape
    return list(shapes[min(wire.place, len(shapes) - 1)].dim) if shapes else None


@register("Upsample", when=only_if_chosen)
class EnlargeToMatch(Resizer):
    """Tiny-DSOD's: the second bottom at the size of the first. Cell i reads (i + 1) H / O - 1, linearly.

    Before the first cell it extrapolates. It is selected if the layer has no settings and its second bottom
    cannot be a mask: no pooling's mask leads to it, or it is an input of another shape than the first.
    """

    fork = "Tiny-DSOD"
    arity = Arity(bottoms=2)
    label_bottoms = (0,)

    @classmethod
    def meant_by(cls, layer: Neighbourhood) -> bool:
        if len(layer.sources) != 2 or given_fields(layer.spec.upsample_param):
            return False
        like, x = map(declared_shape, layer.sources)
        if x is not None:
            return like is not None and like != x
        is_opaque = registry.kind_of(layer.sources[1].layer.spec).imports_module
        return not (is_opaque or any(map(is_mask, layer.upstream(1))))

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        like, x = (require_axes(shape, 4) for shape in bottoms)
        if like[:2] != x[:2] or like[2] < x[2] or like[3] < x[3]:
            raise ShapeError(f"its second bottom, of shape {x}, cannot be enlarged to the first's {like}")
        return [like]

    def weights(self, old: Shape, new: Shape, axis: int) -> NDArray:
        places = np.arange(1, new[axis] + 1) * old[axis] / new[axis] - 1
        gaps = distances(places, old[axis])
        weights = np.maximum(1 - abs(gaps), 0)
        weights[places < 0, :2] = np.outer(places[places < 0], [-1, 1])[:, : old[axis]]
        weights[places < 0, 0] += 1
        return weights

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        return [self.resize(ops, bottoms[1], bottoms[0].shape[2:])]


@register("Unpooling")
class Unpooling(Resizer):
    """DeconvNet's: zeros of `unpool_size`, or `unpool_h` x `unpool_w`, into which the bottom is put.

    MAX puts each value where a second bottom, a pooling's mask, says, or else at its window's start. TILE
    adds it to its whole window, and AVE divides it among the window's cells. As in the fork, TILE has AVE's
    gradient.
    """

    arity = Arity(bottoms=(1, 2))

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = settings = spec.unpooling_param
        self.kernel, self.stride = per_axis(settings, "kernel", 2, None), per_axis(settings, "stride", 2, 1)
        self.fixed = settings.unpool_h or settings.unpool_size, settings.unpool_w or settings.unpool_size
        require(all(self.fixed), "it needs unpool_size, or unpool_h and unpool_w")
        require(not any(per_axis(settings, "pad", 2, 0)), "it takes no pad")
        require(len(spec.bottom) == 1 or settings.unpool == settings.MAX, "only MAX takes a second bottom")

    def size(self, *bottoms: Shape) -> Shape:
        require_equal(bottoms)
        return self.fixed

    def weights(self, old: Shape, new: Shape, axis: int) -> NDArray:
        gaps = -distances(np.arange(old[axis]) * self.stride[axis], new[axis]).T
        covered = (gaps >= 0) & (gaps < self.kernel[axis])
        return covered / covered.sum(0).clip(1)

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x, *mask), settings = bottoms, self.settings
        if settings.unpool == settings.MAX:
            axes = zip(x.shape[2:], self.stride, self.fixed, strict=True)
            rows, columns = ((np.arange(old) * stride).clip(max=new - 1) for old, stride, new in axes)
            starts = ops.constant(rows[:, None] * self.fixed[1] + columns)
            # Both branches of the `where` are the same: it only broadcasts the starts to x's shape.
            places = mask[0] if mask else ops.where(ops.equal(x, x), starts, starts)
            return [unpooled(ops, x, places, self.fixed)]
        spread = self.resize(ops, x, self.fixed)
        if settings.unpool == settings.AVE:
            return [spread]
        sides = (np.count_nonzero(self.weights(x.shape[2:], self.fixed, axis), 0) for axis in range(2))
        areas = np.outer(*sides)
        return [ops.with_gradient_of(self.resize(ops, ops.mul(x, ops.constant(areas)), self.fixed), spread)]
