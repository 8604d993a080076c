"""A caffemodel with its weights as half floats, which NVCaffe and OpenCV read too."""

# ruff: noqa: N802, N803

from collections.abc import Iterable

import numpy as np

from ..core.errors import WeightsError, located
from ..formats import wire
from ..formats.blobs import RAW_DATA, StoredBlob, encode_blob
from ..formats.files import FilePath, writing
from ..formats.weight_files import read_weight_file
from ..proto import caffe_pb2 as pb
from .conventions import opencv_errors

BLOBS = pb.LayerParameter.BLOBS_FIELD_NUMBER


@opencv_errors()
def shrinkCaffeModel(src: FilePath, dst: FilePath, layersTypes: Iterable[str] = ()) -> None:
    """Copy the caffemodel `src` to `dst`, with the weights of some layer types as half floats.

    The default types are Convolution and InnerProduct. A weight that is too large for a half float is an
    error. recaffe, OpenCV and NVCaffe read the result.
    """
    types = set(layersTypes) or {"Convolution", "InnerProduct"}
    layers = read_weight_file(src)
    with located(str(src)):
        if not any(layer.spec.type for layer in layers):
            raise WeightsError(
                "it does not give its layers' types as today's caffemodels do",
                hint="Load it with caffe.Net, and save it again.",
            )
        for layer in layers:
            if layer.spec.type in types and not all(fits_half(blob.data) for blob in layer.values):
                raise WeightsError(f'layer "{layer.name}" has values too large for half floats')
    with writing(dst) as stream:
        for layer in layers:
            encode = encode_halves if layer.spec.type in types else encode_blob
            blobs = [x for blob in layer.values for x in wire.nested(BLOBS, encode(blob))]
            head = layer.spec.SerializeToString() + pb.LayerParameter(name=layer.name).SerializeToString()
            stream.writelines(wire.nested(pb.NetParameter.LAYER_FIELD_NUMBER, [head, *blobs]))


def fits_half(values: np.ndarray) -> bool:
    return bool(np.abs(values).max(initial=0, where=np.isfinite(values)) <= np.finfo(np.float16).max)


def encode_halves(blob: StoredBlob) -> list[wire.Chunk]:
    head = pb.BlobProto(raw_data_type=pb.FLOAT16)
    if blob.legacy:
        head.num, head.channels, head.height, head.width = blob.data.shape
    else:
        head.shape.dim[:] = blob.data.shape
    return [head.SerializeToString(), *wire.nested(RAW_DATA, [blob.data.astype("<f2").tobytes()])]
