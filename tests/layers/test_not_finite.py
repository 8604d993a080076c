"""What layers make of a NaN or an infinity, on every engine and at every forward."""

import numpy as np
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose
from prototxt import inp, layer

LOWEST = np.finfo(np.float32).min
PAIRS = [[nan, 1], [2, nan], [nan, nan], [-inf, -inf], [nan, inf], [-3, -4]]
MAX = "pooling_param { pool: MAX kernel_h: 1 kernel_w: 2 }"


def assert_every_forward(net, x, expected, top="y"):
    x = np.reshape(x, net.blobs["x"].shape)
    for _ in range(4):
        assert_allclose(net.forward(x=x)[top].ravel(), expected, 1e-6)


@pytest.mark.parametrize("settings", [MAX, "pooling_param { pool: MAX global_pooling: true }"])
def test_a_nan_never_wins_max_pooling(build_net, engine, settings):
    net = build_net(inp("x", 1, 48, 1, 2) + layer("y", "Pooling", "x", body=settings), engine=engine)
    assert_every_forward(net, PAIRS * 8, [1, 2, LOWEST, LOWEST, inf, -3] * 8)  # as in Caffe 1.0


def test_a_window_without_a_winner_has_a_mask_of_minus_one(build_net, engine):
    net = build_net(inp("x", 1, 6, 1, 2) + layer("y", "Pooling", "x", "y mask", MAX), engine=engine)
    assert_every_forward(net, PAIRS, [1, 0, -1, -1, 1, 0], "mask")  # as in Caffe 1.0


def test_eltwise_max_takes_the_second_bottom_unless_the_first_is_greater(build_net, engine):
    text = inp("x", 1, 6, 1, 2) + layer("halves", "Slice", "x", "a b", "slice_param { axis: 3 }")
    text += layer("y", "Eltwise", "a b", body="eltwise_param { operation: MAX }")
    assert_every_forward(build_net(text, engine=engine), PAIRS, [1, nan, nan, -inf, inf, -3])


@pytest.mark.parametrize(
    ("kind", "settings", "expected"),
    [
        ("ReLU", "", [nan, inf, 0]),
        ("ReLU", "relu_param { negative_slope: 0.5 }", [nan, inf, -inf]),
        ("ReLU6", "", [nan, 6, 0]),
        ("PReLU", "", [nan, inf, -inf]),
        ("ELU", "", [nan, inf, -1]),
        ("TanH", "", [nan, 1, -1]),
        ("Threshold", "", [0, 1, 0]),
        ("Power", "power_param { power: 0.5 }", [nan, inf, inf]),
        ("Power", "power_param { scale: 0 shift: 3 }", [3, 3, 3]),  # these three as in Caffe 1.0
        ("Power", "power_param { scale: 0 shift: 3 power: 2 }", [9, 9, 9]),
        ("Power", "power_param { power: 0 }", [1, 1, 1]),
    ],
)
@pytest.mark.parametrize("fused", [False, True])
def test_an_activation_alone_or_after_a_convolution(build_net, engine, fused, kind, settings, expected):
    copy = "convolution_param { num_output: 16 kernel_size: 1 weight_filler { value: 1 } }"
    text = inp("x", 1, 1, 1, 3) + layer("h", "Convolution", "x", body=copy) * fused
    net = build_net(text + layer("y", kind, "h" if fused else "x", body=settings), engine=engine)
    assert_every_forward(net, [nan, inf, -inf], expected * (16 if fused else 1))


@pytest.mark.parametrize("settings", ["scale: 0 shift: 3 power: 2", "scale: 0 power: -1", "power: 0"])
def test_a_constant_power_passes_no_gradient(build_net, engine, settings):
    text = inp("x", 4) + layer("y", "Power", "x", body=f"power_param {{ {settings} }}")
    net = build_net("force_backward: true " + text, engine=engine)
    net.forward(x=[nan, inf, -inf, 2])
    assert net.backward(y=[1, inf, 1, nan])["x"].tolist() == [0, 0, 0, 0]  # as in Caffe 1.0


@pytest.mark.parametrize("channels", [16, 600])
@pytest.mark.parametrize("spot", [nan, inf, 1e10])
def test_lrn_keeps_an_odd_value_within_its_span(build_net, engine, channels, spot):
    settings = "lrn_param { local_size: 3 alpha: 3 beta: 1 }"
    net = build_net(inp("x", 1, channels, 1, 1) + layer("y", "LRN", "x", body=settings), engine=engine)
    x = np.ones((1, channels, 1, 1))
    x[0, 1] = spot
    for _ in range(4):
        assert_allclose(net.forward(x=x)["y"].ravel()[3:-1], 1 / 4, 1e-6)
