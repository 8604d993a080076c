"""Batches from LMDB and LevelDB."""

import numpy as np
from numpy.typing import NDArray

from ...core.errors import DataError
from ...data.databases import Cursor, open_database, record_name
from ...data.datums import all_labels, datum_image, parse_datum, stack_plain
from ...data.prefetch import parallel_map
from ...data.share import Share
from ...data.shuffling import ShuffledRecords
from ...data.storage import Record
from ...proto.caffe_pb2 import DataParameter, LayerParameter
from ..registry import register
from .base import Batch, FeedingLayer, concerning


class DatabaseLayer(FeedingLayer):
    """The base of the layers that read the database that `data_param` names."""

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec, spec.data_param.source, spec.data_param.batch_size)

    def open(self) -> None:
        self.cursor = Cursor(open_database(self.source, DataParameter.DB.Name(self.spec.data_param.backend)))
        shuffles = self.spec.data_param.shuffle or self.spec.data_param.shuffle_pool_size > 1
        self.shuffled = ShuffledRecords(self.cursor.database) if shuffles else None

    def records_of(self, share: Share) -> list[Record]:
        return self.shuffled.read(share) if self.shuffled else self.cursor.read(share.numbers)

    def name_of(self, record: Record) -> str:
        return record_name(self.cursor.database, record[0])


@register("Data")
class Data(DatabaseLayer):
    """Images and labels from the Datums of an LMDB or a LevelDB, in the order of their keys, over and over.

    With `shuffle` or a `shuffle_pool_size`, each epoch has a new order. If the first record has several
    labels, as caffe_ocr stores a text, all must have as many, and the second top is (N, L, 1, 1).
    """

    def open(self) -> None:
        self.transform = self.plain_transform()
        super().open()
        with concerning(self.name_of(first := next(self.cursor.database.records()))):
            self.label_count = len(all_labels(first[1]))

    def load(self, share: Share) -> Batch:
        records = self.records_of(share)
        if (plain := stack_plain([value for _, value in records])) is not None:
            images, labels = plain
        else:
            images, labels = zip(*parallel_map(self._decode, records), strict=True)
        data = self.transform.batch_for(self.destination, images, share, lambda i: self.name_of(records[i]))
        if self.label_count > 1:
            return data, np.array([*map(self._labels, records)], np.float32)[..., None, None]
        return data, np.array(labels, np.float32)

    def _labels(self, record: Record) -> list[int]:
        if len(labels := all_labels(record[1])) != self.label_count:
            raise DataError(
                f"{self.name_of(record)} has {len(labels)} labels, but the first has {self.label_count}",
                hint="Pad the shorter texts with the blank.",
            )
        return labels

    def _decode(self, record: Record) -> tuple[NDArray, int]:
        with concerning(self.name_of(record)):
            datum = parse_datum(record[1])
            return datum_image(datum, self.transform.colors), datum.label
