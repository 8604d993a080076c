"""Batches from LMDB and LevelDB."""

import numpy as np
from numpy.typing import NDArray

from ...data.databases import Cursor, open_database, record_name
from ...data.datums import datum_image, parse_datum, stack_plain
from ...data.prefetch import parallel_map
from ...data.share import Share
from ...data.storage import Record
from ...proto.caffe_pb2 import DataParameter, LayerParameter
from ..registry import register
from .base import Batch, FeedingLayer, concerning


class DatabaseLayer(FeedingLayer):
    """Reads the database that `data_param` names. A batch's records are `cursor.read(share.numbers)`."""

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec, spec.data_param.source, spec.data_param.batch_size)

    def open(self) -> None:
        self.cursor = Cursor(open_database(self.source, DataParameter.DB.Name(self.spec.data_param.backend)))

    def name_of(self, record: Record) -> str:
        return record_name(self.cursor.database, record[0])


@register("Data")
class Data(DatabaseLayer):
    """Images and labels from the Datums of an LMDB or a LevelDB, in their keys' order and round again."""

    def open(self) -> None:
        self.transform = self.plain_transform()
        super().open()

    def load(self, share: Share) -> Batch:
        records = self.cursor.read(share.numbers)
        if (plain := stack_plain([value for _, value in records])) is not None:
            images, labels = plain
        else:
            images, labels = zip(*parallel_map(self._decode, records), strict=True)
        data = self.transform.batch_for(self.destination, images, share, lambda i: self.name_of(records[i]))
        return data, np.array(labels, np.float32)

    def _decode(self, record: Record) -> tuple[NDArray, int]:
        with concerning(self.name_of(record)):
            datum = parse_datum(record[1])
            return datum_image(datum, self.transform.colors), datum.label
