"""AnnotatedDatum, the record of a detection database: a Datum, and boxes grouped by class."""

from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from google.protobuf.message import DecodeError

from ..core.errors import DataError
from ..core.shapes import Floats
from ..proto.caffe_pb2 import AnnotatedDatum, AnnotationGroup, NormalizedBBox

BOX = slice(3, 7)  # of a row of ground truth: image, class, instance, x1, y1, x2, y2, difficult
IMAGE, CLASS, DIFFICULT = 0, 1, 7
PADDING = -1  # the image's number in a row that holds no box

corners_of = attrgetter("xmin", "ymin", "xmax", "ymax")


class Truth(NamedTuple):
    """A ground-truth box, in fractions of its picture."""

    label: int
    box: list[float]
    difficult: bool


def parse_annotated(value: bytes) -> AnnotatedDatum:
    try:
        record = AnnotatedDatum.FromString(value)
    except DecodeError:
        raise DataError("it is damaged, or is not an AnnotatedDatum") from None
    if not record.HasField("datum"):
        raise DataError("it is not an AnnotatedDatum", hint="Make the database with convert_annoset.")
    return record


def truth_rows(record: AnnotatedDatum) -> Floats:
    """The record's boxes as rows of ground truth, with 0 as the image's number."""
    rows = [
        (0, group.group_label, x.instance_id, *corners_of(x.bbox), x.bbox.difficult)
        for group in record.annotation_group
        for x in group.annotation
    ]
    if not np.isfinite(truths := np.array(rows, np.float32).reshape(-1, 8)).all():
        raise DataError("it has a box with a corner that is not finite")
    return truths


def grouped(truths: Iterable[Truth]) -> list[AnnotationGroup]:
    """Groups the boxes by class, in the order in which the classes first appear."""
    groups: dict[int, AnnotationGroup] = {}
    for label, (x1, y1, x2, y2), difficult in truths:
        members = groups.setdefault(label, AnnotationGroup(group_label=label)).annotation
        box = NormalizedBBox(xmin=x1, ymin=y1, xmax=x2, ymax=y2, difficult=difficult)
        members.add(instance_id=len(members), bbox=box)
    return list(groups.values())
