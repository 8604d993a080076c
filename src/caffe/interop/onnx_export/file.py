"""An ONNX file, written without a second copy of the weights in memory."""

import os
from collections.abc import Mapping
from typing import BinaryIO

import numpy as np

from ...backends.onnx import model_pb2 as pb
from ...backends.onnx.builder import DATA_TYPES, EXTERNAL, OnnxGraph, to_model
from ...core import log
from ...core.errors import SettingError
from ...core.shapes import Floats
from ...formats.files import FilePath, writing
from ...formats.wire import Chunk, nested

MAX_MODEL_BYTES = 2**31 - 2**20  # protobuf reads no larger message
PAGE = 1 << 16  # external arrays start on a multiple of this, so that a runtime can map them


def require_onnx_name(path: FilePath) -> None:
    """Readers choose a format by the extension. A number, as in "net-1.2", names none."""
    stem, extension = os.path.splitext(name := os.fsdecode(path))
    if extension.lower() not in ("", ".onnx") and not extension[1:].isdecimal():
        raise SettingError(
            f'an export is an ONNX file, but the "{extension}" of {name} promises another format',
            hint=f"Name it {stem.removesuffix('.onnx')}.onnx.",
        )


def write_model(graph: OnnxGraph, name: str, arrays: Mapping[str, Floats], path: FilePath) -> None:
    """If the arrays are too large for one file, they go in a second, with ".data" added to the name."""
    model = to_model(graph, name, {})
    chunks: list[Chunk] = [model.graph.SerializeToString()]
    model.ClearField("graph")
    tensors = [
        (pb.Tensor(name=key, dims=x.shape, data_type=DATA_TYPES[x.dtype.name]), raw(x))
        for key, x in arrays.items()
    ]
    with writing(path) as stream:
        if len(chunks[0]) + sum(tensor.ByteSize() + len(data) for tensor, data in tensors) <= MAX_MODEL_BYTES:
            for tensor, data in tensors:
                chunks += initializer(tensor, *nested(pb.Tensor.RAW_DATA_FIELD_NUMBER, [data]))
        else:
            beside = f"{os.fsdecode(path)}.data"
            log.logger.warning(
                "The weights are over 2 GB, so they go in %s. Keep it beside the model.", beside
            )
            with writing(beside) as data_stream:
                for tensor, data in tensors:
                    chunks += initializer(stored_in(data_stream, os.path.basename(beside), tensor, data))
        stream.writelines([model.SerializeToString(), *nested(pb.Model.GRAPH_FIELD_NUMBER, chunks)])


def raw(array: Floats) -> memoryview:
    return np.ascontiguousarray(array, array.dtype.newbyteorder("<")).reshape(-1).view(np.uint8).data


def initializer(tensor: pb.Tensor, *rest: Chunk) -> list[Chunk]:
    return nested(pb.Graph.INITIALIZER_FIELD_NUMBER, [tensor.SerializeToString(), *rest])


def stored_in(stream: BinaryIO, location: str, tensor: pb.Tensor, data: memoryview) -> pb.Tensor:
    stream.write(bytes(-stream.tell() % PAGE))
    tensor.data_location = EXTERNAL
    for key, value in ("location", location), ("offset", stream.tell()), ("length", len(data)):
        tensor.external_data.add(key=key, value=str(value))
    stream.write(data)
    return tensor
