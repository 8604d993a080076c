"""The default boxes that SSD's predictions are relative to."""

from math import isfinite, sqrt

import numpy as np

from ...core.errors import ShapeError
from ...core.shapes import Shape, as_four_axes
from ...ir.ops import Ops, T
from ...proto.caffe_pb2 import LayerParameter, PriorBoxParameter
from ..base import Arity, MathLayer, require, with_axes
from ..registry import register

XY = tuple[float, float]  # x, then y


@register("PriorBox")
class PriorBox(MathLayer):
    """Boxes of fixed sizes around each cell of a map, in fractions of the image, then their variances.

    Only the sizes of the two bottoms are read. With `denser_prior_boxes`, each box is followed by a copy
    whose centre lies on the cell's lower edge.
    """

    fork = "SSD"
    arity = Arity(bottoms=2, tops=1)
    works_in_place = False
    label_bottoms = (0, 1)

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        settings = spec.prior_box_param
        self.sizes = explicit_sizes(settings) or derived_sizes(settings)  # in pixels
        self.offsets = offsets_of(settings)  # of the centres within a cell
        self.offsets = self.denser(self.offsets) if settings.denser_prior_boxes else self.offsets
        self.image_size = pair(settings, "img_size", "img_w", "img_h")  # or else the second bottom's
        self.step = pair(settings, "step", "step_w", "step_h")  # or else the image's size over the map's
        self.clip = settings.clip
        given = list(settings.variance) or [0.1]
        require(len(given) in (1, 4), f"it takes one variance or four, not {len(given)}")
        require(all(value > 0 for value in given), "every variance must be positive")
        self.variances = given * (4 // len(given))

    @staticmethod
    def denser(offsets: list[XY]) -> list[XY]:
        return [centre for x, y in offsets for centre in ((x, y), (x, 1.0))]

    @property
    def per_cell(self) -> int:
        return len(self.sizes) * len(self.offsets)

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        (_, _, height, width), image = map(as_four_axes, bottoms)
        if not (self.image_size or all(image[2:])):
            raise ShapeError(f"its second bottom, of shape {bottoms[1]}, is an image without pixels")
        return [(1, 2, height * width * self.per_cell * 4)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        """The boxes are [row, column, number], where a cell's numbers are x, y, x, y of each of its boxes."""
        grid, image = (with_axes(ops, bottom, 4) for bottom in bottoms)
        is_x = ops.constant([1, 0] * 2 * self.per_cell)

        def for_each_number(pair: XY) -> T:
            return ops.constant(pair * 2 * self.per_cell)

        def size_of(maps: T) -> T:
            return ops.where(is_x, ops.length(maps, 3), ops.length(maps, 2))

        extent = for_each_number(self.image_size) if self.image_size else size_of(image)
        step = for_each_number(self.step) if self.step else ops.div(extent, size_of(grid))
        columns = ops.reshape(ops.positions(grid, 3), (-1, 1))
        rows = ops.reshape(ops.positions(grid, 2), (-1, 1, 1))
        offsets = [offset * 2 for _ in self.sizes for offset in self.offsets]
        to_corners = [(-w / 2, -h / 2, w / 2, h / 2) for w, h in self.sizes for _ in self.offsets]

        centres = ops.mul(ops.add(ops.where(is_x, columns, rows), ops.constant(np.ravel(offsets))), step)
        boxes = ops.div(ops.add(centres, ops.constant(np.ravel(to_corners))), extent)
        boxes = ops.clip(boxes, 0.0, 1.0) if self.clip else boxes
        is_box = ops.constant(np.reshape([1, 0], (2, 1, 1, 1)))
        both = ops.where(is_box, boxes, ops.constant(self.variances * self.per_cell))
        return [ops.reshape(both, (1, 2, -1))]


def derived_sizes(settings: PriorBoxParameter) -> list[XY]:
    smallest, largest = settings.min_size, settings.max_size
    require(smallest, "prior_box_param needs a min_size")
    require(all(0 < size < np.inf for size in smallest), "every min_size must be positive")
    require(len(largest) in (0, len(smallest)), "it takes a max_size for each min_size, or none")
    require(
        all(low < high < np.inf for low, high in zip(smallest, largest, strict=False)),
        "every max_size must be larger than its min_size",
    )
    roots, sizes = [sqrt(ratio) for ratio in aspect_ratios(settings)], []
    for index, side in enumerate(map(int, smallest)):  # the fork truncates, and its models were trained so
        sizes.append((side / 2, side / 2) if settings.reduce_boxes else (side, side))
        if largest:
            between = sqrt(side * int(largest[index]))
            sizes.append((between, between))
        sizes += [(side * root, side / root) for root in roots]
    return sizes


def aspect_ratios(settings: PriorBoxParameter) -> list[float]:
    """The aspect ratios other than 1, without repeats, and with their inverses if `flip` is set."""
    ratios = [1.0]
    for ratio in settings.aspect_ratio:
        require(ratio > 0 and isfinite(ratio), "every aspect_ratio must be positive")
        if all(abs(ratio - known) >= 1e-6 for known in ratios):
            ratios += [ratio, 1 / ratio] if settings.flip else [ratio]
    return ratios[1:]


def explicit_sizes(settings: PriorBoxParameter) -> list[XY]:
    """The boxes' sizes from `width` and `height`, which are OpenCV's fields."""
    require(len(settings.width) == len(settings.height), "it takes a height for each width")
    require(
        not (settings.width and (settings.min_size or settings.max_size or settings.aspect_ratio)),
        "it takes either width and height, or min_size, max_size and aspect_ratio",
    )
    return list(zip(settings.width, settings.height, strict=True))


def offsets_of(settings: PriorBoxParameter) -> list[XY]:
    require(len(settings.offset_w) == len(settings.offset_h), "it takes an offset_h for each offset_w")
    require(
        not (settings.offset_w and settings.HasField("offset")),
        "it takes either offset, or offset_h and offset_w",
    )
    return list(zip(settings.offset_w, settings.offset_h, strict=True)) or [(settings.offset,) * 2]


def pair(settings: PriorBoxParameter, both: str, x: str, y: str) -> XY | None:
    """A setting that may be given once for both axes, or for each."""
    given = [field.name for field, _ in settings.ListFields() if field.name in (both, x, y)]
    if not given:
        return None
    require(given == [both] or both not in given, f"it takes either {both}, or {y} and {x}")
    values = [getattr(settings, name) for name in ((both, both) if both in given else (x, y))]
    require(
        all(value > 0 for value in values), f"{both if both in given else f'{y} and {x}'} must be positive"
    )
    return values[0], values[1]
