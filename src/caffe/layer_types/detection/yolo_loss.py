"""YOLO's losses. As in Darknet, each fills an array of errors, which is also its gradient."""

from typing import Any, NamedTuple

import numpy as np

from ...core.blob import Blob
from ...core.errors import DataError, ShapeError
from ...core.shapes import Floats, Shape
from ...data.boxes import areas, intersections, overlaps
from ...ir.ops import IndexRange
from ...proto.caffe_pb2 import LayerParameter
from ..base import Arity, HostLayer, require
from ..labels import sigmoid, softmax
from ..registry import register
from .yolo import OBJECTNESS, AnchorMap, anchor_sizes, chosen_anchors, corners_of_centred

SCORES, SIZE = np.s_[OBJECTNESS + 1 :], np.s_[2:OBJECTNESS]  # of an anchor's channels


class Assignment(NamedTuple):
    """A true box, and what the anchors of its cell predict, each as a row."""

    label: int
    box: Floats  # the centre and the size, in fractions of the image
    grid: Floats  # the map's width and height
    values: Floats  # the channels, with the activations applied
    predicted: Floats  # the boxes
    errors: Floats  # a view, to be filled in

    def box_error(self, anchor: int, size: Floats) -> Floats:
        in_cells = self.box * np.tile(self.grid, 2)
        centre = in_cells[:2] - np.minimum(np.trunc(in_cells[:2]), self.grid - 1)
        return self.values[anchor, :OBJECTNESS] - np.concatenate([centre, np.log(in_cells[2:] / size)])


class YoloLoss(HostLayer):
    # Not a MathLayer: few of an image's 300 label rows hold a box, and a later one overrides an earlier.
    arity = Arity(bottoms=2)
    is_loss = True
    works_in_place = False
    label_bottoms = (1,)
    layout: AnchorMap
    settings: Any
    _evaluated: tuple[Shape, Floats] | None = None

    def activated(self, cells: Floats) -> Floats:
        values = sigmoid(cells)
        values[..., SIZE] = cells[..., SIZE]
        return values

    def overlaps(self, a: Floats, b: Floats) -> Floats:
        """The IoU of each box of `a` with each of `b`. The boxes are given by their centres and sizes."""
        return overlaps(corners_of_centred(a), corners_of_centred(b))

    def likeness(self, sizes: Floats, target: Assignment) -> Floats:
        """The IoU of boxes of these sizes with the true box, if all had the same centre."""
        centred = np.pad(np.vstack([target.box[2:], sizes]), [(0, 0), (2, 0)])
        return self.overlaps(centred[:1], centred[1:])[0]

    def background_error(self, objectness: Floats) -> Floats:
        """The objectness's error where there is no object."""
        raise NotImplementedError

    def train(self, target: Assignment) -> list[float]:
        """Fills in the errors for one true box. Returns the overlaps that `total` needs."""
        raise NotImplementedError

    def total(self, errors: Floats, trained: list[float]) -> float:
        return float(np.square(errors).sum(dtype=float))

    def gradient(self, errors: Floats, values: Floats) -> None:
        """Turns the errors into the gradient, in place. By default they already are."""

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        self.layout.check(bottom[0].shape)
        top[0].reshape()

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        with np.errstate(over="ignore"):
            top[0].write(self._evaluate(bottom) / max(bottom[0].num, 1))

    def backward(self, top: list[Blob], propagate_down: list[bool], bottom: list[Blob]) -> None:
        if propagate_down[0]:
            if self._evaluated is None or self._evaluated[0] != bottom[0].shape:
                self._evaluate(bottom)
            assert self._evaluated
            scale = top[0].diff_memory.read(()) / np.float32(max(bottom[0].num, 1))
            bottom[0].diff_memory.take(self._evaluated[1] * scale)
        super().backward(top, propagate_down[1:], bottom[1:])

    def _evaluate(self, bottom: list[Blob]) -> float:
        self.layout.check(bottom[0].shape)
        diff = np.zeros(bottom[0].shape, np.float32)
        cells, errors = self.layout.cells(bottom[0].read()), self.layout.cells(diff)
        grid, trained = np.array(diff.shape[:1:-1], np.float32), []
        with np.errstate(all="ignore"):  # it is for the solver to report a net that has diverged
            values, boxes = self.activated(cells), self.layout.boxes(cells)
            errors[..., OBJECTNESS] = self.background_error(values[..., OBJECTNESS])
            for image, truths in enumerate(self._truths(bottom[1], len(diff))):
                nearest = self.overlaps(truths[:, 1:], boxes[image].reshape(-1, 4)).max(0, initial=0)
                near_a_truth = nearest.reshape(errors.shape[1:4]) > np.float32(self.settings.thresh)
                errors[image, near_a_truth, OBJECTNESS] = 0
                for truth in truths:
                    column, row = np.minimum(truth[1:3] * grid, grid - 1).astype(int)
                    cell = (array[image, :, row, column] for array in (values, boxes, errors))
                    trained += self.train(Assignment(int(truth[0]), truth[1:], grid, *cell))
            total = self.total(errors, trained)
            self.gradient(errors, values)
        self._evaluated = diff.shape, diff
        return total

    def _truths(self, blob: Blob, images: int) -> list[Floats]:
        if blob.num != images or blob.count % (5 * max(images, 1)) or blob.shape[-1] == 8:
            raise ShapeError(
                f"its labels must be rows of 5 values for each of {images} images, not {blob.shape}",
                hint="AnnotatedData gives those with yolo_data_type: 1.",
            )
        given = blob.read().reshape(images, blob.count // 5 // max(images, 1), 5)
        truths = [rows[np.logical_and.accumulate(rows[:, 1:].any(1))] for rows in given]
        for rows in truths:
            IndexRange(self.layout.classes).check(rows[:, 0])
            centres, sides = rows[:, 1:3], rows[:, 3:]
            if not ((centres >= 0) & (centres <= 1) & (sides > 0) & (sides < np.inf)).all():
                raise DataError(
                    "a true box needs a centre from 0 to 1 and a positive size, in fractions of the image"
                )
        return truths


@register("Yolov3")
class Yolov3(YoloLoss):
    """The sum of the squared errors of one YOLOv3 map, divided by the batch size. They are its gradient.

    The second bottom has, for each image, rows of class, centre x, centre y, width, height, and then zeros.
    The objectness is trained towards 0, except where a box overlaps a truth by more than `thresh`. In a
    truth's cell, the anchor that is most like it trains its box, objectness and classes, if it is in `mask`.
    So do the others that are more alike than `iou_thresh`. `iou_loss` is MSE or GIOU.
    """

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = settings = spec.yolov3_param
        require(settings.num_class, "num_class must be positive")
        require(settings.iou_loss in (settings.MSE, settings.GIOU), "its iou_loss must be MSE or GIOU")
        self.generalized = settings.iou_loss == settings.GIOU
        self.sizes = anchor_sizes(settings.biases, settings.anchors_scale)
        self.mask = settings.mask[: settings.num]
        self.layout = AnchorMap(chosen_anchors(self.sizes, self.mask, settings.num), settings.num_class)

    def overlaps(self, a: Floats, b: Floats) -> Floats:
        if not self.generalized:
            return super().overlaps(a, b)
        a, b = corners_of_centred(a), corners_of_centred(b)
        common = intersections(a, b)
        union = areas(a)[:, None] + areas(b) - common
        hull = (np.maximum(a[:, None, 2:], b[:, 2:]) - np.minimum(a[:, None, :2], b[:, :2])).prod(2)
        return common / union - (hull - union) / hull

    def background_error(self, objectness: Floats) -> Floats:
        return objectness

    def train(self, target: Assignment) -> list[float]:
        alike, mask = self.likeness(self.sizes / target.grid, target), self.mask
        best = int(alike.argmax())
        anchors = [mask.index(best)] if best in mask and alike[best] > 0 else []
        if self.settings.iou_thresh < 1:
            # The fork means to skip the best anchor, but skips the one whose number is the best's index in
            # the mask. Its published models were trained that way.
            skipped = anchors[0] if anchors else best
            others = np.flatnonzero(alike > np.float32(self.settings.iou_thresh)).tolist()
            anchors += [mask.index(number) for number in others if number in mask and number != skipped]
        for anchor in anchors:
            self._train_box(target, anchor)
            self._train_classes(target.errors[anchor, SCORES], target.values[anchor, SCORES], target.label)
            gain = self.settings.object_scale if self.settings.use_logic_gradient else 1
            target.errors[anchor, OBJECTNESS] = gain * (target.values[anchor, OBJECTNESS] - 1)
        if not self.generalized:
            return []
        return self.overlaps(target.box[None], target.predicted[anchors])[0].tolist()

    def _train_box(self, target: Assignment, anchor: int) -> None:
        settings, errors = self.settings, target.errors[anchor, :OBJECTNESS]
        if not self.generalized:
            gain = settings.coord_scale * (2 - target.box[2:].prod())
            errors[:] = gain * target.box_error(anchor, self.layout.anchors[anchor])
            return
        box, truth = corners_of_centred(np.stack([target.predicted[anchor], target.box])).reshape(2, 2, 2)
        low, high = giou_slopes(box, truth)
        by_size = (high - low) * np.exp(target.values[anchor, SIZE])
        slopes = np.concatenate([low + high, by_size]) * settings.iou_normalizer
        errors *= settings.accumulate
        errors -= np.where(np.isfinite(slopes), slopes, 0).clip(-settings.max_delta, settings.max_delta)

    def _train_classes(self, errors: Floats, chances: Floats, label: int) -> None:
        settings, is_true = self.settings, np.arange(len(chances)) == label
        smoothed = is_true * (1 - settings.label_smooth_eps) + settings.label_smooth_eps / 2
        if errors[label]:  # an earlier truth has this anchor
            errors[label] = settings.class_scale * (chances - smoothed)[label]
        elif settings.use_focal_loss:
            p = float(chances[label]) + 1e-15
            errors[:] = settings.class_scale * (chances - is_true) * (1 - p) * (1 - p - 2 * p * np.log(p)) / 2
        else:
            errors[:] = settings.class_scale * (chances - smoothed)

    def total(self, errors: Floats, trained: list[float]) -> float:
        if not self.generalized:
            return super().total(errors, trained)
        boxes = self.settings.iou_normalizer * (1 - sum(trained) / len(trained)) if trained else 0
        return super().total(errors[..., OBJECTNESS:], trained) + boxes

    def gradient(self, errors: Floats, values: Floats) -> None:
        if self.settings.use_logic_gradient:
            slopes = values * (1 - values)
            slopes[..., SIZE] = 1
            errors *= slopes


def giou_slopes(box: Floats, truth: Floats) -> Floats:
    """The derivatives of I / U + U / C by the box's low and high corners.

    I is the product of the overlaps along the two axes, U the union, and C the area of the enclosing box.
    Boxes that are apart have only the second term.
    """
    outwards = np.array([[-1], [1]], np.float32)
    common = np.minimum(box[1], truth[1]) - np.maximum(box[0], truth[0])
    hull, size = np.maximum(box[1], truth[1]) - np.minimum(box[0], truth[0]), box[1] - box[0]
    i, c, beyond = common.prod(), hull.prod(), (box - truth) * outwards
    u = size.prod() + (truth[1] - truth[0]).prod() - i
    di, dc = outwards * (beyond < 0) * common[::-1], outwards * (beyond > 0) * hull[::-1]
    du = outwards * size[::-1] - di
    return (du * c - u * dc) / c**2 + ((di * u - i * du) / u**2 if common.min() > 0 else 0)


@register("RegionLoss")
class RegionLoss(YoloLoss):
    """YOLOv2's form of Yolov3, as MobileNet-YOLO has it: classes have a softmax, and `biases` are in cells.

    Each truth trains one anchor: the most alike, or with `bias_match: 0` the one that predicts the most alike
    size. With `rescore`, its objectness is trained towards its overlap, and otherwise towards 1.
    """

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = settings = spec.region_loss_param
        require(settings.num_class and settings.coords == 4, "num_class must be positive, and coords 4")
        anchors = chosen_anchors(anchor_sizes(settings.biases, 1), range(settings.num), settings.num)
        self.layout = AnchorMap(anchors, settings.num_class)

    def background_error(self, objectness: Floats) -> Floats:
        return self.settings.noobject_scale * objectness**2 * (1 - objectness)

    def activated(self, cells: Floats) -> Floats:
        values = super().activated(cells)
        values[..., SCORES] = softmax(cells[..., SCORES].T).T
        return values

    def train(self, target: Assignment) -> list[float]:
        settings, anchors = self.settings, self.layout.anchors
        sizes = anchors / target.grid if settings.bias_match else target.predicted[:, 2:]
        anchor = int(self.likeness(sizes, target).argmax())
        values, errors = target.values[anchor], target.errors[anchor]
        overlap = self.overlaps(target.box[None], target.predicted)[0, anchor]
        gain = settings.coord_scale * (1 if settings.rescore else 2 - target.box[2:].prod())
        errors[:OBJECTNESS] = gain * target.box_error(anchor, anchors[anchor])
        wanted = overlap if settings.rescore else 1
        errors[OBJECTNESS] = settings.object_scale * (values[OBJECTNESS] - wanted)
        errors[[0, 1, OBJECTNESS]] *= (values * (1 - values))[[0, 1, OBJECTNESS]]
        is_true = np.arange(self.layout.classes) == target.label
        errors[SCORES] = settings.class_scale * (values[SCORES] - is_true)
        return [overlap]
