"""A warm forward takes a short cut, which must notice all that can change between two forwards."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from prototxt import inp, layer

SCALE = "scale_param { filler { value: %d } }"
NET = inp("x", 1, 2) + layer("a", "Scale", "x", body=SCALE % 2) + layer("y", "Scale", "a", body=SCALE % 3)


@pytest.fixture
def net(build_net, engine):
    warm = build_net("force_backward: true " + NET, engine=engine)
    for _ in range(6):
        warm.forward(x=[[7, 7]])
    return warm


def test_an_inner_blob_is_that_of_the_latest_forward(net):
    for x in 1, 2, 3:
        net.forward(x=[[9, 9]]), net.forward(x=[[x, -x]])
        net.blobs["x"].data[...] = 100
        assert_array_equal(net.blobs["a"].data, [[2 * x, -2 * x]])


def test_an_inner_blob_that_was_overwritten_is_computed_again(net):
    net.blobs["a"].write([[5, 5]])
    net.forward(x=[[1, 2]])
    assert_array_equal(net.blobs["a"].data, [[2, 4]])


def test_a_changed_weight_counts_at_once(net):
    net.params["a"][0].data[0] = 10
    assert_array_equal(net.forward(x=[[1, 1]])["y"], [[30, 6]])


def test_a_new_shape_counts_at_once(net):
    net.blobs["x"].reshape(2, 2)
    assert_array_equal(net.forward(x=np.eye(2))["y"], 6 * np.eye(2))


def test_a_partial_forward_in_between_leaves_no_trace(net):
    net.forward(x=[[4, 4]], end="a")
    net.forward(x=[[1, 2]])
    assert_array_equal(net.blobs["a"].data, [[2, 4]])


def test_a_backward_reads_the_latest_forward(net):
    net.forward(x=[[1, 2]])
    net.backward(y=[[1, 1]])
    assert_array_equal(net.params["y"][0].diff, [2, 4])
