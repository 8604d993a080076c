"""The layers' settings in a caffemodel, for when its prototxt is lost.

A binary file has numbers in place of names, and forks gave the same numbers to different fields. So a field
counts only where its meaning is certain, and the layers that have any other are reported.
"""

import io
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from ..core.errors import CaffeError
from ..proto import caffe_pb2 as pb
from . import hdf5, legacy, wire
from .blobs import binary_file
from .caffemodel import LAYER, NET, V0_LAYER, V1_LAYER
from .files import FilePath, reading
from .prototxt import BINARY, as_name

FIELDS = pb.LayerParameter.DESCRIPTOR.fields_by_number
CONTESTED = range(137, 200)  # the numbers of a layer's blocks on which forks disagree
# The types whose one block has the same fields in every fork, whatever its own number is there.
BLOCK_OF_TYPE = {
    "BatchNorm": "batch_norm_param",
    "Bias": "bias_param",
    "Clip": "clip_param",
    "Crop": "crop_param",
    "DetectionOutput": "detection_output_param",
    "ELU": "elu_param",
    "Embed": "embed_param",
    "Input": "input_param",
    "Interp": "interp_param",
    "LSTM": "recurrent_param",
    "Parameter": "parameter_param",
    "Permute": "permute_param",
    "PriorBox": "prior_box_param",
    "PSROIPooling": "psroi_pooling_param",
    "Reorg": "reorg_param",
    "RNN": "recurrent_param",
    "ROIPooling": "roi_pooling_param",
    "Scale": "scale_param",
    "ShuffleChannel": "shuffle_channel_param",
    "Swish": "swish_param",
    "Tile": "tile_param",
    "Upsample": "upsample_param",
}


class StoredNet(NamedTuple):
    spec: pb.NetParameter  # in today's form, without blobs
    unclear: set[str]  # the layers that have a field whose meaning depends on the fork
    is_ours: bool  # whether recaffe wrote it, and so with the schema's own numbers


class Field(NamedTuple):
    number: int
    kind: int
    payload: bytes

    @property
    def encoded(self) -> bytes:
        length = wire.varint(len(self.payload)) if self.kind == wire.BYTES else b""
        return wire.varint(8 * self.number + self.kind) + length + self.payload


def holds_weights(path: FilePath) -> bool:
    """Whether it is a caffemodel or HDF5, and not a prototxt. A pipe is left unread."""
    if not os.path.isfile(path):
        return False
    if hdf5.is_hdf5(path):
        return True
    try:
        with binary_file(path) as reader:
            if not BINARY.match(reader.read(1024)):
                return False
            reader.stream.seek(0)
            numbers = (number for number, kind, _ in reader.fields(reader.size) if kind == wire.BYTES)
            return any(number in (NET.LAYER_FIELD_NUMBER, NET.LAYERS_FIELD_NUMBER) for number in numbers)
    except CaffeError:  # a prototxt's comment may hold any bytes, so only the name can tell
        return os.fsdecode(path).lower().endswith(".caffemodel")


def read_stored_net(path: FilePath) -> StoredNet:
    net, unclear = NET(), set()
    with reading(path) as stream:
        reader = wire.Reader(stream)
        is_ours = any(
            number == NET.FORMAT_VERSION_FIELD_NUMBER for number, _, _ in reader.fields(reader.size)
        )
        stream.seek(0)
        for number, kind, value in reader.fields(reader.size):
            if (number, kind) == (NET.LAYER_FIELD_NUMBER, wire.BYTES):
                layer = net.layer.add()
                if not fill_layer(layer, list(fields_except(LAYER[1], reader, value)), is_ours):
                    unclear.add(layer.name)
            elif (number, kind) == (NET.LAYERS_FIELD_NUMBER, wire.BYTES):
                old = net.layers.add()
                fields = map(without_v0_blobs, fields_except(V1_LAYER[1], reader, value))
                if not merge(old, *fields):
                    unclear.add(old.name or old.layer.name)
            elif number in (1, 3, 4, 8):  # the name, and the inputs with their shapes
                merge(net, read_field(reader, number, kind, value))
        return StoredNet(legacy.upgrade_net(net), unclear, is_ours)


def read_field(reader: wire.Reader, number: int, kind: int, value: int) -> Field:
    return Field(number, kind, wire.varint(value) if kind == wire.VARINT else reader.read(value))


def fields_except(blobs: int, reader: wire.Reader, length: int) -> Iterator[Field]:
    return (read_field(reader, *found) for found in reader.fields(length) if found[0] != blobs)


def without_v0_blobs(field: Field) -> Field:
    if (field.number, field.kind) != (pb.V1LayerParameter.LAYER_FIELD_NUMBER, wire.BYTES):
        return field
    inner = fields_except(V0_LAYER[1], wire.Reader(io.BytesIO(field.payload)), len(field.payload))
    return field._replace(payload=b"".join(x.encoded for x in inner))


def fill_layer(layer: pb.LayerParameter, fields: list[Field], is_ours: bool) -> bool:
    """Merges the fields into the layer, and returns whether all were understood.

    Unknown fields that are not blocks are ignored: they are NVCaffe's choices of precision.
    """
    blocks = [x for x in fields if x.number in CONTESTED or x.number not in FIELDS]
    clear = merge(layer, *(field for field in fields if field not in blocks))
    blocks = [field for field in blocks if field.kind == wire.BYTES]
    if len(blocks) == 1 and not is_ours and (name := BLOCK_OF_TYPE.get(layer.type)):
        return merge(layer, blocks[0]._replace(number=layer.DESCRIPTOR.fields_by_name[name].number)) and clear
    return merge(layer, *blocks) and clear and (is_ours or not blocks)


def merge(message: Any, *fields: Field) -> bool:
    """Merges the fields into the message. Returns whether the schema has them, and all that is in them."""
    understood = [merge_one(message, field) for field in fields]
    return all(understood)


def merge_one(message: Any, field: Field) -> bool:
    known = message.DESCRIPTOR.fields_by_number.get(field.number)
    if known and known.type == known.TYPE_STRING and field.kind == wire.BYTES:
        field = field._replace(payload=as_name(field.payload).encode())
    try:
        part = type(message).FromString(field.encoded)
    except (DecodeError, UnicodeDecodeError):
        return False
    size = len(part.SerializePartialToString())
    part.DiscardUnknownFields()
    message.MergeFrom(part)
    return len(part.SerializePartialToString()) == size


def is_alone(model: FilePath, weights: FilePath | None) -> bool:
    """Whether `model` is a caffemodel that is given without a prototxt.

    If `weights` is another file, the answer is no, since the two arguments are probably swapped.
    """
    return (weights is None or os.fsdecode(weights) == os.fsdecode(model)) and holds_weights(model)
