"""YOLO's maps, and the detections that they hold.

For each of its anchors a map has the channels tx, ty, tw, th, an objectness, and a score for each class.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.blob import Blob
from ...core.errors import ShapeError
from ...core.shapes import Floats, Shape
from ...proto.caffe_pb2 import LayerParameter
from ..base import Arity, require
from ..labels import sigmoid, softmax
from ..registry import register
from .listing import DetectionList
from .suppression import Suppression, best_first

OBJECTNESS = 4  # its index among an anchor's channels. The scores follow it.
UNCERTAINTIES = 4


def anchor_sizes(biases: Sequence[float], stride: int) -> Floats:
    """The anchors' widths and heights, in cells of the map."""
    require(biases and len(biases) % 2 == 0, "its biases must be pairs of a width and a height")
    require(
        stride and all(0 < size < np.inf for size in biases), "its biases and anchors_scale must be positive"
    )
    return np.array(biases, np.float32).reshape(-1, 2) / np.float32(stride)


def chosen_anchors(sizes: Floats, mask: Sequence[int], count: int) -> Floats:
    require(0 < count <= len(mask), f"it has {count} anchors for a map, but names {len(mask)}")
    require(
        max(mask[:count]) < len(sizes),
        f"it uses anchor {max(mask[:count])}, but its biases give {len(sizes)}",
    )
    return sizes[list(mask[:count])]


def corners_of_centred(boxes: Floats) -> Floats:
    """Turns boxes of centre x, centre y, width, height into x1, y1, x2, y2."""
    return np.concatenate([boxes[..., :2] - boxes[..., 2:] / 2, boxes[..., :2] + boxes[..., 2:] / 2], -1)


@dataclass(frozen=True, eq=False)
class AnchorMap:
    """How the channels of one of YOLO's maps are laid out."""

    anchors: Floats
    classes: int
    gaussian: bool = False  # each of the box's channels is followed by its uncertainty

    @property
    def channels(self) -> int:
        """The number of channels for each anchor."""
        return OBJECTNESS + UNCERTAINTIES * self.gaussian + 1 + self.classes

    def check(self, shape: Shape) -> None:
        if len(shape) != 4 or shape[1] != len(self.anchors) * self.channels or 0 in shape[2:]:
            raise ShapeError(
                f"{len(self.anchors)} anchors and {self.classes} classes need a map of "
                f"{len(self.anchors) * self.channels} channels, but it has the shape {shape}"
            )

    def cells(self, maps: Floats) -> Floats:
        """A view of the maps as [image, anchor, row, column, channel]."""
        return np.moveaxis(maps.reshape(len(maps), len(self.anchors), self.channels, *maps.shape[2:]), 2, -1)

    def boxes(self, cells: Floats) -> Floats:
        """The centres and sizes, in fractions of the image."""
        raw = cells[..., :8:2] if self.gaussian else cells[..., :4]
        height, width = cells.shape[-3:-1]
        places = np.indices((height, width), np.float32)[::-1].transpose(1, 2, 0)
        in_cells = [sigmoid(raw[..., :2]) + places, np.exp(raw[..., 2:]) * self.anchors[:, None, None]]
        return np.concatenate(in_cells, -1) / np.array([width, height] * 2, np.float32)


class YoloOutput(DetectionList):
    adds_background = True
    is_exclusive: bool  # whether a box has one class, by a softmax
    maps: list[AnchorMap]

    def __init__(self, spec: LayerParameter, settings: Any) -> None:
        super().__init__(spec)
        require(settings.num_classes, "it needs num_classes")
        self.classes, self.label_bottoms = settings.num_classes + 1, range(len(spec.bottom))
        # The fork compares with >=, and the code here with >. So its thresholds are the next lower floats.
        self.suppression = Suppression(just_below(settings.nms_threshold))
        self.min_score = (
            just_below(settings.confidence_threshold) if self.is_exclusive else settings.confidence_threshold
        )
        # A box overlaps itself wholly, so only its best class can survive.
        self.best_only = self.is_exclusive or settings.nms_threshold < 1

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        for layout, blob in zip(self.maps, bottom, strict=True):
            layout.check(blob.shape)
        if len({blob.num for blob in bottom}) > 1:
            raise ShapeError(f"its bottoms must have one batch size, not {[blob.num for blob in bottom]}")
        super().reshape(bottom, top)

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        cells = [layout.cells(blob.read()) for layout, blob in zip(self.maps, bottom, strict=True)]
        found = []
        with np.errstate(all="ignore"):  # an untrained net's boxes may overflow
            for image in zip(*cells, strict=True):
                rows = np.concatenate(list(map(self._candidates, self.maps, image)))
                rows = rows[best_first(rows[:, 2])]
                found.append(rows[self.suppression.keep(rows[:, 3:])])
        self.write(top[0], found)

    def _candidates(self, layout: AnchorMap, cells: Floats) -> Floats:
        objectness = sigmoid(cells[..., -layout.classes - 1])
        if layout.gaussian:
            objectness *= 1 - sigmoid(cells[..., 1:8:2]).mean(-1)
        likely = objectness > np.float32(self.min_score)
        scores, boxes = cells[likely][:, -layout.classes :], corners_of_centred(layout.boxes(cells)[likely])
        chances = (softmax(scores.T).T if self.is_exclusive else sigmoid(scores)) * objectness[likely, None]
        eligible = chances > np.float32(self.min_score)
        if self.best_only:
            eligible &= chances.argmax(1)[:, None] == np.arange(layout.classes)
        box, label = np.nonzero(eligible)
        return np.column_stack([box, label + 1, chances[eligible], boxes[box]]).astype(np.float32)


def just_below(bound: float) -> float:
    return float(np.nextafter(np.float32(bound), np.float32(-np.inf)))


@register("Yolov3DetectionOutput")
class Yolov3DetectionOutput(YoloOutput):
    """Rows of image, class, score, x1, y1, x2, y2 from YOLOv3's maps: by image, then falling score.

    A box has the centre ((column + sigmoid tx) / W, (row + sigmoid ty) / H) and the size of its anchor times
    exp tw and exp th. `mask` chooses each bottom's anchors among the pairs of `biases`, which are in pixels,
    and `anchors_scale` gives its stride. A score is the product of the sigmoids of the objectness and of a
    class, and with `gaussian_box` also of 1 minus the mean uncertainty. Non-maximum suppression runs on the
    boxes above `confidence_threshold`, across classes. Classes count from 1. If no box is left, each image
    has one row that is -1 after its number.
    """

    arity = Arity(bottoms=(1, None))
    is_exclusive = False

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec, settings := spec.yolov3_detection_output_param)
        count = len(spec.bottom)
        require(
            settings.mask_group_num == count, f"it has {count} bottoms, so mask_group_num must be {count}"
        )
        require(len(settings.anchors_scale) >= count, "it needs an anchors_scale for each bottom")
        each, self.maps = len(settings.mask) // count, []
        for index, stride in enumerate(settings.anchors_scale[:count]):
            anchors = chosen_anchors(
                anchor_sizes(settings.biases, stride), settings.mask[index * each :], settings.num_box
            )
            self.maps.append(AnchorMap(anchors, settings.num_classes, settings.gaussian_box))


@register("YoloDetectionOutput")
class YoloDetectionOutput(YoloOutput):
    """YOLOv2's form of Yolov3DetectionOutput: all bottoms share the `biases`, which are in cells of the map.

    A box has its best class alone, whose score is the objectness's sigmoid times the softmax. It counts if
    that reaches `confidence_threshold`.
    """

    arity = Arity(bottoms=(1, 2))
    is_exclusive = True

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec, settings := spec.yolo_detection_output_param)
        anchors = chosen_anchors(anchor_sizes(settings.biases, 1), range(settings.num_box), settings.num_box)
        self.maps = [AnchorMap(anchors, settings.num_classes)] * len(spec.bottom)
