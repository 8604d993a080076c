"""Layers that give one blob's values another shape or extent."""

from math import prod

from ..core.errors import ShapeError
from ..core.shapes import Shape, canonical_axis, with_size
from ..ir.ops import KEEP, NewShape, Ops, T, resolved
from ..proto.caffe_pb2 import LayerParameter
from .base import Arity, MathLayer, require
from .registry import register


class Reshaping(MathLayer):
    """The base of the layers whose top is a view of the bottom with another shape. Nothing is copied."""

    shares_data = shares_diff = True
    works_in_place = False

    def new_shape(self, x: Shape) -> NewShape:
        raise NotImplementedError

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        (x,) = bottoms
        sizes = self.new_shape(x)
        if prod(y := resolved(sizes, x)) != prod(x):
            asked = tuple(-1 if size == -1 else result for size, result in zip(sizes, y, strict=True))
            raise ShapeError(
                f"a bottom of shape {x} has {prod(x)} elements, which do not make the shape {asked}"
            )
        return [y]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        return [ops.reshape(bottoms[0], self.new_shape(bottoms[0].shape))]


@register("Flatten")
class Flatten(Reshaping):
    """The axes from `axis` to `end_axis` become one. The top shares the bottom's memory."""

    def new_shape(self, x: Shape) -> NewShape:
        first = canonical_axis(self.spec.flatten_param.axis, x)
        last = canonical_axis(self.spec.flatten_param.end_axis, x)
        require(first <= last + 1, f"its axis {first} comes after its end_axis {last}")
        return [*[KEEP] * first, -1, *x[last + 1 :]]


@register("Reshape")
class Reshape(Reshaping):
    """`shape` replaces `num_axes` axes from `axis` on. 0 keeps a size, and -1 stands for whatever is left.

    The top shares the bottom's memory.
    """

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.sizes = sizes = list(spec.reshape_param.shape.dim)
        require(
            sizes.count(-1) <= 1 and min(sizes, default=0) >= -1, f"only one of {sizes} may be negative: -1"
        )

    def new_shape(self, x: Shape) -> NewShape:
        axis, count = self.spec.reshape_param.axis, self.spec.reshape_param.num_axes
        start = axis if axis >= 0 else len(x) + 1 + axis
        stop = len(x) if count == -1 else start + count
        if not 0 <= start <= stop <= len(x):
            raise ShapeError(f"axis {axis} and num_axes {count} do not fit a bottom of shape {x}")
        if 0 in self.sizes[len(x) - start :]:
            raise ShapeError(f"a 0 in {self.sizes} copies an axis that a bottom of shape {x} does not have")
        return [*[KEEP] * start, *(size or KEEP for size in self.sizes), *x[stop:]]


@register("Tile")
class Tile(MathLayer):
    """`tiles` copies of the bottom, one after another along `axis`."""

    works_in_place = False

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        (x,), settings = bottoms, self.spec.tile_param
        require(settings.tiles > 0, "tiles must be positive")
        axis = canonical_axis(settings.axis, x)
        return [with_size(x, axis, x[axis] * settings.tiles)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,), settings = bottoms, self.spec.tile_param
        return [ops.tile(x, canonical_axis(settings.axis, x.shape), settings.tiles)]


@register("Crop")
class Crop(MathLayer):
    """From `axis` on, the first bottom cut to the second's sizes, starting at `offset`.

    In one fork, a Crop without `crop_param` works as AutoCrop does. The net warns where the two would differ.
    """

    arity = Arity(bottoms=2)
    works_in_place = False

    @classmethod
    def may_align(cls, spec: LayerParameter) -> bool:
        return len(spec.bottom) == 2 and not spec.HasField("crop_param")

    def offsets(self, x: Shape) -> tuple[int, list[int]]:
        """Returns the first axis that is cropped, and the offset of each axis from there on."""
        axis, given = canonical_axis(self.spec.crop_param.axis, x), list(self.spec.crop_param.offset) or [0]
        axes = len(x) - axis
        require(len(given) in (1, axes), f"it has {len(given)} offsets for {axes} axes")
        return axis, given if len(given) == axes else given * axes

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        x, like = bottoms
        axis, offsets = self.offsets(x)
        if len(like) != len(x) or any(like[i] + offset > x[i] for i, offset in enumerate(offsets, axis)):
            raise ShapeError(
                f"the shape {like} cannot be cut out of {x} at offsets {offsets} from axis {axis}"
            )
        return [x[:axis] + like[axis:]]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        x, like = bottoms
        return [ops.crop(x, like, *self.offsets(x.shape))]
