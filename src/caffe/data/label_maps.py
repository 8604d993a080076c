"""The file that numbers a detection data set's classes."""

import os

from ..core.errors import DataError
from ..formats import prototxt
from ..formats.files import FilePath
from ..proto.caffe_pb2 import LabelMap


def read_label_map(path: FilePath, unique: bool = False) -> dict[str, int]:
    """Each name's label. Of a name that is listed twice the last counts, unless they must be unique."""
    labels: dict[str, int] = {}
    for item in prototxt.read(path, LabelMap).item:
        if not (item.HasField("name") and item.HasField("label")):
            raise DataError("every item needs a name and a label", place=os.fsdecode(path))
        if unique and item.name in labels:
            raise DataError(f'the name "{item.name}" is listed twice', place=os.fsdecode(path))
        labels[item.name] = item.label
    return labels
