"""Datum, the record of Caffe's databases: an image as bytes, floats or an encoded file, with a label."""

from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from ..core.errors import DataError
from ..formats import wire
from ..proto.caffe_pb2 import Datum
from .images import Colors, decode_image

FLOAT_DATA = Datum.FLOAT_DATA_FIELD_NUMBER


def parse_datum(value: bytes) -> Datum:
    try:
        return Datum.FromString(value)
    except DecodeError:
        raise DataError("it is damaged, or is not a Datum") from None


def datum_image(datum: Datum, colors: Colors = "stored") -> NDArray:
    """Channels x height x width, as bytes or floats. As in Caffe, `colors` acts on encoded images alone."""
    if datum.encoded:
        return decode_image(datum.data, colors).transpose(2, 0, 1)
    shape = datum.channels, datum.height, datum.width
    values = np.frombuffer(data, np.uint8) if (data := datum.data) else float_values(datum)
    if min(shape) < 1 or values.size != shape[0] * shape[1] * shape[2]:
        raise DataError(f"it declares the shape {shape}, but holds {values.size} values")
    return values.reshape(shape)


def float_values(datum: Datum) -> NDArray:
    return np.array(datum.float_data, np.float32)


def stack_plain(values: list[bytes]) -> tuple[NDArray, list[int]] | None:
    """The images and labels of these records, if all are sound, raw bytes and of one shape.

    With small images, an array for each record would cost more than all the rest of a batch.
    """
    try:
        datums = list(map(Datum.FromString, values))
    except DecodeError:
        return None
    kinds = {(datum.encoded, datum.channels, datum.height, datum.width) for datum in datums}
    encoded, channels, height, width = kinds.pop()
    if kinds or encoded or min(channels, height, width) < 1:
        return None
    pixels = [datum.data for datum in datums]
    if set(map(len, pixels)) != {channels * height * width}:
        return None
    images = np.frombuffer(b"".join(pixels), np.uint8).reshape(-1, channels, height, width)
    return images, [datum.label for datum in datums]


def raw_datum(image: NDArray[np.uint8], **fields: Any) -> Datum:
    """From channels x height x width."""
    channels, height, width = image.shape
    return Datum(channels=channels, height=height, width=width, data=image.tobytes(), **fields)


def raw_record(image: NDArray[np.uint8], label: int) -> bytes:
    return raw_datum(image, label=label).SerializeToString()


def float_record(values: NDArray[np.float32]) -> bytes:
    """From channels x height x width. Each float has its own tag, which every protobuf library reads."""
    channels, height, width = values.shape
    tagged = np.empty(values.size, [("tag", "u1"), ("value", "<f4")])
    tagged["tag"], tagged["value"] = 8 * FLOAT_DATA + wire.FIXED32, values.reshape(-1)
    return Datum(channels=channels, height=height, width=width).SerializeToString() + tagged.tobytes()
