"""When a graph is captured, what a capture may depend on, and what happens when one is wrong."""

import gc
from math import inf

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from pretend_gpu import PretendGraph
from prototxt import conv, fc, inp, layer, rand
from training import MOMENTUM, classifier, weights_of, write_solver

import caffe
from caffe.backends.torch.gpu import capture, session
from caffe.backends.torch.gpu.lowering import GpuLowering

SMALL = inp("x", 2, 3) + layer("t", "TanH", "x") + layer("y", "Power", "t", body="power_param { scale: 2 }")


def assert_right(net, *seeds, items=2):
    net.blobs["x"].reshape(items, 3)
    for seed in seeds:
        x = rand(items, 3, seed=seed)
        assert_allclose(net.forward(x=x)["y"], 2 * np.tanh(x), atol=1e-6)


@pytest.mark.parametrize("kind", MOMENTUM)
def test_a_captured_step_builds_in_no_rate_batch_or_mask(pretend_gpu, monkeypatch, kind):
    gpu = pretend_gpu()
    settings = f'type: "{kind}" momentum: {MOMENTUM[kind]} clip_gradients: 1 weight_decay: 0.1 random_seed: 3'
    path = write_solver(classifier(), settings, policy='lr_policy: "exp" gamma: 0.8')
    captured = caffe.get_solver(path)
    captured.step(9)
    assert gpu.recordings == 1 and gpu.events.count("launch") == 2 + 7  # two are the comparison's

    monkeypatch.setattr(session, "CAPTURE_AT", inf)
    interpreted = caffe.get_solver(path)
    interpreted.step(9)

    assert gpu.recordings == 1
    assert_array_equal(weights_of(captured.net), weights_of(interpreted.net))
    for name in "conv", "out":
        assert_array_equal(captured.net.blobs[name].diff, interpreted.net.blobs[name].diff)


@pytest.mark.parametrize("precision", ["fp32", "tf32"])
def test_each_layout_trains_as_the_cpu_does(pretend_gpu, precision):
    path = write_solver(classifier(), "momentum: 0.9 random_seed: 2 test_iter: 2 test_interval: 2")
    on_cpu = caffe.get_solver(path)
    on_cpu.step(7)

    gpu = pretend_gpu()
    caffe.set_precision(precision)
    solver = caffe.get_solver(path)
    solver.step(7)

    assert gpu.recordings == 2  # the step and the test net's forward
    assert_allclose(weights_of(solver.net), weights_of(on_cpu.net), atol=1e-5)
    assert_allclose(solver.test_nets[0].blobs["out"].data, on_cpu.test_nets[0].blobs["out"].data, atol=1e-4)


def test_a_script_may_change_weights_under_a_capture(pretend_gpu, build_net):
    gpu, x = pretend_gpu(), rand(2, 3)
    net = build_net(inp("x", 2, 3) + fc("h", "x", 4) + layer("y", "TanH", "h"))

    for seed in range(8):
        weights, bias = rand(4, 3, seed=seed // 2), rand(4, seed=seed // 4)
        if seed % 2 == 0:
            net.params["h"][0].data[...], net.params["h"][1].data[...] = weights, bias
        assert_allclose(net.forward(x=x)["y"], np.tanh(x @ weights.T + bias), atol=1e-6)

    assert gpu.recordings == 1


def test_a_result_outlasts_later_launches(pretend_gpu, build_net):
    pretend_gpu()
    net = build_net(SMALL)
    assert_right(net, 0, 1, 2, 3)
    net._forward(0, 2)
    held = net.blobs["y"].data_memory.loan_on(net.runner.device, (2, 3))

    assert_right(net, 4)

    assert_allclose(held, 2 * np.tanh(rand(2, 3, seed=3)), atol=1e-6)


def test_a_shape_is_captured_only_once_it_recurs(pretend_gpu, build_net):
    gpu, net = pretend_gpu(), build_net(SMALL)

    for items in *range(1, 9), *range(1, 9):
        assert_right(net, 0, items=items)
    assert gpu.recordings == 0
    assert_right(net, 1, 2, items=5)
    assert gpu.recordings == 1


@pytest.mark.parametrize(("limit", "value"), [("MAX_CAPTURES", 2), ("MEMORY_SHARE", 250 / 2**34)])
def test_captures_are_bounded_and_do_not_thrash(pretend_gpu, build_net, monkeypatch, limit, value):
    gpu, net = pretend_gpu(), build_net(SMALL)
    monkeypatch.setattr(capture, limit, value)

    for turn in range(40):
        for items in 4, 5, 6:
            assert_right(net, turn, items=items)
            assert len(gpu._recordings) <= 2

    assert 3 < gpu.recordings < 10


def test_a_dropped_net_takes_its_captures_along(pretend_gpu, build_net):
    gpu, net = pretend_gpu(), build_net(SMALL)
    assert_right(net, 0, 1, 2)
    assert len(gpu._recordings) == 1

    del net
    gc.collect()

    assert not gpu._recordings


def building_in(monkeypatch):
    monkeypatch.setattr(GpuLowering, "tanh", lambda self, x: torch.from_numpy(np.tanh(x.numpy())).clone())


def waiting(monkeypatch):
    monkeypatch.setattr(GpuLowering, "tanh", lambda self, x: x.tanh() if x.sum().item() < inf else x)


def losing_a_kernel(monkeypatch):
    spoil = PretendGraph.spoil
    monkeypatch.setattr(PretendGraph, "spoil", lambda self: spoil(self) or self.calls.pop(0))


def working_once(monkeypatch):
    replay = PretendGraph.replay
    monkeypatch.setattr(PretendGraph, "replay", lambda self: replay(self) or self.calls.clear())


def rounding_otherwise(monkeypatch):
    replay = PretendGraph.replay

    def off_by_one_bit(self):
        replay(self)
        self.calls[-1][-1][0].view(torch.int32)[0, 0] ^= 1

    monkeypatch.setattr(PretendGraph, "replay", off_by_one_bit)


@pytest.mark.parametrize(
    ("plant", "cause"),
    [
        (building_in, "not permitted"),
        (waiting, "not permitted"),
        (losing_a_kernel, 'layer "y" is off by'),
        (working_once, 'layer "y" is off by'),
        (rounding_otherwise, 'layer "y" is off by'),
    ],
)
def test_a_faulty_capture_is_named_once_and_never_used(
    pretend_gpu, build_net, monkeypatch, warnings_logged, plant, cause
):
    gpu, net = pretend_gpu(), build_net(SMALL)
    plant(monkeypatch)

    assert_right(net, *range(20))

    (warning,) = warnings_logged
    assert "go on interpreted" in warning and cause in warning
    assert gpu.recordings == 1 and gpu.events.count("launch") <= 2


def test_results_that_are_not_finite_vouch_for_no_capture(pretend_gpu, build_net, warnings_logged):
    gpu, net = pretend_gpu(), build_net(SMALL)

    for _ in range(4):
        assert np.isnan(net.forward(x=np.full((2, 3), np.nan))["y"]).all()
    assert gpu.recordings == 0
    assert_right(net, *range(6))

    assert gpu.recordings == 1 and not warnings_logged


def test_captures_give_way_when_memory_runs_out(pretend_gpu, build_net, monkeypatch):
    gpu, net = pretend_gpu(), build_net(SMALL)
    assert_right(net, 0, 1, 2)

    def tanh(self, x):
        if gpu._recordings:
            raise torch.OutOfMemoryError
        return x.tanh()

    monkeypatch.setattr(GpuLowering, "tanh", tanh)
    assert_right(net, 3, items=9)


def test_gpu_mode_leaves_the_callers_torch_settings_alone(pretend_gpu, build_net, monkeypatch):
    pretend_gpu()
    monkeypatch.setattr(torch.backends.cudnn, "benchmark", True)
    net = build_net(inp("x", 1, 2, 4, 4) + conv("c", "x", 2) + layer("y", "TanH", "c"))
    expected = net.forward(x=rand(1, 2, 4, 4))["y"].copy()

    with torch.inference_mode():
        results = [net.forward()["y"].copy() for _ in range(3)]

    assert_array_equal([*results, net.forward()["y"]], [expected] * 4)
    assert torch.backends.cudnn.benchmark and not torch.backends.cudnn.deterministic and gc.isenabled()
