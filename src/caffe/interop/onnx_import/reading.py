"""An ONNX file in memory, with all its weights, so that ONNX Runtime is never given a path to follow."""

import os
from collections.abc import Iterator
from math import prod
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from ...backends.onnx import model_pb2 as pb
from ...backends.onnx.builder import EXTERNAL
from ...core.errors import LimitError, ParseError, located
from ...core.shapes import checked_shape
from ...formats.blobs import binary_file
from ...formats.files import FilePath, reading
from ..stock.pair import MOST_BYTES

# By ONNX's number: the element type, and the field that has the values unless they are raw.
ELEMENTS = {
    1: ("float32", "float_data"),
    2: ("uint8", "int32_data"),
    3: ("int8", "int32_data"),
    4: ("uint16", "int32_data"),
    5: ("int16", "int32_data"),
    6: ("int32", "int32_data"),
    7: ("int64", "int64_data"),
    9: ("bool", "int32_data"),
    10: ("float16", "int32_data"),
    11: ("float64", "double_data"),
    12: ("uint32", "uint64_data"),
    13: ("uint64", "uint64_data"),
}
ELEMENT_NUMBERS = {name: number for number, (name, _) in ELEMENTS.items()}


def too_large() -> LimitError:
    return LimitError("the model is larger than 2 GB, which is the most that Caffe reads")


def read_onnx(path: FilePath) -> tuple[pb.Model, list[str]]:
    """The model, and the files that it came from."""
    with binary_file(path) as reader:
        if reader.size > MOST_BYTES:
            raise too_large()
        if pb.Model.GRAPH_FIELD_NUMBER not in {number for number, _, _ in reader.fields(reader.size)}:
            raise ParseError("the file has no graph, so it is not an ONNX model")
        reader.stream.seek(0)
        try:
            model = pb.Model.FromString(reader.read(reader.size))
        except (DecodeError, UnicodeDecodeError):
            raise ParseError("the file is damaged, or is not an ONNX model") from None
    with located(name := os.fsdecode(path)):
        model.DiscardUnknownFields()
        if not model.graph.output or not model.opset_import:
            raise ParseError("the file names no outputs or no opset, so it is not a whole ONNX model")
        if model.graph.sparse_initializer:
            raise ParseError("it has sparse weights, which cannot be read", hint="Export them as dense ones.")
        external = [tensor for tensor in tensors_in(model) if tensor.data_location == EXTERNAL]
        if reader.size + sum(map(byte_count, external)) > MOST_BYTES:
            raise too_large()
        return model, [name, *{fetch_data(tensor, name) for tensor in external}]


def tensors_in(message: Any) -> Iterator[pb.Tensor]:
    """The message's tensors at any depth. It also raises a ParseError for a name that is not text."""
    if isinstance(message, pb.Tensor):
        texts = [
            message.name,
            *(text for entry in message.external_data for text in (entry.key, entry.value)),
        ]
        require_text(texts)
        yield message
        return
    for field, value in message.ListFields():
        values = value if hasattr(value, "append") else [value]
        if field.message_type:
            for part in values:
                yield from tensors_in(part)
        elif field.type == field.TYPE_STRING:
            require_text(values)


def require_text(values: list[Any]) -> None:
    if any(isinstance(text, bytes) or "\0" in text for text in values):
        raise ParseError("the file is damaged: a name in it is not text")


def element_type(number: int, name: str) -> np.dtype:
    if number not in ELEMENTS:
        raise ParseError(
            f'"{name}" has elements of ONNX\'s type {number}, which cannot be read',
            hint="Export the model in float32.",
        )
    return np.dtype(ELEMENTS[number][0])


def byte_count(tensor: pb.Tensor) -> int:
    return prod(checked_shape(tensor.dims)) * element_type(tensor.data_type, tensor.name).itemsize


def fetch_data(tensor: pb.Tensor, model: str) -> str:
    """Moves the values from their own file into the tensor. Returns that file's path."""
    entries = {entry.key: entry.value for entry in tensor.external_data}
    location, offset = entries.get("location", ""), entries.get("offset") or "0"
    path = os.path.realpath(os.path.join(os.path.dirname(model), location))
    # A download cache may hold the model and its data as links to two files in another folder.
    folders = os.path.realpath(os.path.dirname(model)), os.path.dirname(os.path.realpath(model))
    if os.path.isabs(location) or not any(path.startswith(os.path.join(x, "")) for x in folders):
        raise ParseError(f'the data of "{tensor.name}" is said to lie outside its folder, in "{location}"')
    if not os.path.isfile(path):
        raise ParseError(f'its weights are in "{location}", and there is no such file beside it')
    size = byte_count(tensor)
    is_number = offset.isascii() and offset.isdecimal() and len(offset) < 19
    if not is_number or entries.get("length", str(size)) != str(size):
        raise ParseError(f'the file is damaged: the offset or the length of "{tensor.name}" makes no sense')
    if int(offset) + size > os.path.getsize(path):
        raise ParseError(
            f'"{location}" is truncated: it ends before "{tensor.name}" does', hint="Get it again."
        )
    with reading(path) as stream:
        stream.seek(int(offset))
        tensor.raw_data = stream.read(size)
    tensor.ClearField("external_data")
    tensor.ClearField("data_location")
    return path


def as_array(tensor: pb.Tensor) -> NDArray:
    dtype, shape, raw = element_type(tensor.data_type, tensor.name), tuple(tensor.dims), tensor.raw_data
    listed = getattr(tensor, ELEMENTS[tensor.data_type][1])
    if (len(raw) or len(listed) * dtype.itemsize) != byte_count(tensor):
        raise ParseError(f'the file is damaged: the values of "{tensor.name}" do not fill the shape {shape}')
    if raw:
        return np.frombuffer(raw, dtype.newbyteorder("<")).reshape(shape)
    values = np.array(listed)
    if dtype == np.float16:  # listed as their bit patterns
        return values.astype(np.uint16).view(dtype).reshape(shape)
    return values.astype(dtype).reshape(shape)


def as_tensor(name: str, values: NDArray) -> pb.Tensor:
    number = ELEMENT_NUMBERS[values.dtype.name]
    return pb.Tensor(name=name, dims=values.shape, data_type=number, raw_data=values.tobytes())
