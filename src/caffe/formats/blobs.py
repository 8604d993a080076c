"""A blob as files store it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod
from typing import BinaryIO, TypeVar

import numpy as np
from google.protobuf.message import DecodeError, Message
from numpy.typing import NDArray

from ..core.errors import ParseError
from ..core.shapes import Floats, Shape, checked_shape
from ..proto import caffe_pb2 as pb
from . import wire
from .files import FilePath, reading, refuse_stand_ins, writing

M = TypeVar("M", bound=Message)

SHAPE, DATA, DIFF = 7, 5, 6
# By field number: whether it holds data or diff, and its type. NVCaffe's raw bytes name theirs in a field.
ARRAYS = {DATA: ("data", "<f4"), DIFF: ("diff", "<f4"), 8: ("data", "<f8"), 9: ("diff", "<f8")}
RAW = {12: ("data", 10), 13: ("diff", 11)}
RAW_TYPES: dict[int, str] = {pb.DOUBLE: "<f8", pb.FLOAT: "<f4", pb.FLOAT16: "<f2"}


@dataclass(frozen=True, eq=False)
class StoredBlob:
    data: Floats
    diff: Floats | None = None
    legacy: bool = False  # its shape is num, channels, height and width, whatever the blob's was

    def fits(self, shape: Shape) -> bool:
        return self.data.shape == ((1,) * (4 - len(shape)) + shape if self.legacy else shape)


def read_blob(reader: wire.Reader, length: int) -> StoredBlob:
    """The BlobProto in the next `length` bytes."""
    numbers: dict[int, int] = {}
    shape = pb.BlobShape()
    parts: dict[str, list[NDArray]] = {"data": [], "diff": []}
    raw = []
    for number, kind, value in reader.fields(length):
        if kind == wire.VARINT:
            numbers[number] = value
        elif number == SHAPE:
            shape = parsed(reader.read(value), pb.BlobShape)
        elif number in ARRAYS:
            parts[ARRAYS[number][0]].append(reader.array(value, ARRAYS[number][1]))
        elif number in RAW:
            raw.append((*RAW[number], reader.read(value)))
    for part, type_field, data in raw:
        if (dtype := RAW_TYPES.get(numbers.get(type_field, -1))) is None:
            raise ParseError("a blob's raw values are of none of the types double, float and half")
        parts[part] = [wire.Reader(io.BytesIO(data)).array(len(data), dtype)]
    legacy = any(number in numbers for number in range(1, 5))
    sizes = checked_shape([numbers.get(number, 0) for number in range(1, 5)] if legacy else shape.dim)
    diff = joined(parts["diff"], sizes) if any(map(len, parts["diff"])) else None
    return StoredBlob(joined(parts["data"], sizes), diff, legacy)


def joined(parts: list[NDArray], shape: Shape) -> Floats:
    values = parts[0] if len(parts) == 1 else np.concatenate(parts or [np.empty(0)])
    if values.size != prod(shape):
        raise ParseError(f"a blob of shape {shape} holds {values.size} values")
    with np.errstate(all="ignore"):
        return values.astype(np.float32, copy=False).reshape(shape)


def encode_blob(blob: StoredBlob) -> list[wire.Chunk]:
    shape = blob.data.shape
    if blob.legacy:
        head = pb.BlobProto(num=shape[0], channels=shape[1], height=shape[2], width=shape[3])
    else:
        head = pb.BlobProto(shape={"dim": shape})
    chunks: list[wire.Chunk] = [head.SerializeToString()]
    for number, values in (DATA, blob.data), (DIFF, blob.diff):
        if values is not None and values.size:
            chunks += wire.nested(
                number, [np.ascontiguousarray(values, "<f4").reshape(-1).view(np.uint8).data]
            )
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
