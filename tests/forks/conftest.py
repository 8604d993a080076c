import numpy as np
import pytest
from prototxt import inp, layer

import caffe


@pytest.fixture
def one_layer(build_net):
    """one_layer(type, settings, x=array, ...) is a net of the layer "y", with its inputs filled in."""

    def build(kind, settings="", tops="y", phase=caffe.TEST, engine=None, **inputs):
        arrays = {name: np.float32(values) for name, values in inputs.items()}
        text = "".join(inp(name, *array.shape) for name, array in arrays.items())
        text += layer("y", kind, " ".join(arrays), tops, settings)
        net = build_net("force_backward: true " + text, phase, engine=engine)
        for name, array in arrays.items():
            net.blobs[name].data[...] = array
        return net

    return build


@pytest.fixture
def weights_file(tmp_path):
    """weights_file(array or BlobProto, ...) is a caffemodel that holds these for the layer "y"."""
    pb = caffe.proto.caffe_pb2

    def stored(values):
        if isinstance(values, pb.BlobProto):
            return values
        return pb.BlobProto(shape={"dim": np.shape(values)}, data=np.ravel(values))

    def write(*blobs):
        path = tmp_path / "fork.caffemodel"
        path.write_bytes(
            pb.NetParameter(layer=[{"name": "y", "blobs": map(stored, blobs)}]).SerializeToString()
        )
        return path

    return write
