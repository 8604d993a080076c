"""Behaviour that the recorded cases leave out, with values worked out by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from prototxt import conv, fc, inp, layer, rand


@pytest.mark.parametrize(("valid", "divisors"), [("true", [1, 2, 2, 4]), ("false", [4, 4, 4, 4])])
def test_valid_ave_pooling_leaves_padding_out_of_the_divisor_both_ways(build_net, engine, valid, divisors):
    body = f"pooling_param {{ pool: AVE kernel_size: 2 stride: 2 pad: 1 valid_ave_pooling: {valid} }}"
    net = build_net(
        "force_backward: true\n" + inp("x", 1, 1, 3, 3) + layer("y", "Pooling", "x", body=body), engine=engine
    )
    y = net.forward(x=np.arange(1, 10).reshape(1, 1, 3, 3))["y"]
    assert_allclose(y.ravel(), np.divide([1, 2 + 3, 4 + 7, 5 + 6 + 8 + 9], divisors))
    assert_allclose(
        net.backward(y=np.ones(y.shape))["x"].ravel(), 1 / np.take(divisors, [0, 1, 1, 2, 3, 3, 2, 3, 3])
    )


def test_a_kernel_that_overhangs_by_less_than_its_stride_fits_once(build_net, engine):
    net = build_net(
        "force_backward: true\n" + inp("x", 1, 1, 2, 2) + conv("y", "x", 1, 3, "stride: 2"), engine=engine
    )
    net.params["y"][0].data.flat, net.params["y"][1].data.flat = range(1, 10), 0
    assert net.forward(x=[[[[1, 10], [100, 1000]]]])["y"].tolist() == [[[[1 + 20 + 400 + 5000]]]]
    assert net.backward(y=[[[[1]]]])["x"].tolist() == [[[[1, 2], [4, 5]]]]


@pytest.mark.parametrize(("kind", "passes"), [("BatchNorm", True), ("Softmax", True), ("TanH", False)])
def test_some_layers_write_their_bottom_s_diff_whatever_propagate_down_says(build_net, kind, passes):
    text = inp("x", 3, 2) + fc("a", "x", 4) + layer("b", kind, "a", body="propagate_down: false")
    net = build_net(text + fc("c", "b", 1, "loss_weight: 1"), phase=0)
    net.forward(x=rand(3, 2))
    net.backward()
    assert net.blobs["a"].diff.any() == passes and not net.params["a"][0].diff.any()


@pytest.mark.parametrize(
    "text",
    [
        layer("y", "Parameter", body="loss_weight: 1 parameter_param { shape { dim: 2 } }"),
        inp("x", 1, 2) + layer("y", "Scale", "x", body="loss_weight: 1"),
    ],
    ids=["Parameter", "Scale"],
)
def test_every_layer_adds_to_its_parameter_s_diff_although_caffe_overwrites_these(build_net, text):
    net = build_net(text)
    for _ in range(3):
        net.forward(**dict.fromkeys(net.inputs, np.ones((1, 2))))
        net.backward()
    assert net.params["y"][0].diff.tolist() == [3, 3]


def test_a_gradient_passes_a_flatten_after_a_reshape_although_caffe_loses_it(build_net):
    text = (
        inp("x", 1, 2)
        + fc("a", "x", 4)
        + layer("b", "Reshape", "a", body="reshape_param { shape { dim: [1, 2, 2] } }")
    )
    net = build_net(text + layer("c", "Flatten", "b") + layer("d", "Reduction", "c", body="loss_weight: 2"))
    net.forward()
    net.backward()
    assert net.params["a"][1].diff.tolist() == [2, 2, 2, 2]
