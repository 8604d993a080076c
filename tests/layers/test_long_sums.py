"""Sums of a million terms that lean one way, where a float32 total is off by up to 1%."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from prototxt import inp, layer

import caffe

MAPS, ROWS, COLUMNS = (1, 2, 1000, 1100), (2, 1_100_000), (1, 600_000, 1, 2)


def page(shape):
    """Mostly paper, with some ink."""
    return np.where(np.random.default_rng(0).random(shape) < 0.9, 2.45, 0.2).astype(np.float32)


def standardized(x, axes):
    return (x - x.mean(axes, keepdims=True)) / x.std(axes, keepdims=True)


def softmax(x):
    return np.exp(x) / np.exp(x).sum(1, keepdims=True)


ONES = "num_output: 2 bias_term: false weight_filler { value: 1 }"
CASES = {
    "MVN": (MAPS, "", lambda x: standardized(x, (2, 3))),
    "MVN across": (MAPS, "mvn_param { across_channels: true }", lambda x: standardized(x, (1, 2, 3))),
    "BatchNorm": (
        MAPS,
        "batch_norm_param { use_global_stats: false eps: 1e-9 }",
        lambda x: standardized(x, (0, 2, 3)),
    ),
    "BatchNorm of rows": (
        ROWS[::-1],
        "batch_norm_param { use_global_stats: false eps: 1e-9 }",
        lambda x: standardized(x, 0),
    ),
    "Pooling global": (MAPS, "pooling_param { pool: AVE global_pooling: true }", lambda x: x.mean((2, 3))),
    "Pooling halves": (
        MAPS,
        "pooling_param { pool: AVE kernel_h: 1000 kernel_w: 550 stride: 550 }",
        lambda x: x.reshape(2, 1000, 2, 550).mean((1, 3)),
    ),
    "Reduction": (MAPS, "", np.sum),
    "Reduction of squares": (ROWS, "reduction_param { operation: SUMSQ axis: 1 }", lambda x: (x * x).sum(1)),
    "Normalize": (MAPS, "norm_param { across_spatial: true }", lambda x: x / np.sqrt((x * x).sum())),
    "Softmax": (ROWS, "", softmax),
    "Softmax of channels": (COLUMNS, "", softmax),
    "InnerProduct": (ROWS, f"inner_product_param {{ {ONES} }}", lambda x: x.sum(1).repeat(2)),
    "Convolution": (
        MAPS,
        f"convolution_param {{ {ONES} kernel_h: 1000 kernel_w: 1100 }}",
        lambda x: x.sum().repeat(2),
    ),
    "Convolution by channel": (
        MAPS,
        f"convolution_param {{ {ONES} group: 2 kernel_h: 1000 kernel_w: 1100 }}",
        lambda x: x.sum((2, 3)),
    ),
    "Convolution of channels": (
        COLUMNS,
        f"convolution_param {{ {ONES} kernel_size: 1 }}",
        lambda x: x.sum(1).repeat(2, 0),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_long_sum_keeps_its_digits(build_net, engine, case):
    shape, settings, definition = CASES[case]
    net = build_net(inp("x", *shape) + layer("y", case.split()[0], "x", body=settings), engine=engine)
    x = page(shape)
    expected = np.ravel(definition(x.astype(np.float64)))
    for _ in range(3 if engine == "onnx" else 1):  # its third forward is tuned
        assert np.abs(net.forward(x=x)["y"].ravel() / expected - 1).max() < 1e-4


def test_batch_norm_over_many_samples_has_the_gradient_of_its_formula(build_net, engine):
    text = "force_backward: true\n" + inp("x", 70_000, 3) + layer("y", "BatchNorm", "x")
    net, x = build_net(text, caffe.TRAIN, engine=engine), page((70_000, 3))
    dy = np.random.default_rng(1).standard_normal(x.shape) + x
    exact = x.astype(np.float64)
    y = standardized(exact, 0)

    net.forward(x=x)

    expected = (dy - dy.mean(0) - y * (dy * y).mean(0)) / exact.std(0)
    assert_allclose(net.backward(y=dy)["x"], expected, atol=1e-3)
