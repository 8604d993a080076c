"""What the recorded cases leave out, with values that can be checked by hand."""

from math import exp, log, tanh

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prototxt import FILLERS, inp, layer, rand

import caffe

X = np.arange(24, dtype=np.float32).reshape(1, 2, 3, 4)


@pytest.mark.parametrize(
    ("kind", "settings", "expected"),
    [
        ("Transpose", "transpose_param { dim: [3, 0, 2, 1] }", X.transpose(3, 0, 2, 1)),
        ("Reverse", "reverse_param { axis: 1 }", X[:, ::-1]),
        ("Reverse", "reverse_param { axis: -2 }", X[:, :, ::-1]),
        ("Flip", "", X[..., ::-1]),
        ("Flip", "flip_param { flip_width: false flip_height: true }", X[:, :, ::-1]),
        ("Upsample", "", X),
        ("Eltwise", "eltwise_param { coeff: 0.5 }", X / 2),
        ("Upsample", "upsample_param { scale: 3 }", X.repeat(3, 2).repeat(3, 3)),
        ("Interp", "interp_param { shrink_factor: 1 height: 9 width: 9 pad_end: -1 }", X[..., :2, :3]),
        ("Pooling", "pooling_param { kernel_size: 2 stride: 2 torch_pooling: true }", X[..., 1:2, 1::2]),
    ],
)
def test_values_move_where_they_should(one_layer, engine, kind, settings, expected):
    assert_array_equal(one_layer(kind, settings, engine=engine, x=X).forward()["y"], expected, strict=True)


def test_mish_follows_its_formula_for_large_values_too(one_layer, engine):
    x = [-80, -1, 0, 2, 80]
    expected = [value * tanh(log(1 + exp(value))) for value in x]
    assert_allclose(one_layer("Mish", engine=engine, x=x).forward()["y"], expected, rtol=1e-5, atol=1e-6)


def test_relu6_passes_no_gradient_on_its_bounds(one_layer):
    net = one_layer("ReLU6", x=[-1, 0, 3, 6, 7])
    assert net.forward()["y"].tolist() == [0, 0, 3, 6, 6]
    assert net.backward(y=np.ones(5))["x"].tolist() == [0, 0, 1, 0, 0]


def test_interp_takes_its_size_from_a_second_bottom(one_layer, engine):
    net = one_layer("Interp", engine=engine, x=[[[[0, 4]]]], like=np.zeros((1, 3, 2, 5)))
    assert_allclose(net.forward()["y"], [[[range(5)] * 2]])


def test_interp_zooms_whatever_size_it_is_given(one_layer, engine):
    net = one_layer("Interp", "interp_param { zoom_factor: 2 }", engine=engine, x=np.zeros((1, 1, 1, 2)))
    for width in 2, 4:
        net.blobs["x"].reshape(1, 1, 1, width)
        y = net.forward(x=2 * np.arange(width).reshape(1, 1, 1, -1))["y"]
        assert_allclose(y, [[[range(2 * width - 1)]]], atol=1e-5)


def test_unpooling_keeps_the_last_write_but_gives_both_the_gradient(one_layer, engine):
    settings = "upsample_param { pad_out_w: true }"
    net = one_layer("Upsample", settings, engine=engine, x=[[[[7, 9]]]], mask=[[[[4, 4]]]])
    assert net.forward()["y"].tolist() == [[[[0, 0, 0], [0, 9, 0]]]]
    assert net.backward(y=X[:, :1, :2, :3])["x"].tolist() == [[[[5, 5]]]]
    with pytest.raises(caffe.DataError, match="mask index 6, but there are 6 cells"):
        net.forward(x=np.ones((1, 1, 1, 2)), mask=np.float32([[[[0, 6]]]]))


A = np.float32([[[[0.5, 3]], [[-2, 0]]]])  # f gives 0.125, 2.5, 1.5 and 0


@pytest.mark.parametrize(
    ("settings", "divisor"),
    [("", 2), ("normalization: BATCH_SIZE", 1), ("normalization: PRE_FIXED pre_fixed_normalizer: 8", 8)],
)
def test_r_fcns_smooth_l1_loss_divides_as_it_is_told(one_layer, engine, settings, divisor):
    net = one_layer("SmoothL1Loss", f"loss_param {{ {settings} }}", "y each", engine=engine, a=A, b=0 * A)
    out = net.forward()

    assert_allclose(out["y"], 4.125 / divisor)
    assert_allclose(out["each"], [[[[1.625, 2.5]]]])
    assert_allclose(net.backward()["b"].ravel(), np.divide([-0.5, -1, 1, 0], divisor))


def test_smooth_l1_loss_warns_where_the_forks_divide_differently(one_layer, warnings_logged):
    assert one_layer("SmoothL1Loss", a=A, b=0 * A, weights=0 * A + 1).forward()["y"] == 4.125
    assert "R-FCN" in warnings_logged[0]


def test_segnet_weighs_each_label_and_leaves_the_divisor_alone(one_layer, engine):
    settings = "loss_param { weight_by_label_freqs: true class_weighting: [1, 5] }"
    net = one_layer("SoftmaxWithLoss", settings, engine=engine, x=np.zeros((2, 2)), labels=[0, 1])
    assert_allclose(net.forward()["y"], 3 * log(2), rtol=1e-6)
    assert_allclose(net.backward()["x"], [[-0.25, 0.25], [1.25, -1.25]], rtol=1e-6)


def test_segnets_dropout_drops_in_test(one_layer, engine):
    settings = "dropout_param { sample_weights_test: true }"
    assert set(one_layer("Dropout", settings, engine=engine, x=np.ones(99)).forward()["y"]) == {0, 2}


VIDEO = np.arange(45, dtype=np.float32).reshape(1, 1, 5, 3, 3)


@pytest.mark.parametrize(
    ("kind", "settings", "frames"),
    [
        ("Pooling", "pooling_param { kernel_size: [1, 3, 3] stride: [3, 4, 4] pad: [0, 1, 1] }", 3),
        (
            "NdPooling",
            "pooling_param { kernel_shape { dim: [1, 3, 3] } stride_shape { dim: [3, 4, 4] }"
            " pad_shape { dim: [0, 1, 1] } }",
            3,
        ),
        ("PoolingND", "pooling_nd_param { kernel_size: [1, 3, 3] stride: [3, 4, 4] pad: [0, 1, 1] }", 2),
        ("Pooling3D", "pooling3d_param { kernel_l: 1 stride_l: 3 kernel_size: 3 stride: 4 pad: 1 }", 2),
    ],
)
def test_video_poolings_differ_in_a_last_window_on_an_axis_without_pad(
    one_layer, engine, kind, settings, frames
):
    y = one_layer(kind, settings, engine=engine, x=VIDEO).forward()["y"]
    assert y.shape == (1, 1, frames, 1, 1)
    assert y.ravel()[:2].tolist() == [4, 31]


def test_a_video_mean_counts_padding(one_layer, engine):
    net = one_layer(
        "Pooling", "pooling_param { pool: AVE kernel_size: 2 stride: 2 pad: 1 }", engine=engine, x=VIDEO + 8
    )
    assert net.forward()["y"][0, 0, 0, 0, 0] == 1


def test_nd_convolution_reads_a_bias_with_five_axes(one_layer, weights_file, engine):
    settings = (
        "convolution_param { num_output: 2 kernel_shape { dim: [5, 1, 1] } stride_shape { dim: [1, 3, 2] } }"
    )
    net = one_layer("NdConvolution", settings, engine=engine, x=VIDEO)
    net.copy_from(weights_file(np.ones((2, 1, 5, 1, 1)), np.reshape([0, 1], (1, 2, 1, 1, 1))))
    assert net.forward()["y"].tolist() == [[[[[90, 100]]], [[[91, 101]]]]]


def test_a_forks_bilinear_filler_for_volumes_matters_only_without_weights(one_layer, warnings_logged):
    settings = 'convolution_param { num_output: 1 kernel_size: 2 weight_filler { type: "bilinear" } }'
    net = one_layer("Deconvolution", settings, x=VIDEO)
    assert not warnings_logged
    assert not net.forward()["y"].any()
    assert '"bilinear in 3-D" is unknown' in warnings_logged[0]


def test_the_continuation_indicator_is_0_only_at_the_first_step(one_layer, engine):
    settings = "continuation_indicator_param { time_step: 3 batch_size: 2 }"
    net = one_layer("ContinuationIndicator", settings, engine=engine)
    assert net.forward()["y"].tolist() == [[0, 0], [1, 1], [1, 1]]


def test_lstm_is_the_stock_lstm_with_its_bias_last_and_no_memory(build_net, engine):
    text = inp("x", 4, 2, 3) + layer("y", "Lstm", "x", body=f"lstm_param {{ num_output: 5 {FILLERS} }}")
    text += layer(
        "cont", "ContinuationIndicator", body="continuation_indicator_param { time_step: 4 batch_size: 2 }"
    )
    net = build_net(
        text + layer("stock", "LSTM", "x cont", body="recurrent_param { num_output: 5 }"), engine=engine
    )
    for blob, index in zip(net.params["stock"], [0, 2, 1], strict=True):
        blob.data[...] = net.params["y"][index].data
    for seed in range(2):
        out = net.forward(x=rand(4, 2, 3, seed=seed))
        assert_allclose(out["y"], out["stock"], atol=1e-6)


@pytest.mark.parametrize(("threshold", "expected"), [(0, 25), (2, 2)])
def test_lstm_clips_the_gradient_of_its_gates(one_layer, threshold, expected):
    net = one_layer("Lstm", f"lstm_param {{ num_output: 1 clipping_threshold: {threshold} }}", x=[[[1]]])
    net.forward()
    net.backward(y=np.float32([[[100]]]))  # with zero weights, i = o = 1/2 and only g has a gradient
    assert_allclose(net.params["y"][2].diff, [0, 0, 0, expected])


def test_correlation_follows_its_definition(one_layer, engine):
    settings = "correlation_param { pad: 2 kernel_size: 3 max_displacement: 3 stride_1: 2 stride_2: 2 }"
    a, b = rand(1, 2, 7, 8), rand(1, 2, 7, 8, seed=1)
    y = one_layer("Correlation", settings, engine=engine, a=a, b=b).forward()["y"]

    a, b = (np.pad(x[0], [(0, 0), (2, 2), (2, 2)]) for x in (a, b))
    expected = np.zeros((3, 3, 2, 2))
    for down, across, i, j in np.ndindex(expected.shape):
        first = a[:, 2 * i + 3 :, 2 * j + 3 :]
        second = b[:, 2 * (i + down) + 1 :, 2 * (j + across) + 1 :]
        expected[down, across, i, j] = (first[:, :3, :3] * second[:, :3, :3]).mean()
    assert_allclose(y, expected.reshape(1, 9, 2, 2), atol=1e-6)


def test_warp_samples_at_offsets_and_says_so(one_layer, engine, warnings_logged):
    flow = np.ones((2, 2, 3, 4)) * np.reshape([[0.5, 1], [-1, 0]], (2, 2, 1, 1))
    expected = np.zeros((2, 1, 3, 4))
    expected[0, 0, :2, :3], expected[1, 0, :, 1:] = X[0, 0, :2, :3] + 4.5, X[0, 1, :, :3]

    assert_allclose(
        one_layer("Warp", engine=engine, x=X.reshape(2, 1, 3, 4), flow=flow).forward()["y"], expected
    )
    assert "LiteFlowNet" in warnings_logged[0]


@pytest.mark.parametrize(
    ("kind", "settings", "shapes"),
    [
        ("Mish", "", [(5,)]),
        ("Flip", "", [(1, 1, 2, 3)]),
        ("Reorg", "reorg_param { stride: 2 }", [(2, 4, 2, 4)]),
        ("Reorg", "reorg_param { stride: 3 reverse: true }", [(1, 9, 1, 2)]),
        ("Axpy", "", [(2, 3), (2, 3, 2, 2), (2, 3, 2, 2)]),
        ("Normalize", "normalize_param {}", [(2, 3, 1, 2)]),
        ("Normalize", 'normalize_param { normalize_type: "L1" }', [(2, 3)]),
        ("Lstm", f"lstm_param {{ num_output: 2 {FILLERS} }}", [(3, 2, 2)]),
        ("Pooling3D", "pooling3d_param { pool: AVE kernel_l: 2 kernel_size: 2 pad_l: 1 }", [(1, 1, 2, 3, 3)]),
        (
            "Correlation",
            "correlation_param { pad: 1 kernel_size: 1 max_displacement: 1 }",
            [(1, 2, 3, 3)] * 2,
        ),
        ("Warp", "", [(1, 2, 5, 5)] * 2),
    ],
)
def test_the_gradient_matches_finite_differences(one_layer, kind, settings, shapes):
    inputs = {f"x{n}": rand(*shape, seed=n) for n, shape in enumerate(shapes)}
    net = one_layer(kind, settings, engine="torch", **inputs)
    g = rand(*net.forward()["y"].shape, seed=7)
    diffs = {name: diff.copy() for name, diff in net.backward(y=g).items()}

    for name, x in inputs.items():
        step = 1e-3 * rand(*x.shape, seed=8)
        above, below = (
            (net.forward(**inputs | {name: x + d})["y"] * g).sum(dtype=float) for d in (step, -step)
        )
        assert (above - below) / 2 == pytest.approx((diffs[name] * step).sum(), rel=0.01)
