"""Weights in protobuf's binary format. Layers' settings are not read, since forks do not agree on them."""

import re
from typing import BinaryIO

from ..core import log
from ..core.errors import ParseError
from ..proto import caffe_pb2 as pb
from . import wire
from .blobs import CountError, StoredBlob, checked_reader, encode_blob, parsed, read_blob
from .files import FilePath, writing
from .prototxt import as_name
from .text_syntax import shortened
from .weights import Shared, StoredLayer, references, solverstate_instead, with_shared

NET = pb.NetParameter
# The numbers of the fields that hold a layer's name and its blobs, in today's message, V1's and V0's.
LAYER, V1_LAYER, V0_LAYER = (1, 7), (4, 6), (1, 50)
SPEC = pb.LayerParameter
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
                layers.append(LayerReader(reader).read(value, LAYER))
            case NET.LAYERS_FIELD_NUMBER, wire.BYTES:
                layers.append(LayerReader(reader).read(value, V1_LAYER))
            case NET.SHARED_BLOB_FIELD_NUMBER, wire.BYTES:
                note.shared_blob.append(parsed(reader.read(value), pb.SharedBlob))
            case NET.FORMAT_VERSION_FIELD_NUMBER, wire.VARINT:
                note.format_version = min(value, 2**32 - 1)
    if not layers and not note.format_version:
        raise ParseError("the file holds no layers, so it is not a caffemodel")
    whole = with_shared([read.layer for read in layers], note)
    for read in layers:
        read.require_values()
    return whole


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


class LayerReader:
    """Reads one layer's name, wiring and blobs.

    A blob with the wrong number of values is refused only by `require_values`. The layer's name, which the
    error needs, may come after it, and a blob without values may turn out to be shared.
    """

    def __init__(self, reader: wire.Reader) -> None:
        self._reader, self.layer = reader, StoredLayer("", [])
        self._faults: dict[int, CountError] = {}

    def read(self, length: int, form: tuple[int, int]) -> "LayerReader":
        reader, layer = self._reader, self.layer
        for number, kind, value in reader.fields(length):
            if kind != wire.BYTES:
                continue
            if number == form[0]:
                layer.name = as_name(reader.read(value))
            elif number == form[1]:
                self._read_blob(value)
            elif number == 1 and form is V1_LAYER:
                self.read(value, V0_LAYER)
            elif number == SPEC.TYPE_FIELD_NUMBER and form is LAYER:
                layer.spec.type = as_name(reader.read(value))
            elif number in (SPEC.BOTTOM_FIELD_NUMBER, SPEC.TOP_FIELD_NUMBER) and form is LAYER:
                wires = layer.spec.top if number == SPEC.TOP_FIELD_NUMBER else layer.spec.bottom
                wires.append(as_name(reader.read(value)))
        return self

    def _read_blob(self, length: int) -> None:
        try:
            self.layer.blobs.append(read_blob(self._reader, length))
        except CountError as fault:
            self._faults[len(self.layer.blobs)] = fault.with_traceback(None)
            self.layer.blobs.append(None)

    def require_values(self) -> None:
        for index, fault in self._faults.items():
            if fault.count or not self.layer.blobs[index]:
                raise ParseError(f'in layer "{self.layer.name}", {fault.fact}')


def warn_of_shared(layers: list[StoredLayer]) -> None:
    if any(isinstance(blob, Shared) for layer in layers for blob in layer.blobs):
        log.warn_once(
            "Shared weights are stored once, so Caffe and OpenCV will refuse this caffemodel. For them, "
            "store every copy with expand_shared=True, or in a solver with snapshot_expand_shared: true."
        )


def write_caffemodel(net_name: str, layers: list[StoredLayer], path: FilePath) -> None:
    """A shared parameter gets a shape and no values, so a reader that cannot find its owner refuses it."""
    warn_of_shared(layers)
    with writing(path) as stream:
        stream.write(NET(name=net_name).SerializeToString() + references(layers).SerializeToString())
        for layer in layers:
            chunks: list[wire.Chunk] = [layer.spec.SerializeToString()]
            for blob in filter(None, layer.blobs):
                chunks += wire.nested(SPEC.BLOBS_FIELD_NUMBER, encoded(blob))
            stream.writelines(wire.nested(NET.LAYER_FIELD_NUMBER, chunks))


def encoded(blob: StoredBlob | Shared) -> list[wire.Chunk]:
    if isinstance(blob, Shared):
        return [pb.BlobProto(shape={"dim": blob.shape}).SerializeToString()]
    return encode_blob(blob)
