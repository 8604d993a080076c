"""Small nets, and what they compute in plain NumPy."""

import numpy as np
from numpy.testing import assert_allclose
from prototxt import conv, fc, inp, layer, rand

FORCE = "force_backward: true\n"
MLP = inp("data", 2, 4) + fc("hid", "data", 5) + layer("act", "ReLU", "hid", "hid") + fc("out", "hid", 3)
FIT = (
    inp("data", 2, 4)
    + inp("target", 2, 3)
    + fc("out", "data", 3)
    + layer("loss", "EuclideanLoss", "out target")
)
BN = (
    inp("data", 2, 3, 4, 4)
    + conv("conv", "data", 3)
    + layer("bn", "BatchNorm", "conv", "conv")
    + layer("scale", "Scale", "conv", "conv", "scale_param { bias_term: true }")
    + layer("act", "ReLU", "conv", "conv")
)


def assert_close(found, expected):
    assert np.shape(found) == np.shape(expected)
    assert_allclose(found, expected, rtol=1e-4, atol=1e-4)


def affine(net, name, x):
    """An InnerProduct layer, or a 1x1 Convolution."""
    weights, bias = (param.data for param in net.params[name])
    if weights.ndim == 4:
        return np.einsum("oc,nchw->nohw", weights[:, :, 0, 0], x) + bias[:, None, None]
    return x.reshape(len(x), -1) @ weights.T + bias


def mlp_output(net, x):
    return affine(net, "out", np.maximum(affine(net, "hid", x), 0))


def feed(net):
    """Fill the inputs of a FIT net, and return the gradient that its weights should get."""
    net.blobs["data"].data[...] = x = rand(2, 4)
    net.blobs["target"].data[...] = target = rand(2, 3, seed=1)
    return (affine(net, "out", x) - target).T @ x / 2
