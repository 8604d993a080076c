"""Layers that resize maps with a matrix of weights for each axis. The forks differ in those weights."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ...core.errors import ShapeError
from ...core.shapes import Shape
from ...ir.ops import Ops, T
from ...proto.caffe_pb2 import LayerParameter
from ..base import Arity, MathLayer, require
from ..registry import register
from .common import require_axes
from .resize_weights import distances, linear_weights, mixed, nearest_weights


def steps(old: int, new: int, start: float = 0) -> NDArray:
    """(i + start) old / new for each new cell i. It uses float32, so that it rounds as the forks do."""
    return (np.arange(new, dtype=np.float32) + np.float32(start)) * (np.float32(old) / np.float32(new))


def normalized(weights: NDArray) -> NDArray:
    totals = weights.sum(1, keepdims=True)
    return weights / np.where(totals, totals, 1)


class Resizer(MathLayer):
    """The base of the layers that resize the rows and then the columns, each by a matrix of `weights`."""

    works_in_place = False
    label_bottoms: tuple[int, ...] = (1,)
    first_axis = 2

    def size(self, *bottoms: Shape) -> Shape:
        """The top's height and width."""
        raise NotImplementedError

    def weights(self, old: Shape, new: Shape, axis: int) -> NDArray:
        """Each old cell's weight in each new one, as [new, old]. `axis` is 0 for rows and 1 for columns."""
        raise NotImplementedError

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        x, *_ = (require_axes(shape, 4) for shape in bottoms)
        size = self.size(*bottoms)
        if any(length < 1 for length in size):
            raise ShapeError(f"its top must have a positive height and width, not {size}")
        return [(*x[: self.first_axis], *size, *x[self.first_axis + 2 :])]

    def resize(self, ops: Ops[T], x: T, new: Shape) -> T:
        old = x.shape[self.first_axis :][:2]
        for axis in range(2):
            x = mixed(ops, x, self.first_axis + axis, self.weights(old, new, axis))
        return x

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        return [self.resize(ops, bottoms[0], self.size(*(x.shape for x in bottoms)))]


class ConvertedResize(Resizer):
    """The base of the two layers that stand for TensorFlow's resizing in converted nets."""

    block: ClassVar[str]

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings: Any = getattr(spec, self.block)
        layout = self.settings.data_format
        require(layout in ("NHWC", "NCHW"), f'data_format must be "NHWC" or "NCHW", not "{layout}"')
        self.first_axis = layout.index("H")
        flags = [field.name for field, value in self.settings.ListFields() if value is True]
        require(len(flags) < 2, f"it takes only one of {' and '.join(flags)}")
        self.flag = "".join(flags)
        require(
            0 < self.settings.scale_height * self.settings.scale_width < np.inf, "its scales must be positive"
        )

    def size(self, *bottoms: Shape) -> Shape:
        settings, (height, width) = self.settings, map(np.float32, bottoms[0][self.first_axis :][:2])
        return (
            settings.output_height or int(height * np.float32(settings.scale_height)),
            settings.output_width or int(width * np.float32(settings.scale_width)),
        )

    def places(self, old: int, new: int) -> NDArray:
        """Where each new cell reads the bottom, whose first cell has its centre at 0."""
        if self.flag == "align_corners" and new > 1:
            return np.arange(new, dtype=np.float32) * (np.float32(old - 1) / np.float32(new - 1))
        if "half_pixel" in self.flag and (new > 1 or self.flag != "pytorch_half_pixel"):
            return steps(old, new, 0.5) - np.float32(0.5)
        return steps(old, new)


@register("ResizeBilinear")
class ResizeBilinear(ConvertedResize):
    """TensorFlow's, for the `data_format` "NHWC" or "NCHW". Cell i reads the place i H / O, bilinearly.

    O is `output_height`, or else H `scale_height`, rounded down; likewise the width. With `align_corners` the
    place is i (H - 1) / (O - 1). With `half_pixel_centers` it is (i + 0.5) H / O - 0.5, as with
    `pytorch_half_pixel` unless O is 1.
    """

    block = "resize_bilinear_param"

    def weights(self, old: Shape, new: Shape, axis: int) -> NDArray:
        return linear_weights(self.places(old[axis], new[axis]), old[axis])


@register("ResizeNearestNeighbor")
class ResizeNearestNeighbor(ConvertedResize):
    """As ResizeBilinear, but it reads one cell: the place is rounded down.

    With `align_corners` or `half_pixel_centers` it is rounded to the nearest cell. `half_pixel_onnx` takes
    the place of `half_pixel_centers`, and rounds it down.
    """

    block = "resize_nearest_neighbor_param"

    def weights(self, old: Shape, new: Shape, axis: int) -> NDArray:
        rounds = self.flag in ("align_corners", "half_pixel_centers")
        return nearest_weights(self.places(old[axis], new[axis]) + np.float32(rounds / 2), old[axis])


@register("MaskResize")
class MaskResize(Resizer):
    """MNC's: cell i of `output_height` x `output_width` reads the place i H / O bilinearly.

    A place more than half a cell beyond the last gives 0.
    """

    def size(self, *bottoms: Shape) -> Shape:
        return self.spec.mask_resize_param.output_height, self.spec.mask_resize_param.output_width

    def weights(self, old: Shape, new: Shape, axis: int) -> NDArray:
        places = steps(old[axis], new[axis])
        return linear_weights(places, old[axis]) * (places <= old[axis] - 0.5)[:, None]


@register("Downsample")
class Downsample(Resizer):
    """FlowNet's: to `top_height` x `top_width`, or to the size of a second bottom, with the corners aligned.

    Each cell is a mean whose weights fall to 0 at its neighbours' places. NaN is left out, unless it weighs
    more than half as much as the rest. No gradient passes.
    """

    arity = Arity(bottoms=(1, 2))
    label_bottoms = (0, 1)

    def size(self, *bottoms: Shape) -> Shape:
        settings = self.spec.downsample_param
        return bottoms[1][2:] if len(bottoms) == 2 else (settings.top_height, settings.top_width)

    def weights(self, old: Shape, new: Shape, axis: int) -> NDArray:
        if 1 in (old[axis], new[axis]):
            return np.ones((new[axis], old[axis]))
        ratio = (old[axis] - 1) / (new[axis] - 1)
        return np.maximum(1 - abs(distances(np.arange(new[axis]) * ratio, old[axis])) / ratio, 0)

    def resize(self, ops: Ops[T], x: T, new: Shape) -> T:
        if (x := ops.detach(x)).shape[2:] == new:
            return x
        known = ops.equal(x, x)
        total, weight = super().resize(ops, ops.where(known, x, 0.0), new), super().resize(ops, known, new)
        whole = np.outer(*(self.weights(x.shape[2:], new, axis).sum(1) for axis in range(2)))
        too_little_known = ops.greater(ops.constant(whole), ops.scale(weight, 1.5))
        return ops.where(too_little_known, np.nan, ops.div(total, weight))


@register("Resample")
class Resample(Resizer):
    """FlowNet's: to `height` x `width`, or to the size of a second bottom, by the `type` of filter.

    With the steps r down and s across, row i reads the place i r + s / 2 - 0.5, and column j the place
    j s + r / 2 - 0.5. If either axis shrinks, `antialias` widens the filters by the steps.
    """

    arity = Arity(bottoms=(1, 2))

    def size(self, *bottoms: Shape) -> Shape:
        settings = self.spec.resample_param
        return bottoms[1][2:] if len(bottoms) == 2 else (settings.height, settings.width)

    def weights(self, old: Shape, new: Shape, axis: int) -> NDArray:
        settings, ratios = self.spec.resample_param, np.divide(old, new)
        places = steps(old[axis], new[axis]) + np.float32(ratios[1 - axis] / 2 - 0.5)
        if settings.type == settings.NEAREST:
            return nearest_weights(places + 0.5, old[axis])
        widening = ratios[axis] if settings.antialias and max(ratios) > 1 else 1
        gaps = abs(distances(places, old[axis])) / widening
        if settings.type == settings.LINEAR:
            return normalized(np.maximum(1 - gaps, 0))
        near, far = np.polyval([1.5, -2.5, 0, 1], gaps), np.polyval([-0.5, 2.5, -4, 2], gaps)
        return normalized(np.where(gaps <= 1, near, far * (gaps < 2)))
