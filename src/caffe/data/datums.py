"""Datum, the record of Caffe's databases: an image as bytes, floats or an encoded file, with a label."""

from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from ..core.errors import DataError
from ..core.shapes import Shape
from ..formats import wire
from ..proto.caffe_pb2 import Datum, DatumLabels
from .images import Colors, decode_image

DATA, FLOAT_DATA = Datum.DATA_FIELD_NUMBER, Datum.FLOAT_DATA_FIELD_NUMBER
TAIL_BYTES = 13  # of the longest label, and the field "encoded"


def parse_datum(value: bytes) -> Datum:
    try:
        return Datum.FromString(value)
    except DecodeError:
        raise DataError("it is damaged, or is not a Datum") from None


def all_labels(value: bytes) -> list[int]:
    """Every label of a record that has several. Parsed as a Datum, it would keep only the last."""
    try:
        return list(DatumLabels.FromString(value).label)
    except DecodeError:
        raise DataError("it is damaged, or is not a Datum") from None


def datum_image(datum: Datum, colors: Colors = "stored") -> NDArray:
    """Channels x height x width, as bytes or floats. As in Caffe, `colors` acts on encoded images alone."""
    if datum.encoded:
        return decode_image(datum.data, colors).transpose(2, 0, 1)
    shape = datum.channels, datum.height, datum.width
    data = datum.data  # each access copies it
    values = np.frombuffer(data, np.uint8) if data else np.array(datum.float_data, np.float32)
    if min(shape) < 1 or values.size != prod(shape):
        raise DataError(f"it declares the shape {shape}, but holds {values.size} values")
    return values.reshape(shape)


def stack_plain(values: list[bytes]) -> tuple[NDArray, list[int]] | None:
    """The stacked images and the labels, or None unless all records are raw bytes of one shape.

    It slices the pixels out of records that are laid out as Caffe writes them. With small images, parsing
    each record would cost more than all the rest of a batch.
    """
    try:
        first = parse_datum(values[0])
        shape, size = (first.channels, first.height, first.width), len(first.data)
        if min(shape) < 1 or size != prod(shape):
            return None
        head = (
            shaped_datum(shape).SerializeToString() + wire.varint(8 * DATA + wire.BYTES) + wire.varint(size)
        )
        start, end = len(head), len(head) + size
        tails = {len(value) - end for value in values}
        if {value[:start] for value in values} != {head} or min(tails) < 0 or max(tails) > TAIL_BYTES:
            return None
        labels = [label_in(value[end:]) for value in values]
    except DataError:
        return None
    pixels = b"".join([value[start:end] for value in values])
    return np.frombuffer(pixels, np.uint8).reshape(-1, *shape), labels


@lru_cache(maxsize=4096)
def label_in(tail: bytes) -> int:
    """The label in the bytes after a record's pixels. Any other field but `encoded: false` is an error."""
    datum = parse_datum(tail)
    if datum.encoded or {field.name for field, _ in datum.ListFields()} - {"label", "encoded"}:
        raise DataError("it holds more than a label after its pixels")
    return datum.label


def shaped_datum(shape: Shape, **fields: Any) -> Datum:
    channels, height, width = shape
    return Datum(channels=channels, height=height, width=width, **fields)


def raw_datum(image: NDArray[np.uint8], **fields: Any) -> Datum:
    """A Datum of bytes, from channels x height x width."""
    return shaped_datum(image.shape, data=image.tobytes(), **fields)


def raw_record(image: NDArray[np.uint8], label: int) -> bytes:
    return raw_datum(image, label=label).SerializeToString()


def float_record(values: NDArray[np.float32]) -> bytes:
    """A serialized Datum of floats, from channels x height x width.

    The floats are not packed: each has its own tag, which every protobuf library reads.
    """
    tagged = np.empty(values.size, [("tag", "u1"), ("value", "<f4")])
    tagged["tag"], tagged["value"] = 8 * FLOAT_DATA + wire.FIXED32, values.reshape(-1)
    return shaped_datum(values.shape).SerializeToString() + tagged.tobytes()
