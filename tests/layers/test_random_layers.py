"""Dropout, STOCHASTIC pooling and DummyData: their distributions, and that a seed repeats them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prototxt import inp, layer

import caffe

SHAPE = 200, 100, 2, 2
FORCED = "force_backward: true\n" + inp("x", *SHAPE)
DROPOUT = FORCED + layer("y", "Dropout", "x", body="dropout_param { dropout_ratio: 0.75 }")
STOCHASTIC = FORCED + layer("y", "Pooling", "x", body="pooling_param { pool: STOCHASTIC kernel_size: 2 }")
DUMMY = layer(
    "y", "DummyData", body='dummy_data_param { shape { dim: 9999 } data_filler { type: "gaussian" } }'
)
WINDOWS = np.broadcast_to(np.float32([[1, 0], [2, 5]]), SHAPE)


def correlation(a, b):
    return abs(np.corrcoef(a.ravel(), b.ravel())[0, 1])


def test_dropout_keeps_the_mean_and_its_backward_uses_the_same_mask(build_net, engine):
    net = build_net(DROPOUT, caffe.TRAIN, engine=engine)
    y = net.forward(x=np.ones(SHAPE))["y"]
    assert set(np.unique(y)) == {0, 4} and y.mean() == pytest.approx(1, 0.02)
    assert correlation(y[:100], y[100:]) < 0.02
    for _ in range(2):
        assert_array_equal(net.backward(y=np.full(SHAPE, 3))["x"], 3 * y)


def test_dropout_layers_draw_apart_and_a_blob_read_late_has_the_forward_s_mask(build_net, engine):
    text = DROPOUT + layer("z", "Dropout", "x") + layer("sum", "Eltwise", "y z")
    net = build_net(text, caffe.TRAIN, engine=engine)
    total = net.forward(x=np.ones(SHAPE))["sum"]
    y, z = net.blobs["y"].data, net.blobs["z"].data
    assert correlation(y, z) < 0.02 and np.array_equal(total, y + z)


def test_stochastic_pooling_draws_in_proportion_and_passes_the_gradient_there(build_net, engine):
    net = build_net(STOCHASTIC, caffe.TRAIN, engine=engine)
    y = net.forward(x=WINDOWS)["y"]
    assert_allclose([np.mean(y == value) for value in (1, 2, 5)], [1 / 8, 2 / 8, 5 / 8], atol=0.01)
    assert y.all()
    assert_array_equal(net.backward(y=np.ones(y.shape))["x"], y == WINDOWS)


def test_in_the_test_phase_nothing_is_drawn(build_net, engine):
    assert_array_equal(build_net(DROPOUT, engine=engine).forward(x=WINDOWS)["y"], WINDOWS)
    pooled = build_net(STOCHASTIC, engine=engine)
    assert_allclose(pooled.forward(x=WINDOWS)["y"], (1 + 4 + 25) / 8, 1e-6)
    assert not pooled.forward(x=0 * WINDOWS)["y"].any()


@pytest.mark.parametrize("text", [DROPOUT, STOCHASTIC, DUMMY], ids=["Dropout", "STOCHASTIC", "DummyData"])
def test_each_forward_draws_anew_and_a_seed_repeats_them_all(build_net, engine, text):
    def draws(seed):
        caffe.set_random_seed(seed)
        net = build_net(text, caffe.TRAIN, engine=engine)
        return [net.forward(**dict.fromkeys(net.inputs, WINDOWS))["y"].copy() for _ in range(5)]

    first = draws(7)
    assert_array_equal(first, draws(7))
    assert np.mean(first[3] != first[4]) > 0.05 and np.mean(first[0] != draws(8)[0]) > 0.05
