"""Marking detections right or wrong."""

import os

import numpy as np

from ...core.blob import Blob
from ...core.scope import Counter
from ...core.shapes import Floats
from ...data.annotations import BOX, CLASS, DIFFICULT, IMAGE, PADDING
from ...data.boxes import areas, intersections, overlaps
from ...proto.caffe_pb2 import LayerParameter
from ..base import Arity, HostLayer, require
from ..registry import register
from .pictures import Pictures
from .suppression import best_first
from .truth import check_classes, check_rows

SCORE = 2


@register("DetectionEvaluate")
class DetectionEvaluate(HostLayer):
    """Marks each detection as right or wrong, so that the solver can compute the mAP.

    The top starts with a row for each class: -1, the class, its number of true boxes, -1, -1. Then each
    detection has a row of image, class, score, right, wrong. A detection is right if its IoU with its nearest
    true box reaches `overlap_threshold`, and no detection with a better score has claimed that box.
    """

    is_metric = True
    arity = Arity(bottoms=2, tops=1)
    works_in_place = False
    label_bottoms = (0, 1)

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = settings = spec.detection_evaluate_param
        require(settings.num_classes, "detection_evaluate_param needs num_classes")
        require(settings.overlap_threshold > 0, "overlap_threshold must be positive")
        self.counted = settings.num_classes - (settings.background_label_id < settings.num_classes)
        self.pictures: Pictures | None = None

    def setup(self, bottom: list[Blob], top: list[Blob]) -> None:
        if path := os.fsdecode(self.settings.name_size_file):
            position = self.scope.var("picture").get_mutable(Counter)
            self.pictures = Pictures(path, self.settings.resize_param, position)

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        check_rows(bottom[0], 7, "detections")
        check_rows(bottom[1], 8, "ground truth")
        found = np.count_nonzero(bottom[0].read()[..., CLASS] != -1)
        top[0].reshape(1, 1, self.counted + found, 5)

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        found, truths = bottom[0].read().reshape(-1, 7), bottom[1].read().reshape(-1, 8)
        found = found[found[:, IMAGE] != PADDING]
        truths = truths[np.logical_and.accumulate(truths[:, IMAGE] != PADDING)]
        for labels in truths[:, CLASS], found[found[:, CLASS] != -1, CLASS]:
            check_classes(labels, self.settings.num_classes, self.settings.background_label_id)
        rows = [self._counts(truths)]
        for image in np.unique(found[:, IMAGE]):
            own, own_truths = found[found[:, IMAGE] == image], truths[truths[:, IMAGE] == image]
            for label in np.unique(own[own[:, CLASS] != -1, CLASS]):
                rows.append(self._mark(*(x[x[:, CLASS] == label] for x in (own, own_truths))))
            if self.pictures:
                self.pictures.advance(len(self.pictures.lines))
        top[0].write(np.concatenate(rows)[None, None])

    def _counts(self, truths: Floats) -> Floats:
        """The top's first rows, which give the number of true boxes of each class."""
        classes, rows = self.settings.num_classes, np.full((self.counted, 5), -1, np.float32)
        labels = np.setdiff1d(np.arange(classes), [self.settings.background_label_id])
        counted = truths[~self._excused(truths), CLASS].astype(np.intp)
        rows[:, 1], rows[:, 2] = labels, np.bincount(counted, minlength=classes)[labels]
        return rows

    def _excused(self, truths: Floats) -> np.ndarray:
        """Which true boxes are difficult and left out. A detection of one is neither right nor wrong."""
        return (truths[:, DIFFICULT] != 0) & (not self.settings.evaluate_difficult_gt)

    def _mark(self, found: Floats, truths: Floats) -> Floats:
        """The top's rows for the detections of one class in one image."""
        right, wrong = np.zeros(len(found), bool), np.ones(len(found), bool)
        if len(truths):
            found = found[best_first(found[:, SCORE])]
            with np.errstate(all="ignore"):  # an untrained net's boxes may be infinite
                ious = self._overlaps(found[:, BOX], truths[:, BOX])
            hits = np.flatnonzero(ious.max(1) >= np.float32(self.settings.overlap_threshold))
            nearest = ious[hits].argmax(1)
            right[hits[np.unique(nearest, return_index=True)[1]]] = True
            wrong, excused = ~right, hits[self._excused(truths)[nearest]]
            right[excused] = wrong[excused] = False
        return np.column_stack([found[:, :3], right, wrong])

    def _overlaps(self, found: Floats, truths: Floats) -> Floats:
        if not self.pictures:
            return overlaps(found, truths)
        found, truths = self.pictures.in_pixels(found), self.pictures.in_pixels(truths)
        apart = ((found[:, None, :2] > truths[:, 2:]) | (found[:, None, 2:] < truths[:, :2])).any(2)
        # As in the fork, boxes that are apart have one pixel in common.
        common = np.where(apart, np.float32(1), intersections(found, truths, 1))
        return common / (areas(found, 1)[:, None] + areas(truths, 1) - common)
