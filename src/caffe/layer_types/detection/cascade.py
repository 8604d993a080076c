"""The layers of MS-CNN and Cascade R-CNN that propose, move and route regions.

A region is a row of image, x1, y1, x2, y2. *Deltas* are the four offsets by which a net moves and scales one.
"""

from dataclasses import dataclass
from math import log, prod, sqrt
from typing import Any, ClassVar

import numpy as np

from ...core.blob import Blob
from ...core.errors import DataError, ShapeError
from ...core.shapes import Floats, Shape
from ...data.boxes import areas, intersections, sizes
from ...ir.ops import KEEP, Ops, T
from ...proto.caffe_pb2 import TRAIN, LayerParameter
from ..base import Arity, HostLayer, MathLayer, given_fields, require
from ..registry import register
from .proposal import CODING
from .suppression import Suppression, best_first

NO_REGION = 0, 1, 1, 10, 10  # the row that the forks give when they find nothing
MEASURES = "IOU", "IOMU", "IOFU"


def delta_scaling(spec: LayerParameter) -> tuple[Floats, Floats]:
    """The factors and the shifts of `bbox_reg_param`."""
    stds, means = spec.bbox_reg_param.bbox_std, spec.bbox_reg_param.bbox_mean
    if not (stds and means):
        return np.ones(4, np.float32), np.zeros(4, np.float32)
    require(len(stds) == len(means) == 4, "bbox_mean and bbox_std must each have 4 values")
    return np.array(stds, np.float32), np.array(means, np.float32)


def check_regions(shape: Shape) -> None:
    if not shape or prod(shape[1:]) != 5:
        raise ShapeError(f"its regions must be rows of 5 values, but have the shape {shape}")


@dataclass(frozen=True)
class RegionSuppression(Suppression):
    """The intersection is divided by the union, the smaller area (IOMU) or the better box's (IOFU)."""

    measure: str = "IOU"

    def overlaps(self, better: Floats, worse: Floats) -> Floats:
        common = intersections(better, worse, self.pixel)
        own, other = areas(better, self.pixel)[:, None], areas(worse, self.pixel)
        gaps = np.maximum(better[:, None, :2], worse[:, :2]) - np.minimum(better[:, None, 2:], worse[:, 2:])
        whole = {"IOU": own + other - common, "IOMU": np.minimum(own, other), "IOFU": own}[self.measure]
        apart = (gaps[..., 0] > 0) | (gaps[..., 1] >= 0) | (common == 0)
        return np.where(apart, np.float32(0), common / whole)


@dataclass(frozen=True, eq=False)
class Fields:
    """The windows, or anchors, that lie around each cell of a map."""

    sizes: Floats  # widths and heights
    stride: int


class RegionOutput(HostLayer):
    """The base of BoxOutput and BoxGroupOutput."""

    works_in_place = False
    pixel: ClassVar[int]  # 1 if a box's size counts both of its ends, or else 0
    fields: list[Fields]

    def __init__(self, spec: LayerParameter, settings: Any) -> None:
        super().__init__(spec)
        self.settings, self.scaling = settings, delta_scaling(spec)
        self.label_bottoms = range(len(spec.bottom))
        require(settings.nms_type in MEASURES, f"nms_type must be one of {', '.join(MEASURES)}")
        require(
            settings.field_xyr > 0 and settings.field_whr >= 1,
            "field_xyr must be positive, and field_whr at least 1",
        )
        self.bounds = np.repeat([1 / settings.field_xyr, log(settings.field_whr)], 2).astype(np.float32)
        self.suppression = RegionSuppression(settings.iou_thr, pixel=self.pixel, measure=settings.nms_type)

    def predictions(self, bottom: list[Floats]) -> list[tuple[Floats, Floats]]:
        """For each map: scores [image, size, row, column], and deltas with a further axis of 4."""
        raise NotImplementedError

    def corners(self, centres: Floats, size: Floats, extent: Floats) -> Floats:
        """A row for each box: its corners within the image, and then the size to compare with `min_size`."""
        raise NotImplementedError

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        for blob, width in zip(top, (5, 6), strict=False):
            blob.reshape(1, width, 1, 1)

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        found, settings = [np.empty((0, 6), np.float32)], self.settings
        with np.errstate(all="ignore"):  # an untrained net's scores may overflow
            maps = self.predictions([blob.read() for blob in bottom])
            for image in range(len(maps[0][0])):
                candidates = [
                    self._candidates(fields, scores[image], deltas[image])
                    for fields, (scores, deltas) in zip(self.fields, maps, strict=True)
                ]
                rows = np.concatenate(candidates)[::-1]  # so that the later of two equal scores wins
                rows = rows[best_first(rows[:, 4], settings.max_nms_num or -1)]
                rows = rows[self.suppression.keep(rows[:, :4], limit=settings.max_post_nms_num or None)]
                found.append(np.insert(rows, 0, image, axis=1))
        rows = np.concatenate(found)
        results = (rows[:, :5], rows) if len(rows) else ([NO_REGION], [[0] * 6])
        for blob, values in zip(top, results, strict=False):
            blob.write(np.array(values, np.float32)[..., None, None])

    def _candidates(self, fields: Fields, scores: Floats, deltas: Floats) -> Floats:
        """Rows of a box and its score."""
        chosen = size, row, column = np.nonzero(scores >= np.float32(self.settings.fg_thr))
        moves = (deltas[chosen] * self.scaling[0] + self.scaling[1]).clip(-self.bounds, self.bounds)
        cell_centres = (np.stack([column, row], 1).astype(np.float32) + 0.5) * fields.stride
        centres = moves[:, :2] * fields.sizes[size] + cell_centres
        extent = np.array(scores.shape[:0:-1], np.float32) * fields.stride
        boxes = self.corners(centres, fields.sizes[size] * np.exp(moves[:, 2:]), extent)
        return np.column_stack([boxes[:, :4], scores[chosen]])[boxes[:, 4:].min(1) >= self.settings.min_size]


@register("BoxOutput")
class BoxOutput(RegionOutput):
    """MS-CNN's regions (R, 5, 1, 1), by image and falling score. A second top has each one's score after it.

    Each bottom has raw scores, the background's first, and then 4 deltas. These move and scale a window of
    `field_w` x `field_h` around each cell, within `field_xyr` and `field_whr`. A cell counts if its best
    score exceeds the background's by `fg_thr`, and its box has `min_size`. A box over the left or the upper
    edge is moved in, and not cut. Non-maximum suppression keeps up to `max_post_nms_num` of the best
    `max_nms_num`. If none is left, the one row is 0, 1, 1, 10, 10.
    """

    arity = Arity(bottoms=(1, None), tops=(1, 2))
    pixel = 0

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec, settings := spec.box_output_param)
        lists = settings.field_w, settings.field_h, settings.downsample_rate
        each = all(len(values) >= len(spec.bottom) for values in lists)
        require(each, "it needs a field_w, a field_h and a downsample_rate for each bottom")
        self.fields = [
            Fields(np.array([[w, h]], np.float32), s) for w, h, s, _ in zip(*lists, spec.bottom, strict=False)
        ]

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        for blob in bottom:
            if len(blob.shape) != 4 or blob.shape[1] < 6 or blob.num != bottom[0].num:
                raise ShapeError(
                    f"it needs {bottom[0].num} maps of 2 or more scores and 4 deltas, not {blob.shape}"
                )
        super().reshape(bottom, top)

    def predictions(self, bottom: list[Floats]) -> list[tuple[Floats, Floats]]:
        return [
            (x[:, 1:-4].max(1, keepdims=True) - x[:, :1], np.moveaxis(x[:, None, -4:], 2, -1)) for x in bottom
        ]

    def corners(self, centres: Floats, size: Floats, extent: Floats) -> Floats:
        low = np.maximum(centres - size / 2, 0)
        size = np.minimum(size, extent - low)
        return np.concatenate([low, low + size, size], 1)


@register("BoxGroupOutput")
class BoxGroupOutput(RegionOutput):
    """Cascade R-CNN's form of BoxOutput. Each `box_group_param` has A sizes of window, and a pair of bottoms.

    They are probabilities (N A, K, H, W) and deltas (N A, 4, H, W). A score is 1 less the background's. Boxes
    are cut at the image's edges, and their sizes count both ends.
    """

    arity = Arity(bottoms=(2, None), tops=(1, 2))
    pixel = 1

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec, settings := spec.box_group_output_param)
        groups = settings.box_group_param
        require(2 * len(groups) == len(spec.bottom), "it takes two bottoms for each box_group_param")
        require(
            all(0 < len(x.field_w) == len(x.field_h) for x in groups), "it needs a field_w for each field_h"
        )
        self.fields = [Fields(np.array([x.field_w, x.field_h], np.float32).T, x.stride) for x in groups]

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        images = bottom[0].num // len(self.fields[0].sizes)
        for fields, scores, deltas in zip(self.fields, bottom[::2], bottom[1::2], strict=True):
            needed = images * len(fields.sizes), 4, *scores.shape[2:]
            if len(needed) != 4 or (scores.num, deltas.shape) != (needed[0], needed) or not scores.shape[1]:
                raise ShapeError(
                    f"{images} images and {len(fields.sizes)} sizes need {needed[0]} maps of probabilities "
                    f"and of 4 deltas, but it is given {scores.shape} and {deltas.shape}"
                )
        super().reshape(bottom, top)

    def predictions(self, bottom: list[Floats]) -> list[tuple[Floats, Floats]]:
        found = []
        for fields, scores, deltas in zip(self.fields, bottom[::2], bottom[1::2], strict=True):
            shape = len(scores) // len(fields.sizes), len(fields.sizes), *scores.shape[2:]
            found.append(((1 - scores[:, 0]).reshape(shape), np.moveaxis(deltas, 1, -1).reshape(*shape, 4)))
        return found

    def corners(self, centres: Floats, size: Floats, extent: Floats) -> Floats:
        low = centres - size / 2
        boxes = np.concatenate([np.maximum(low, 0), np.minimum(low + size - 1, extent)], 1)
        return np.concatenate([boxes, sizes(boxes, 1)], 1)


def check_deltas(deltas: Shape, regions: Shape) -> None:
    check_regions(regions)
    if deltas[:1] != regions[:1] or prod(deltas[1:]) != 8:
        raise ShapeError(f"{regions[0]} regions need 8 deltas each, but their shape is {deltas}")


@register("DecodeBBox")
class DecodeBBox(MathLayer):
    """The regions of the second bottom, moved by the last 4 of the first's 8 deltas, as (R, 5, 1, 1).

    The deltas are first multiplied by `bbox_std`, and gain `bbox_mean`. The first two move the centre by
    those shares of the size, and the size is multiplied by exp of the others. Sizes count both ends. Nothing
    is clipped.
    """

    arity = Arity(bottoms=2)
    works_in_place = False
    label_bottoms = (0, 1)

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        delta_scaling(self.spec)
        check_deltas(*bottoms)
        return [(bottoms[1][0], 5, 1, 1)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        deltas, regions = (ops.reshape(ops.detach(x), (KEEP, -1)) for x in bottoms)
        factors, shifts = map(ops.constant, delta_scaling(self.spec))
        moves = ops.add(ops.mul(ops.slice(deltas, 1, 4, 8), factors), shifts)
        image, low, high = (ops.slice(regions, 1, *columns) for columns in ((0, 1), (1, 3), (3, 5)))
        size = ops.add(ops.sub(high, low), 1.0)
        centre = ops.add(ops.scale(ops.add(low, high), 0.5), ops.mul(ops.slice(moves, 1, 0, 2), size))
        reach = ops.scale(ops.mul(size, ops.exp(ops.slice(moves, 1, 2, 4))), 0.5, -0.5)
        moved = ops.concat([image, ops.sub(centre, reach), ops.add(centre, reach)], 1)
        return [ops.reshape(moved, (KEEP, 5, 1, 1))]


@register("DecodeBBox", when=lambda spec: spec.phase == TRAIN)
class TrainingDecodeBBox(HostLayer):
    """In TRAIN it drops reversed boxes, and rows whose last value in a third bottom reaches `gt_iou_thr`."""

    arity = Arity(bottoms=(2, 3))
    works_in_place = False
    label_bottoms = (0, 1, 2)

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        check_deltas(bottom[0].shape, bottom[1].shape)
        if bottom[-1].num != bottom[1].num or not prod(bottom[-1].shape[1:]):
            raise ShapeError(
                f"its third bottom needs a row for each region, but has the shape {bottom[-1].shape}"
            )
        top[0].reshape(bottom[1].num, 5, 1, 1)

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        factors, shifts = delta_scaling(self.spec)
        regions = bottom[1].read().reshape(-1, 5).copy()
        kept = (sizes(regions[:, 1:], 1) > 0).all(1)  # a reversed region would still be reversed once moved
        moves, boxes = bottom[0].read().reshape(-1, 8)[kept, 4:] * factors + shifts, regions[kept, 1:]
        with np.errstate(all="ignore"):  # an untrained net's boxes may overflow
            regions[kept, 1:] = CODING.decode(moves, boxes, boxes) - np.array([0, 0, 1, 1], np.float32)
            kept &= (sizes(regions[:, 1:]) >= 0).all(1)
        if len(bottom) == 3:
            overlaps = bottom[2].read().reshape(-1, prod(bottom[2].shape[1:]))[:, -1]
            kept &= ~(overlaps >= np.float32(self.spec.decode_bbox_param.gt_iou_thr))
        if not kept.any():
            raise DataError("no region is left: each is reversed, or overlaps its truth by gt_iou_thr")
        top[0].write(regions[kept, :, None, None])


@register("ScaleRoute")
class ScaleRoute(HostLayer):
    """Of each bottom, the rows whose region has a scale from `low_scale` to below `high_scale`.

    The first bottom has the regions. A scale is the root of the area. If no region is in the range, it takes
    the one whose scale is nearest by ratio to the range's middle, or to its one bound, or to 256. The tops
    have 4 axes.
    """

    arity = Arity(bottoms=(1, None), tops=(1, None), paired=True)
    works_in_place = False

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.label_bottoms = range(len(spec.bottom))
        given = given_fields(spec.scale_route_param)
        require(all(0 <= value < np.inf for value in given.values()), "its scales must not be negative")
        self.low, self.high = given.get("low_scale", -np.inf), given.get("high_scale", np.inf)
        self.middle = sqrt(self.low * self.high) if len(given) == 2 else next(iter(given.values()), 256.0)

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        check_regions(bottom[0].shape)
        for source, target in zip(bottom, top, strict=True):
            if source.num != bottom[0].num:
                raise ShapeError(
                    f"each bottom needs {bottom[0].num} rows, but one has the shape {source.shape}"
                )
            target.reshape(1, source.channels, source.height, source.width)

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        with np.errstate(all="ignore"):
            scales = np.sqrt(areas(bottom[0].read().reshape(-1, 5)[:, 1:], 1))
            rows = np.flatnonzero((scales >= self.low) & (scales < self.high))
            if len(scales) and not len(rows):
                rows = np.array([abs(np.log(scales / np.float32(self.middle))).argmin()])
        for source, target in zip(bottom, top, strict=True):
            target.write(source.read()[rows].reshape(len(rows), *target.shape[1:]))
