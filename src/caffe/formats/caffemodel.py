"""Weights in protobuf's binary format. Only names and blobs are read, since forks agree on nothing else."""

import re
from typing import BinaryIO

from ..core.errors import ParseError
from ..proto import caffe_pb2 as pb
from . import wire
from .blobs import StoredBlob, checked_reader, encode_blob, parsed, read_blob
from .files import FilePath, writing
from .prototxt import as_name
from .text_syntax import shortened
from .weights import StoredLayer, references, solverstate_instead, with_shared

NET = pb.NetParameter
# The fields for a layer's name and blobs, in today's message, V1's and V0's.
LAYER, V1_LAYER, V0_LAYER = (1, 7), (4, 6), (1, 50)
PROTOTXT = re.compile(rb"(\xef\xbb\xbf)?(\s++|#[^\r\n\x00-\x08]*+)*+[a-z_]+\s*[:{][^\x00-\x08\x0e-\x1f]*+\Z")
MEAN_IMAGE = re.compile(rb"\x08\x01\x10.\x18", re.DOTALL)  # num 1, then channels and height
PLAIN_TEXT = re.compile(rb"[ -~][ -~\t\r\n]{7,}+\Z")


def read_caffemodel(stream: BinaryIO) -> list[StoredLayer]:
    reader = checked_reader(stream)
    refuse_other_kinds(reader.read(1 << 14))
    stream.seek(0)
    layers, note = [], NET()
    for number, kind, value in reader.fields(reader.size):
        match number, kind:
            case NET.LAYER_FIELD_NUMBER, wire.BYTES:
                layers.append(read_layer(reader, value, LAYER))
            case NET.LAYERS_FIELD_NUMBER, wire.BYTES:
                layers.append(read_layer(reader, value, V1_LAYER))
            case NET.SHARED_BLOB_FIELD_NUMBER, wire.BYTES:
                note.shared_blob.append(parsed(reader.read(value), pb.SharedBlob))
            case NET.FORMAT_VERSION_FIELD_NUMBER, wire.VARINT:
                note.format_version = min(value, 2**32 - 1)
    if not layers and not note.format_version:
        raise ParseError("the file holds no layers, so it is not a caffemodel")
    return with_shared(layers, note)


def refuse_other_kinds(start: bytes) -> None:
    if PROTOTXT.match(start):
        raise ParseError(
            "this is a prototxt, where weights were expected",
            hint="The arguments look swapped: the prototxt comes first, and then the weights.",
        )
    if PLAIN_TEXT.match(start):  # such as a server's "404: Not Found"
        raise ParseError(
            f'this is text, where weights were expected: "{shortened(start.decode().splitlines()[0])}"'
        )
    if MEAN_IMAGE.match(start):
        raise ParseError("this is a single blob, such as a mean image, where weights were expected")
    if start.startswith(b"\x08"):  # a net starts with its name, and a solver state with its iteration
        raise solverstate_instead()


def read_layer(reader: wire.Reader, length: int, form: tuple[int, int]) -> tuple[str, list[StoredBlob]]:
    name, blobs = "", []
    for number, kind, value in reader.fields(length):
        if kind != wire.BYTES:
            continue
        if number == form[0]:
            name = as_name(reader.read(value))
        elif number == form[1]:
            blobs.append(read_blob(reader, value))
        elif number == 1 and form is V1_LAYER:
            name, blobs = read_layer(reader, value, V0_LAYER)
    return name, blobs


def write_caffemodel(net_name: str, layers: list[StoredLayer], path: FilePath) -> None:
    """A layer that owns none of its parameters is left out, which Caffe accepts."""
    with writing(path) as stream:
        stream.write(NET(name=net_name).SerializeToString() + references(layers).SerializeToString())
        for layer in layers:
            owned = [blob for blob in layer.blobs if isinstance(blob, StoredBlob)]
            if owned or not layer.blobs:
                blobs = (chunk for blob in owned for chunk in wire.nested(LAYER[1], encode_blob(blob)))
                stream.writelines(
                    wire.nested(NET.LAYER_FIELD_NUMBER, [layer.spec.SerializeToString(), *blobs])
                )
