"""Batches of pictures with their boxes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.blob import Blob
from ...core.errors import DataError
from ...core.shapes import Floats
from ...data.annotations import IMAGE, PADDING, parse_annotated, truth_rows
from ...data.augmentation import Augmentation
from ...data.datums import datum_image
from ...data.prefetch import parallel_map
from ...data.share import Share
from ...data.storage import Record
from ...data.transform import Transform
from ...proto.caffe_pb2 import Datum, ResizeParameter
from ..base import require
from ..feeding.base import Batch, concerning
from ..feeding.database import DatabaseLayer
from ..registry import register


class Item(NamedTuple):
    image: NDArray  # channels x height x width
    truths: Floats
    label: int | None  # for a record that has one in place of boxes


@register("AnnotatedData")
class AnnotatedData(DatabaseLayer):
    """Augmented pictures, and rows of image, class, instance, x1, y1, x2, y2, difficult for their boxes.

    A batch without boxes has one row of -1. Records that have no annotation type give plain labels.
    """

    def open(self) -> None:
        settings, transform = self.spec.annotated_data_param, self.spec.transform_param
        require(
            transform.resize_param.resize_mode != ResizeParameter.FIT_SMALL_SIZE or self.batch_size == 1,
            "FIT_SMALL_SIZE needs batch_size: 1",
        )
        self.transform = Transform(transform, self.training)
        self.augmentation = Augmentation(transform, settings.batch_sampler)
        super().open()

    def setup(self, bottom: list[Blob], top: list[Blob]) -> None:
        """As in the fork, until the first forward there is a row for each box of the first record."""
        super().setup(bottom, top)
        if len(top) == 2 and top[1].shape[-1] == 8:
            with concerning(self.name_of(first := next(self.cursor.database.records()))):
                boxes = len(truth_rows(parse_annotated(first[1])))
            top[1].reshape(1, 1, max(boxes, 1), 8)

    def load(self, share: Share) -> Batch:
        records = self.cursor.read(share.numbers)
        jobs = [(record, share.generator(n)) for record, n in zip(records, share.numbers, strict=True)]
        items = parallel_map(lambda job: self._prepare(*job), jobs)
        data = self.transform.batch([item.image for item in items], share, lambda i: self.name_of(records[i]))
        if len({item.label is None for item in items}) > 1:
            raise DataError(f"the database {self.source} mixes records that have boxes with plain labels")
        if items[0].label is not None:
            return data, np.array([item.label for item in items], np.float32).reshape(-1, 1, 1, 1)
        rows = np.concatenate([*map(self._truths, range(len(items)), items, self.transform.draws(share))])
        return data, (rows if len(rows) else np.full((1, 8), PADDING, np.float32))[None, None]

    def _truths(self, number: int, item: Item, draws: Sequence[float]) -> Floats:
        """An item's rows, once its picture is cropped and mirrored by these draws."""
        shape = item.image.shape
        crop, mirrored = self.transform.region(shape, draws), self.transform.mirrors(draws)
        rows = self.augmentation.cropped(item.truths, shape[1:], crop, mirrored)
        rows[:, IMAGE] = number
        return rows

    def _prepare(self, record: Record, random: "np.random.Generator") -> Item:
        with concerning(self.name_of(record)):
            stored = parse_annotated(record[1])
            image = self._decode(stored.datum).transpose(1, 2, 0)
            image, truths = self.augmentation.apply(image, truth_rows(stored), random)
        has_boxes = stored.HasField("type") or self.spec.annotated_data_param.HasField("anno_type")
        return Item(image.transpose(2, 0, 1), truths, None if has_boxes else stored.datum.label)

    def _decode(self, datum: Datum) -> NDArray:
        """A mean of three channels asks for colour. The fork would stop at a data set's one grey photo."""
        image = datum_image(datum, self.transform.colors)
        if self.transform.colors == "stored" and len(self.transform.mean) == 3 != len(image):
            return datum_image(datum, "color")
        return image
