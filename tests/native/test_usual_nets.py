"""The benchmark's nets of the usual families, whole but on small pictures, against ONNX Runtime."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from prototxt import rand

import caffe

net_named = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/nets.py"))["net_named"]
SIDES = {"digits": 28, "thumbnails": 32, "branching": 49, "residual": 35, "separable": 61, "scanner": 45}


def fill(net):
    """With weights that neither shrink nor grow the values from layer to layer."""
    random = np.random.default_rng(0)
    for layer in net.layers:
        for number, blob in enumerate(layer.blobs):
            noise = random.random(blob.data.shape, np.float32) - 0.5
            if noise.ndim > 1:
                blob.data[...] = noise * (18 / noise[0].size) ** 0.5
            else:
                is_shift = number == (0 if layer.type == "BatchNorm" else 1)
                blob.data[...] = noise / 5 + (not is_shift)


@pytest.mark.parametrize(("name", "side"), SIDES.items())
def test_a_whole_net_gives_what_onnx_runtime_gives(name, side):
    spec = net_named(name)
    spec.layer[0].input_param.shape[0].dim[2:] = side, side
    del spec.layer[-1]  # a softmax would hide the errors of all but the largest scores
    net, other = (caffe.Net(spec, caffe.TEST, engine=engine) for engine in ("native", "onnx"))
    fill(net)
    other.share_with(net)
    (x,), (y,) = net.inputs, net.outputs
    picture = rand(*net.blobs[x].shape)

    found, expected = (each.forward(**{x: picture})[y] for each in (net, other))

    assert expected.std() > 0.1
    assert_allclose(found, expected, rtol=0, atol=2e-5 * np.abs(expected).max())
    assert {engine for used in net.runner.engines().values() for engine in used} - {"host"} == {"native"}
