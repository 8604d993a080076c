"""Arrays to BlobProto and Datum messages, and back. Floats come back as float64, as pycaffe's do."""

from collections.abc import Iterable, Sequence
from math import prod

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.errors import ShapeError
from ..formats.blobs import parsed
from ..proto.caffe_pb2 import BlobProto, BlobProtoVector, Datum


def blobproto_to_array(blob: BlobProto, return_diff: bool = False) -> NDArray:
    """Return a BlobProto's data, or with `return_diff` its diff, as a float64 array of its shape."""
    values = (blob.diff or blob.double_diff) if return_diff else (blob.data or blob.double_data)
    legacy = "num", "channels", "height", "width"
    shape = [getattr(blob, axis) for axis in legacy] if any(map(blob.HasField, legacy)) else blob.shape.dim
    return shaped(np.array(values, np.float64), shape, "blob")


def array_to_blobproto(arr: ArrayLike, diff: ArrayLike | None = None) -> BlobProto:
    """Return a BlobProto that holds the array as float32, and `diff` if that is given."""
    return BlobProto(
        shape={"dim": np.shape(arr)}, data=floats(arr), diff=() if diff is None else floats(diff)
    )


def arraylist_to_blobprotovector_str(arraylist: Iterable[ArrayLike]) -> bytes:
    """Return the bytes of a serialized BlobProtoVector that holds these arrays."""
    return BlobProtoVector(blobs=[array_to_blobproto(array) for array in arraylist]).SerializeToString()


def blobprotovector_str_to_arraylist(str: bytes) -> list[NDArray]:
    """Return the arrays in the bytes of a serialized BlobProtoVector, as float64."""
    return [blobproto_to_array(blob) for blob in parsed(str, BlobProtoVector).blobs]


def array_to_datum(arr: NDArray, label: int | None = None) -> Datum:
    """Return a Datum for an array of channels x height x width.

    An array of uint8 goes into the Datum's `data`, and any other into its `float_data`.
    """
    if arr.ndim != 3:
        raise ShapeError(f"Incorrect array shape. A Datum has channels, height and width, not {arr.shape}")
    datum = Datum()
    datum.channels, datum.height, datum.width = arr.shape
    if arr.dtype == np.uint8:
        datum.data = arr.tobytes()
    else:
        datum.float_data.extend(floats(arr))
    if label is not None:
        datum.label = int(label) if label % 1 == 0 else label
    return datum


def datum_to_array(datum: Datum) -> NDArray:
    """Return a Datum's values as channels x height x width: uint8 for bytes, and float64 for floats.

    A Datum that holds an encoded image file raises a `ShapeError`. `load_image` can decode its `data`.
    """
    if datum.encoded:
        raise ShapeError(
            "the Datum holds an image file, not an array",
            hint="Decode it with caffe.io.load_image(io.BytesIO(datum.data)).",
        )
    data = datum.data
    values = np.frombuffer(data, np.uint8).copy() if data else np.array(datum.float_data, np.float64)
    return shaped(values, (datum.channels, datum.height, datum.width), "Datum")


def floats(values: ArrayLike) -> list[float]:
    return np.asarray(values, np.float64).ravel().tolist()


def shaped(values: NDArray, shape: Sequence[int], noun: str) -> NDArray:
    if values.size != prod(shape) or min(shape, default=0) < 0:
        raise ShapeError(f"cannot reshape the {values.size} values of a {noun} into its shape {tuple(shape)}")
    return values.reshape(tuple(shape))
