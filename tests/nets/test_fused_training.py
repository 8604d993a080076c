"""A backend may run BatchNorm and Scale as one. Nothing that a script can see may show it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from prototxt import inp, layer, rand

import caffe

X, DIFF = rand(3, 2, 4, 5) * 3 + 1, rand(3, 2, 4, 5, seed=1)
GAIN, AXES = np.float32([2, -0.5]).reshape(2, 1, 1), (0, 2, 3)


@pytest.fixture(params=["x", "y"], ids=["in place", "apart"])
def top(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["batch statistics", "stored statistics"])
def stored(request):
    return request.param


@pytest.fixture
def net(build_net, top, stored, engine):
    text = (
        inp("x", *X.shape)
        + layer("norm", "BatchNorm", "x", top, f"batch_norm_param {{ use_global_stats: {stored} eps: 0.5 }}")
        + layer("scale", "Scale", top, top, "scale_param { bias_term: true }")
    )
    net = build_net("force_backward: true " + text, caffe.TRAIN, engine=engine)
    for blob, values in zip(net.params["norm"], [X.mean(AXES), X.var(AXES), [1]], strict=True):
        blob.write(values)
    net.params["scale"][0].write(GAIN.ravel())
    net.params["scale"][1].write([3, 4])
    return net


def expected(stored):
    """BatchNorm's top, and its bottom's diff."""
    spread, diff = np.sqrt(X.var(AXES, keepdims=True) + 0.5), DIFF * GAIN
    unit = (X - X.mean(AXES, keepdims=True)) / spread
    if not stored:
        diff = diff - diff.mean(AXES, keepdims=True) - unit * (diff * unit).mean(AXES, keepdims=True)
    return unit, diff / spread


@pytest.mark.parametrize(
    "backwards", [[{}], [{"end": "scale"}, {"start": "norm"}]], ids=["whole", "in parts"]
)
def test_every_value_and_diff_is_that_of_two_layers(net, top, stored, backwards):
    unit, bottom_diff = expected(stored)

    assert_allclose(net.forward(x=X)[top], unit * GAIN + [[[3]], [[4]]], atol=1e-5)
    net.blobs[top].diff[...] = DIFF
    for limits in backwards:
        net.backward(**limits)

    assert_allclose(net.blobs["x"].diff, bottom_diff, atol=1e-5)
    assert_allclose(net.params["scale"][0].diff, (DIFF * unit).sum(AXES), atol=1e-4)
    assert_allclose(net.params["scale"][1].diff, DIFF.sum(AXES), atol=1e-4)
    assert net.params["norm"][2].data == pytest.approx(1 if stored else 1.999)
    if top == "y":
        net.params["scale"][0].data[...] = 0
        assert_allclose(net.blobs["y"].diff, DIFF * GAIN, atol=1e-6)


def test_a_callback_sees_the_diff_between_the_two(net, top):
    seen = {}
    net.after_backward(lambda index: seen.update({index: net.blobs[top].diff.copy()}))

    net.forward(x=X)
    net.backward(**{top: DIFF})

    assert_allclose(seen[2], DIFF * GAIN, atol=1e-6)


def test_a_forward_may_end_between_the_two(net, top, stored):
    assert_allclose(net.forward(x=X, end="norm")[top], expected(stored)[0], atol=1e-5)
