"""The warning about layers that Caffe gets wrong in place. Which those are was tried in Caffe 1.0.0."""

import numpy as np
import pytest
from prototxt import conv, inp, layer

import caffe

START = inp("x", 2, 3, 4, 4) + conv("y", "x", 3) + conv("z", "x", 3)
LOSS = layer("loss", "EuclideanLoss", "y z")
BODIES = {"Scale": "scale_param { bias_term: true }"}


def in_place(kinds):
    return "".join(layer(kind.lower(), kind, "y", "y", BODIES.get(kind, "")) for kind in kinds.split())


@pytest.mark.parametrize(
    ("kinds", "culprit"),
    [
        ("ReLU BatchNorm Scale", '"batchnorm" overwrites what the backward of "relu" reads'),
        ("ReLU Dropout Scale", '"scale" overwrites what the backward of "relu" reads'),
        ("Sigmoid Dropout", '"dropout" overwrites what the backward of "sigmoid" reads'),
        ("TanH ReLU Dropout", '"dropout" overwrites what the backward of "tanh" reads'),
        ("ELU BatchNorm", '"batchnorm" overwrites what the backward of "elu" reads'),
        ("BNLL", '"bnll" overwrites what its own backward reads'),
        ("Power", '"power" overwrites what its own backward reads'),
    ],
)
def test_a_layer_that_spoils_caffes_backward_is_named_when_training(
    build_net, warnings_logged, kinds, culprit
):
    build_net(START + in_place(kinds) + LOSS, caffe.TEST)
    build_net(START + in_place(kinds), caffe.TRAIN)
    assert warnings_logged == []

    build_net(START + in_place(kinds) + LOSS, caffe.TRAIN)

    (line,) = warnings_logged
    assert f": {culprit}. " in line


@pytest.mark.parametrize(
    "kinds",
    [
        "ReLU Dropout",
        "BatchNorm Scale ReLU Dropout",
        "BatchNorm Scale PReLU Dropout",
        "PReLU BatchNorm",
        "TanH ReLU",
        "ReLU TanH",
        "Dropout BatchNorm Bias Sigmoid",
    ],
)
def test_harmless_layers_in_place_get_no_warning(build_net, warnings_logged, kinds):
    build_net(START + in_place(kinds) + LOSS, caffe.TRAIN)

    assert warnings_logged == []


def test_dropout_changes_nothing_in_the_test_phase(build_net, warnings_logged):
    build_net("force_backward: true " + START + in_place("Sigmoid Dropout"))

    assert warnings_logged == []


def test_a_write_through_a_view_counts(build_net, warnings_logged):
    view = layer("flat", "Flatten", "y") + layer("norm", "BatchNorm", "flat", "flat")

    build_net("force_backward: true " + START + in_place("ReLU") + view)

    assert '"norm" overwrites what the backward of "relu" reads' in warnings_logged[0]


def test_a_blob_that_is_split_is_not_overwritten(build_net, warnings_logged):
    text = START + in_place("ReLU") + layer("side", "TanH", "y") + in_place("BatchNorm")

    build_net(text + LOSS, caffe.TRAIN)

    assert warnings_logged == []


def test_eltwise_in_place_gives_the_sum_and_one_line(build_net, warnings_logged):
    sums = layer("first", "Eltwise", "a b", "a") + layer("second", "Eltwise", "a c", "a")
    net = build_net(inp("a", 1) + inp("b", 1) + inp("c", 1) + sums)

    assert net.forward(a=np.float32([1]), b=np.float32([10]), c=np.float32([100]))["a"].tolist() == [111]
    (line,) = warnings_logged
    assert '"first" overwrites its bottom' in line and '"second" overwrites its bottom' in line
