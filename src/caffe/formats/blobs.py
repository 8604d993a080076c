"""A blob as files store it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from typing import BinaryIO, TypeVar

import numpy as np
from google.protobuf.message import DecodeError, Message
from numpy.typing import NDArray

from ..core.errors import ParseError
from ..core.records import record
from ..core.shapes import Floats, Shape, checked_shape
from ..proto import caffe_pb2 as pb
from . import wire
from .files import FilePath, reading, refuse_stand_ins, writing

M = TypeVar("M", bound=Message)

SHAPE, DATA, DIFF, DOUBLE_DATA, DOUBLE_DIFF = 7, 5, 6, 8, 9
RAW_DATA_TYPE, RAW_DIFF_TYPE, RAW_DATA, RAW_DIFF = range(10, 14)  # NVCaffe's
LEGACY_AXES = range(1, 5)
C3D_AXES, C3D_ARRAYS = range(1, 6), {6: DATA, 7: DIFF}  # C3D 1.0 has a fifth axis where others have the data
FLOATS, DOUBLES = ("<f4", wire.FIXED32), ("<f8", wire.FIXED64)  # with the kind of a value that is not packed
ARRAYS = {DATA: FLOATS, DIFF: FLOATS, DOUBLE_DATA: DOUBLES, DOUBLE_DIFF: DOUBLES}
RAW_TYPES: dict[int, str] = {pb.DOUBLE: "<f8", pb.FLOAT: "<f4", pb.FLOAT16: "<f2"}


@record
class StoredBlob:
    data: Floats
    diff: Floats | None = None
    legacy: bool = False  # the file gives num, channels, height and width, whatever axes the blob had

    def fits(self, shape: Shape) -> bool:
        """Whether it has this shape. A legacy shape also fits with its leading 1s left out."""
        return self.data.shape == ((1,) * (self.data.ndim - len(shape)) + shape if self.legacy else shape)


class CountError(ParseError):
    """A blob has another number of values than its shape."""

    def __init__(self, shape: Shape, count: int) -> None:
        super().__init__(f"a blob of shape {shape} holds {count} values")
        self.count = count


def read_blob(reader: wire.Reader, length: int) -> StoredBlob:
    """The BlobProto in the next `length` bytes. As in protobuf, a field of the wrong kind is ignored."""
    numbers: dict[int, int] = {}
    dims: list[int] = []
    parts: dict[int, list[NDArray]] = {number: [] for number in ARRAYS}
    raw: dict[int, bytes] = {}
    end = reader.stream.tell() + length
    for number, kind, value in reader.fields(length):
        field = C3D_ARRAYS.get(number, number) if DATA in numbers else number
        if kind == wire.VARINT:
            numbers[number] = (value + 2**31) % 2**32 - 2**31  # all are int32
        elif field in ARRAYS:
            dtype, single = ARRAYS[field]
            if kind == single:
                parts[field].append(reader.unpacked(8 * number + kind, dtype, end))
            elif kind == wire.BYTES and value:
                parts[field].append(reader.array(value, dtype))
        elif (number, kind) == (SHAPE, wire.BYTES):
            dims += parsed(reader.read(value), pb.BlobShape).dim
        elif number in (RAW_DATA, RAW_DIFF) and kind == wire.BYTES:
            raw[number] = reader.read(value)
    data, diff = parts[DOUBLE_DATA] or parts[DATA], parts[DOUBLE_DIFF] or parts[DIFF]
    if not data:  # if there are ordinary values, NVCaffe's field numbers mean something else
        data = raw_values(raw.get(RAW_DATA), numbers.get(RAW_DATA_TYPE))
        diff = diff or raw_values(raw.get(RAW_DIFF), numbers.get(RAW_DIFF_TYPE))
    legacy = any(number in numbers for number in LEGACY_AXES)
    axes = C3D_AXES if DATA in numbers else LEGACY_AXES
    shape = checked_shape([numbers.get(number, 0) for number in axes] if legacy else dims)
    return StoredBlob(joined(data, shape), joined(diff, shape) if diff else None, legacy)


def raw_values(data: bytes | None, kind: int | None) -> list[NDArray]:
    if not data:
        return []
    if kind is None or kind not in RAW_TYPES:
        raise ParseError("a blob's raw values are of none of the types double, float and half")
    return [wire.Reader(io.BytesIO(data)).array(len(data), RAW_TYPES[kind])]


def joined(parts: list[NDArray], shape: Shape) -> Floats:
    values = parts[0] if len(parts) == 1 else np.concatenate(parts or [np.empty(0)])
    if values.size != prod(shape):
        raise CountError(shape, values.size)
    with np.errstate(all="ignore"):
        return values.astype(np.float32, copy=False).reshape(shape)


def encode_blob(blob: StoredBlob) -> list[wire.Chunk]:
    shape = blob.data.shape
    if blob.legacy and len(shape) == 4:
        head = pb.BlobProto(num=shape[0], channels=shape[1], height=shape[2], width=shape[3])
    else:
        head = pb.BlobProto(shape={"dim": shape})
    chunks: list[wire.Chunk] = [head.SerializeToString()]
    for number, values in (DATA, blob.data), (DIFF, blob.diff):
        if values is not None and values.size:
            flat = np.ascontiguousarray(values, "<f4").reshape(-1)
            chunks += wire.nested(number, [flat.view(np.uint8).data])
    return chunks


def decode_blob(data: bytes) -> StoredBlob:
    return read_blob(wire.Reader(io.BytesIO(data)), len(data))


def parsed(data: bytes, kind: type[M]) -> M:
    try:
        return kind.FromString(data)
    except (DecodeError, UnicodeDecodeError):
        raise ParseError(f"a stored {kind.DESCRIPTOR.name} is damaged") from None


@contextmanager
def binary_file(path: FilePath) -> Iterator[wire.Reader]:
    with reading(path) as stream:
        yield checked_reader(stream)


def checked_reader(stream: BinaryIO) -> wire.Reader:
    """A reader of the stream, after refusing an empty file or a failed download."""
    if not (start := stream.read(1024)):
        raise ParseError("the file is empty", hint="It may have been truncated. Get it again.")
    refuse_stand_ins(start)
    return wire.Reader(stream)


def read_blob_file(path: FilePath) -> StoredBlob:
    """A .binaryproto, such as a mean image."""
    with binary_file(path) as reader:
        return read_blob(reader, reader.size)


def write_blob_file(blob: StoredBlob, path: FilePath) -> None:
    with writing(path) as stream:
        stream.writelines(encode_blob(blob))
