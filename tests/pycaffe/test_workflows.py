"""Several of pycaffe's modules together, as published scripts use them."""

from pathlib import Path

import numpy as np
from google.protobuf import text_format
from prototxt import fc, rand
from pycaffe.nets import affine, assert_close

import caffe
from caffe import layers as L  # noqa: N812
from caffe.coord_map import crop


def test_transformer_round_trip_after_changing_its_input_size():
    t = caffe.io.Transformer({"data": (1, 3, 2, 2)})
    t.set_transpose("data", (2, 0, 1))
    t.set_channel_swap("data", (2, 1, 0))
    t.set_raw_scale("data", 255)
    t.set_mean("data", np.array([10.0, 20.0, 30.0]))
    t.inputs["data"] = (1, 3, 4, 5)
    image = abs(rand(4, 5, 3)) / 4
    blob = t.preprocess("data", image.copy())
    assert_close(blob[0], image[:, :, 2] * 255 - 10)
    assert_close(t.mean["data"][:, 0, 0], [10, 20, 30])
    assert_close(t.deprocess("data", blob), image)


def test_classifier_on_a_prototxt_patched_with_text_format(build, engine):
    text = 'input: "data" input_dim: 1 input_dim: 3 input_dim: 4 input_dim: 4\n' + fc("out", "data", 2)
    weights, model = "w.caffemodel", caffe.io.caffe_pb2.NetParameter()
    build(text).save(weights)
    text_format.Merge(text, model)
    model.force_backward = True
    Path("patched.prototxt").write_text(str(model))
    net = caffe.Classifier(
        "patched.prototxt", weights, engine=engine, mean=np.float32([1, 2, 3]), channel_swap=(2, 1, 0)
    )
    image = rand(4, 4, 3)
    x = image.transpose(2, 0, 1)[::-1] - net.transformer.mean["data"]
    assert_close(net.predict([image], oversample=False), affine(net, "out", x[None]))
    assert_close(net.backward(out=np.eye(2)[:1])["data"].ravel(), net.params["out"][0].data[0])


def test_netspec_with_coord_map_crop_and_bilinear_kernel(build):
    n = caffe.NetSpec()
    n.data = L.Input(shape={"dim": [1, 2, 6, 6]})
    n.conv = L.Convolution(n.data, num_output=2, kernel_size=2, stride=2, pad=2)
    n.up = L.Deconvolution(
        n.conv, convolution_param={"num_output": 2, "kernel_size": 4, "stride": 2, "bias_term": False}
    )
    n.score = crop(n.up, n.data)
    net, tap = build(str(n.to_proto())), np.array([0.25, 0.75, 0.75, 0.25])
    net.params["conv"][1].data[...] = [3, 5]
    net.params["up"][0].data[range(2), range(2)] = np.outer(tap, tap)
    assert_close(net.forward()["score"][0], np.ones((2, 6, 6)) * [[[3]], [[5]]])
