"""Nets with volumes, regions and masks run on the kernels, and agree with ONNX Runtime."""

import platform

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prototxt import FILLERS, conv, fc, inp, layer, rand
from training import weights_of, write_solver

import caffe
from caffe.backends.native.session import NativeBackend
from caffe.backends.onnx.session import OnnxBackend
from caffe.core.sizes import Formulas
from caffe.ir.given_sizes import GivenSizes
from caffe.ir.graph import Graph, new_input
from caffe.ir.tracer import Tracer

from . import plain
from .random_graphs import Recording


def pooling(name, bottom, settings, tops=None):
    return layer(name, "Pooling", bottom, tops, f"pooling_param {{ {settings} }}")


RELU = layer("relu", "ReLU", "a", "a")
STEM = inp("x", 2, 3, 12, 10) + conv("a", "x", 20, 3, "pad: 1") + RELU
DOUBLING = f"convolution_param {{ num_output: 8 kernel_size: 2 stride: 2 {FILLERS} }}"
NETS = {
    "video": inp("x", 2, 3, 5, 12, 10)
    + conv("a", "x", 48, 3, "pad: 1")
    + RELU
    + pooling("b", "a", "kernel_size: 2 stride: 2")
    + conv("c", "b", 16, 3, "pad: 1")
    + layer("y", "Deconvolution", "c", body=DOUBLING),
    "sound": inp("x", 2, 3, 400)
    + conv("a", "x", 16, 5)
    + RELU
    + conv("b", "a", 16, 3, "stride: 2")
    + conv("y", "b", 16, 3),
    "regions": STEM
    + inp("rois", 3, 5)
    + layer("b", "ROIPooling", "a rois", body="roi_pooling_param { pooled_h: 3 pooled_w: 2 }")
    + fc("y", "b", 300),
    "unpooling": STEM
    + pooling("b", "a", "kernel_size: 2 stride: 2", "b mask")
    + conv("c", "b", 20, 3, "pad: 1")
    + layer("d", "Upsample", "c mask", body="upsample_param { scale: 2 }")
    + conv("y", "d", 5, 3),
    "labels": STEM + layer("y", "ArgMax", "a", body="argmax_param { axis: 1 }"),
    "warp": STEM + conv("flow", "x", 2) + layer("y", "Warp", "a flow"),
}
REGIONS = [[0, 0, 0, 9, 11], [1, 2.5, 3, 6, 7.4], [1, 7, -3, 14, 4]]


def fed(net):
    net.blobs["x"].data[...] = rand(*net.blobs["x"].shape)
    if "rois" in net.blobs:
        net.blobs["rois"].data[...] = REGIONS
    return net


@pytest.mark.parametrize("name", NETS)
def test_the_forward_runs_on_the_kernels_alone(build_net, name):
    net, other = (fed(build_net(NETS[name], engine=engine)) for engine in ("native", "onnx"))
    other.share_with(net)

    found, expected = net.forward()["y"], other.forward()["y"]

    assert_allclose(found, expected, atol=1e-4 * abs(expected).max())
    assert not any("onnx" in engines for engines in net.runner.engines().values())


@pytest.mark.parametrize("name", ["video", "sound", "regions", "unpooling", "warp"])
def test_training_changes_the_weights_as_it_does_on_onnx_runtime(name):
    def change(engine):
        net = NETS[name] + layer(
            "loss", "Reduction", "y", body="reduction_param { operation: SUMSQ } loss_weight: 1"
        )
        solver = caffe.get_solver(
            write_solver(net, "random_seed: 3 clip_gradients: 1", rate=0.1), engine=engine
        )
        before = weights_of(fed(solver.net))
        solver.step(2)
        return weights_of(solver.net) - before

    expected = change("onnx")

    assert abs(expected).max() > 1e-3
    assert_allclose(change("native"), expected, atol=1e-3 * abs(expected).max())


@pytest.mark.parametrize("spot", [1e10, np.inf, np.nan])
def test_an_odd_value_in_a_volume_reaches_only_the_outputs_that_see_it(build_net, spot):
    net = fed(build_net(inp("x", 2, 16, 5, 16, 16) + conv("y", "x", 32, 3, "pad: 1"), engine="native"))
    clean, far = net.forward()["y"].copy(), np.ones((2, 32, 5, 16, 16), bool)
    net.blobs["x"].data[0, 3, 4, 8, 8], far[0, :, 3:, 7:10, 7:10] = spot, False

    found = net.forward()["y"]

    assert_allclose(found[far], clean[far], atol=1e-3)
    assert not (abs(found[~far]) < 1e3).any()


def test_a_region_of_an_image_that_is_not_in_the_batch_is_reported(build_net):
    net = fed(build_net(NETS["regions"], engine="native"))
    net.blobs["rois"].data[1, 0] = 1e9

    with pytest.raises(caffe.DataError, match=r"the image 1e\+09"):
        net.forward()


@pytest.mark.parametrize("op", ["take", "put_along"])
def test_an_index_outside_the_range_is_left_to_onnx_runtime(op):
    case = Recording()
    x = case.apply("add", case.source("input", np.arange(24).reshape(2, 4, 3)), 1.0)
    indices = case.source("input", np.tile([[[0, -1, 1]], [[-2, 0, 0]]], (4, 1)))
    y = case.apply(op, x, indices, 0 if op == "take" else 4)
    session = NativeBackend(OnnxBackend(tuned=True)).session(Graph([y]), {})

    assert session.engines().keys() == {"native"}
    assert_array_equal(session(case.inputs)[0], case.values[y])  # where it counts from the end
    is_arm = platform.machine().lower() in ("aarch64", "arm64")  # where a NaN is cast to the valid index 0
    for wrong in [4, -5, 1e30] + [np.nan] * (not is_arm):
        case.inputs[indices][0, 0, 0] = wrong
        with pytest.raises(Exception, match="out of"):
            session(case.inputs)


@pytest.mark.parametrize("name", ["video", "sound", "labels", "warp"])
def test_inputs_of_changing_sizes_give_what_onnx_runtime_gives(build_net, name):
    net, other = (build_net(NETS[name], engine=engine) for engine in ("native", "onnx"))
    other.share_with(net)
    first = net.blobs["x"].data.shape
    for growth in 0, 2, 1, 5, 3, 4:
        x = rand(*first[:2], *(size + growth for size in first[2:]))
        for each in net, other:
            each.blobs["x"].reshape(*x.shape)
        found, expected = net.forward(x=x)["y"], other.forward(x=x)["y"]

        assert_allclose(found, expected, atol=1e-4 * abs(expected).max())


def test_one_plan_pools_any_number_of_regions_from_maps_of_any_size():
    formulas = Formulas()
    height, width, count = map(formulas.open, (12, 10, 3))
    x, regions = new_input("x", (2, 20, height, width)), new_input("regions", (count, 5))
    graph = Graph([Tracer().roi_max_pool(x, regions, (3, 2), 1.0)])
    formulas.allows_hashing = True
    planned = NativeBackend(OnnxBackend(tuned=True)).open_session(graph, {})

    for sizes in (12, 10, 3), (9, 13, 2), (20, 11, 7):
        maps, rows = rand(2, 20, *sizes[:2]), np.resize(np.float32(REGIONS), (sizes[2], 5))
        (found,) = planned.at(GivenSizes(formulas, sizes))({x: maps, regions: rows})

        assert_array_equal(found, plain.roi_max_pool(maps, rows, (3, 2), 1.0))
