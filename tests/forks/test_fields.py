"""Fields and file forms that forks added to stock layers and solvers, worked by hand. No fork was run."""

import struct
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from prototxt import inp, layer
from training import write_solver

import caffe
from caffe.data.contrast import locally_equalized
from caffe.proto.caffe_pb2 import NetParameter


@pytest.mark.parametrize(
    ("settings", "rates"),
    [
        ('lr_policy: "fixed" rampup_lr: 0.2 rampup_interval: 4', [0.2, 0.25, 0.4, 0.65, 1]),
        ('lr_policy: "fixed" warmup_start_lr: 0.2 warmup_iter: 4', [0.2, 0.4, 0.6, 0.8, 1]),
        ('lr_policy: "poly" power: 1 max_iter: 4 min_lr: 0.2', [1, 0.8, 0.6, 0.4, 0.2]),
        ('lr_policy: "multifixed" stagelr: [3, 2] stageiter: [1, 9]', [3, 3, 2, 2, 2]),
    ],
)
def test_rates_warm_up_and_level_off(settings, rates):
    body = "loss_weight: 1 parameter_param { shape { dim: 1 } }"  # so each step subtracts the rate
    solver = caffe.get_solver(write_solver(layer("w", "Parameter", body=body), policy=settings, rate=1))
    weights = [0]
    for _ in rates:
        solver.step(1)
        weights.append(solver.net.params["w"][0].data.item())

    assert_allclose(-np.diff(weights), rates, 1e-5)


def test_intel_caffes_batch_norm_holds_the_blobs_of_its_scale(build_net, weights_file):
    scale = layer("gain", "Scale", "y", "y", "scale_param { bias_term: true }")
    net = build_net(
        inp("x", 1, 2) + layer("y", "BatchNorm", "x", body="batch_norm_param { engine: MKLDNN }") + scale
    )

    net.copy_from(weights_file([2, 4], [8, 18], [2], [3, 5], [1, -1]))

    assert_allclose(net.forward(x=[[3, 8]])["y"], [[4, 9]], 1e-4)


def test_a_hole_is_a_dilation(one_layer):
    settings = "num_output: 1 kernel_size: 2 hole: 2 weight_filler { value: 1 }"
    net = one_layer("Convolution", f"convolution_param {{ {settings} }}", x=np.arange(9).reshape(1, 1, 3, 3))

    assert net.forward()["y"].item() == 0 + 2 + 6 + 8


def test_deeplabs_batch_norm_keeps_its_mean_and_learns_the_spread_about_it(one_layer, engine):
    block = (
        "batch_norm_param { use_global_stats: true update_global_stats: true moving_average_fraction: 0.5 }"
    )
    net = one_layer("BatchNorm", block, phase=caffe.TRAIN, engine=engine, x=[[2], [8]])
    for blob, value in zip(net.params["y"], [2, 6, 2], strict=True):
        blob.data[...] = value

    assert_allclose(net.forward()["y"], [[1 / 5], [7 / 5]], 1e-5)
    assert_allclose([blob.data.item() for blob in net.params["y"]], [2, 3 + 2 * 25, 2], 1e-5)


def test_fix_gradient_leaves_the_length_out_of_the_gradient(one_layer, engine):
    net = one_layer("Normalize", "normalize_param { fix_gradient: true }", engine=engine, x=[[3, 4]])
    net.forward()

    assert_allclose(net.backward(y=np.reshape([1, 0], (1, 2, 1, 1)))["x"], [[1 - 0.36, -0.48]], 1e-5)


def test_clahe_gives_opencvs_values():
    """Recorded from `cv2.createCLAHE(4.0)` of OpenCV 5."""
    grey = np.uint8(np.random.RandomState(0).rand(37, 50) ** 3 * 255)

    assert locally_equalized(grey, 4)[::9, ::12].tolist() == [
        [95, 108, 15, 145, 51],
        [40, 58, 210, 64, 32],
        [167, 254, 137, 40, 175],
        [36, 43, 15, 143, 186],
        [115, 239, 147, 100, 27],
    ]


def test_a_file_filler_reads_its_numbers(build_net):
    Path("start.txt").write_text("1 0\n-2.5\n")
    settings = 'num_output: 3 bias_filler { type: "file" file: "start.txt" }'
    net = build_net(
        inp("x", 1, 1) + layer("y", "InnerProduct", "x", body=f"inner_product_param {{ {settings} }}")
    )

    assert net.forward()["y"].tolist() == [[1, 0, -2.5]]


def test_c3d_1s_weights_have_a_fifth_axis_where_others_have_their_values(build_net):
    def field(number, content):
        return bytes([8 * number + 2, len(content)]) + content

    def blob(sizes, *values):
        axes = b"".join(bytes([8 * number, size]) for number, size in enumerate(sizes, 1))
        return field(6, axes + field(6, struct.pack(f"<{len(values)}f", *values)))

    stored = field(4, b"y") + blob((1, 1, 2, 1, 1), 3, 5) + blob((1, 1, 1, 1, 1), 7)
    Path("c3d.caffemodel").write_bytes(field(NetParameter.LAYERS_FIELD_NUMBER, stored))
    settings = "convolution_param { num_output: 1 kernel_size: 1 kernel_depth: 2 }"
    head = 'input: "x" input_shape { dim: [1, 1, 2, 1, 1] }'
    net = build_net(f'{head} layers {{ name: "y" type: CONVOLUTION3D bottom: "x" top: "y" {settings} }}')

    net.copy_from("c3d.caffemodel")

    assert net.forward(x=np.reshape([1, 10], (1, 1, 2, 1, 1)))["y"].item() == 3 + 50 + 7
