"""Impossible shapes and settings are named, and leave the net usable."""

import time

import numpy as np
import pytest
from numpy.testing import assert_allclose
from prototxt import conv, fc, inp, layer, rand

import caffe

X = inp("x", 2, 4, 5, 5)


def on_x(kind, body=""):
    return X + layer("y", kind, "x", body=body)


BAD_NETS = {
    "huge dims": (inp("data", 9999, 9999, 9999), r'"data", the shape \(9999, 9999, 9999\) is over the limit'),
    "a dim of -1": (inp("data", -1, 3, 8, 8), r'"data" is declared with \(-1, 3, 8, 8\)'),
    "dims of 0": (
        inp("data", 1, 3, 0, 0) + conv("y", "data", 1, 3),
        r'"data" is declared with \(1, 3, 0, 0\)',
    ),
    "huge weights": (X + fc("y", "x", 10**9), r'"y".*\(1000000000, 100\) is over the limit'),
    "a huge stride": (on_x("Pooling", "pooling_param { kernel_size: 2 stride: 70000 }"), '"y".*70000.*limit'),
    "a large kernel": (X + conv("y", "x", 1, 11), r'"y".*\(11, 11\) does not fit an input of size \(5, 5\)'),
    "no kernel": (on_x("Pooling"), '"y".*needs kernel_size'),
    "stride 0": (X + conv("y", "x", 1, 1, "stride: 0"), '"y".*stride size must be at least 1'),
    "groups": (X + conv("y", "x", 3, 1, "group: 3"), '"y".*4 channels and 3 outputs.*3 groups'),
    "an axis": (on_x("Softmax", "softmax_param { axis: 4 }"), '"y".*has no axis 4'),
    "a reshape": (
        on_x("Reshape", "reshape_param { shape { dim: [3, -1] } }"),
        r'"y".*200 elements.*\(3, -1\)',
    ),
    "too few bottoms": (on_x("Eltwise"), '"y".*2 or more bottoms, but has 1'),
    "unequal bottoms": (X + inp("z", 2, 4) + layer("y", "Eltwise", "x z"), r'"y".*\(2, 4, 5, 5\), \(2, 4\)'),
    "include and exclude": (on_x("ReLU", "include { phase: TEST } exclude { stage: 'a' }"), '"y".*not both'),
    "loss weights": (on_x("ReLU", "loss_weight: [1, 2]"), '"y".*2 loss_weight for 1 tops'),
}


@pytest.mark.parametrize("name", BAD_NETS)
def test_an_impossible_net_is_refused_at_once(build_net, name):
    text, message = BAD_NETS[name]
    start = time.process_time()
    with pytest.raises(caffe.CaffeError, match=f"^net.prototxt, layer .*{message}"):
        build_net(text)
    assert time.process_time() - start < 1


def test_a_missing_python_module_is_an_import_error_too(build_net):
    with pytest.raises(caffe.CaffeError, match=r'layer "y".*"absent_layers"') as caught:
        build_net(on_x("Python", 'python_param { module: "absent_layers" layer: "A" }'))
    assert isinstance(caught.value, ImportError)


def test_python_layers_can_be_refused_before_anything_is_imported(build_net):
    with pytest.raises(caffe.SettingError, match='"absent_layers", and Python layers are off'):
        build_net(
            on_x("Python", 'python_param { module: "absent_layers" layer: "A" }'), allow_python_layers=False
        )


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((2, 4, 7, 7), '"y".*18 values per item.*has 50'),
        ((2, 3, 5, 5), r'"c".*\(2, 4, 3, 3\).*needs \(2, 3, 3, 3\)'),
        ((2, 4, 1, 1), '"c".*does not fit'),
    ],
)
def test_after_an_input_of_the_wrong_size_the_net_still_works(build_net, engine, shape, message):
    net, x = build_net(X + conv("c", "x", 2, 3) + fc("y", "c", 3), engine=engine), rand(2, 4, 5, 5)
    before = net.forward(x=x)["y"].copy()
    net.blobs["x"].reshape(*shape)
    for _ in range(2):
        with pytest.raises(caffe.ShapeError, match=message):
            net.forward()
    net.blobs["x"].reshape(*x.shape)
    assert_allclose(net.forward(x=x)["y"], before, 1e-5)


@pytest.mark.parametrize("label", [3, -1, np.nan, 1e10])
@pytest.mark.parametrize("kind", ["SoftmaxWithLoss", "HingeLoss", "MultinomialLogisticLoss"])
def test_a_label_that_is_no_class_is_named_and_the_net_still_works(build_net, engine, kind, label):
    net = build_net(inp("x", 2, 3) + inp("label", 2) + layer("y", kind, "x label"), engine=engine)
    with pytest.raises(
        caffe.DataError, match=f'"y".*label {f"{label:g}".replace("+", ".")}, but there are 3 classes'
    ):
        net.forward(x=np.ones((2, 3)), label=[0, label])
    assert np.isfinite(net.forward(x=np.ones((2, 3)), label=[0, 2])["y"])


def test_an_empty_batch_gives_empty_tops_and_no_loss(build_net, engine):
    text = inp("x", 0, 4, 5, 5) + inp("label", 0) + conv("c", "x", 2, 3) + layer("n", "BatchNorm", "c")
    net = build_net(
        text + fc("f", "n", 3) + layer("y", "SoftmaxWithLoss", "f label"), caffe.TRAIN, engine=engine
    )
    assert net.forward()["y"] == 0 and net.blobs["f"].data.shape == (0, 3)
    net.backward()
    assert not net.params["c"][0].diff.any()


def test_a_bottom_with_nothing_to_compute_from_is_named(build_net, engine):
    net = build_net(on_x("Pooling", "pooling_param { global_pooling: true }"), engine=engine)
    net.blobs["x"].reshape(2, 4, 0, 5)
    with pytest.raises(caffe.ShapeError, match=r'"y".*bottom "x" is empty, with the shape \(2, 4, 0, 5\)'):
        net.forward()
