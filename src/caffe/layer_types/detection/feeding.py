"""Batches of pictures with their boxes."""

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.blob import Blob
from ...core.errors import DataError
from ...core.random import generator
from ...core.shapes import Floats
from ...data.annotations import BOX, CLASS, DIFFICULT, IMAGE, PADDING, parse_annotated, truth_rows
from ...data.augmentation import Augmentation
from ...data.boxes import sizes
from ...data.datums import datum_image
from ...data.prefetch import parallel_map
from ...data.sampling import Jitter, WindowSampler
from ...data.share import SIZE, Share
from ...data.storage import Record
from ...proto.caffe_pb2 import Datum, ResizeParameter, TransformationParameter
from ..base import require
from ..feeding.base import DETECTION_STEPS, Batch, concerning
from ..feeding.database import DatabaseLayer
from ..registry import register

YOLO_ROWS = 300  # in each image's labels
BATCHES_OF_A_SIZE = 10  # before another `resize_param` is drawn


class Item(NamedTuple):
    image: NDArray  # channels x height x width
    truths: Floats
    label: int | None  # for a record that has one in place of boxes


@register("AnnotatedData")
class AnnotatedData(DatabaseLayer):
    """Augmented pictures, and rows of image, class, instance, x1, y1, x2, y2, difficult for their boxes.

    A batch without boxes has one row of -1. Records that have no annotation type give plain labels.

    `yolo_data_type: 1` gives (N, 1, 300, 5) instead: rows of the class minus 1, the centre and the size, and
    then zeros. They include difficult boxes if `train_diffcult`. With that type or `yolo_data_jitter`, and no
    `batch_sampler`, each side is cropped by up to the jitter. If `resize_param` is repeated, every tenth
    batch draws one by its `prob`.
    """

    def open(self) -> None:
        settings, transform = self.spec.annotated_data_param, self.spec.transform_param
        require(settings.yolo_data_type in (0, 1), "yolo_data_type must be 0 or 1")
        require(0 <= settings.yolo_data_jitter < 1, "yolo_data_jitter must be from 0 to below 1")
        self.transform = self.plain_transform(*DETECTION_STEPS)
        self.augmentations = [self._augmentation(transform)]
        for size in transform.further_resize_param:
            other = deepcopy(transform)
            other.resize_param.CopyFrom(size)
            self.augmentations.append(self._augmentation(other))
        self.chances = np.array([x.settings.resize_param.prob for x in self.augmentations])
        adds_up = self.chances.min() >= 0 and abs(self.chances.sum() - 1) < 0.01
        require(adds_up or len(self.chances) == 1, "the prob of its resize_param blocks must add up to 1")
        super().open()

    def _augmentation(self, transform: TransformationParameter) -> Augmentation:
        settings, mode = self.spec.annotated_data_param, transform.resize_param.resize_mode
        require(
            mode != ResizeParameter.FIT_SMALL_SIZE or self.batch_size == 1,
            "FIT_SMALL_SIZE needs batch_size: 1",
        )
        if settings.batch_sampler:
            return Augmentation(transform, WindowSampler(settings.batch_sampler))
        jitters = settings.yolo_data_jitter and (
            settings.HasField("yolo_data_type") or settings.HasField("yolo_data_jitter")
        )
        jitter = Jitter(settings.yolo_data_jitter, mode == ResizeParameter.FIT_LARGE_SIZE_AND_PAD)
        return Augmentation(transform, jitter if jitters else None)

    def _augmentation_of(self, share: Share) -> Augmentation:
        if len(self.augmentations) == 1:
            return self.augmentations[0]
        random = generator(share.seed, SIZE, share.position // BATCHES_OF_A_SIZE)
        return self.augmentations[random.choice(len(self.chances), p=self.chances / self.chances.sum())]

    def setup(self, bottom: list[Blob], top: list[Blob]) -> None:
        """As in the fork, until the first forward there is a row for each box of the first record."""
        super().setup(bottom, top)
        if len(top) == 2 and top[1].shape[-1] == 8:
            with concerning(self.name_of(first := next(self.cursor.database.records()))):
                boxes = len(truth_rows(parse_annotated(first[1])))
            top[1].reshape(1, 1, max(boxes, 1), 8)

    def load(self, share: Share) -> Batch:
        records, steps = self.records_of(share), self._augmentation_of(share)
        jobs = [(record, share.generator(n)) for record, n in zip(records, share.numbers, strict=True)]
        items = parallel_map(lambda job: self._prepare(steps, *job), jobs)
        data = self.transform.batch([item.image for item in items], share, lambda i: self.name_of(records[i]))
        if len({item.label is None for item in items}) > 1:
            raise DataError(f"the database {self.source} mixes records that have boxes with plain labels")
        if items[0].label is not None:
            return data, np.array([item.label for item in items], np.float32).reshape(-1, 1, 1, 1)
        truths = [
            self._truths(steps, number, item, draws)
            for number, (item, draws) in enumerate(zip(items, self.transform.draws(share), strict=True))
        ]
        if self.spec.annotated_data_param.yolo_data_type:
            return data, np.stack([*map(self._centred, truths, records)])[:, None]
        rows = np.concatenate(truths)
        return data, (rows if len(rows) else np.full((1, 8), PADDING, np.float32))[None, None]

    def _centred(self, truths: Floats, record: Record) -> Floats:
        """One image's ground truth in YOLO's form."""
        if not self.spec.annotated_data_param.train_diffcult:
            truths = truths[truths[:, DIFFICULT] == 0]
        if len(truths) > YOLO_ROWS:
            raise DataError(
                f"{self.name_of(record)} has {len(truths)} boxes, and YOLO's labels hold {YOLO_ROWS}"
            )
        boxes = truths[:, BOX]
        rows = np.column_stack([truths[:, CLASS] - 1, (boxes[:, :2] + boxes[:, 2:]) / 2, sizes(boxes)])
        return np.pad(rows, [(0, YOLO_ROWS - len(rows)), (0, 0)])

    def _truths(self, steps: Augmentation, number: int, item: Item, draws: Sequence[float]) -> Floats:
        """An item's rows, once its picture is cropped and mirrored by these draws."""
        shape = item.image.shape
        crop, mirrored = self.transform.region(shape, draws), self.transform.mirrors(draws)
        rows = steps.cropped(item.truths, shape[1:], crop, mirrored)
        rows[:, IMAGE] = number
        return rows

    def _prepare(self, steps: Augmentation, record: Record, random: "np.random.Generator") -> Item:
        with concerning(self.name_of(record)):
            stored = parse_annotated(record[1])
            image = self._decode(stored.datum).transpose(1, 2, 0)
            image, truths = steps.apply(image, truth_rows(stored), random)
        has_boxes = stored.HasField("type") or self.spec.annotated_data_param.HasField("anno_type")
        return Item(image.transpose(2, 0, 1), truths, None if has_boxes else stored.datum.label)

    def _decode(self, datum: Datum) -> NDArray:
        """Decodes in colour if the mean has three channels, so that one grey photo does not stop training."""
        image = datum_image(datum, self.transform.colors)
        if self.transform.colors == "stored" and len(self.transform.mean) == 3 != len(image):
            return datum_image(datum, "color")
        return image
